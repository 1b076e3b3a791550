#include "server/event_stream.h"

#include <inttypes.h>
#include <stdlib.h>

#include "server/server.h"

enum { FILL_BYTES = 32 << 10 };
#define QUIET_TIME_MAX (15 * WEIR_SECOND)

typedef struct {
  Outlet outlet;
  Link link;
  Request *request;
  bool has_begun, has_ended, is_closing;
  bool has_sent; /* since the last heartbeat */
} EventStream;

bool request_wants_events(const Request *request) {
  const char *format = form_get(&request->query, "format");
  return format ? strcmp(format, "sse") == 0
                : media_is(request_header(request, "Accept"), EVENT_STREAM_TYPE);
}

static void on_send(Outlet *outlet, const Buffer *json, const char *spuid, uint64_t sequence) {
  EventStream *stream = CONTAINER_OF(outlet, EventStream, outlet);
  Buffer *out = request_output(stream->request);
  if (!stream->has_begun) {
    request_add_header(stream->request, "X-Accel-Buffering", "no"); /* for nginx */
    request_begin(stream->request, EVENT_STREAM_TYPE);
  }
  stream->has_begun = stream->has_sent = true;
  if (spuid)
    buffer_printf(out, "id: %s#%" PRIu64 "\n", spuid, sequence);
  buffer_add_string(out, "data: ");
  buffer_add(out, json->bytes, json->length);
  buffer_add_string(out, "\n\n");
  request_wake(stream->request);
}

static void on_refuse(Outlet *outlet, const Buffer *json, const Problem *problem) {
  EventStream *stream = CONTAINER_OF(outlet, EventStream, outlet);
  stream->has_ended = true;
  if (!stream->has_begun) {
    request_refuse(stream->request, problem);
    return;
  }
  on_send(outlet, json, NULL, 0);
  request_end(stream->request, true);
}

static void on_wake(Outlet *outlet) {
  EventStream *stream = CONTAINER_OF(outlet, EventStream, outlet);
  if (stream->has_begun)
    request_wake(stream->request);
}

static void on_fill(void *data) {
  EventStream *stream = data;
  const Buffer *out = request_output(stream->request);
  while (out->length < FILL_BYTES && outlet_pull(&stream->outlet))
    continue;
  if (stream->is_closing && !out->length)
    request_end(stream->request, true);
}

static void on_gone(void *data) {
  EventStream *stream = data;
  outlet_close(&stream->outlet);
  link_remove(&stream->link);
  request_release(stream->request);
  mem_free(stream);
}

void event_stream_open(Request *request, Wish wish) {
  static const OutletKind kind = {on_send, on_refuse, on_wake};
  if (strcmp(request->method, "HEAD") == 0) {
    request_answer(request, HTTP_OK, EVENT_STREAM_TYPE, NULL);
    return;
  }
  const char *id = request_header(request, "Last-Event-ID");
  id = id ? id : form_get(&request->query, "last-event-id");
  char *spuid = id && *id ? mem_text(id, strcspn(id, "#")) : NULL;
  wish.spuid = spuid;
  wish.sequence = spuid && strchr(id, '#') ? strtoull(strchr(id, '#') + 1, NULL, 10) : UINT64_MAX;
  wish.agent = &request->agent;
  wish.may_register =
      tokens_permit(&request->server->tokens, wish.agent, RIGHT_ADMIN, &(Problem){0});
  wish.alias = form_get(&request->query, "alias");
  wish.mode = form_get(&request->query, "mode");
  wish.from = form_get(&request->query, "from");
  wish.dataset = &request->query;

  EventStream *stream = MEM_NEW(EventStream);
  stream->request = request;
  link_init(&stream->link);
  link_append(&request->server->event_streams, &stream->link);
  outlet_open(&stream->outlet, &kind, request->server);
  request_hold(request, &(RequestWatcher){on_fill, on_gone, stream});
  outlet_subscribe(&stream->outlet, &wish);
  mem_free(spuid);
}

void event_stream_subscribe(Request *request) {
  if (!request_permits(request, RIGHT_READ))
    return;
  if (media_is(request_header(request, "Content-Type"), FORM_TYPE) && !request_read_form(request))
    return;
  if (!request_unpack(request))
    return;
  if (request->received > CONTROL_BYTES_MAX || request->body.length > CONTROL_BYTES_MAX) {
    request_fail(request, HTTP_TOO_LARGE, "the query is longer than %d bytes", CONTROL_BYTES_MAX);
    return;
  }
  if (strlen(buffer_string(&request->body)) != request->body.length) {
    request_fail(request, HTTP_BAD_REQUEST, "the query holds a zero byte");
    return;
  }
  const Form *form = &request->query;
  event_stream_open(request, (Wish){.sparql = request->body.length ? request->body.bytes
                                                                   : form_get(form, "sparql"),
                                    .query = form_get(form, "query"),
                                    .statement = form_get(form, "statement"),
                                    .topic = form_get(form, "topic"),
                                    .region = form_get(form, "region"),
                                    .stream = form_get(form, "stream")});
}

void event_streams_sweep(Server *server) {
  WeirTime now = steady_time();
  if (now - server->last_heartbeat < QUIET_TIME_MAX)
    return;
  server->last_heartbeat = now;
  LINK_EACH (link, &server->event_streams) {
    EventStream *stream = CONTAINER_OF(link, EventStream, link);
    Buffer *out = request_output(stream->request);
    if (stream->has_begun && !stream->has_ended && !stream->has_sent && !out->length) {
      buffer_add_string(out, ":\n\n");
      request_wake(stream->request);
    }
    stream->has_sent = false;
  }
}

void event_streams_close(Server *server) {
  LINK_EACH (link, &server->event_streams) {
    EventStream *stream = CONTAINER_OF(link, EventStream, link);
    stream->is_closing = true;
    on_wake(&stream->outlet);
  }
}
