/* Statements come and go in ticks of their own. What is being replaced or removed is muted first,
 * and freed only when the tick has succeeded. */
#include <string.h>

#include "base/keyed_hash.h"
#include "engine/access/viewer.h"
#include "engine/change.h"
#include "engine/program.h"
#include "engine/provenance/hooks.h"
#include "engine/stream.h"
#include "engine/tick.h"
#include "engine/transaction.h"
#include "engine/view.h"
#include "engine/warnings.h"
#include "sparql/instances.h"

/* A statement starts by looking at the store, which is no runaway however large that is. */
#define WORK_PER_QUAD UINT64_C(100)

static void set_muted(WeirProgram *program, bool is_muted) {
  VEC_EACH (statement, program->statements)
    (*statement)->is_muted = is_muted || (*statement)->is_broken || (*statement)->remote;
}

static void retire(WeirProgram *program) {
  set_muted(program, true);
  VEC_EACH (statement, program->statements)
    if ((*statement)->algebra->kind == STATEMENT_VIEW && !(*statement)->is_broken)
      view_count_all(program->engine, *statement, -1);
}

/* Reports, random values and replacements all go by a statement's name. */
static WeirStatus check_names(const WeirProgram *program, WeirError *error) {
  Table seen;
  table_init(&seen, 2, sizeof(const Statement *));
  WeirStatus status = WEIR_OK;
  for (size_t i = 0; status == WEIR_OK && i < program->statements.count; i++) {
    const Statement *statement = program->statements.items[i]->algebra;
    uint64_t key[2];
    keyed_digest(statement->name, strlen(statement->name), key);
    bool created = false;
    const Statement **first = table_payload(&seen, table_insert(&seen, key, &created));
    if (created)
      *first = statement;
    else
      status = script_error(statement->script, statement->offset, error, WEIR_BAD_INPUT,
                            "%s also has a statement named '%s': give one of them another name, "
                            "with a comment such as '# @name other'",
                            (*first)->script->file, statement->name);
  }
  table_free(&seen);
  return status;
}

static WeirStatus run_setup(WeirProgram *program, WeirError *error) {
  Grants *grants = program->viewer ? program->viewer->grants : NULL;
  VEC_EACH (script, program->scripts) {
    VEC_EACH (statement, (*script)->statements) {
      WeirStatus status = (*statement)->kind > STATEMENT_VIEW
                              ? change_run_operation(program->engine, *statement, grants, error)
                              : WEIR_OK;
      if (status != WEIR_OK)
        return status;
    }
  }
  return WEIR_OK;
}

static bool program_emits(const WeirProgram *program) {
  bool emits = false;
  for (size_t i = 0; program && i < program->statements.count; i++)
    emits |= program->statements.items[i]->emits;
  return emits;
}

static void start_statements(WeirProgram *program, const WeirProgram *replaced) {
  bool affects_ranks = program_emits(program) || program_emits(replaced);
  VEC_EACH (statement, program->statements)
    affects_ranks |= (*statement)->compiled.streaming.is_stepped;
  if (affects_ranks)
    streams_rank(program->engine);
  VEC_EACH (statement, program->statements) {
    Outlet *outlet = (*statement)->compiled.outlet;
    outlet_arm(outlet);
    if (outlet->kind.is_gated && !outlet->kind.is_whole && outlet->kind.reader == READER_QUERY)
      outlet_make_due(outlet, WEIR_NO_TIME, WEIR_NO_TIME);
  }
}

static WeirStatus run_registration(WeirProgram *program, WeirProgram *replaced,
                                   const Resumption *resumption, WeirError *error) {
  WeirEngine *engine = program->engine;
  tick_start(engine, "statements are registered");
  if (replaced)
    retire(replaced);
  WeirStatus status = instances_number(program->scripts.items, program->scripts.count, error);
  if (status == WEIR_OK)
    status = check_names(program, error);
  if (status == WEIR_OK && program_has_view(program))
    status = views_find_cycles(engine, program, error);
  if (status == WEIR_OK && resumption)
    resumption->prepare(program, resumption->data);
  else if (status == WEIR_OK && !program->options.skip_setup)
    status = run_setup(program, error);
  network_pass(engine->network);
  /* What a resumed program has changed is old news to it, through its lens too. */
  if (resumption && engine->access_is_due) {
    views_update(engine);
    access_update(engine);
    network_pass(engine->network);
  }
  if (status == WEIR_OK)
    status = program_compile(
        program, replaced && replaced->viewer == program->viewer ? &replaced->births : NULL,
        !resumption, error);
  if (status == WEIR_OK)
    status = program_check_views(program, error);
  if (status != WEIR_OK)
    return status;
  if (resumption)
    resumption->resume(program, resumption->data);
  else
    start_statements(program, replaced);
  provenance_prepare(program, resumption != NULL);
  tick_settle(engine);
  status = transaction_drain(engine);
  if (status != WEIR_OK && error)
    *error = engine->transaction.error;
  if (status != WEIR_OK || !engine->network->broken_count)
    return status;
  tick_find_broken(engine);
  return program_check_limits(program, error);
}

