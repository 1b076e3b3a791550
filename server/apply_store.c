/* Changes to the store, each request in one tick: SPARQL Update, and the Graph Store Protocol. */
#include "base/hash.h"
#include "engine/embed.h"
#include "server/following.h"
#include "server/policy.h"
#include "sparql/update.h"

typedef struct {
  State *state;
  const Command *command;
  const Prepared *prepared;
  Grants *grants;
  Problem refusal; /* of the request itself, as against a failure in running it */
  WeirTime deadline;
  VEC(Quad) leaving;
  Term graph;
} Change;

static bool is_overdue(void *data) {
  const Change *change = data;
  return !change->state->is_replaying && steady_time() > change->deadline;
}

static bool check_script(Change *change, Script *script) {
  const Form *dataset = &change->command->dataset;
  VEC_EACH (each, script->statements)
    if (dataset->count && ((*each)->dataset.has_default || (*each)->dataset.has_named))
      return problem_set(&change->refusal, HTTP_BAD_REQUEST,
                         "an update with USING or WITH takes no using-graph-uri or "
                         "using-named-graph-uri");
  return dataset_apply(dataset, script, engine_dict(change->state->engine), &change->refusal);
}

static WeirStatus run_update(void *data, const UpdateTarget *target, WeirError *error) {
  Change *change = data;
  WeirEngine *engine = change->state->engine;
  const ServerOptions *settings = change->state->options;
  Script *script = NULL;
  if (change->state->findings.was_refused)
    return WEIR_STOPPED;
  if (!command_parse(change->command, settings, engine_dict(engine), &script, &change->refusal))
    return WEIR_BAD_INPUT;
  WeirStatus status = check_script(change, script) ? WEIR_OK : WEIR_BAD_INPUT;
  ServiceClient services = update_services(change->command);
  EvalOptions options = {.store = engine_store(engine),
                         .dict = engine_dict(engine),
                         .now = engine_now(engine),
                         .services = &services,
                         .should_stop = is_overdue,
                         .memory_limit = settings->limits.query_bytes,
                         .data = change};
  for (size_t i = 0; status == WEIR_OK && i < script->statements.count; i++) {
    options.seed = hash_combine(change->command->scope, i);
    status =
        grants_run_update(change->grants, script->statements.items[i], &options, target, error);
  }
  script_free(script);
  return status;
}

bool apply_update(State *state, const Command *command, Outcome *outcome) {
  WeirDuration allowed = state->options->limits.query_time;
  Change change = {.state = state, .command = command, .deadline = steady_time() + allowed};
  change.grants = command_grants(state, command);
  WeirStatus status = engine_change(state->engine, run_update, &change, &outcome->problem.error);
  grants_free(change.grants);
  state->findings.was_refused = status == WEIR_STOPPED;
  if (change.refusal.status) {
    outcome->problem = change.refusal;
    return false;
  }
  return status == WEIR_STOPPED ? problem_timeout(&outcome->problem, allowed)
                                : problem_check(&outcome->problem, status);
}

static bool note_leaving(void *data, const Quad *quad) {
  VEC_PUSH(((Change *)data)->leaving, *quad);
  return true;
}

static WeirStatus change_graph(void *data, const Store *store, const UpdateTarget *target,
                               WeirError *error) {
  (void)error;
  Change *change = data;
  Dict *dict = engine_dict(change->state->engine);
  if (change->command->kind != COMMAND_GRAPH_ADD)
    store_scan(store, &(Quad){.g = change->graph}, note_leaving, change);
  VEC_EACH (quad, change->leaving)
    target->remove(target->data, quad);
  VEC_FREE(change->leaving);
  VEC_EACH (quad, change->prepared->quads)
    target->insert(target->data, &(Quad){dict_import(dict, quad->s), dict_import(dict, quad->p),
                                         dict_import(dict, quad->o), dict_import(dict, quad->g)});
  return WEIR_OK;
}

static WeirStatus run_graph_change(void *data, const UpdateTarget *target, WeirError *error) {
  const Change *change = data;
  return change->grants ? grants_change(change->grants, change_graph, data, target, error)
                        : change_graph(data, engine_store(change->state->engine), target, error);
}

static bool sees_graph(const Change *change) {
  Store *visible = change->grants ? grants_restrict(change->grants) : NULL;
  bool is_seen =
      store_has_graph(visible ? visible : engine_store(change->state->engine), change->graph);
  store_free(visible);
  return is_seen;
}

/* A graph has no entity tag, so only "*" can match it. */
static bool check_conditions(const Command *command, bool exists, Problem *problem) {
  const char *wanted = form_get(&command->parameters, PARAMETER_IF_MATCH);
  const char *unwanted = form_get(&command->parameters, PARAMETER_IF_NONE_MATCH);
  if (wanted && (!exists || wanted[0] != '*'))
    return problem_set(problem, HTTP_PRECONDITION_FAILED, "If-Match fails: %s",
                       exists ? "a graph has no entity tag" : "there is no such graph");
  return !(unwanted && exists && unwanted[0] == '*') ||
         problem_set(problem, HTTP_PRECONDITION_FAILED, "If-None-Match fails: the graph exists");
}

bool apply_graph(State *state, const Command *command, const Prepared *prepared, Outcome *outcome) {
  WeirEngine *engine = state->engine;
  bool is_named = command->target && command->target[0];
  Change change = {.state = state, .command = command, .prepared = prepared};
  change.graph =
      is_named ? dict_iri_string(engine_dict(engine), command->target) : TERM_DEFAULT_GRAPH;
  change.grants = command_grants(state, command);
  bool exists = !is_named || sees_graph(&change);
  outcome->created = !exists && (command->kind != COMMAND_GRAPH_ADD || prepared->quads.count);
  Problem *problem = &outcome->problem;
  bool is_done =
      !exists && command->kind == COMMAND_GRAPH_DELETE
          ? problem_set(problem, HTTP_NOT_FOUND, "there is no graph <%s>", command->target)
          : check_conditions(command, exists, problem) &&
                problem_check(problem,
                              engine_change(engine, run_graph_change, &change, &problem->error));
  grants_free(change.grants);
  return is_done;
}
