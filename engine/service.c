/* Which statements have a SERVICE, how those fare, and their part of a checkpoint. */
#include "engine/service.h"

#include "base/error.h"
#include "base/sort.h"
#include "engine/waiting.h"
#include "sparql/scope.h"

enum { FAILURES_LISTED = 100, EVENTS_AHEAD_MAX = 2000 };

void engine_allow_services(WeirEngine *engine, ServiceCheck permits, void *data) {
  if (!engine->services)
    engine->services = MEM_NEW(EngineServices);
  engine->services->permits = permits;
  engine->services->data = data;
}

EngineServices *engine_services(const WeirEngine *engine) {
  return engine->services;
}

const StatementServices *statement_services(const WeirStatement *statement) {
  return statement->services;
}

typedef struct {
  const EngineServices *services;
  const Script *script;
  WeirError *error;
  WeirStatus status;
} Check;

/* SILENT too: with no call made, its answer would not be that of the same query asked once. */
static bool is_refused(const Op *op, void *data) {
  Check *check = data;
  const EngineServices *services = check->services;
  WeirError cause = {0};
  if (op->kind != OP_SERVICE)
    return false;
  if (!services)
    error_set(&cause, WEIR_UNSUPPORTED,
              "no endpoint can be followed here, as it can by 'weir run' and by a server's "
              "statements that start now");
  else if (services->permits && op->name.term && !op->silent)
    services->permits(services->data, term_entry(op->name.term)->text, &cause);
  if (cause.status != WEIR_OK)
    check->status = script_error(check->script, op->offset, check->error, cause.status,
                                 "SERVICE: %s", cause.message);
  return cause.status != WEIR_OK;
}

WeirStatus services_check(const WeirEngine *engine, const Statement *statement, WeirError *error) {
  Check check = {engine->services, statement->script, error, WEIR_OK};
  if (statement->where)
    op_any_local(statement->where, is_refused, &check);
  return check.status;
}

static int compare_places(const void *first, const void *second, void *unused) {
  (void)unused;
  const ServiceNode *a = *(ServiceNode *const *)first, *b = *(ServiceNode *const *)second;
  if (a->op->offset != b->op->offset)
    return a->op->offset < b->op->offset ? -1 : 1;
  if (a->op->manner.role != b->op->manner.role)
    return a->op->manner.role < b->op->manner.role ? -1 : 1;
  return (a->node.number > b->node.number) - (a->node.number < b->node.number);
}

static void note_change(EngineServices *all) {
  all->changes++;
  all->has_news = true;
}

void services_open(WeirStatement *statement) {
  if (!statement->compiled.has_services)
    return;
  WeirEngine *engine = statement->program->engine;
  StatementServices *services = statement->services = MEM_NEW(StatementServices);
  services->statement = statement;
  services->number = statement->number;
  services->is_per_event = statement->compiled.streaming.is_per_event;
  NodeList nodes = {0};
  engine->network->walk++;
  node_collect(&statement->compiled.outlet->node, &nodes);
  VEC_EACH (node, nodes) {
    ServiceNode *service = node_as_service(*node);
    const WindowNode *window = node_as_window(*node);
    if (window && window->spec.kind == WINDOW_NONE)
      VEC_PUSH(services->event_windows, *node);
    if (!service)
      continue;
    service->node.number = services->nodes.count;
    service->has_news = &engine->services->has_news;
    VEC_PUSH(services->nodes, service);
  }
  VEC_FREE(nodes);
  if (services->nodes.count > 1)
    sort_items((void *)services->nodes.items, services->nodes.count, sizeof(ServiceNode *),
               compare_places, NULL);
  VEC_PUSH(engine->services->statements, services);
  note_change(engine->services);
}

static void clear_failures(StatementServices *services) {
  VEC_EACH (failure, services->failures) {
    mem_free(failure->endpoint);
    mem_free(failure->message);
  }
  VEC_FREE(services->failures);
}

void services_close(WeirStatement *statement) {
  StatementServices *services = statement->services;
  if (!services)
    return;
  EngineServices *all = statement->program->engine->services;
  VEC_REMOVE(all->statements, services);
  note_change(all);
  waiting_free(services);
  clear_failures(services);
  VEC_FREE(services->nodes);
  VEC_FREE(services->event_windows);
  mem_free(services);
}

/* Borrowed from a key. */
typedef struct {
  const char *endpoint, *message;
  const Op *op;
} Found;

static int compare_found(const void *first, const void *second, void *unused) {
  (void)unused;
  const Found *a = first, *b = second;
  int order = strcmp(a->endpoint, b->endpoint);
  return order ? order : strcmp(a->message, b->message);
}

static bool was_listed(const StatementServices *services, const Found *found) {
  VEC_EACH (failure, services->failures)
    if (strcmp(failure->endpoint, found->endpoint) == 0 &&
        strcmp(failure->message, found->message) == 0)
      return true;
  return false;
}

static void tell(const WeirStatement *statement, const Found *found) {
  WeirError notice;
  script_error(statement->algebra->script, found->op->offset, &notice, WEIR_IO, "SERVICE: %s",
               found->message);
  engine_tell(statement->program->engine,
              found->op->silent ? WEIR_NOTICE_WARNING : WEIR_NOTICE_FAILURE, &notice);
}

