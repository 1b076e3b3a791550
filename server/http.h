/* HTTP, through libmicrohttpd on the network thread's loop.
 *
 * A request reaches its handler whole, with its Host, Origin and token checked. The handler
 * answers at once or later, exactly once. To answer later it holds the request, which then
 * outlives its connection; an answer to a client that has gone is dropped. */
#ifndef WEIR_SERVER_HTTP_H
#define WEIR_SERVER_HTTP_H

#include <uv.h>

#include "server/form.h"
#include "server/media.h"
#include "server/options.h"
#include "server/tokens.h"
#include "server/work.h"

typedef struct Server Server;
typedef struct Http Http;
typedef struct Request Request;
typedef struct Route Route;

/* For a request that takes long. Any function may be NULL; none is called after request_release. */
typedef struct {
  void (*fill)(void *data); /* the client has taken all that was written */
  void (*gone)(void *data); /* the response is over, or the client has left */
  void *data;
} RequestWatcher;

/* Gets a descriptor for the plain bytes of an upgraded connection (-1 if there is none to be had),
 * and those that have been read already. It owns the descriptor. */
typedef void (*UpgradeSink)(Request *request, int descriptor, const char *early,
                            size_t early_length);

struct Request {
  Server *server;
  char *method;
  char *path; /* as sent: not decoded */
  Form query;
  Buffer body; /* the handler may take it */
  Agent agent;
  char *origin; /* "http://host:port", as the client reached the server */

  /* The rest is http.c's. */
  Http *http;
  Link link;
  unsigned references;
  const Route *route;
  struct MHD_Connection *connection; /* NULL once it is over */
  struct MHD_Response *response;     /* made, and not yet queued */
  unsigned status;
  Form headers; /* of the response */
  RequestWatcher watcher;
  UpgradeSink upgrade;
  const struct SocketHandler *socket_handler;
  Buffer output;
  size_t output_sent, received, counted;
  WeirTime started;
  bool is_admitted, is_dispatched, is_suspended, is_watched, is_ended, is_broken;
};

/* NULL if it was not sent, or if the client has gone. */
const char *request_header(const Request *request, const char *name);
bool request_is(const Request *request, const char *method); /* HEAD counts as GET */

/* What `format=` or Accept prefers; NULL if none of them. */
const Offer *request_prefers(const Request *request, const Offer *offers);

/* For relative IRIs: --base, or else the URL. The caller owns it. */
char *request_base(const Request *request);

/* These answer the request themselves if they return false. */
bool request_permits(Request *request, unsigned rights);
bool request_unpack(Request *request);    /* a gzipped body; a submission unpacks its own */
bool request_read_form(Request *request); /* adds the body's fields to the query's */

/* Passes each part of a multipart/form-data body. `type` and `file` may be NULL. */
typedef void (*PartSink)(void *data, const char *type, const char *file, Buffer *content);
bool request_read_parts(Request *request, PartSink sink, void *data, Problem *problem);

/* `watcher` may be NULL. */
void request_hold(Request *request, const RequestWatcher *watcher);
void request_release(Request *request);

void request_add_header(Request *request, const char *name, const char *value);

/* Takes the body's bytes. `type` and `body` may be NULL. */
void request_answer(Request *request, HttpStatus status, const char *type, Buffer *body);
void request_refuse(Request *request, const Problem *problem);
void request_refuse_with(Request *request, const Problem *problem, const Buffer *json_members);
PRINTF_LIKE(3, 4) void request_fail(Request *request, HttpStatus status, const char *format, ...);

/* An answer of unknown length, for a request that is held. */
void request_begin(Request *request, const char *type);
Buffer *request_output(Request *request); /* append to it, then wake */
void request_wake(Request *request);

/* If not `is_whole` the connection is cut, so that the client cannot take a part for the whole. */
void request_end(Request *request, bool is_whole);

/* Cuts the connection now, even if the client is not reading. */
void request_drop(Request *request);

/* Answers 101, and then calls the sink. */
void request_upgrade(Request *request, UpgradeSink sink);

/* Takes the listening socket. */
Http *http_start(Server *server, int listener, WeirError *error);

/* Does what answers and writes have left to do. Returns whether there was anything. */
bool http_settle(Http *http);

/* A few times a second: finds the clients of held requests that have gone. */
void http_sweep(Http *http);

void http_stop_listening(Http *http);
void http_drop_all(Http *http);
bool http_is_idle(const Http *http);

/* Once it is idle, and the loop's handles are closed. */
void http_free(Http *http);

#endif
