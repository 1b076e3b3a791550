/* WebSockets, through libwebsockets on the network thread's loop.
 *
 * Messages arrive whole. What is sent is gathered and written once the loop has nothing else to
 * do, and a socket whose peer does not read is itself not read, so its replies stay bounded. No
 * function here calls a handler: they are called from the loop alone. */
#ifndef WEIR_SERVER_WEBSOCKET_H
#define WEIR_SERVER_WEBSOCKET_H

#include "server/http.h"

typedef struct Sockets Sockets;
typedef struct Socket Socket;

typedef struct SocketHandler {
  /* Returns the `data` of the other calls. */
  void *(*open)(Socket *socket, Request *request);

  /* May take the bytes. With NULL, a message was over the limit and has been passed over. */
  void (*message)(void *data, Buffer *message);

  /* May be NULL. There is room: send one more message and return true, or return false. */
  bool (*fill)(void *data);

  /* The socket is no more. */
  void (*closed)(void *data);
} SocketHandler;

typedef enum { CLOSE_GOING_AWAY = 1001, CLOSE_BAD_TEXT = 1007, CLOSE_TRY_LATER = 1013 } CloseCode;

bool request_wants_socket(const Request *request);

/* Answers the request, with 101 if its handshake is right. */
void socket_accept(Request *request, const SocketHandler *handler);

void socket_limit(Socket *socket, size_t message_bytes); /* lowers the server's */
void socket_send(Socket *socket, const Buffer *text);
void socket_wake(Socket *socket); /* `fill` has something */

/* Stops or resumes reading. Messages that have been read already may still arrive. */
void socket_pause(Socket *socket, bool is_paused);

Sockets *sockets_start(Server *server, WeirError *error);

/* Writes what has been sent. Returns whether there was anything. */
bool sockets_settle(Sockets *sockets);

void sockets_close_all(Sockets *sockets);
void sockets_drop_all(Sockets *sockets);
bool sockets_are_closed(const Sockets *sockets);

/* Once all are closed: call the first, let the loop run out, and call the second. */
void sockets_stop(Sockets *sockets);
void sockets_free(Sockets *sockets);

#endif
