#include "server/http_private.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/error.h"
#include "server/guard.h"
#include "server/log.h"
#include "server/routes.h"
#include "server/server.h"

enum {
  HEAD_BYTES_MAX =
      256 << 10,          /* libmicrohttpd's buffer for a connection; untouched pages are free */
  SPARE_CONNECTIONS = 64, /* so that a client past the limit can be told so */
  DISCARD_BYTES_MAX = 256 << 20
};

/* libmicrohttpd cuts a decoded path at %00 and cannot tell %2F from '/', so the target is taken
 * as it was sent. */
static void *on_target(void *data, const char *target, struct MHD_Connection *connection) {
  Http *http = data;
  Request *request = MEM_NEW(Request);
  *request = (Request){.server = http->server,
                       .http = http,
                       .references = 1,
                       .connection = connection,
                       .started = steady_time()};
  size_t skipped = target ? origin_length(target) : 0;
  request->path = mem_string(target ? target + skipped : "");
  link_init(&request->link);
  link_append(&http->requests, &request->link);
  return request;
}

static bool check_site(Request *request, Problem *problem) {
  const Server *server = request->server;
  const char *host = request_header(request, "Host");
  if (host && !guard_allows_host(server->options, host))
    return problem_set(problem, HTTP_FORBIDDEN, "the host '%s' is not allowed; see --allow-host",
                       host);
  Buffer own = {0};
  if (host)
    buffer_printf(&own, "%s://%s", server->options->key_file ? "https" : "http", host);
  else
    buffer_add_string(&own, server->url);
  buffer_string(&own);
  request->origin = own.bytes;

  const char *origin = request_header(request, "Origin");
  if (!origin)
    return true;
  if (!guard_allows_origin(server->options, origin, host))
    return problem_set(problem, HTTP_FORBIDDEN,
                       "the origin '%s' is not allowed; see --allow-origin", origin);
  request_add_header(request, "Access-Control-Allow-Origin", origin);
  request_add_header(request, "Access-Control-Expose-Headers",
                     "Link, Location, Retry-After, X-Total-Count");
  return true;
}

static bool identify(Request *request, Problem *problem) {
  const char *authorization = request_header(request, "Authorization");
  /* A page cannot give headers to a WebSocket or an EventSource (RFC 6750, section 2.3). */
  const char *token = form_get(&request->query, "access_token");
  Buffer bearer = {0};
  if (!authorization && token) {
    buffer_printf(&bearer, "Bearer %s", token);
    authorization = buffer_string(&bearer);
  }
  bool known = tokens_identify(&request->server->tokens, authorization, &request->agent, problem);
  buffer_free(&bearer);
  return known;
}

static void handle_preflight(Request *request) {
  const char *headers = request_header(request, "Access-Control-Request-Headers");
  request_add_header(request, "Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, DELETE");
  request_add_header(request, "Access-Control-Max-Age", "600");
  if (headers)
    request_add_header(request, "Access-Control-Allow-Headers", headers);
  request_answer(request, HTTP_NO_CONTENT, NULL, NULL);
}

static uint64_t declared_length(const Request *request) {
  const char *length = request_header(request, "Content-Length");
  return length ? strtoull(length, NULL, 10) : 0;
}

static bool check_size(const Request *request, uint64_t size, Problem *problem) {
  uint64_t limit = request->server->options->limits.message_bytes;
  /* No route that is open to all takes a body, so strangers cannot fill the budget. */
  if (!request->route->rights)
    limit = 0;
  if (size > limit)
    return problem_set(problem, HTTP_TOO_LARGE,
                       "the body is larger than the limit of %" PRIu64 " bytes (message-size)",
                       limit);
  return !size || !server_is_full(request->server, request->counted) ||
         problem_set(problem, HTTP_UNAVAILABLE, "too much input is waiting; send it again");
}

