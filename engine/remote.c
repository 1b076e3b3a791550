#include "engine/remote.h"

#include "engine/checkpoint.h"
#include "engine/outbox.h"
#include "engine/program.h"
#include "engine/query.h"
#include "rete/plan/planner.h"
#include "sparql/builtin.h"

/* The last report is left out, as the other engine may give the statement other columns. */
static Checkpoint *take_without_last_reports(WeirEngine *engine, WeirStatement **statements,
                                             size_t count) {
  VEC(WeirStatement) copies = {0};
  WeirProgram copy = {.engine = engine};
  for (size_t i = 0; i < count; i++)
    VEC_PUSH(copies, *statements[i]);
  VEC_EACH (statement, copies) {
    statement->last_count = statement->last_rows.count = 0;
    VEC_PUSH(copy.statements, statement);
  }
  Checkpoint *checkpoint = checkpoint_take_alone(&copy);
  VEC_FREE(copy.statements);
  VEC_FREE(copies);
  return checkpoint;
}

void remote_write_checkpoint(WeirEngine *engine, WeirStatement **statements, size_t count,
                             bool with_store, RecordWriter *writer) {
  Store *store = engine->store, *empty = store_new(engine->dict);
  Multiset *held = mem_zalloc(engine->clocks.count, sizeof *held);
  engine->store = with_store ? store : empty;
  for (size_t i = 0; i < engine->clocks.count; i++) {
    held[i] = engine->clocks.items[i]->held;
    engine->clocks.items[i]->held = (Multiset){0};
  }
  Checkpoint *checkpoint = take_without_last_reports(engine, statements, count);
  engine->store = store;
  for (size_t i = 0; i < engine->clocks.count; i++)
    engine->clocks.items[i]->held = held[i];
  checkpoint_write(checkpoint, writer);
  checkpoint_free(checkpoint);
  store_free(empty);
  mem_free(held);
}

void remote_detach(WeirStatement *statement, void *handle, const char *label, bool keeps_windows) {
  statement->program->engine->network->undo.is_on = false;
  statement_give_up_nodes(statement, label, keeps_windows);
  statement->remote = handle;
  statement->is_muted = true;
}

const char *statement_remembers(const WeirStatement *statement, unsigned flags) {
  OutletKind kind = statement->compiled.outlet->kind;
  if (kind.is_gated && !kind.is_whole)
    return "remembers its changes from one close to the next";
  if (statement->compiled.streaming.has_window &&
      (flags & BUILTIN_VOLATILE || statement->makes_blanks))
    return "has a window, and makes blank nodes or values such as NOW()";
  return NULL;
}

/* It was planned once, so only a limit can keep it from being planned again. */
static void recall(WeirStatement *statement) {
  WeirEngine *engine = statement->program->engine;
  engine->tap->forget(engine->tap, statement);
  Compiled hollow = statement->compiled;
  Births births = {0};
  CompileOptions options = {engine->options.retain_events, NULL, &births, &statement->arena,
                            hollow.births.items};
  engine->network->new_node_limits = NODE_UNLIMITED;
  if (rete_compile(engine->network, statement->algebra, &options, &statement->compiled, NULL) ==
      WEIR_OK) {
    statement_hand_over(statement, hollow.outlet);
    compiled_free(&hollow);
    statement->is_muted = statement->is_broken;
  } else {
    compiled_free(&statement->compiled);
    statement->compiled = hollow;
    node_break(&hollow.outlet->node);
  }
  VEC_FREE(births);
}

void remote_recall(WeirProgram *program) {
  Network *network = program->engine->network;
  network->undo.is_on = false;
  VEC_EACH (statement, program->statements)
    if ((*statement)->remote)
      recall(*statement);
  network_discard_news(network);
  engine_apply_limits(program->engine);
}

/* A notice's sink may ask for reports while a transaction has begun, so its time is put back. */
static WeirTime set_times(WeirStatement *statement, ReportTimes times) {
  Transaction *transaction = &statement->program->engine->transaction;
  WeirTime before = transaction->time;
  transaction->time = times.time;
  transaction->is_silent = false;
  statement->compiled.outlet->open = times.open;
  statement->compiled.outlet->close = times.close;
  return before;
}

void remote_publish(WeirStatement *statement, const Rows *rows, ReportTimes times) {
  WeirEngine *engine = statement->program->engine;
  WeirTime before = set_times(statement, times);
  outbox_add_report(engine, statement, rows, rows->width, (Showing){.gains = true, .losses = true},
                    true);
  outbox_publish(engine);
  engine->transaction.time = before;
}

void remote_publish_news(WeirStatement *statement, Rows *news, ReportTimes times) {
  WeirEngine *engine = statement->program->engine;
  Compiled *compiled = &statement->compiled;
  const Op *select = statement->algebra->where;
  WeirTime before = set_times(statement, times);
  rows_consolidate(news);
  if (compiled->outlet->kind.is_whole) {
    compiled->distinct = select->distinct && news->count;
    compiled->skip = select->skip;
    compiled->limit = select->limit;
  }
  Rows own = compiled->outlet->news;
  compiled->outlet->news = *news;
  query_report(engine, statement);
  *news = compiled->outlet->news;
  compiled->outlet->news = own;
  rows_clear(news);
  outbox_publish(engine);
  engine->transaction.time = before;
}

void remote_evict(WeirProgram *program, const WeirError *why) {
  program_evict(program, why);
}
