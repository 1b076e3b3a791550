/* The client's end of a WebSocket (RFC 6455), for one thread that may block.
 *
 * It runs over a connection that libcurl has made, so that addresses, proxies and certificates are
 * treated as for any other request. Debian's libcurl has no WebSockets of its own. */
#ifndef WEIR_CONNECT_FOLLOW_SOCKET_H
#define WEIR_CONNECT_FOLLOW_SOCKET_H

#include "connect/remote.h"

typedef struct {
  const RemoteOptions *options;
  char *url; /* after redirects */
  RemoteConnection connection;
  Buffer in;
  size_t taken; /* of `in` */
  bool is_lost; /* the peer has closed it or fallen silent, as against sending what is wrong */
} ClientSocket;

/* Follows redirects, checking each. Errors name the URL. Close it either way. */
WeirStatus client_socket_open(ClientSocket *socket, const char *url, const RemoteOptions *options,
                              WeirError *error);
void client_socket_close(ClientSocket *socket);

WeirStatus client_socket_send(ClientSocket *socket, const Buffer *text, WeirError *error);

/* The next message, by `deadline`, a steady_time or WEIR_NEVER. A message that has begun must end
 * within the options' time and size, and a quiet peer must answer a ping. */
WeirStatus client_socket_receive(ClientSocket *socket, WeirTime deadline, Buffer *message,
                                 WeirError *error);

#endif
