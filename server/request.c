#define _GNU_SOURCE
#include "server/http_private.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>

#include "base/error.h"
#include "server/provenance.h"
#include "server/server.h"
#include "server/unpack.h"

enum { BLOCK_SIZE = 64 << 10 };

const char *request_header(const Request *request, const char *name) {
  return request->connection
             ? MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name)
             : NULL;
}

bool request_is(const Request *request, const char *method) {
  return strcmp(strcmp(request->method, "HEAD") == 0 ? "GET" : request->method, method) == 0;
}

const Offer *request_prefers(const Request *request, const Offer *offers) {
  return media_choose(offers, form_get(&request->query, "format"),
                      request_header(request, "Accept"));
}

char *request_base(const Request *request) {
  if (request->server->options->base)
    return mem_string(request->server->options->base);
  Buffer base = {0};
  buffer_printf(&base, "%s%s", request->origin, request->path);
  return base.bytes;
}

bool request_permits(Request *request, unsigned rights) {
  Problem problem;
  if (tokens_permit(&request->server->tokens, &request->agent, rights, &problem))
    return true;
  request_refuse(request, &problem);
  return false;
}

bool request_unpack(Request *request) {
  Problem problem;
  if (unpack(&request->body, request->server->options->limits.message_bytes, &problem))
    return true;
  request_refuse(request, &problem);
  return false;
}

bool request_read_form(Request *request) {
  if (!request_unpack(request))
    return false;
  Problem problem;
  bool is_read = form_parse(&request->query, request->body.bytes, request->body.length, &problem);
  buffer_free(&request->body);
  if (!is_read)
    request_refuse(request, &problem);
  return is_read;
}

typedef struct {
  PartSink sink;
  void *data;
  char *type, *file;
  Buffer content;
} FormParts;

static void end_part(FormParts *parts) {
  if (parts->content.length)
    parts->sink(parts->data, parts->type, parts->file, &parts->content);
  mem_free(parts->type);
  mem_free(parts->file);
  buffer_free(&parts->content);
}

static enum MHD_Result on_part(void *data, enum MHD_ValueKind kind, const char *name,
                               const char *file, const char *type, const char *encoding,
                               const char *bytes, uint64_t offset, size_t length) {
  (void)kind, (void)name, (void)encoding;
  FormParts *parts = data;
  if (offset == 0) {
    end_part(parts);
    parts->type = mem_string(type);
    parts->file = mem_string(file);
  }
  buffer_add(&parts->content, bytes, length);
  return MHD_YES;
}

bool request_read_parts(Request *request, PartSink sink, void *data, Problem *problem) {
  FormParts parts = {.sink = sink, .data = data};
  struct MHD_PostProcessor *reader =
      MHD_create_post_processor(request->connection, BLOCK_SIZE, on_part, &parts);
  bool is_read =
      reader && MHD_post_process(reader, request->body.bytes, request->body.length) == MHD_YES;
  is_read = MHD_destroy_post_processor(reader) == MHD_YES && is_read;
  end_part(&parts);
  return is_read ||
         problem_set(problem, HTTP_BAD_REQUEST, "the body is not well-formed multipart/form-data");
}

static int request_descriptor(const Request *request) {
  return MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
      ->connect_fd;
}

void request_suspend(Request *request) {
  request->is_suspended = true;
  MHD_suspend_connection(request->connection);
}

void request_wake(Request *request) {
  if (!request->is_suspended)
    return;
  request->is_suspended = false;
  MHD_resume_connection(request->connection);
  request->http->has_work = true;
}

/* libmicrohttpd does not look at a suspended connection, so its socket is watched apart. */
static void watch_socket(Request *request, bool is_watched) {
  if (request->is_watched == is_watched || !request->connection)
    return;
  request->is_watched = is_watched;
  struct epoll_event event = {.events = EPOLLRDHUP | EPOLLONESHOT, .data.ptr = request};
  epoll_ctl(request->http->hangups, is_watched ? EPOLL_CTL_ADD : EPOLL_CTL_DEL,
            request_descriptor(request), &event);
}

void request_hold(Request *request, const RequestWatcher *watcher) {
  request->references++;
  if (watcher)
    request->watcher = *watcher;
  watch_socket(request, watcher);
}

void request_release(Request *request) {
  request->watcher = (RequestWatcher){0};
  watch_socket(request, false);
  if (--request->references)
    return;
  if (request->response)
    MHD_destroy_response(request->response);
  mem_free(request->method);
  mem_free(request->path);
  mem_free(request->origin);
  form_free(&request->query);
  form_free(&request->headers);
  buffer_free(&request->body);
  buffer_free(&request->output);
  mem_free(request);
}

void request_finish(Request *request) {
  watch_socket(request, false);
  request->connection = NULL;
  request->is_suspended = false;
  link_remove(&request->link);
  if (request->watcher.gone)
    request->watcher.gone(request->watcher.data);
  request_release(request);
}

void request_drop(Request *request) {
  if (!request->connection)
    return;
  request->is_broken = true;
  shutdown(request_descriptor(request), SHUT_RDWR);
  request_wake(request);
}

void request_add_header(Request *request, const char *name, const char *value) {
  form_add(&request->headers, name, value);
}