static bool admit(Request *request, Problem *problem) {
  static const Route preflight = {"", "OPTIONS", 0, handle_preflight};
  Server *server = request->server;
  char *query = strchr(request->path, '?');
  if (query)
    *query++ = '\0';
  if (!check_site(request, problem) ||
      (query && !form_parse(&request->query, query, strlen(query), problem)))
    return false;
  if (server->is_stopping)
    return problem_set(problem, HTTP_UNAVAILABLE, "the server is stopping");
  if (server->counters.connections > server->connections_max) {
    request_add_header(request, "Connection", "close");
    return problem_set(problem, HTTP_UNAVAILABLE,
                       "the server is at its limit of %" PRIu64 " connections",
                       server->connections_max);
  }
  request->route = request_is(request, "OPTIONS") ? &preflight : route_find(request, problem);
  if (!request->route || !identify(request, problem) ||
      !tokens_permit(&server->tokens, &request->agent, request->route->rights, problem) ||
      (request->route != &preflight && !route_admits(request, problem)))
    return false;
  const char *coding = request_header(request, "Content-Encoding");
  if (coding && !media_is(coding, "identity") && !media_is(coding, "gzip") &&
      !media_is(coding, "x-gzip"))
    return problem_set(problem, HTTP_UNSUPPORTED_MEDIA_TYPE,
                       "the body must be sent plain or gzipped, not as '%s'", coding);
  return check_size(request, declared_length(request), problem);
}

static void forget_body(Request *request) {
  request->server->counters.waiting_bytes -= request->counted;
  request->counted = 0;
}

static void receive(Request *request, const char *bytes, size_t length) {
  request->received += length;
  if (request->status)
    return;
  Problem problem;
  if (!check_size(request, request->received, &problem)) {
    forget_body(request);
    buffer_free(&request->body);
    request_refuse(request, &problem);
    return;
  }
  if (!request->body.length)
    buffer_reserve(&request->body, declared_length(request));
  buffer_add(&request->body, bytes, length);
  request->counted += length;
  request->server->counters.waiting_bytes += length;
}

static enum MHD_Result queue_response(Request *request) {
  enum MHD_Result result =
      MHD_queue_response(request->connection, request->status, request->response);
  MHD_destroy_response(request->response);
  request->response = NULL;
  return result;
}

/* Called with the head, with each piece of the body, and then until a response is queued. */
static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *version, const char *bytes,
                                  size_t *length, void **context) {
  (void)data, (void)connection, (void)url, (void)version;
  Request *request = *context;
  if (!request->is_admitted) {
    request->is_admitted = true;
    request->method = mem_string(method);
    Problem problem;
    if (admit(request, &problem))
      return MHD_YES;
    request_refuse(request, &problem);
    /* Closing on a client that is still sending resets the connection, and it never sees why. */
    bool can_answer_now =
        request_header(request, "Expect") || declared_length(request) > DISCARD_BYTES_MAX;
    return request->is_broken ? MHD_NO : can_answer_now ? queue_response(request) : MHD_YES;
  }
  if (*length) {
    receive(request, bytes, *length);
    *length = 0;
    bool is_endless = request->status && request->received > DISCARD_BYTES_MAX;
    return is_endless || request->is_broken ? MHD_NO : MHD_YES;
  }
  if (!request->is_dispatched && !request->status) {
    request->is_dispatched = true;
    forget_body(request);
    request->route->handle(request);
  }
  if (request->is_broken)
    return MHD_NO;
  if (request->response)
    return queue_response(request);
  request_suspend(request);
  return MHD_YES;
}

static void log_request(const Request *request) {
  bool is_denied = request->status == HTTP_UNAUTHORIZED || request->status == HTTP_FORBIDDEN;
  Buffer line;
  if (!log_begin(&line, is_denied ? LOG_LEVEL_INFO : LOG_LEVEL_DEBUG, "request"))
    return;
  const union MHD_ConnectionInfo *info =
      MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS);
  char client[INET6_ADDRSTRLEN] = "";
  if (info && info->client_addr)
    uv_ip_name(info->client_addr, client, sizeof client);
  char path[256];
  (void)snprintf(path, sizeof path, "%s", request->path);
  json_add_text(&line, "client", client);
  json_add_text(&line, "method", request->method);
  json_add_text(&line, "path", path);
  json_add_count(&line, "status", request->status);
  json_add_count(&line, "microseconds", (uint64_t)(steady_time() - request->started));
  if (request->agent.name[0])
    json_add_text(&line, "token", request->agent.name);
  log_end(&line);
}

static void end_request(Request *request) {
  if (request->status) {
    request->server->counters.responses[request->status / 100]++;
    log_request(request);
  }
  forget_body(request);
  request_finish(request);
}

static void on_completed(void *data, struct MHD_Connection *connection, void **context,
                         enum MHD_RequestTerminationCode reason) {
  (void)data, (void)connection, (void)reason;
  if (*context)
    end_request(*context);
  *context = NULL;
}

static void on_connection(void *data, struct MHD_Connection *connection, void **context,
                          enum MHD_ConnectionNotificationCode change) {
  (void)connection, (void)context;
  Http *http = data;
  if (change == MHD_CONNECTION_NOTIFY_STARTED)
    http->server->counters.connections++;
  else
    http->server->counters.connections--;
}

