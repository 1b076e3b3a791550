#include "engine/change.h"

#include "engine/access/viewer.h"
#include "engine/tick.h"
#include "engine/transaction.h"
#include "engine/view.h"

/* Too large an update stops here, before the statements that it feeds are blamed for it. */
static void insert(void *data, const Quad *quad) {
  WeirEngine *engine = data;
  transaction_check_memory(engine);
  if (engine->transaction.status == WEIR_OK)
    views_assert(engine, quad);
}

static void remove_quad(void *engine, const Quad *quad) {
  views_retract(engine, quad);
}

static WeirStatus fetch(void *data, const char *iri, QuadSink sink, void *sink_data,
                        WeirError *error) {
  const WeirEngine *engine = data;
  return engine->fetch(engine->fetch_data, iri, sink, sink_data, error);
}

static UpdateTarget target_of(WeirEngine *engine) {
  return (UpdateTarget){insert, remove_quad, engine->fetch ? fetch : NULL, engine};
}

WeirStatus change_run_operation(WeirEngine *engine, const Statement *operation, Grants *grants,
                                WeirError *error) {
  EvalOptions options = {.store = engine->store,
                         .dict = engine->dict,
                         .now = engine->transaction.time,
                         .seed = network_draw(engine->network, 2, 0)};
  UpdateTarget target = target_of(engine);
  return grants_run_update(grants, operation, &options, &target, error);
}

WeirStatus engine_parse(WeirEngine *engine, const WeirSource *source, Grammar grammar, Script **out,
                        WeirError *error) {
  ParseOptions options = {.grammar = grammar,
                          .dict = engine->dict,
                          .functions = engine->options.functions,
                          .instans = engine->options.instans,
                          .stands = grammar == GRAMMAR_SCRIPT,
                          .scope = ++engine->blank_scope};
  return script_parse(source, &options, out, error);
}

WeirStatus engine_change(WeirEngine *engine, StoreChange apply, void *data, WeirError *error) {
  transaction_begin(engine, engine->last_moved, engine_now(engine), true);
  tick_start(engine, "an update");
  UpdateTarget target = target_of(engine);
  WeirStatus status = apply(data, &target, error);
  if (status != WEIR_OK) {
    transaction_roll_back(engine);
    return status;
  }
  tick_settle(engine);
  return transaction_end(engine, error);
}

static WeirStatus run_request(void *data, const UpdateTarget *target, WeirError *error) {
  const Script *request = data;
  WeirStatus status = WEIR_OK;
  for (size_t i = 0; status == WEIR_OK && i < request->statements.count; i++)
    status = change_run_operation(target->data, request->statements.items[i], NULL, error);
  return status;
}

WeirStatus weir_engine_update(WeirEngine *engine, const WeirSource *request, WeirError *error) {
  Script *script = NULL;
  WeirStatus status = engine_parse(engine, request, GRAMMAR_UPDATE, &script, error);
  if (status == WEIR_OK)
    status = engine_change(engine, run_request, script, error);
  else
    dict_sweep(engine->dict);
  script_free(script);
  return status;
}

typedef struct {
  Quads quads;
  Term graph;
} Document;

static WeirStatus collect(void *data, const Quad *quad) {
  Document *document = data;
  VEC_PUSH(document->quads, *quad);
  if (quad->g == TERM_DEFAULT_GRAPH)
    VEC_LAST(document->quads).g = document->graph;
  return WEIR_OK;
}

static WeirStatus insert_document(void *data, const UpdateTarget *target, WeirError *error) {
  (void)error;
  VEC_EACH (quad, ((Document *)data)->quads)
    target->insert(target->data, quad);
  return WEIR_OK;
}

WeirStatus engine_read_file(WeirEngine *engine, const char *path, QuadSink sink, void *data,
                            WeirError *error) {
  LoadOptions options = {
      .scope = ++engine->blank_scope, .dict = engine->dict, .sink = sink, .data = data};
  return load_file(path, &options, error);
}

static bool has_viewers(const WeirEngine *engine) {
  return engine->access && engine->access->viewers.count;
}

WeirStatus weir_engine_load(WeirEngine *engine, const char *path, const char *graph,
                            WeirError *error) {
  WeirStatus status = engine_admit(engine, error);
  Document document = {.graph = graph ? dict_iri_string(engine->dict, graph) : TERM_DEFAULT_GRAPH};
  if (status == WEIR_OK)
    status = engine_read_file(engine, path, collect, &document, error);
  if (status == WEIR_OK && (engine->programs.count || has_viewers(engine)))
    status = engine_change(engine, insert_document, &document, error);
  else if (status == WEIR_OK)
    store_insert_all(engine->store, document.quads.items, document.quads.count);
  VEC_FREE(document.quads);
  dict_sweep(engine->dict);
  return status;
}
