#include "server/submission.h"

#include <errno.h>
#include <stdio.h>
#include <strings.h>

#include "base/error.h"
#include "connect/remote.h"
#include "rdf/iri.h"
#include "server/following.h"
#include "server/past.h"
#include "server/programs.h"
#include "server/server.h"
#include "server/small_sets.h"
#include "server/unpack.h"

enum { SMALL_BYTES_MAX = 4096 };

Submission *submission_new(Server *server, CommandKind kind, const Agent *agent) {
  Submission *submission = MEM_NEW(Submission);
  submission->server = server;
  submission->command = (Command){.kind = kind,
                                  .scope = server_new_scope(server),
                                  .agent = mem_string(agent->name),
                                  .acts_as = mem_string(agent_iri(agent))};
  link_init(&submission->of_lane);
  return submission;
}

static void finish(Task *task, void *place) {
  Server *server = place;
  Submission *submission = CONTAINER_OF(task, Submission, task);
  server->counters.waiting_bytes -= submission->weight;
  server->jobs--;
  if (!server_check_disk(server, &submission->outcome.problem))
    submission->outcome.json.length = 0;
  server->counters.registrations += submission->command.kind == COMMAND_REGISTER;
  submission->done(submission);
  command_free(&submission->command);
  prepared_free(&submission->prepared);
  buffer_free(&submission->outcome.json);
  mem_free(submission);
}

static void apply(Task *task, void *place) {
  State *state = place;
  Submission *submission = CONTAINER_OF(task, Submission, task);
  if (!submission->outcome.problem.status)
    state_apply(state, &submission->command, &submission->prepared, &submission->outcome);
  tasks_add(&state->outbox, task, finish);
}

static bool is_small(const Submission *submission) {
  return submission->command.kind == COMMAND_EVENTS &&
         submission->command.text.length <= SMALL_BYTES_MAX;
}

static void send_to_ticks(Submission *submission) {
  if (is_small(submission))
    ticker_submit_quick(submission->server->ticker, &submission->task, apply);
  else
    ticker_submit(submission->server->ticker, &submission->task, apply);
}

static void on_prepared(Task *task, void *place) {
  (void)place;
  Submission *submission = CONTAINER_OF(task, Submission, task);
  submission->is_ready = true;
  Link *lane = submission->lane;
  if (!lane) {
    send_to_ticks(submission);
    return;
  }
  LINK_EACH (link, lane) {
    Submission *first = CONTAINER_OF(link, Submission, of_lane);
    if (!first->is_ready)
      break;
    link_remove(link);
    send_to_ticks(first);
  }
}

static WeirStatus fetch_remote(Document *document, const RemoteOptions *options, WeirError *error) {
  RemoteDocument fetched = {0};
  WeirStatus status = remote_fetch(document->name, options, &fetched, error);
  if (status == WEIR_OK) {
    document->base = mem_string(fetched.url);
    document->text = fetched.body;
    fetched.body = (Buffer){0};
    if (!media_syntax(fetched.type, &document->syntax) || document->syntax == WEIR_SYNTAX_GUESS)
      document->syntax = syntax_of_path(fetched.url);
  }
  remote_document_free(&fetched);
  return status;
}

static WeirStatus fetch_local(Document *document, size_t bytes_max, WeirError *error) {
  Buffer path = {0};
  bool is_local = iri_to_path(&path, document->name);
  FILE *file = is_local ? fopen(buffer_string(&path), "rb") : NULL;
  Buffer *text = &document->text;
  while (file && !feof(file) && !ferror(file))
    text->length += fread(buffer_reserve(text, BUFSIZ), 1, BUFSIZ, file);
  Problem problem = {0};
  if (!is_local)
    error_set(&problem.error, WEIR_IO, "LOAD reads only local files here, and <%s> is none",
              document->name);
  else if (!file || ferror(file))
    error_set(&problem.error, WEIR_IO, "cannot read %s: %s", path.bytes, strerror(errno));
  else
    unpack(text, bytes_max, &problem);
  if (file)
    (void)fclose(file);
  buffer_free(&path);
  document->base = mem_string(document->name);
  document->syntax = syntax_of_path(document->name);
  *error = problem.error;
  return error->status;
}

static void fetch_document(Command *command, const char *iri, const RemoteOptions *options,
                           bool is_offline) {
  VEC_EACH (document, command->documents)
    if (strcmp(document->name, iri) == 0)
      return;
  Document document = {.name = mem_string(iri)};
  WeirError error;
  WeirStatus status = is_offline ? fetch_local(&document, options->bytes_max, &error)
                                 : fetch_remote(&document, options, &error);
  if (status != WEIR_OK) {
    document.failure = mem_string(error.message);
    document.is_forbidden = status == WEIR_FORBIDDEN;
  }
  VEC_PUSH(command->documents, document);
}

static bool takes_loads(const Command *command) {
  return command->kind == COMMAND_UPDATE || command->kind == COMMAND_REGISTER;
}

static bool holds_word(const Buffer *text, const char *word) {
  size_t length = strlen(word);
  for (size_t i = 0; i + length <= text->length; i++)
    if ((text->bytes[i] | ' ') == *word && strncasecmp(text->bytes + i, word, length) == 0)
      return true;
  return false;
}

static bool may_load(const Command *command) {
  return (takes_loads(command) && holds_word(&command->text, "load")) ||
         (command->kind == COMMAND_UPDATE && holds_word(&command->text, "service"));
}

