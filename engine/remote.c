#include "engine/remote.h"

#include "engine/checkpoint.h"
#include "engine/outbox.h"
#include "engine/program.h"
#include "engine/query.h"
#include "rete/plan/planner.h"

void remote_write_checkpoint(WeirEngine *engine, WeirStatement **statements, size_t count,
                             bool with_store, RecordWriter *writer) {
  WeirProgram program = {.engine = engine, .statements = {statements, count, count}};
  Store *store = engine->store, *empty = store_new(engine->dict);
  Multiset *held = mem_zalloc(engine->clocks.count, sizeof *held);
  engine->store = with_store ? store : empty;
  for (size_t i = 0; i < engine->clocks.count; i++) {
    held[i] = engine->clocks.items[i]->held;
    engine->clocks.items[i]->held = (Multiset){0};
  }
  Checkpoint *checkpoint = checkpoint_take(engine, &(WeirProgram *){&program}, 1);
  engine->store = store;
  for (size_t i = 0; i < engine->clocks.count; i++)
    engine->clocks.items[i]->held = held[i];
  checkpoint_write(checkpoint, writer);
  checkpoint_free(checkpoint);
  store_free(empty);
  mem_free(held);
}

/* Its outlet gives way to one of the same kind over no rows, so that nothing else need know. */
void remote_detach(WeirStatement *statement, void *handle, const char *label) {
  Network *network = statement->program->engine->network;
  Outlet *old = statement->compiled.outlet;
  OutletKind kind = old->kind;
  kind.is_pulse = false;
  uint32_t width = old->news.width;
  uint32_t *columns = ARENA_ARRAY(&statement->arena, uint32_t, width);
  for (uint32_t i = 0; i < width; i++)
    columns[i] = COLUMN_NONE;
  network->new_node_limits = statement_limits(statement);
  Node *nothing = values_new(network, NULL, 0, 0);
  Outlet *outlet = outlet_new((Source){nothing, {columns, width}}, kind, &(NodeList){0});
  label_node(&outlet->node, "%s: %s", statement->name, label);
  network_drop_unused(network, &outlet->node);
  outlet->owner = statement;
  outlet->rank = old->rank;
  node_remove(&old->node);
  statement->compiled.outlet = outlet;
  statement->remote = handle;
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
  if (program->options.on_removed)
    program->options.on_removed(program->options.data, why);
  else
    engine_tell(program->engine, WEIR_NOTICE_FAILURE, why);
  weir_engine_unregister(program->engine, program);
}