WeirStatus program_register(WeirProgram *program, WeirProgram *replaced,
                            const Resumption *resumption, WeirError *error) {
  WeirEngine *engine = program->engine;
  transaction_begin(engine, engine->last_moved, engine_now(engine), true);
  /* Neither program may be freed under the caller's hands for having passed a limit. */
  engine->defers_eviction = true;
  WeirStatus status = run_registration(program, replaced, resumption, error);
  if (status == WEIR_OK) {
    program_lift_view_limits(program);
    program_warn(program);
    provenance_registered(program, replaced);
    transaction_commit(engine);
    if (replaced)
      program_free(replaced);
  } else {
    transaction_roll_back(engine);
    program_free(program);
    if (replaced)
      set_muted(replaced, false);
    streams_rank(engine);
  }
  provenance_announce(engine);
  engine->defers_eviction = false;
  return status;
}

WeirStatus engine_register_scripts(WeirEngine *engine, Script **scripts, size_t count,
                                   const RegisterOptions *options, WeirProgram *replaced,
                                   WeirProgram **out, WeirError *error) {
  WeirProgram *program = program_new(engine, scripts, count, options);
  WeirStatus status = program_register(program, replaced, NULL, error);
  if (out)
    *out = status == WEIR_OK ? program : NULL;
  return status;
}

WeirStatus engine_register_sources(WeirEngine *engine, const WeirSource *sources, size_t count,
                                   const RegisterOptions *options, WeirProgram *replaced,
                                   WeirProgram **out, WeirError *error) {
  Script **scripts = mem_zalloc(count + 1, sizeof(Script *));
  WeirStatus status = engine_admit(engine, error);
  for (size_t i = 0; status == WEIR_OK && i < count; i++)
    status = engine_parse(engine, &sources[i], GRAMMAR_SCRIPT, &scripts[i], error);
  if (status == WEIR_OK) {
    RegisterOptions scaled = options ? *options : (RegisterOptions){0};
    if (scaled.work_limit)
      scaled.work_limit += WORK_PER_QUAD * store_count(engine->store);
    status = engine_register_scripts(engine, scripts, count, &scaled, replaced, out, error);
  } else {
    for (size_t i = 0; i < count; i++)
      script_free(scripts[i]);
    dict_sweep(engine->dict);
  }
  mem_free((void *)scripts);
  return status;
}

RegisterOptions register_options_default(void) {
  return (RegisterOptions){.outlasts_limits = true, .work_limit = limit_of(LIMIT_QUERY_WORK)};
}

WeirStatus weir_engine_register(WeirEngine *engine, const WeirSource *sources, size_t count,
                                WeirProgram *replaced, WeirProgram **out, WeirError *error) {
  RegisterOptions options = register_options_default();
  return engine_register_sources(engine, sources, count, &options, replaced, out, error);
}

static void withdraw(WeirEngine *engine, void *program) {
  tick_start(engine, "views are removed");
  retire(program);
  tick_settle(engine);
}

void weir_engine_unregister(WeirEngine *engine, WeirProgram *program) {
  if (!program)
    return;
  bool was_deferring = engine->defers_eviction;
  engine->defers_eviction = true;
  if (program_has_view(program))
    transaction_force(engine, engine->last_moved, engine_now(engine), withdraw, program);
  bool affects_ranks = program_emits(program);
  program_free(program);
  if (affects_ranks)
    streams_rank(engine);
  if (!was_deferring)
    provenance_announce(engine);
  engine->defers_eviction = was_deferring;
}

void program_evict(WeirProgram *program, const WeirError *why) {
  if (program->options.on_removed)
    program->options.on_removed(program->options.data, why);
  else
    engine_tell(program->engine, WEIR_NOTICE_FAILURE, why);
  weir_engine_unregister(program->engine, program);
}

static void settle_views(WeirEngine *engine, void *unused) {
  (void)unused;
  tick_start(engine, "a view has passed a limit");
  tick_settle(engine);
}

void programs_evict_broken(WeirEngine *engine) {
  if (engine->defers_eviction)
    return;
  tick_find_broken(engine);
  /* The tick in which it broke has been rolled back, and its withdrawal with it. */
  if (engine->views.must_recount) {
    engine->defers_eviction = true;
    transaction_force(engine, engine->last_moved, engine_now(engine), settle_views, NULL);
    engine->defers_eviction = false;
    tick_find_broken(engine);
  }
  for (size_t i = engine->programs.count; i--;) {
    WeirProgram *program = engine->programs.items[i];
    WeirError why;
    if (program->options.outlasts_limits)
      program_tell_broken(program);
    else if (program_check_limits(program, &why) != WEIR_OK)
      program_evict(program, &why);
  }
  engine->broken_handled = engine->network->broken_count;
}
