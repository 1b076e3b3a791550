/* /policy, and the policy's place in the state and in its checkpoints. */
#include "server/policy.h"

#include "base/error.h"
#include "engine/embed.h"
#include "rdf/batch.h"
#include "server/entry.h"
#include "server/log.h"
#include "server/reading.h"
#include "server/routes.h"
#include "server/sections.h"
#include "server/server.h"
#include "server/submission.h"

static bool read_policy(State *state, const Command *command, Policy **out, Problem *problem) {
  WeirSource source = {.file = command->source,
                       .base = command->base,
                       .text = command->text.bytes,
                       .length = command->text.length};
  return problem_check(problem, policy_read(&source, command->syntax, engine_dict(state->engine),
                                            out, &problem->error));
}

static bool set_policy(State *state, const Command *command, Problem *problem) {
  Policy *policy = NULL;
  if (command->kind == COMMAND_POLICY && !read_policy(state, command, &policy, problem))
    return false;
  buffer_free(&state->policy);
  if (policy) {
    RecordWriter writer = record_writer();
    put_command(&writer, command);
    state->policy = record_take(&writer);
  }
  engine_set_policy(state->engine, policy);
  return true;
}

bool apply_policy(State *state, const Command *command, Outcome *outcome) {
  bool had_policy = engine_policy(state->engine);
  if (command->kind == COMMAND_POLICY_DELETE && !had_policy)
    return problem_set(&outcome->problem, HTTP_NOT_FOUND, "there is no policy");
  if (!set_policy(state, command, &outcome->problem))
    return false;
  outcome->created = !had_policy;
  log_text(LOG_LEVEL_INFO, command->kind == COMMAND_POLICY ? "policy_loaded" : "policy_deleted",
           "source", command->source);
  return true;
}

/* The command that gave the present policy, which the caller frees. */
static Command present_policy(const State *state) {
  Command command = {0};
  RecordReader reader = record_reader(state->policy.bytes, state->policy.length, NULL);
  if (state->policy.length)
    get_command(&reader, &command);
  return command;
}

WeirStatus state_load_policy(State *state, const WeirSource *source, WeirError *error) {
  Command present = present_policy(state);
  bool is_known = present.base && source->base && strcmp(present.base, source->base) == 0 &&
                  present.text.length == source->length &&
                  memcmp(buffer_string(&present.text), source->text, source->length) == 0;
  command_free(&present);
  if (is_known)
    return WEIR_OK;
  Command command = {.kind = COMMAND_POLICY,
                     .source = mem_string(source->file),
                     .base = mem_string(source->base),
                     .syntax = syntax_of_path(source->file)};
  buffer_add(&command.text, source->text, source->length);
  Outcome outcome = {0};
  state_apply(state, &command, &(Prepared){0}, &outcome);
  command_free(&command);
  buffer_free(&outcome.json);
  *error = outcome.problem.error;
  return outcome.problem.status ? error->status : WEIR_OK;
}

static void *take_policy(State *state, RecordWriter *writer) {
  if (state->policy.length)
    put_bytes(writer, state->policy.bytes, state->policy.length);
  return NULL;
}

static WeirStatus restore_policy(State *state, RecordReader *reader, WeirError *error) {
  if (!record_has_more(reader))
    return WEIR_OK;
  RecordReader record = get_record(reader);
  Command command;
  Problem problem = {0};
  get_command(&record, &command);
  if (record.is_damaged || command.kind != COMMAND_POLICY)
    record_damaged(reader);
  else if (!set_policy(state, &command, &problem))
    *error = problem.error;
  command_free(&command);
  return problem.error.status;
}

const Section policy_section = {"policy", take_policy, NULL, NULL, restore_policy};

void command_settle_agent(const State *state, Command *command) {
  if (!command->acts_as || command->kind == COMMAND_REGISTER || engine_policy(state->engine) ||
      strcmp(command->acts_as, ANONYMOUS_AGENT) != 0)
    return;
  mem_free(command->acts_as);
  command->acts_as = NULL;
}

const char *state_restricted(const State *state, const char *agent) {
  return engine_policy(state->engine) ? agent : NULL;
}

Grants *command_grants(const State *state, const Command *command) {
  return engine_grants(state->engine, command->acts_as, engine_store(state->engine));
}

