#include "rete/service.h"

#include <string.h>

static bool is_awaited(const ServiceKey *key) {
  return key->demand > 0 && !key->is_answered && !key->is_hopeless;
}

/* Around each change of a key: first with -1, then with 1. */
static void count_key(ServiceNode *self, const ServiceKey *key, int sign) {
  self->awaited += (size_t)(sign * is_awaited(key));
  self->failed += (size_t)(sign * (key->failure != NULL));
}

static void tell_owner(const ServiceNode *self) {
  if (self->has_news)
    *self->has_news = true;
}

static void emit(ServiceNode *self, const Term *row, int64_t weight) {
  bag_add(&self->rows, row, weight);
  rows_add_copy(&self->node.out, row, weight);
}

static void fill_bare_row(const ServiceNode *self, Term *row, const Term *key, Term last) {
  words_copy(row, key, self->key_width);
  for (size_t i = 0; i < self->width; i++)
    row[self->key_width + i] = 0;
  row[self->key_width + self->width] = last;
}

/* A row of a key with an unbound part would agree with the rows of every other key. */
static bool is_whole(const ServiceNode *self, const Term *key) {
  for (size_t i = 0; i < self->key_width; i++)
    if (!key[i])
      return false;
  return true;
}

static uint32_t add_key(ServiceNode *self, const Term *key) {
  bool is_new = false;
  uint32_t id = table_insert(&self->keys, key, &is_new);
  if (!is_new)
    return id;
  terms_retain(key, self->key_width);
  VEC_PUSH(self->fresh, id);
  tell_owner(self);
  ROW_BUFFER(row);
  fill_bare_row(self, row, key, TERM_FALSE);
  if (is_whole(self, key))
    emit(self, row, 1);
  return id;
}

uint32_t service_key(ServiceNode *service, const Term *key) {
  uint32_t id = add_key(service, key);
  if (service->node.out.count)
    node_touch(&service->node);
  return id;
}

static void want(ServiceNode *self, const Term *terms, int64_t weight) {
  ServiceKey *key = service_key_at(self, add_key(self, terms));
  count_key(self, key, -1);
  key->demand += weight;
  key->used = self->node.network->event_serial;
  key->turn = ++self->turns;
  count_key(self, key, 1);
  if (!key->demand && self->op->manner.kind != SERVICE_LOOKED_UP) {
    self->has_unwanted = true;
    tell_owner(self);
  }
}

static void run(Node *node) {
  ServiceNode *self = (ServiceNode *)node;
  if (!node->inputs.count)
    return;
  const Rows *in = &node->inputs.items[0]->out;
  ROW_BUFFER(key);
  memset(key, 0, self->key_width * sizeof(Term));
  key[0] = self->op->name.term;
  ROWS_EACH (row, in) {
    row_gather(key + self->key_width - self->wanted.count, row, self->wanted);
    want(self, key, row_weight(in, row));
  }
}

static void prime(Node *node) {
  ServiceNode *self = (ServiceNode *)node;
  if (node->inputs.count)
    run(node);
  else
    want(self, &self->op->name.term, 1);
}

static void contents(Node *node, Rows *out) {
  bag_contents(&((ServiceNode *)node)->rows, out);
}

static size_t size(const Node *node) {
  return ((const ServiceNode *)node)->rows.rows.count;
}

static void free_key(ServiceNode *self, uint32_t id) {
  terms_release(self->node.network->dict, table_key(&self->keys, id), self->key_width);
  mem_free(service_key_at(self, id)->failure);
  mem_free(service_key_at(self, id)->cursor);
}

static void release(Node *node) {
  ServiceNode *self = (ServiceNode *)node;
  TABLE_EACH (id, &self->keys)
    free_key(self, id);
  table_free(&self->keys);
  bag_free(&self->rows);
  VEC_FREE(self->fresh);
}

static const NodeType service_type = {"service", run, contents, prime, size, release};

ServiceNode *node_as_service(Node *node) {
  return node->type == &service_type ? (ServiceNode *)node : NULL;
}