void command_fetch(Command *command, const ServerOptions *options,
                   const _Atomic bool *is_cancelled) {
  if (!may_load(command))
    return;
  RemoteOptions remote = {.allowed = options->remotes.allowed,
                          .allowed_count = options->remotes.allowed_count,
                          .authorities = options->remotes.authorities,
                          .accept = "text/turtle, application/trig, application/n-quads, "
                                    "application/n-triples, application/rdf+xml;q=0.9, */*;q=0.1",
                          .bytes_max = options->limits.message_bytes,
                          .timeout = options->limits.query_time,
                          .is_cancelled = is_cancelled};
  Dict *dict = dict_new_private();
  Script *script = NULL;
  Problem ignored; /* it is found again when the command is applied */
  if (command_parse(command, options, dict, &script, &ignored)) {
    VEC_EACH (each, script->statements)
      if ((*each)->kind == STATEMENT_LOAD && command->documents.count < LOADS_MAX)
        fetch_document(command, term_entry((*each)->from.name)->text, &remote, options->is_offline);
    RemoteOptions endpoints = options->remotes;
    endpoints.is_cancelled = is_cancelled;
    if (command->kind == COMMAND_UPDATE)
      update_fetch_services(command, script, &endpoints);
    script_free(script);
  }
  dict_free(dict);
}

static size_t count_named(const Command *commands, size_t count, const char *name) {
  size_t named = 0;
  for (size_t i = 0; i < count; i++)
    named += strcmp(commands[i].target, name) == 0;
  return named;
}

WeirStatus state_register(State *state, const WeirSource *sources, size_t count,
                          const _Atomic bool *is_cancelled, WeirError *error) {
  Command *commands = mem_zalloc(count + 1, sizeof *commands);
  for (size_t i = 0; i < count; i++)
    command_from_source(&commands[i], &sources[i]);
  VEC(Command) fresh = {0}; /* borrowed */
  VEC(Command *) small = {0};
  Problem problem = {0};
  for (Command *command = commands; command < commands + count && !problem.status; command++) {
    /* Two of one name go on together, to be refused. */
    bool is_known =
        programs_find(state, command->target) && count_named(commands, count, command->target) == 1;
    if (small_concerns(state, command) && count_named(commands, count, command->target) == 1) {
      VEC_PUSH(small, command);
      continue;
    }
    if (is_known && programs_have(state, command))
      continue;
    command_fetch(command, state->options, is_cancelled);
    bool reads_past = state->archiver && past_infer(state, command, NULL);
    if (is_known || reads_past)
      state_start(state, command, 1, &problem);
    else
      VEC_PUSH(fresh, *command);
  }
  if (fresh.count && !problem.status)
    state_start(state, fresh.items, fresh.count, &problem);
  for (size_t i = 0; i < small.count && !problem.status; i++) {
    Outcome outcome = {0};
    state_apply(state, small.items[i], &(Prepared){0}, &outcome);
    buffer_free(&outcome.json);
    problem = outcome.problem;
  }
  VEC_FREE(small);
  VEC_FREE(fresh);
  for (size_t i = 0; i < count; i++)
    command_free(&commands[i]);
  mem_free(commands);
  *error = problem.error;
  return problem.status ? problem.error.status : WEIR_OK;
}

static bool has_packed_text(const Command *command) {
  VEC_EACH (document, command->documents)
    if (is_packed(&document->text))
      return true;
  return is_packed(&command->text);
}

static void unpack_texts(Submission *submission) {
  size_t room = submission->server->options->limits.message_bytes;
  Problem *problem = &submission->outcome.problem;
  unpack(&submission->command.text, room, problem);
  VEC_EACH (document, submission->command.documents)
    if (!problem->status && unpack(&document->text, room, problem))
      room -= document->text.length < room ? document->text.length : room;
}

static void prepare(Submission *submission) {
  if (!submission->outcome.problem.status)
    command_prepare(&submission->command, submission->server->options, &submission->prepared,
                    &submission->outcome.problem);
}

static void prepare_beside(Task *task, void *place) {
  (void)place;
  Submission *submission = CONTAINER_OF(task, Submission, task);
  Server *server = submission->server;
  unpack_texts(submission);
  if (!submission->outcome.problem.status)
    command_fetch(&submission->command, server->options, &server->is_cancelled);
  prepare(submission);
  mailbox_post(&server->mailbox, task, on_prepared);
}

void submit(Submission *submission) {
  Server *server = submission->server;
  const Command *command = &submission->command;
  submission->weight = command->text.length;
  VEC_EACH (document, command->documents)
    submission->weight += document->text.length;
  server->counters.waiting_bytes += submission->weight;
  server->jobs++;
  if (submission->lane)
    link_append(submission->lane, &submission->of_lane);
  bool is_light =
      submission->weight <= SMALL_BYTES_MAX && !may_load(command) && !has_packed_text(command);
  if (is_light || submission->outcome.problem.status) {
    prepare(submission);
    on_prepared(&submission->task, server);
  } else {
    /* A slow host must not hold up the parsing of events. */
    pool_submit(takes_loads(command) ? server->fetchers : server->parsers, &submission->task,
                prepare_beside);
  }
}

void submission_answer(Submission *submission) {
  Request *request = submission->data;
  const Outcome *outcome = &submission->outcome;
  if (outcome->problem.status) {
    request_refuse_with(request, &outcome->problem, &outcome->json);
  } else if (outcome->json.length) {
    Buffer body = {0};
    buffer_printf(&body, "{%.*s}\n", (int)outcome->json.length, outcome->json.bytes);
    request_answer(request, outcome->created ? HTTP_CREATED : HTTP_OK, "application/json", &body);
  } else {
    request_answer(request, outcome->created ? HTTP_CREATED : HTTP_NO_CONTENT, NULL, NULL);
  }
  request_release(request);
}

void submit_for_request(Submission *submission, Request *request) {
  request_hold(request, NULL);
  submission->done = submission_answer;
  submission->data = request;
  submit(submission);
}
