#include "base/error.h"
#include "engine/access/viewer.h"
#include "engine/clock.h"
#include "engine/program.h"
#include "engine/provenance/hooks.h"
#include "engine/service.h"
#include "engine/stream.h"
#include "engine/view.h"
#include "rete/window.h"

static WeirEngine *engine_new(const WeirEngineOptions *options, Dict *dict, Store *store) {
  WeirEngine *engine = MEM_NEW(WeirEngine);
  if (options)
    engine->options = *options;
  engine->dict = dict;
  engine->store = store;
  engine->network = network_new(engine->dict, engine->store);
  engine->round.constructed.width = 4;
  engine->last_moved = clock_add(engine);
  views_init(&engine->views);
  provenance_start(engine);
  return engine;
}

WeirEngine *weir_engine_new(const WeirEngineOptions *options) {
  Dict *dict = dict_new();
  return engine_new(options, dict, store_new(dict));
}

WeirEngine *engine_new_guest(WeirEngine *host) {
  WeirEngine *guest = engine_new(&host->options, host->dict, host->store);
  guest->is_guest = true;
  provenance_stop(guest);
  if (engine_policy(host))
    engine_set_policy(guest, policy_share(engine_policy(host)));
  return guest;
}

static void free_scratch(WeirEngine *engine) {
  Transaction *transaction = &engine->transaction;
  arena_free(&transaction->arena);
  VEC_FREE(transaction->queue);
  VEC_FREE(transaction->outbox.reports);
  VEC_FREE(transaction->outbox.terms);
  VEC_FREE(transaction->outbox.events);
  VEC_FREE(engine->round.deletes);
  VEC_FREE(engine->round.inserts);
  VEC_FREE(engine->round.emitted);
  rows_free(&engine->round.constructed);
  VEC_FREE(engine->imported);
}

WeirStatus engine_make_room(WeirEngine *engine, WeirError *error) {
  free_scratch(engine);
  views_shrink(&engine->views);
  network_free_scratch(engine->network);
  dict_shrink(engine->dict);
  return memory_admit(error);
}

void weir_engine_free(WeirEngine *engine) {
  if (!engine)
    return;
  provenance_stop(engine);
  while (engine->programs.count)
    program_free(VEC_LAST(engine->programs));
  provenance_free(engine);
  access_free(engine);
  VEC_EACH (clock, engine->clocks)
    clock_free(*clock);
  VEC_EACH (stream, engine->streams)
    stream_free(*stream);
  if (engine->services)
    VEC_FREE(engine->services->statements);
  mem_free(engine->services);
  VEC_FREE(engine->programs);
  VEC_FREE(engine->clocks);
  VEC_FREE(engine->streams);
  VEC_FREE(engine->all_statements.statements);
  free_scratch(engine);
  views_free(&engine->views);
  network_free(engine->network);
  if (!engine->is_guest) {
    store_free(engine->store);
    dict_free(engine->dict);
  }
  mem_free(engine);
}

void engine_tell(WeirEngine *engine, WeirNoticeKind kind, const WeirError *notice) {
  if (engine->options.on_notice)
    engine->options.on_notice(engine->options.data, kind, notice);
}

void engine_notify(WeirEngine *engine, WeirNoticeKind kind, const char *format, ...) {
  WeirError notice;
  va_list arguments;
  va_start(arguments, format);
  error_vset(&notice, WEIR_OK, format, arguments);
  va_end(arguments);
  engine_tell(engine, kind, &notice);
}

void weir_engine_stats(const WeirEngine *engine, WeirStats *out) {
  const Table *nodes = &engine->network->nodes;
  *out = engine->stats;
  out->quads = store_count(engine->store);
  out->terms = dict_count(engine->dict);
  out->nodes = nodes->count;
  TABLE_EACH (id, nodes) {
    Node *node = *(Node **)table_payload(nodes, id);
    const WindowNode *window = node_as_window(node);
    out->shared_nodes += node->consumers.count > 1;
    out->window_rows += window && window->node.out.width ? window->held : 0;
  }
}

Dict *engine_dict(WeirEngine *engine) {
  return engine->dict;
}

const Store *engine_store(const WeirEngine *engine) {
  return engine->store;
}

Store *engine_snapshot(WeirEngine *engine) {
  return store_snapshot(engine->store);
}

WeirTime engine_now(const WeirEngine *engine) {
  return engine->last_moved->timeline.now;
}

void engine_set_fetch(WeirEngine *engine, Fetch fetch, void *data) {
  engine->fetch = fetch;
  engine->fetch_data = data;
}