Node *service_new(Network *network, const Op *op, Source wanted, const char *const *names,
                  size_t width) {
  size_t key_width = wanted.columns.count + (op->name.term != 0);
  ServiceNode *self = node_new(network, &service_type, sizeof *self, key_width + width + 1);
  Arena *arena = &self->node.arena;
  self->op = op;
  self->key_width = key_width;
  self->width = width;
  self->names = ARENA_ARRAY(arena, const char *, key_width + width);
  for (size_t i = 0; i + 1 < key_width + width; i++)
    self->names[i] = names[i];
  if (wanted.node) {
    node_add_input(&self->node, wanted.node);
    self->wanted = node_keep_columns(&self->node, wanted.columns);
  }
  /* Its answers are logged under its statement, so no other statement may share it. */
  node_note(&self->node, op->offset);
  self->node.digest.exact += (uintptr_t)op;
  table_init(&self->keys, key_width, sizeof(ServiceKey));
  bag_init(&self->rows, network->dict, self->node.out.width);
  uint32_t *key = ARENA_ARRAY(arena, uint32_t, key_width);
  for (uint32_t i = 0; i < key_width; i++)
    key[i] = i;
  bag_index(&self->rows, (Columns){key, key_width});
  return node_add(&self->node);
}

static void take_back(void *object, const uint64_t *words) {
  ServiceNode *self = object;
  emit(self, words, -row_weight(&self->node.out, words));
  node_touch(&self->node);
}

void service_change(ServiceNode *service, Rows *rows) {
  Undo *undo = &service->node.network->undo;
  rows_consolidate(rows);
  ROWS_EACH (row, rows) {
    int64_t held = bag_weight(&service->rows, row);
    int64_t weight = row_weight(rows, row) < -held ? -held : row_weight(rows, row);
    if (!weight)
      continue;
    row[rows->width] = (uint64_t)weight;
    if (undo->is_on)
      words_copy(undo_add(undo, take_back, service, rows->width + 1), row, rows->width + 1);
    emit(service, row, weight);
  }
  rows->count = 0;
  if (service->node.out.count)
    node_touch(&service->node);
}

void service_withdraw(const ServiceNode *service, uint32_t id, Rows *rows) {
  const Bag *held = &service->rows;
  for (uint32_t row = bag_first(held, 0, table_key(&service->keys, id)); row;
       row = bag_next(held, 0, row))
    rows_add_copy(rows, bag_row(held, row), -bag_entry(held, row)->weight);
}

void service_replace(ServiceNode *service, uint32_t id, Rows *rows) {
  service_withdraw(service, id, rows);
  service_change(service, rows);
}

void service_restore(ServiceNode *service, uint32_t id, ServiceKey state) {
  ServiceKey *key = service_key_at(service, id);
  count_key(service, key, -1);
  mem_free(key->failure);
  mem_free(key->cursor);
  key->is_answered = state.is_answered;
  key->is_hopeless = state.is_hopeless;
  key->failure = state.failure;
  key->cursor = state.cursor;
  count_key(service, key, 1);
}

void service_succeed(ServiceNode *service, uint32_t id, const char *cursor) {
  service_restore(service, id, (ServiceKey){.is_answered = true, .cursor = mem_string(cursor)});
}

void service_fail(ServiceNode *service, uint32_t id, const char *failure, bool is_final) {
  const ServiceKey *key = service_key_at(service, id);
  const Term *terms = table_key(&service->keys, id);
  bool is_silent = service->op->silent;
  service_restore(service, id,
                  (ServiceKey){.is_answered = key->is_answered || is_silent,
                               .is_hopeless = is_final,
                               .failure = mem_string(failure),
                               .cursor = is_silent ? NULL : mem_string(key->cursor)});
  if (!is_silent)
    return;
  Rows rows = {.width = service->node.out.width};
  if (service->op->manner.role == SERVICE_ALONE && is_whole(service, terms))
    fill_bare_row(service, rows_add(&rows, 1), terms, TERM_TRUE);
  service_replace(service, id, &rows);
  rows_free(&rows);
}

void service_forget(ServiceNode *service, uint32_t id) {
  count_key(service, service_key_at(service, id), -1);
  free_key(service, id);
  table_remove(&service->keys, id);
}
