/* What http.c, which takes requests in, shares with request.c, which answers them. */
#ifndef WEIR_SERVER_HTTP_PRIVATE_H
#define WEIR_SERVER_HTTP_PRIVATE_H

#include <microhttpd.h>

#include "server/http.h"
#include "server/tls.h"

enum { IDLE_SECONDS_MAX = 60 };

struct Http {
  Server *server;
  struct MHD_Daemon *daemon;
  uv_poll_t poll;
  uv_timer_t timer;
  int hangups; /* an epoll set of the watched requests' sockets */
  Link requests;
  Tls *tls; /* or NULL */
  bool has_work;
};

/* libmicrohttpd polls a connection that has nothing to send unless it is suspended. */
void request_suspend(Request *request);

/* The connection is done with the request. */
void request_finish(Request *request);

#endif