PRINTF_LIKE(2, 0) static void on_message(void *data, const char *format, va_list arguments) {
  (void)data;
  char message[256];
  (void)vsnprintf(message, sizeof message, format, arguments);
  message[strcspn(message, "\n")] = '\0';
  log_text(LOG_LEVEL_DEBUG, "http", "message", message);
}

static void on_timer(uv_timer_t *timer) {
  ((Http *)timer->data)->has_work = true;
}

static void on_ready(uv_poll_t *poll, int status, int events) {
  (void)status, (void)events;
  ((Http *)poll->data)->has_work = true;
}

bool http_settle(Http *http) {
  if (!http->has_work)
    return false;
  http->has_work = false;
  MHD_run(http->daemon);
  MHD_UNSIGNED_LONG_LONG milliseconds = 0;
  if (MHD_get_timeout(http->daemon, &milliseconds) == MHD_YES)
    uv_timer_start(&http->timer, on_timer, milliseconds, 0);
  else
    uv_timer_stop(&http->timer);
  return true;
}

static void on_decrypted(void *data, int plain, const struct sockaddr *client, socklen_t length) {
  Http *http = data;
  MHD_add_connection(http->daemon, plain, client, length);
  http->has_work = true;
}

static bool start_daemon(Http *http, int listener, WeirError *error) {
  const ServerOptions *options = http->server->options;
  uint64_t connections = http->server->connections_max + SPARE_CONNECTIONS;
  unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | MHD_ALLOW_UPGRADE | MHD_USE_ERROR_LOG;
  struct MHD_OptionItem listening[2] = {{MHD_OPTION_LISTEN_SOCKET, listener, NULL}};
  if (options->key_file) {
    flags |= MHD_USE_NO_LISTEN_SOCKET;
    listening[0].option = MHD_OPTION_END;
  }
  // clang-format off
  http->daemon = MHD_start_daemon(flags, 0, NULL, NULL, on_request, http,
      MHD_OPTION_EXTERNAL_LOGGER, on_message, http,
      MHD_OPTION_URI_LOG_CALLBACK, on_target, http,
      MHD_OPTION_NOTIFY_COMPLETED, on_completed, http,
      MHD_OPTION_NOTIFY_CONNECTION, on_connection, http,
      MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)HEAD_BYTES_MAX,
      MHD_OPTION_CONNECTION_LIMIT, (unsigned)connections,
      MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS_MAX,
      MHD_OPTION_ARRAY, listening,
      MHD_OPTION_END);
  // clang-format on
  if (!http->daemon)
    error_set(error, WEIR_IO, "cannot start HTTP: %s", strerror(errno));
  if (!http->daemon || !options->key_file)
    return http->daemon;
  TlsOptions tls = {options->certificate_file, options->key_file, connections, on_decrypted, http};
  http->tls = tls_start(&http->server->loop, listener, &tls, error);
  return http->tls;
}

Http *http_start(Server *server, int listener, WeirError *error) {
  Http *http = MEM_NEW(Http);
  http->server = server;
  http->hangups = epoll_create1(EPOLL_CLOEXEC);
  link_init(&http->requests);
  if (!start_daemon(http, listener, error)) {
    http_free(http);
    return NULL;
  }
  uv_poll_init(&server->loop, &http->poll,
               MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
  uv_timer_init(&server->loop, &http->timer);
  http->poll.data = http->timer.data = http;
  uv_poll_start(&http->poll, UV_READABLE, on_ready);
  http->has_work = true;
  return http;
}

void http_sweep(Http *http) {
  struct epoll_event event;
  while (epoll_wait(http->hangups, &event, 1, 0) == 1)
    request_drop(event.data.ptr);
  if (http->tls)
    tls_sweep(http->tls);
}

void http_stop_listening(Http *http) {
  if (http->tls)
    tls_stop_listening(http->tls);
  int listener = MHD_quiesce_daemon(http->daemon);
  if (listener >= 0)
    close(listener);
}

void http_drop_all(Http *http) {
  LINK_EACH (link, &http->requests)
    request_drop(CONTAINER_OF(link, Request, link));
}

bool http_is_idle(const Http *http) {
  return link_is_alone(&http->requests);
}

void http_free(Http *http) {
  if (!http)
    return;
  if (http->daemon)
    MHD_stop_daemon(http->daemon);
  close(http->hangups);
  tls_free(http->tls);
  mem_free(http);
}