static void respond(Request *request, unsigned status, const char *type,
                    struct MHD_Response *response) {
  if (!response) { /* libmicrohttpd has no memory */
    request_drop(request);
    return;
  }
  if (type) {
    Buffer full = {0};
    buffer_printf(&full, "%s%s", type, starts_with(type, "text/") ? "; charset=utf-8" : "");
    request_add_header(request, "Content-Type", buffer_string(&full));
    buffer_free(&full);
    provenance_add_links(request);
    request_add_header(request, "X-Content-Type-Options", "nosniff");
    request_add_header(request, "Cache-Control", "no-cache");
    request_add_header(request, "Vary", "Accept, Origin");
    if (!form_get(&request->headers, "Content-Security-Policy"))
      request_add_header(request, "Content-Security-Policy",
                         "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'");
  }
  /* libmicrohttpd refuses a value with a line break in it. */
  VEC_EACH (header, request->headers)
    MHD_add_response_header(response, header->name, header->value);
  request->status = status;
  request->response = response;
  request_wake(request);
}

void request_answer(Request *request, HttpStatus status, const char *type, Buffer *body) {
  Buffer taken = body ? *body : (Buffer){0};
  if (body)
    *body = (Buffer){0};
  struct MHD_Response *response =
      MHD_create_response_from_buffer_with_free_callback(taken.length, taken.bytes, mem_free);
  if (!response)
    buffer_free(&taken);
  respond(request, status, type, response);
}

void request_refuse(Request *request, const Problem *problem) {
  request_refuse_with(request, problem, &(Buffer){0});
}

void request_refuse_with(Request *request, const Problem *problem, const Buffer *json_members) {
  if (problem->status == HTTP_UNAUTHORIZED) {
    /* A browser would put up its own dialog over a script that asks for the token itself. */
    if (!request_header(request, "X-Requested-With"))
      request_add_header(request, "WWW-Authenticate", "Basic realm=\"weir\"");
    request_add_header(request, "WWW-Authenticate", "Bearer realm=\"weir\"");
  }
  if (problem->status == HTTP_UNAVAILABLE && problem->error.status != WEIR_STOPPED)
    request_add_header(request, "Retry-After", "1");
  Buffer body = {0};
  buffer_add_char(&body, '{');
  problem_add_json(&body, problem);
  json_add_members(&body, json_members->bytes, json_members->length);
  buffer_add_string(&body, "}\n");
  request_answer(request, problem->status, "application/json", &body);
}

void request_fail(Request *request, HttpStatus status, const char *format, ...) {
  Problem problem = {.status = status};
  va_list arguments;
  va_start(arguments, format);
  error_vset(&problem.error, WEIR_BAD_INPUT, format, arguments);
  va_end(arguments);
  request_refuse(request, &problem);
}

static ssize_t on_read(void *data, uint64_t position, char *bytes, size_t room) {
  (void)position;
  Request *request = data;
  Buffer *output = &request->output;
  if (request->output_sent == output->length) {
    request->output_sent = output->length = 0;
    if (request->watcher.fill && !request->is_ended && !request->is_broken)
      request->watcher.fill(request->watcher.data);
  }
  if (request->is_broken)
    return MHD_CONTENT_READER_END_WITH_ERROR;
  size_t length = output->length - request->output_sent;
  if (!length && request->is_ended)
    return MHD_CONTENT_READER_END_OF_STREAM;
  if (!length) {
    buffer_free(output);
    request_suspend(request);
    return 0;
  }
  length = length < room ? length : room;
  memcpy(bytes, output->bytes + request->output_sent, length);
  request->output_sent += length;
  return (ssize_t)length;
}

static void set_timeout(Request *request, unsigned seconds) {
  if (request->connection)
    MHD_set_connection_option(request->connection, MHD_CONNECTION_OPTION_TIMEOUT, seconds);
}

void request_begin(Request *request, const char *type) {
  /* Until the end, the writer bounds the wait, by a deadline or by a backlog. */
  set_timeout(request, 0);
  respond(request, HTTP_OK, type,
          MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_SIZE, on_read, request, NULL));
}

Buffer *request_output(Request *request) {
  return &request->output;
}

void request_end(Request *request, bool is_whole) {
  request->is_ended = true;
  set_timeout(request, IDLE_SECONDS_MAX);
  if (!is_whole)
    request_drop(request);
  request_wake(request);
}

static void on_upgraded(void *data, struct MHD_Connection *connection, void *context,
                        const char *early, size_t early_length, MHD_socket plain,
                        struct MHD_UpgradeResponseHandle *handle) {
  (void)data, (void)connection;
  Request *request = context;
  /* libmicrohttpd has just turned Nagle's algorithm back on. */
  setsockopt(plain, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  link_remove(&request->link);
  request->upgrade(request, fcntl(plain, F_DUPFD_CLOEXEC, 0), early, early_length);
  /* It closes its descriptor with no shutdown, and the copy lives on. */
  MHD_upgrade_action(handle, MHD_UPGRADE_ACTION_CLOSE);
  request->http->has_work = true;
}

void request_upgrade(Request *request, UpgradeSink sink) {
  request->upgrade = sink;
  respond(request, MHD_HTTP_SWITCHING_PROTOCOLS, NULL,
          MHD_create_response_for_upgrade(on_upgraded, NULL));
}
