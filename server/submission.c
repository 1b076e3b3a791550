#include "server/submission.h"

#include "server/loads.h"
#include "server/server.h"
#include "server/unpack.h"

enum { SMALL_BYTES_MAX = 4096, ID_BYTES_MAX = 256 };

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

/* The ID of a first line "# @id ID", owned by the caller; or NULL. */
static char *leading_id(Buffer *text) {
  const char *at = buffer_string(text);
  at += starts_with(at, "\xef\xbb\xbf") ? 3 : 0;
  at += strspn(at, " \t\r\n");
  if (*at++ != '#')
    return NULL;
  at += strspn(at, " \t");
  if (!starts_with(at, "@id ") && !starts_with(at, "@id\t"))
    return NULL;
  at += strlen("@id");
  at += strspn(at, " \t");
  size_t length = strcspn(at, "\r\n");
  while (length && (at[length - 1] == ' ' || at[length - 1] == '\t'))
    length--;
  return mem_text(at, length);
}

/* Only once it is unpacked does a message show its own. */
static void settle_id(Command *command, Problem *problem) {
  if (!command->id)
    command->id = leading_id(&command->text);
  if (!command->id || (command->id[0] && strlen(command->id) <= ID_BYTES_MAX))
    return;
  if (!problem->status)
    problem_set(problem, HTTP_BAD_REQUEST, "a message's id is 1 to %d bytes", ID_BYTES_MAX);
  mem_free(command->id);
  command->id = NULL;
}

static void prepare(Submission *submission) {
  if (submission->may_name_id)
    settle_id(&submission->command, &submission->outcome.problem);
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
  bool is_light = submission->weight <= SMALL_BYTES_MAX && !command_may_fetch(command) &&
                  !has_packed_text(command);
  if (is_light || submission->outcome.problem.status) {
    prepare(submission);
    on_prepared(&submission->task, server);
  } else {
    /* A slow host must not hold up the parsing of events. */
    pool_submit(command_takes_loads(command) ? server->fetchers : server->parsers,
                &submission->task, prepare_beside);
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
