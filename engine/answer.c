/* An endpoint's answer, as an input. Like the move of a clock it must stand, whatever rules make of
 * it, since the next change of a subscription builds on it. */
#include "engine/program.h"
#include "engine/provenance/hooks.h"
#include "engine/tick.h"
#include "engine/transaction.h"
#include "engine/waiting.h"

void answer_put_head(RecordWriter *writer, const ServiceAddress *address, AnswerKind kind,
                     const char *text, const Term *keys, size_t key_count) {
  put_count(writer, address->statement);
  put_count(writer, address->place);
  put_count(writer, address->key_width);
  put_count(writer, address->width);
  put_count(writer, kind);
  put_string(writer, text);
  put_count(writer, key_count);
  put_terms(writer, keys, key_count * address->key_width);
}

void answer_put_row(RecordWriter *writer, size_t key, int64_t weight, const Term *row,
                    size_t width) {
  put_count(writer, key);
  put_signed(writer, weight);
  put_terms(writer, row, width);
}

typedef struct {
  RecordReader rest; /* after the address */
  StatementServices *services;
  ServiceNode *node;
  VEC(uint32_t) keys, forgotten;
  bool has_changed_failures;
} Answer;

static StatementServices *find_statement(const WeirEngine *engine, uint64_t number) {
  VEC_EACH (services, engine->services->statements)
    if ((*services)->number == number)
      return *services;
  return NULL;
}

static void add_rows(Answer *answer, RecordReader *reader, Rows *rows) {
  ServiceNode *node = answer->node;
  ROW_BUFFER(row);
  while (record_has_more(reader)) {
    uint64_t key = get_count(reader);
    int64_t weight = get_signed(reader);
    get_terms(reader, row + node->key_width, node->width);
    if (key >= answer->keys.count || reader->is_damaged)
      return;
    words_copy(row, table_key(&node->keys, answer->keys.items[key]), node->key_width);
    row[node->key_width + node->width] = TERM_TRUE;
    rows_add_copy(rows, row, weight);
  }
}

static void take_answer(Answer *answer, RecordReader *reader) {
  ServiceNode *node = answer->node;
  uint64_t kind = get_count(reader);
  char *text = get_string(reader);
  ROW_BUFFER(key);
  answer->keys.count = answer->forgotten.count = 0;
  for (size_t left = get_length(reader); left; left--) {
    get_terms(reader, key, node->key_width);
    VEC_PUSH(answer->keys, service_key(node, key));
  }
  Rows rows = {.width = node->node.out.width};
  VEC_EACH (id, answer->keys) {
    bool leaves = kind == ANSWER_FORGET && !service_key_at(node, *id)->demand;
    if (kind == ANSWER_WHOLE || leaves)
      service_withdraw(node, *id, &rows);
    if (leaves)
      VEC_PUSH(answer->forgotten, *id);
    if (kind == ANSWER_WHOLE || kind == ANSWER_CHANGE)
      service_succeed(node, *id, text);
    else if (kind == ANSWER_FAILURE || kind == ANSWER_HOPELESS)
      service_fail(node, *id, text, kind == ANSWER_HOPELESS);
  }
  add_rows(answer, reader, &rows);
  service_change(node, &rows);
  rows_free(&rows);
  mem_free(text);
}

/* It may run twice, with a sweep of the dictionary between, so it reads the record itself. */
static void run_tick(WeirEngine *engine, void *data) {
  Answer *answer = data;
  RecordReader reader = answer->rest;
  tick_start(engine, "an endpoint answers");
  take_answer(answer, &reader);
  record_reader_free(&reader);
  answer->has_changed_failures |= services_review(answer->services, true);
  tick_settle(engine);
}

const WeirStatement *engine_answer(WeirEngine *engine, const Buffer *record) {
  Answer answer = {.rest = record_reader(record->bytes, record->length, engine->dict)};
  uint64_t number = get_count(&answer.rest), place = get_count(&answer.rest);
  answer.services = find_statement(engine, number);
  if (!answer.services || place >= answer.services->nodes.count)
    return NULL;
  answer.node = answer.services->nodes.items[place];
  if (get_count(&answer.rest) != answer.node->key_width ||
      get_count(&answer.rest) != answer.node->width)
    return NULL;

  /* The statement must not be freed under our hands for having passed a limit. */
  engine->defers_eviction = true;
  transaction_force(engine, engine->last_moved, engine_now(engine), run_tick, &answer);
  VEC_EACH (id, answer.forgotten)
    service_forget(answer.node, *id);
  if (answer.forgotten.count)
    answer.has_changed_failures |= services_review(answer.services, false);
  VEC_FREE(answer.keys);
  VEC_FREE(answer.forgotten);
  waiting_retry(answer.services);
  provenance_announce(engine);
  engine->defers_eviction = false;
  if (engine->network->broken_count)
    programs_evict_broken(engine);
  const StatementServices *left = find_statement(engine, number);
  return left && answer.has_changed_failures ? left->statement : NULL;
}
