/* Questions to a database. A query reads a copy of the database, so a server may have that open. An
 * update, or --data, writes to it, and the stored rules fire as they would on a server. */
#include "base/error.h"
#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/dump.h"
#include "cli/messages.h"
#include "cli/stored.h"
#include "database/history.h"
#include "engine/embed.h"
#include "engine/provenance/provenance.h"
#include "server/loads.h"
#include "server/recovery.h"
#include "sparql/parser.h"

typedef struct {
  History *history;
  WeirTime deadline;
} Asking;

static bool is_past_deadline(void *asking) {
  return steady_time() >= ((Asking *)asking)->deadline;
}

static const Event *window(void *asking, const StreamSource *source, size_t *count) {
  return history_window(((Asking *)asking)->history, source, count);
}

static WeirStatus ask(const StoredQuery *query, State *state, const Statement *statement,
                      Output *out, WeirError *error) {
  Asking asking = {.deadline = query->timeout ? steady_time() + query->timeout : WEIR_NEVER};
  EvalOptions options = {.store = engine_store(state->engine),
                         .dict = engine_dict(state->engine),
                         .now = wall_time(),
                         .seed = query->seed,
                         .should_stop = is_past_deadline,
                         .window = window,
                         .data = &asking};
  Grants *grants = engine_grants(state->engine, query->access.agent, options.store);
  Store *visible = grants ? grants_restrict(grants) : NULL;
  options.store = visible ? visible : options.store;
  asking.history = history_load(state->database, statement, options.dict,
                                &(HistoryOptions){.now = options.now,
                                                  .should_stop = is_past_deadline,
                                                  .data = &asking,
                                                  .see = grants ? grants_see_event : NULL,
                                                  .viewer = grants},
                                error);
  WeirStatus status =
      asking.history ? answer_write(statement, &options, query->format, out, error) : error->status;
  history_free(asking.history);
  store_free(visible);
  grants_free(grants);
  return status != WEIR_STOPPED ? status
                                : script_error(statement->script, statement->offset, error, status,
                                               "this statement took longer than --timeout allows");
}

static int answer_all(const StoredQuery *query, State *state, const WeirSource *source) {
  Output out = output_standard();
  Script *script = NULL;
  WeirError error;
  WeirStatus status =
      script_parse(source, &(ParseOptions){.dict = engine_dict(state->engine)}, &script, &error);
  for (size_t i = 0; status == WEIR_OK && i < script->statements.count; i++)
    status = ask(query, state, script->statements.items[i], &out, &error);
  script_free(script);
  if (output_flush(&out) && status != WEIR_OK)
    print_error(&error);
  return output_close(&out, status == WEIR_OK ? STATUS_OK : STATUS_FAILED);
}

static int update(State *state, const ServerOptions *options, const WeirSource *source) {
  Command command = {.kind = COMMAND_UPDATE,
                     .scope = random_word(),
                     .source = mem_string(source->file),
                     .base = mem_string(source->base)};
  buffer_add(&command.text, source->text, source->length);
  command_fetch(&command, options, NULL);
  Outcome outcome = {0};
  state_apply(state, &command, &(Prepared){0}, &outcome);
  if (outcome.problem.status)
    print_error(&outcome.problem.error);
  buffer_free(&outcome.json);
  command_free(&command);
  return outcome.problem.status ? STATUS_FAILED : STATUS_OK;
}

/* Before the database is opened, which may take long. */
static bool check_source(const StoredQuery *query, const WeirSource *source, bool *is_update) {
  Dict *dict = dict_new_private();
  Script *script = NULL;
  WeirError error;
  WeirStatus status = script_parse(source, &(ParseOptions){.dict = dict}, &script, &error);
  for (size_t i = 0; status == WEIR_OK && i < script->statements.count; i++) {
    const Statement *statement = script->statements.items[i];
    if (i && *is_update == statement_only_reads(statement))
      status = script_error(script, statement->offset, &error, WEIR_BAD_INPUT,
                            "with --db, give either queries or updates");
    else if (statement_only_reads(statement))
      status = answer_check(statement, query->format, &error);
    *is_update = !statement_only_reads(statement);
  }
  if (status != WEIR_OK)
    print_error(&error);
  script_free(script);
  dict_free(dict);
  return status == WEIR_OK;
}

static int write_to(const StoredQuery *query, const ServerOptions *options,
                    const WeirSource *change) {
  State *state = stored_open(options);
  if (!state)
    return STATUS_REFUSED;
  int status = stored_load_data(state, &(Setup){.data = *query->data}, &(Sources){0})
                   ? STATUS_OK
                   : STATUS_REFUSED;
  if (query->timeout)
    state->settings.limits.query_time = query->timeout;
  if (status == STATUS_OK && change)
    status = update(state, options, change);
  return stored_close(state) ? status : STATUS_FAILED;
}

/* In the copy that is read, a file takes the place of the stored policy. */
static bool take_policy(const StoredQuery *query, const State *state) {
  const char *file = query->access.file;
  Policy *policy = file ? policy_file_read(file, engine_dict(state->engine)) : NULL;
  if (policy)
    engine_set_policy(state->engine, policy);
  else if (!file && !engine_policy(state->engine))
    complain("--agent needs --policy FILE, as the database has no policy");
  return file ? policy : engine_policy(state->engine);
}

int stored_query(const StoredQuery *query, const WeirSource *source) {
  bool is_update = false;
  if (!check_source(query, source, &is_update))
    return STATUS_REFUSED;
  if (query->access.agent && (is_update || query->data->count)) {
    complain("with --db, --agent only asks: it goes with neither an update nor --data");
    return STATUS_REFUSED;
  }
  ServerOptions options = stored_options(query->folder);
  int status = is_update || query->data->count
                   ? write_to(query, &options, is_update ? source : NULL)
                   : STATUS_OK;
  if (status != STATUS_OK || (is_update && !query->dump))
    return status;
  State *state = stored_read(&options);
  if (!state)
    return STATUS_REFUSED;
  if (query->access.agent && !take_policy(query, state))
    status = STATUS_REFUSED;
  else if (!is_update)
    status = answer_all(query, state, source);
  if (status == STATUS_OK && query->dump)
    status =
        dump_granted(engine_store(state->engine),
                     engine_grants(state->engine, query->access.agent, engine_store(state->engine)),
                     NULL, query->dump, status);
  state_free(state);
  return status;
}

bool stored_provenance(const char *folder, Dict *dict, QuadSink sink, void *data) {
  ServerOptions options = stored_options(folder);
  State *state = stored_read(&options);
  if (!state)
    return false;
  ProvenanceSnapshot *snapshot = provenance_snapshot(state->engine);
  provenance_snapshot_read(snapshot, WEIR_NEVER, dict, sink, data);
  provenance_snapshot_free(snapshot);
  state_free(state);
  return true;
}
