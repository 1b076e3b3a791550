#include "server/following.h"

#include "base/error.h"
#include "base/hash.h"
#include "connect/federation.h"
#include "connect/reply.h"
#include "engine/service.h"
#include "server/programs.h"
#include "sparql/scope.h"

/* What is allowed may differ from run to run, so a refusal is one of the command's findings, and a
 * statement that comes from a checkpoint meets its refusal when it first asks. */
static WeirStatus permits(void *data, const char *endpoint, WeirError *error) {
  State *state = data;
  if (state->is_replaying && state->findings.was_refused)
    return error_set(error, WEIR_FORBIDDEN, "<%s> was not allowed", endpoint);
  if (state->is_replaying || !state->applying_count)
    return WEIR_OK;
  WeirStatus status =
      federation_may_follow(&state->options->remotes, state->options->registry, endpoint, error);
  state->findings.was_refused |= status != WEIR_OK;
  return status;
}

void following_allow(State *state) {
  engine_allow_services(state->engine, permits, state);
}

static void apply_record(void *state, Buffer *record) {
  Command command = {.kind = COMMAND_ANSWER, .text = *record};
  *record = (Buffer){0};
  state_apply_own(state, &command);
}

void following_start(State *state, void (*wake)(void *data), void *data) {
  const ServerOptions *options = state->options;
  state->follower =
      follower_new(state->engine, &(FollowerOptions){.remotes = &options->remotes,
                                                     .registry = options->registry,
                                                     .is_patient = !options->is_offline,
                                                     .may_resume = state->database != NULL,
                                                     .apply = apply_record,
                                                     .apply_data = state,
                                                     .wake = wake,
                                                     .wake_data = data});
}

void following_stop(State *state) {
  follower_free(state->follower);
  state->follower = NULL;
}

bool apply_answer(State *state, const Command *command) {
  const WeirStatement *troubled = engine_answer(state->engine, &command->text);
  if (!troubled)
    return true;
  Topic *found = NULL;
  TABLE_EACH (entry, &state->topics) {
    Topic *topic = *(Topic **)table_payload(&state->topics, entry);
    found = topic->statement == troubled ? topic : found;
  }
  if (found && found->attaches)
    topic_report_nothing(found);
  return true;
}

void following_add_failures(Buffer *out, const WeirStatement *statement) {
  const StatementServices *services = statement ? statement_services(statement) : NULL;
  if (!services)
    return;
  json_add_name(out, "failures");
  buffer_add_char(out, '[');
  VEC_EACH (failure, services->failures) {
    json_add_separator(out);
    buffer_add_char(out, '{');
    json_add_text(out, "endpoint", failure->endpoint);
    json_add_text(out, "message", failure->message);
    buffer_add_char(out, '}');
  }
  buffer_add_char(out, ']');
}

/* A document's name is the endpoint and the query, and its base is the reply's type. */
static const Document *find_reply(const Command *command, const ServiceCall *call, Buffer *name) {
  buffer_printf(name, "%s %016llx", call->endpoint, (unsigned long long)federation_scope(call));
  VEC_EACH (document, command->documents)
    if (strcmp(document->name, name->bytes) == 0)
      return document;
  return NULL;
}

typedef struct {
  Command *command;
  const RemoteOptions *options;
} Fetching;

static bool fetch_reply(const Op *op, void *data) {
  const Fetching *fetching = data;
  Command *command = fetching->command;
  if (op->kind != OP_SERVICE || !op->name.term || command->documents.count >= LOADS_MAX)
    return false;
  Buffer query = {0}, name = {0};
  buffer_add_string(&query, "SELECT * WHERE ");
  buffer_add(&query, op->text, op->text_length);
  ServiceCall call = {.endpoint = term_entry(op->name.term)->text,
                      .query = buffer_string(&query),
                      .query_length = query.length};
  if (op->manner.role == SERVICE_ALONE && !find_reply(command, &call, &name)) {
    RemoteDocument reply = {0};
    WeirError error;
    WeirStatus status = federation_fetch(fetching->options, &call, &reply, &error);
    Document document = {.name = mem_string(name.bytes), .is_forbidden = status == WEIR_FORBIDDEN};
    if (status == WEIR_OK) {
      document.base = mem_string(reply.type);
      document.text = reply.body;
      reply.body = (Buffer){0};
    } else {
      document.failure = mem_string(error.message);
    }
    VEC_PUSH(command->documents, document);
    remote_document_free(&reply);
  }
  buffer_free(&query);
  buffer_free(&name);
  return false;
}

void update_fetch_services(Command *command, const Script *script, const RemoteOptions *options) {
  VEC_EACH (statement, script->statements)
    if ((*statement)->where)
      op_any_local((*statement)->where, fetch_reply, &(Fetching){command, options});
}

static WeirStatus permit_any(void *data, const char *endpoint, WeirError *error) {
  (void)data, (void)endpoint, (void)error;
  return WEIR_OK;
}

static WeirStatus read_reply(void *data, const ServiceCall *call, WeirError *error) {
  const Command *command = data;
  Buffer name = {0};
  const Document *document = find_reply(command, call, &name);
  buffer_free(&name);
  if (!document)
    return error_set(error, WEIR_UNSUPPORTED,
                     "a server's update calls only endpoints that it names by an IRI, and at most "
                     "%d of them",
                     LOADS_MAX);
  if (document->failure)
    return error_set(error, document->is_forbidden ? WEIR_FORBIDDEN : WEIR_IO, "%s",
                     document->failure);
  Slice text = {document->text.length ? document->text.bytes : "", document->text.length};
  return reply_read(text, document->base, call,
                    hash_combine(command->scope, federation_scope(call)), error);
}

ServiceClient update_services(const Command *command) {
  return (ServiceClient){permit_any, read_reply, (void *)command, .takes_no_keys = true};
}