bool services_review(StatementServices *services, bool tells_of_new) {
  VEC(Found) found = {0};
  VEC_EACH (each, services->nodes) {
    const ServiceNode *node = *each;
    if (!node->failed)
      continue;
    TABLE_EACH (id, &node->keys) {
      Term endpoint = *table_key(&node->keys, id);
      const char *failure = service_key_at(node, id)->failure;
      if (failure)
        VEC_PUSH(found, (Found){term_kind(endpoint) == WEIR_IRI ? term_entry(endpoint)->text : "",
                                failure, node->op});
    }
  }
  if (found.count > 1)
    sort_items(found.items, found.count, sizeof(Found), compare_found, NULL);
  size_t count = 0;
  bool has_new = false;
  for (size_t i = 0; i < found.count && count < FAILURES_LISTED; i++) {
    if (count && strcmp(found.items[count - 1].endpoint, found.items[i].endpoint) == 0)
      continue;
    found.items[count++] = found.items[i];
    bool is_new = !was_listed(services, &found.items[i]);
    if (is_new && tells_of_new)
      tell(services->statement, &found.items[i]);
    has_new |= is_new;
  }
  found.count = count;
  bool has_changed = has_new || count != services->failures.count;
  clear_failures(services);
  VEC_EACH (each, found)
    VEC_PUSH(services->failures,
             (ServiceFailure){mem_string(each->endpoint), mem_string(each->message)});
  VEC_FREE(found);
  return has_changed;
}

static bool awaits(const StatementServices *services) {
  return waiting_count(services) || services_lack_answers(services);
}

bool engine_awaits_answers(const WeirEngine *engine) {
  VEC_EACH (services, engine->services->statements)
    if (awaits(*services))
      return true;
  return false;
}

bool engine_awaits_first_tries(const WeirEngine *engine) {
  VEC_EACH (services, engine->services->statements)
    if (awaits(*services) && !(*services)->failures.count)
      return true;
  return false;
}

bool engine_needs_answers_now(const WeirEngine *engine) {
  VEC_EACH (each, engine->services->statements) {
    const StatementServices *services = *each;
    bool sees_only_its_event = services->is_per_event && !engine->writers &&
                               !engine->options.retain_events &&
                               !services->statement->compiled.streaming.has_window;
    if (awaits(services) && (!sees_only_its_event || waiting_count(services) >= EVENTS_AHEAD_MAX))
      return true;
  }
  return false;
}

ServiceCounts engine_count_services(const WeirEngine *engine) {
  ServiceCounts counts = {0};
  VEC_EACH (services, engine->services->statements) {
    counts.waiting += waiting_count(*services);
    VEC_EACH (node, (*services)->nodes)
      counts.keys += (*node)->keys.count;
  }
  return counts;
}

static void put_node(const ServiceNode *node, RecordWriter *writer) {
  put_count(writer, node->key_width);
  put_count(writer, node->width);
  TABLE_EACH (id, &node->keys) {
    const ServiceKey *key = service_key_at(node, id);
    const Term *terms = table_key(&node->keys, id);
    put_terms(writer, terms, node->key_width);
    put_count(writer, key->is_answered);
    put_count(writer, key->is_hopeless);
    put_string(writer, key->failure);
    put_string(writer, key->cursor);
    for (uint32_t row = bag_first(&node->rows, 0, terms); row;
         row = bag_next(&node->rows, 0, row)) {
      put_count(writer, (uint64_t)bag_entry(&node->rows, row)->weight);
      put_terms(writer, bag_row(&node->rows, row) + node->key_width, node->width + 1);
    }
    put_count(writer, 0);
  }
}

/* A node that is planned differently than it was starts with nothing, and asks again. */
static void get_node(ServiceNode *node, RecordReader *reader) {
  if (get_count(reader) != node->key_width || get_count(reader) != node->width)
    return;
  Rows rows = {.width = node->node.out.width};
  ROW_BUFFER(row);
  while (record_has_more(reader)) {
    get_terms(reader, row, node->key_width);
    ServiceKey state = {.is_answered = get_count(reader)};
    state.is_hopeless = get_count(reader);
    state.failure = get_string(reader);
    state.cursor = get_string(reader);
    uint32_t id = service_key(node, row);
    service_restore(node, id, state);
    for (uint64_t weight = get_count(reader); weight; weight = get_count(reader)) {
      get_terms(reader, row + node->key_width, node->width + 1);
      rows_add_copy(&rows, row, (int64_t)weight);
    }
    service_replace(node, id, &rows);
  }
  rows_free(&rows);
}

void services_put(const WeirStatement *statement, RecordWriter *writer) {
  const StatementServices *services = statement->services;
  if (!services)
    return;
  put_count(writer, services->nodes.count);
  VEC_EACH (node, services->nodes) {
    RecordWriter own = record_writer();
    put_node(*node, &own);
    put_bytes(writer, own.out.bytes, own.out.length);
    record_writer_free(&own);
  }
  waiting_put(services, writer);
}

void services_get(WeirStatement *statement, RecordReader *reader) {
  StatementServices *services = statement->services;
  if (!services)
    return;
  size_t count = get_length(reader);
  for (size_t i = 0; i < count; i++) {
    RecordReader own = get_record(reader);
    if (count == services->nodes.count)
      get_node(services->nodes.items[i], &own);
    if (own.is_damaged)
      record_damaged(reader);
    record_reader_free(&own);
  }
  network_pass(statement->program->engine->network);
  services_review(services, false);
  waiting_get(services, reader);
}
