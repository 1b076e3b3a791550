/* /publish and POST /streams: events in, acknowledgements out.
 *
 * A socket's messages are parsed side by side, and applied and answered in order. It is not read
 * while too many of them are under way, so TCP holds a fast publisher back. */
#include "connect/event_reader.h"
#include "rdf/vocab.h"
#include "server/routes.h"
#include "server/server.h"
#include "server/submission.h"
#include "server/websocket.h"

enum { PENDING_MAX = 1024, PENDING_BYTES_MAX = 8 << 20 };

/* Where a request's events go. */
typedef struct {
  char *stream, *clock;
  WeirSyntax syntax;
  Form parameters;
} Destination;

static void destination_free(Destination *destination) {
  mem_free(destination->stream);
  mem_free(destination->clock);
  form_free(&destination->parameters);
}

static bool destination_read(Destination *destination, const Request *request, Problem *problem) {
  const char *stream = form_get(&request->query, "stream");
  const char *format = form_get(&request->query, "format");
  const char *type = format ? format : request_header(request, "Content-Type");
  *destination = (Destination){.clock = mem_string(form_get(&request->query, "clock"))};
  destination->stream = iri_parameter("stream", stream ? stream : NS_WEIR "input",
                                      request->server->options->base, problem);
  if (!destination->stream)
    return false;
  if (strcmp(destination->stream, NS_WEIR "late") == 0)
    return problem_set(problem, HTTP_FORBIDDEN, "<%s> is fed by the engine alone",
                       destination->stream);
  if (destination->clock && !is_plain_name(destination->clock))
    return problem_set(problem, HTTP_BAD_REQUEST, "a clock's name is " PLAIN_NAME_RULE);
  for (const char *const *name = table_parameters; *name; name++)
    if (form_get(&request->query, *name))
      form_add(&destination->parameters, *name, form_get(&request->query, *name));
  if (type_names_table(type))
    form_add(&destination->parameters, PARAMETER_TABLE, type);
  return type_names_table(type) || media_read_syntax(type, &destination->syntax, problem);
}

/* Takes the text. `id` may be NULL. */
static Submission *events_submission(Server *server, const Agent *agent,
                                     const Destination *destination, Buffer *text, const char *id) {
  Submission *submission = submission_new(server, COMMAND_EVENTS, agent);
  Command *command = &submission->command;
  command->target = mem_string(destination->stream);
  command->clock = mem_string(destination->clock);
  command->syntax = destination->syntax;
  VEC_EACH (field, destination->parameters)
    form_add(&command->parameters, field->name, field->value);
  command->source = mem_string("message");
  command->base = mem_string(server->options->base);
  command->id = mem_string(id);
  submission->may_name_id = true;
  command->text = *text;
  *text = (Buffer){0};
  return submission;
}

void handle_streams_post(Request *request) {
  Destination destination;
  Problem problem;
  if (destination_read(&destination, request, &problem)) {
    const char *id = form_get(&request->query, "id");
    submit_for_request(events_submission(request->server, &request->agent, &destination,
                                         &request->body,
                                         id ? id : request_header(request, "Idempotency-Key")),
                       request);
  } else {
    request_refuse(request, &problem);
  }
  destination_free(&destination);
}

typedef struct {
  Server *server;
  Socket *socket; /* NULL once it has closed */
  Agent agent;
  Destination destination;
  Link lane;
  size_t pending, pending_bytes;
  uint64_t answered;
} Publisher;

static void publisher_review(Publisher *publisher) {
  if (publisher->socket) {
    socket_pause(publisher->socket,
                 publisher->pending >= PENDING_MAX ||
                     publisher->pending_bytes >= PENDING_BYTES_MAX ||
                     (publisher->pending && server_is_full(publisher->server, 0)));
  } else if (!publisher->pending) {
    destination_free(&publisher->destination);
    mem_free(publisher);
  }
}

static void acknowledge(Submission *submission) {
  Publisher *publisher = submission->data;
  const Outcome *outcome = &submission->outcome;
  Buffer json = {0};
  buffer_add_string(&json, outcome->problem.status ? "{" : "{\"ack\":{");
  if (outcome->problem.status)
    problem_add_json(&json, &outcome->problem);
  json_add_count(&json, "sequence", ++publisher->answered);
  if (submission->command.id)
    json_add_text(&json, "id", submission->command.id);
  json_add_members(&json, outcome->json.bytes, outcome->json.length);
  buffer_add_string(&json, outcome->problem.status ? "}" : "}}");
  if (publisher->socket)
    socket_send(publisher->socket, &json);
  buffer_free(&json);
  publisher->pending--;
  publisher->pending_bytes -= submission->weight;
  publisher_review(publisher);
}

static void on_message(void *data, Buffer *message) {
  Publisher *publisher = data;
  Server *server = publisher->server;
  Submission *submission = events_submission(server, &publisher->agent, &publisher->destination,
                                             message ? message : &(Buffer){0}, NULL);
  Problem *problem = &submission->outcome.problem;
  if (!message)
    problem_set(problem, HTTP_TOO_LARGE,
                "the message is larger than the limit of %zu bytes (message-size)",
                (size_t)server->options->limits.message_bytes);
  else if (server->is_stopping)
    problem_set(problem, HTTP_UNAVAILABLE, "the server is stopping");
  else
    tokens_permit(&server->tokens, &publisher->agent, RIGHT_PUBLISH, problem);
  submission->done = acknowledge;
  submission->data = publisher;
  submission->lane = &publisher->lane;
  publisher->pending++;
  publisher->pending_bytes += submission->command.text.length;
  publisher_review(publisher);
  submit(submission);
}

static void *on_open(Socket *socket, Request *request) {
  Publisher *publisher = MEM_NEW(Publisher);
  *publisher = (Publisher){.server = request->server, .socket = socket, .agent = request->agent};
  link_init(&publisher->lane);
  Problem none; /* it was read once before the handshake */
  destination_read(&publisher->destination, request, &none);
  return publisher;
}

static void on_closed(void *data) {
  Publisher *publisher = data;
  publisher->socket = NULL;
  publisher_review(publisher);
}

void handle_publish(Request *request) {
  static const SocketHandler handler = {on_open, on_message, NULL, on_closed};
  Destination destination;
  Problem problem;
  if (destination_read(&destination, request, &problem))
    socket_accept(request, &handler);
  else
    request_refuse(request, &problem);
  destination_free(&destination);
}
