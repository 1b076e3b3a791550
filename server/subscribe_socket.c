/* /subscribe: SPARQL 1.1 Subscribe, as SEPA speaks it. Members that are not known are ignored. */
#include <jansson.h>

#include "server/event_stream.h"
#include "server/routes.h"
#include "server/server.h"
#include "server/websocket.h"

enum { PENDING_MAX = 64, ALIAS_BYTES_MAX = 1024, STRANGER_BYTES_MAX = 64 << 10 };

typedef struct {
  Outlet outlet;
  Socket *socket;
  Agent agent; /* of the handshake */
} Subscriber;

static void throttle(Subscriber *subscriber) {
  socket_pause(subscriber->socket, subscriber->outlet.pending >= PENDING_MAX);
}

static void on_send(Outlet *outlet, const Buffer *json, const char *spuid, uint64_t sequence) {
  (void)spuid, (void)sequence;
  Subscriber *subscriber = CONTAINER_OF(outlet, Subscriber, outlet);
  socket_send(subscriber->socket, json);
  throttle(subscriber);
}

static void on_refuse(Outlet *outlet, const Buffer *json, const Problem *problem) {
  (void)problem;
  on_send(outlet, json, NULL, 0);
}

static void on_wake(Outlet *outlet) {
  socket_wake(CONTAINER_OF(outlet, Subscriber, outlet)->socket);
}

static bool read_string(const json_t *object, const char *name, const char **value,
                        Problem *problem) {
  const json_t *member = json_object_get(object, name);
  *value = json_string_value(member);
  return *value || !member || json_is_null(member) ||
         problem_set(problem, HTTP_BAD_REQUEST, "'%s' must be a string", name);
}

static bool read_graphs(const json_t *object, const char *name, Form *dataset, Problem *problem) {
  const json_t *member = json_object_get(object, name);
  if (!member || json_is_null(member))
    return true;
  size_t count = json_is_array(member) ? json_array_size(member) : 1;
  for (size_t i = 0; i < count; i++) {
    const char *iri = json_string_value(json_is_array(member) ? json_array_get(member, i) : member);
    if (!iri || count > FORM_FIELDS_MAX)
      return problem_set(problem, HTTP_BAD_REQUEST, "'%s' must be an array of at most %d IRIs",
                         name, FORM_FIELDS_MAX);
    form_add(dataset, name, iri);
  }
  return true;
}

static bool read_alias(const json_t *object, const char **alias, Problem *problem) {
  if (!read_string(object, "alias", alias, problem))
    return false;
  if (!*alias || strlen(*alias) <= ALIAS_BYTES_MAX)
    return true;
  *alias = NULL;
  return problem_set(problem, HTTP_BAD_REQUEST, "'alias' is longer than %d bytes", ALIAS_BYTES_MAX);
}

static bool read_place(const json_t *object, Wish *wish, Problem *problem) {
  if (!read_string(object, "spuid", &wish->spuid, problem))
    return false;
  const json_t *sequence = json_object_get(object, "sequence");
  if (wish->spuid && (!json_is_integer(sequence) || json_integer_value(sequence) < 0))
    return problem_set(problem, HTTP_BAD_REQUEST,
                       "to resume, 'sequence' must be the number of the last notification");
  wish->sequence = (uint64_t)json_integer_value(sequence);
  return true;
}