static bool check_items(Grants *grants, Dict *dict, Term stream, const WeirBatch *batch,
                        Problem *problem) {
  VEC(Triple) triples = {0};
  VEC_RESERVE(triples, 1);
  WeirStatus status = WEIR_OK;
  for (size_t i = 0; status == WEIR_OK && i < batch->items.count; i++) {
    const BatchItem *item = &batch->items.items[i];
    triples.count = 0;
    for (size_t at = 0; !item->error && at < item->count; at++)
      VEC_PUSH(triples, batch->triples.items[item->first + at]);
    size_t count = triples.count;
    for (size_t at = 0; !item->error && at < item->meta_count; at++)
      VEC_PUSH(triples, batch->triples.items[item->meta_first + at]);
    dict_import_triples(dict, triples.items, triples.count);
    Event event = {
        0, stream, item->time, triples.items, count, triples.items + count, triples.count - count};
    status = grants_check_event(grants, &event, &problem->error);
    if (status != WEIR_OK)
      error_place(&problem->error, batch->source, item->line, 0);
  }
  VEC_FREE(triples);
  return problem_check(problem, status);
}

bool command_may_publish(const State *state, const Command *command, const WeirBatch *batch,
                         Problem *problem) {
  Grants *grants = command_grants(state, command);
  if (!grants)
    return true;
  Dict *dict = engine_dict(state->engine);
  Term stream = dict_iri_string(dict, command->target);
  bool is_allowed = grants_extent(grants, MAY_CREATE, (Place){.stream = stream}, 0) == EXTENT_ALL ||
                    check_items(grants, dict, stream, batch, problem);
  grants_free(grants);
  /* No tick follows a refusal, and only ticks sweep. */
  if (!is_allowed)
    dict_sweep(dict);
  return is_allowed;
}

const char *reading_restricted(const Reading *reading) {
  return reading->grants ? reading->request->agent.iri : NULL;
}

Extent reading_stream_extent(const Reading *reading, Dict *dict, const char *stream) {
  if (!reading->grants)
    return EXTENT_ALL;
  return grants_extent(reading->grants, MAY_READ, (Place){.stream = dict_iri_string(dict, stream)},
                       0);
}

static bool gather_text(Reading *reading, State *state) {
  static const Offer offers[] = {
      [WEIR_SYNTAX_GUESS] = {"application/trig", "", 0},
      [WEIR_TRIG] = {"application/trig", "", 0},
      [WEIR_TURTLE] = {"text/turtle", "", 0},
      [WEIR_NQUADS] = {"application/n-quads", "", 0},
      [WEIR_NTRIPLES] = {"application/n-triples", "", 0},
      [WEIR_RDFXML] = {"application/rdf+xml", "", 0},
      [WEIR_RDFA] = {"text/plain", "", 0}}; /* a browser is not to run it */
  if (!state->policy.length)
    return problem_set(&reading->problem, HTTP_NOT_FOUND, "there is no policy");
  Command command = present_policy(state);
  buffer_add(&reading->out, command.text.bytes, command.text.length);
  WeirSyntax syntax = command.syntax
                          ? command.syntax
                          : syntax_of_text(buffer_string(&command.text), command.text.length);
  reading->offer = &offers[syntax];
  command_free(&command);
  return true;
}

/* It runs after the notes from before the change, and ahead of those from after it. */
static void on_changed(Submission *submission) {
  Server *server = submission->server;
  if (!submission->outcome.problem.status) {
    server->tokens.has_policy = submission->command.kind == COMMAND_POLICY;
    hub_check_rights(server->hub);
  }
  submission_answer(submission);
}

static void change_policy(Request *request) {
  bool is_put = request_is(request, "PUT");
  Submission *submission = submission_new(
      request->server, is_put ? COMMAND_POLICY : COMMAND_POLICY_DELETE, &request->agent);
  Command *command = &submission->command;
  Problem *problem = &submission->outcome.problem;
  command->source = mem_string("policy");
  if (is_put && !request->server->tokens.is_enforced) {
    problem_set(problem, HTTP_CONFLICT,
                "a policy needs --tokens: without them, everyone may do everything");
  } else if (is_put && request->body.length > POLICY_BYTES_MAX) {
    problem_set(problem, HTTP_TOO_LARGE, "a policy is at most %d bytes long", POLICY_BYTES_MAX);
  } else if (is_put) {
    command->base = mem_string(request->server->options->base);
    command->text = request->body;
    request->body = (Buffer){0};
    media_read_syntax(request_header(request, "Content-Type"), &command->syntax, problem);
  }
  request_hold(request, NULL);
  submission->done = on_changed;
  submission->data = request;
  submit(submission);
}

void handle_policy(Request *request) {
  static const ReadingKind kind = {gather_text, NULL};
  if (agent_iri(&request->agent))
    request_fail(request, HTTP_FORBIDDEN,
                 "the policy is for an admin token that names no agent, and '%s' names one",
                 request->agent.name);
  else if (request_is(request, "GET"))
    reading_start(reading_new(request, &kind));
  else
    change_policy(request);
}
