/* Stamps keep NOW(), RAND(), BNODE() and UUID() still for as long as a row lasts.
 *
 * Each copy of a row is given a time and a random number when it comes, and is retracted with the
 * same ones. Expressions above are then plain functions of their row.
 *
 * A stamp cannot be made again, so a roll-back restores this node from the undo log, and the
 * inverse changes that come from its input are ignored. */
#include "rete/chain.h"
#include "rete/operators.h"

typedef struct {
  Node node;
  Columns columns;
  uint64_t salt;
  StampPlace place;
  bool renews;
  Bag copies;   /* of each row */
  Table stamps; /* from a row and the number of a copy */
  Rows changes;
} Stamp;

/* `stamped` is a row and its stamp. */
static void push_copy(void *object, const uint64_t *stamped) {
  Stamp *self = object;
  size_t width = self->columns.count;
  ROW_BUFFER(key);
  words_copy(key, stamped, width);
  key[width] = (Term)bag_entry(&self->copies, bag_add(&self->copies, stamped, 1))->weight;
  bool created = false;
  words_copy(table_payload(&self->stamps, table_insert(&self->stamps, key, &created)),
             stamped + width, STAMP_WIDTH);
  rows_add_copy(&self->node.out, stamped, 1);
}

static void pop_copy(void *object, const uint64_t *row) {
  Stamp *self = object;
  size_t width = self->columns.count;
  ROW_BUFFER(key);
  words_copy(key, row, width);
  key[width] = (Term)bag_weight(&self->copies, row);
  uint32_t id = table_find(&self->stamps, key);
  words_copy(key + width, table_payload(&self->stamps, id), STAMP_WIDTH);
  rows_add_copy(&self->node.out, key, -1);
  table_remove(&self->stamps, id);
  bag_add(&self->copies, row, -1);
}

static void undo_push(void *object, const uint64_t *stamped) {
  pop_copy(object, stamped);
  node_touch(object);
}

static void undo_pop(void *object, const uint64_t *stamped) {
  push_copy(object, stamped);
  node_touch(object);
}

static void change(Stamp *self, const Term *row, int64_t weight, bool is_logged) {
  Network *network = self->node.network;
  Rows *out = &self->node.out;
  size_t width = self->columns.count;
  ROW_BUFFER(stamped);
  words_copy(stamped, row, width);
  uint64_t content = self->salt && weight > 0 ? row_content_hash(row, width) : 0;
  for (int64_t left = weight < 0 ? -weight : weight; left; left--) {
    if ((int64_t)out->count > node_budget(&self->node) ||
        !node_may_go_on(&self->node, out->count)) {
      node_break(&self->node);
      return;
    }
    if (weight > 0)
      stamp_make(network, self->salt, content, stamped + width);
    (weight > 0 ? push_copy : pop_copy)(self, stamped);
    if (is_logged)
      words_copy(undo_add(&network->undo, weight > 0 ? undo_push : undo_pop, self, out->width),
                 rows_at(out, out->count - 1), out->width);
  }
}

static void apply_changes(Stamp *self, int64_t sign, bool is_logged) {
  ROWS_EACH (row, &self->changes)
    if (!self->node.is_broken)
      change(self, row, sign * row_weight(&self->changes, row), is_logged);
}

static void take_input(Stamp *self, bool is_logged) {
  const Rows *in = &self->node.inputs.items[0]->out;
  if (self->renews) {
    bag_contents(&self->copies, &self->changes);
    apply_changes(self, -1, is_logged);
    self->renews = false;
  }
  NODE_ROWS_EACH (row, in, &self->node)
    row_gather(rows_add(&self->changes, row_weight(in, row)), row, self->columns);
  rows_consolidate(&self->changes);
  apply_changes(self, 1, is_logged);
  rows_clear(&self->changes);
}

static void run(Node *node) {
  if (!node->network->is_undoing)
    take_input((Stamp *)node, node->network->undo.is_on);
}

/* Not logged: if the registration is taken back, this node goes with it. */
static void prime(Node *node) {
  take_input((Stamp *)node, false);
}

static void emit_entry(const Stamp *self, uint32_t id, int64_t weight, Rows *out) {
  Term *row = rows_add(out, weight);
  words_copy(row, table_key(&self->stamps, id), self->columns.count);
  words_copy(row + self->columns.count, table_payload(&self->stamps, id), STAMP_WIDTH);
}

static void contents(Node *node, Rows *out) {
  const Stamp *self = (Stamp *)node;
  TABLE_EACH (id, &self->stamps)
    emit_entry(self, id, 1, out);
}

static size_t size(const Node *node) {
  return ((const Stamp *)node)->stamps.count;
}

static void release(Node *node) {
  Stamp *self = (Stamp *)node;
  bag_free(&self->copies);
  table_free(&self->stamps);
  rows_free(&self->changes);
}

static const NodeType stamp_type = {"stamp", run, contents, prime, size, release};

Node *stamp_new(Source source, uint64_t salt, StampPlace place) {
  Network *network = source.node->network;
  size_t width = source.columns.count;
  Stamp *self = node_new(network, &stamp_type, sizeof *self, width + STAMP_WIDTH);
  node_add_input(&self->node, source.node);
  node_note(&self->node, salt);
  node_make_private(&self->node);
  self->columns = node_keep_columns(&self->node, source.columns);
  self->salt = salt;
  self->place =
      (StampPlace){place.offset, arena_copy(&self->node.arena, place.vars, width * sizeof(Var))};
  self->changes.width = width;
  bag_init(&self->copies, network->dict, width);
  table_init(&self->stamps, width + 1, STAMP_WIDTH * sizeof(Term));
  return node_add(&self->node);
}

bool node_is_stamp(const Node *node) {
  return node->type == &stamp_type;
}

void stamp_renew(Node *node) {
  ((Stamp *)node)->renews = true;
  node_touch(node);
}

const StampPlace *stamp_place(const Node *node) {
  return &((const Stamp *)node)->place;
}

const Table *stamp_table(const Node *node) {
  return &((const Stamp *)node)->stamps;
}

void stamp_replace(Node *node, uint32_t id, const Term *stamp) {
  Stamp *self = (Stamp *)node;
  emit_entry(self, id, -1, &node->out);
  words_copy(table_payload(&self->stamps, id), stamp, STAMP_WIDTH);
  emit_entry(self, id, 1, &node->out);
  node_touch(node);
}