static bool subscribe(Subscriber *subscriber, const json_t *object, const char *alias,
                      Problem *problem) {
  const Tokens *tokens = &subscriber->outlet.server->tokens;
  Agent agent = subscriber->agent;
  Form dataset = {0};
  Wish wish = {.agent = &agent, .alias = alias, .dataset = &dataset};
  const char *authorization = NULL;
  bool is_read = read_string(object, "authorization", &authorization, problem) &&
                 (!authorization || tokens_identify(tokens, authorization, &agent, problem)) &&
                 read_string(object, "sparql", &wish.sparql, problem) &&
                 read_string(object, "mode", &wish.mode, problem) &&
                 read_string(object, "from", &wish.from, problem) &&
                 read_string(object, "query", &wish.query, problem) &&
                 read_string(object, "statement", &wish.statement, problem) &&
                 read_string(object, "stream", &wish.stream, problem) &&
                 read_string(object, "topic", &wish.topic, problem) &&
                 read_string(object, "region", &wish.region, problem) &&
                 read_graphs(object, DATASET_DEFAULT, &dataset, problem) &&
                 read_graphs(object, DATASET_NAMED, &dataset, problem) &&
                 read_place(object, &wish, problem);
  wish.may_register = tokens_permit(tokens, &agent, RIGHT_ADMIN, &(Problem){0});
  if (is_read)
    outlet_subscribe(&subscriber->outlet, &wish);
  form_free(&dataset);
  return is_read;
}

/* Needs no token: a socket can end none but its own subscriptions. */
static bool unsubscribe(Subscriber *subscriber, const json_t *object, const char *alias,
                        Problem *problem) {
  const char *spuid = json_string_value(json_object_get(object, "spuid"));
  if (!spuid)
    return problem_set(problem, HTTP_BAD_REQUEST, "'unsubscribe' needs the 'spuid', a string");
  outlet_unsubscribe(&subscriber->outlet, spuid, alias);
  return true;
}

static json_t *parse(Buffer *message, Problem *problem) {
  if (!message) {
    problem_set(problem, HTTP_TOO_LARGE, "the message is larger than the limit");
    return NULL;
  }
  json_error_t error;
  json_t *root = json_loadb(buffer_string(message), message->length, 0, &error);
  if (!root)
    problem_set(problem, HTTP_BAD_REQUEST, "the message is not JSON: %s, at line %d, column %d",
                error.text, error.line, error.column);
  return root;
}

static bool obey(Subscriber *subscriber, const json_t *root, const char **alias, Problem *problem) {
  const json_t *begin = json_object_get(root, "subscribe");
  const json_t *end = json_object_get(root, "unsubscribe");
  if (json_is_object(begin))
    return read_alias(begin, alias, problem) && subscribe(subscriber, begin, *alias, problem);
  if (json_is_object(end))
    return read_alias(end, alias, problem) && unsubscribe(subscriber, end, *alias, problem);
  return problem_set(problem, HTTP_BAD_REQUEST,
                     "expected {\"subscribe\":{...}} or {\"unsubscribe\":{...}}");
}

static void on_message(void *data, Buffer *message) {
  Subscriber *subscriber = data;
  Problem problem;
  const char *alias = NULL;
  json_t *root = parse(message, &problem);
  if (!root || !obey(subscriber, root, &alias, &problem))
    outlet_refuse(&subscriber->outlet, alias, &problem);
  json_decref(root);
  throttle(subscriber);
}

static void *on_open(Socket *socket, Request *request) {
  static const OutletKind kind = {on_send, on_refuse, on_wake};
  Subscriber *subscriber = MEM_NEW(Subscriber);
  *subscriber = (Subscriber){.socket = socket, .agent = request->agent};
  outlet_open(&subscriber->outlet, &kind, request->server);
  Problem ignored;
  bool is_known = tokens_permit(&request->server->tokens, &request->agent, RIGHT_READ, &ignored);
  socket_limit(socket, is_known ? CONTROL_BYTES_MAX : STRANGER_BYTES_MAX);
  return subscriber;
}

static bool on_fill(void *data) {
  return outlet_pull(&((Subscriber *)data)->outlet);
}

static void on_closed(void *data) {
  outlet_close(&((Subscriber *)data)->outlet);
  mem_free(data);
}

void handle_subscribe(Request *request) {
  static const SocketHandler handler = {on_open, on_message, on_fill, on_closed};
  if (request_wants_socket(request))
    socket_accept(request, &handler);
  else
    event_stream_subscribe(request);
}
