/* TLS on the server's port. Each connection is relayed through a pair of local sockets, so HTTP
 * and WebSocket both see plain bytes. (libmicrohttpd 0.9.75 can speak TLS, but then moves the bytes
 * of an upgraded connection four at a time.) */
#ifndef WEIR_SERVER_TLS_H
#define WEIR_SERVER_TLS_H

#include <stdint.h>
#include <sys/socket.h>
#include <uv.h>

#include "weir/status.h"

typedef struct Tls Tls;

typedef struct {
  const char *certificate_file, *key_file;
  uint64_t connections_max; /* further ones wait to be accepted */
  /* Takes the descriptor of a new connection's plain bytes. */
  void (*accepted)(void *data, int plain, const struct sockaddr *client, socklen_t length);
  void *data;
} TlsOptions;

/* Takes the listener, unless it fails. */
Tls *tls_start(uv_loop_t *loop, int listener, const TlsOptions *options, WeirError *error);
void tls_stop_listening(Tls *tls);

/* Cuts the connections that the server has closed, and whose clients have stopped reading. */
void tls_sweep(Tls *tls);

/* After the loop has closed all its handles. */
void tls_free(Tls *tls);

#endif
