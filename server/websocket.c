#define _GNU_SOURCE
#include "server/websocket.h"

#include <fcntl.h>
#include <libwebsockets.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "connect/websocket_key.h"
#include "rdf/chars.h"
#include "server/log.h"
#include "server/server.h"

enum {
  KEY_LENGTH = 24,
  PING_SECONDS = 300,
  READ_SIZE = 32 << 10,
  WRITE_SIZE = 64 << 10,
  WRITES_PER_TURN = 8, /* so that one busy socket does not keep the others waiting */
  UNSENT_BYTES_MAX = 1 << 20
};

struct Sockets {
  Server *server;
  struct lws_context *context;
  struct lws_vhost *vhost;
  Link all, unsettled;
  Socket *adopting;
};

struct Socket {
  Sockets *sockets;
  Link link, unsettled;
  struct lws *wsi;
  const SocketHandler *handler;
  void *data;
  Buffer message, unsent;
  size_t limit, counted;
  bool is_oversized;
  bool is_paused, is_reading;
  bool is_waiting; /* to be told that it is writable */
  bool is_over;    /* nothing more may be written */
  CloseCode close_code;
  const char *close_reason;
};

bool request_wants_socket(const Request *request) {
  return media_is(request_header(request, "Upgrade"), "websocket");
}

void socket_limit(Socket *socket, size_t message_bytes) {
  if (message_bytes < socket->limit)
    socket->limit = message_bytes;
}

void socket_wake(Socket *socket) {
  link_append(&socket->sockets->unsettled, &socket->unsettled);
}

/* libwebsockets makes a system call for each message that it frames. Framing here (RFC 6455,
 * section 5.2) lets a burst of them share one. */
void socket_send(Socket *socket, const Buffer *text) {
  enum { FINAL_TEXT = 0x81, LENGTH_IN_16_BITS = 126, LENGTH_IN_64_BITS = 127 };
  if (socket->is_over)
    return;
  Buffer *out = &socket->unsent;
  if (!out->length) {
    buffer_reserve(out, LWS_PRE);
    out->length = LWS_PRE;
  }
  buffer_add_char(out, (char)FINAL_TEXT);
  if (text->length < LENGTH_IN_16_BITS) {
    buffer_add_char(out, (char)text->length);
  } else {
    bool is_short = text->length <= UINT16_MAX;
    buffer_add_char(out, is_short ? LENGTH_IN_16_BITS : LENGTH_IN_64_BITS);
    for (int shift = is_short ? 8 : 56; shift >= 0; shift -= 8)
      buffer_add_char(out, (char)((uint64_t)text->length >> shift));
  }
  buffer_add(out, text->bytes, text->length);
  socket_wake(socket);
}

void socket_pause(Socket *socket, bool is_paused) {
  if (socket->is_paused != is_paused)
    socket_wake(socket);
  socket->is_paused = is_paused;
}

/* After what has been sent, and what `fill` still has. `reason` is a constant. */
static void socket_close(Socket *socket, CloseCode code, const char *reason) {
  if (socket->close_code)
    return;
  socket->close_code = code;
  socket->close_reason = reason;
  socket_wake(socket);
}

static void wait_until_writable(Socket *socket) {
  if (!socket->is_waiting)
    lws_callback_on_writable(socket->wsi);
  socket->is_waiting = true;
}

static void update_reading(Socket *socket) {
  bool is_reading =
      socket->is_over || (!socket->is_paused && socket->unsent.length < UNSENT_BYTES_MAX);
  if (is_reading == socket->is_reading)
    return;
  socket->is_reading = is_reading;
  lws_rx_flow_control(socket->wsi, LWS_RXFLOW_REASON_USER_BOOL |
                                       LWS_RXFLOW_REASON_FLAG_PROCESS_NOW |
                                       LWS_RXFLOW_REASON_APPLIES |
                                       (is_reading ? LWS_RXFLOW_REASON_APPLIES_ENABLE_BIT : 0));
  /* Input that the library has put aside is looked at only with the socket's next event. */
  if (is_reading)
    wait_until_writable(socket);
}

static void drop(Socket *socket) {
  socket->is_over = true;
  shutdown(lws_get_socket_fd(socket->wsi), SHUT_RDWR);
  update_reading(socket);
}

/* Returns whether all is written. */
static bool write_some(Socket *socket) {
  Buffer *out = &socket->unsent;
  for (int turn = 0; turn < WRITES_PER_TURN && !lws_partial_buffered(socket->wsi); turn++) {
    while (out->length < WRITE_SIZE && socket->handler->fill && socket->handler->fill(socket->data))
      continue;
    if (!out->length)
      return true;
    /* The library keeps what the kernel does not take. */
    int written = lws_write(socket->wsi, (unsigned char *)out->bytes + LWS_PRE,
                            out->length - LWS_PRE, LWS_WRITE_RAW);
    buffer_free(out);
    if (written < 0) {
      drop(socket);
      return false;
    }
  }
  wait_until_writable(socket);
  return false;
}

/* Not by a callback's result: on libuv, a build with debugging (as Debian's is) then closes twice,
 * and the closing frame is never sent. The socket may be gone when this returns. */
static void say_goodbye(Socket *socket) {
  socket->is_over = true;
  update_reading(socket);
  lws_close_reason(socket->wsi, (enum lws_close_status)socket->close_code,
                   (unsigned char *)socket->close_reason, strlen(socket->close_reason));
  lws_set_timeout(socket->wsi, PENDING_TIMEOUT_CLOSE_SEND, LWS_TO_KILL_SYNC);
}

bool sockets_settle(Sockets *sockets) {
  bool any = !link_is_alone(&sockets->unsettled);
  while (!link_is_alone(&sockets->unsettled)) {
    Socket *socket = CONTAINER_OF(sockets->unsettled.next, Socket, unsettled);
    bool is_written = !socket->is_over && !socket->is_waiting && write_some(socket);
    update_reading(socket);
    link_remove(&socket->unsettled);
    if (is_written && socket->close_code)
      say_goodbye(socket);
  }
  return any;
}

static void forget_message(Socket *socket) {
  socket->sockets->server->counters.waiting_bytes -= socket->counted;
  socket->counted = 0;
}

/* Pausing cannot bound large messages that are still arriving, as none of them could then end. */
static void count_message(Socket *socket) {
  Server *server = socket->sockets->server;
  if (socket->message.length <= CONTROL_BYTES_MAX)
    return;
  forget_message(socket);
  if (server_is_full(server, server->counters.waiting_bytes / 2)) {
    buffer_free(&socket->message);
    socket_close(socket, CLOSE_TRY_LATER, "too much input is waiting; send it again");
  }
  socket->counted = socket->message.length;
  server->counters.waiting_bytes += socket->counted;
}

/* RFC 6455, section 8.1. The library's own check would close by a callback's result. */
static bool is_bad_text(const Socket *socket) {
  const Buffer *message = &socket->message;
  return message->length && !lws_frame_is_binary(socket->wsi) &&
         utf8_valid_length(message->bytes, message->length) != message->length;
}

static void on_receive(Socket *socket, const char *bytes, size_t length) {
  if (socket->close_code || socket->is_over)
    return;
  if (!socket->is_oversized && length > socket->limit - socket->message.length) {
    socket->is_oversized = true;
    forget_message(socket);
    buffer_free(&socket->message);
  }
  if (!socket->is_oversized) {
    buffer_add(&socket->message, bytes, length);
    count_message(socket);
  }
  if (socket->close_code || !lws_is_final_fragment(socket->wsi))
    return;
  forget_message(socket);
  if (is_bad_text(socket))
    socket_close(socket, CLOSE_BAD_TEXT, "a text message is not UTF-8; send it as binary");
  else
    socket->handler->message(socket->data, socket->is_oversized ? NULL : &socket->message);
  socket->is_oversized = false;
  buffer_free(&socket->message);
  update_reading(socket);
}

static void socket_free(Socket *socket) {
  Server *server = socket->sockets->server;
  socket->is_over = true;
  socket->handler->closed(socket->data);
  link_remove(&socket->link);
  link_remove(&socket->unsettled);
  server->counters.sockets--;
  server->counters.connections--;
  forget_message(socket);
  buffer_free(&socket->message);
  buffer_free(&socket->unsent);
  mem_free(socket);
}

static int on_event(struct lws *wsi, enum lws_callback_reasons reason, void *user, void *bytes,
                    size_t length) {
  (void)user;
  if (reason == LWS_CALLBACK_ESTABLISHED) {
    Sockets *sockets = lws_context_user(lws_get_context(wsi));
    sockets->adopting->wsi = wsi;
    lws_set_opaque_user_data(wsi, sockets->adopting);
    return 0;
  }
  bool is_ours = reason == LWS_CALLBACK_RECEIVE || reason == LWS_CALLBACK_SERVER_WRITEABLE ||
                 reason == LWS_CALLBACK_WS_PEER_INITIATED_CLOSE || reason == LWS_CALLBACK_CLOSED;
  Socket *socket = is_ours ? lws_get_opaque_user_data(wsi) : NULL;
  if (!socket)
    return 0;
  switch (reason) {
  case LWS_CALLBACK_RECEIVE:
    on_receive(socket, bytes, length);
    return 0;
  case LWS_CALLBACK_SERVER_WRITEABLE:
    socket->is_waiting = false;
    socket_wake(socket);
    return 0;
  case LWS_CALLBACK_WS_PEER_INITIATED_CLOSE:
    socket->is_over = true;
    return 0;
  default:
    lws_set_opaque_user_data(wsi, NULL);
    socket->wsi = NULL;
    if (socket != socket->sockets->adopting)
      socket_free(socket);
    return 0;
  }
}

/* The client has had its handshake from libmicrohttpd, which has checked its request, and
 * libwebsockets takes no socket without one. So it is given a handshake on a spare socket, which it
 * answers before it returns, and the client's socket is then put in the spare one's place. */
static void adopt(Socket *socket, int descriptor, const char *early, size_t early_length) {
  Sockets *sockets = socket->sockets;
  int spare[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, spare) != 0)
    return;
  Buffer input = {0};
  buffer_add_string(&input, "GET / HTTP/1.1\r\nHost: weir\r\nConnection: Upgrade\r\n"
                            "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
                            "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n");
  buffer_add(&input, early, early_length);
  sockets->adopting = socket;
  lws_adopt_socket_vhost_readbuf(sockets->vhost, spare[0], input.bytes, input.length);
  sockets->adopting = NULL;
  if (socket->wsi) {
    (void)dup3(descriptor, spare[0], O_CLOEXEC);
    wait_until_writable(socket);
  }
  close(spare[1]);
  buffer_free(&input);
}

static void on_upgraded(Request *request, int descriptor, const char *early, size_t early_length) {
  Server *server = request->server;
  Socket *socket = MEM_NEW(Socket);
  *socket = (Socket){.sockets = server->sockets,
                     .handler = request->socket_handler,
                     .limit = server->options->limits.message_bytes,
                     .is_reading = true};
  link_init(&socket->link);
  link_init(&socket->unsettled);
  link_append(&server->sockets->all, &socket->link);
  server->counters.sockets++;
  server->counters.connections++;
  socket->data = socket->handler->open(socket, request);
  if (descriptor >= 0) {
    adopt(socket, descriptor, early, early_length);
    close(descriptor);
  }
  if (!socket->wsi)
    socket_free(socket);
}

void socket_accept(Request *request, const SocketHandler *handler) {
  const char *key = request_header(request, "Sec-WebSocket-Key");
  request_add_header(request, "Upgrade", "websocket");
  if (!request_wants_socket(request) || strcmp(request->method, "GET") != 0 || !key ||
      strlen(key) != KEY_LENGTH ||
      !media_is(request_header(request, "Sec-WebSocket-Version"), "13")) {
    request_add_header(request, "Sec-WebSocket-Version", "13");
    request_fail(request, HTTP_UPGRADE_REQUIRED, "%s is a WebSocket (RFC 6455)", request->path);
    return;
  }
  char accept[WEBSOCKET_ACCEPT_SIZE];
  websocket_accept_key(key, accept);
  request_add_header(request, "Sec-WebSocket-Accept", accept);
  request->socket_handler = handler;
  request_upgrade(request, on_upgraded);
}

Sockets *sockets_start(Server *server, WeirError *error) {
  static const struct lws_protocols protocols[] = {{.name = "weir",
                                                    .callback = on_event,
                                                    .rx_buffer_size = READ_SIZE,
                                                    .tx_packet_size = 1 << 30},
                                                   {0}};
  /* By default it hangs up ten seconds after a ping. But the ping waits behind a subscriber's
   * backlog, and a paused socket's pong is not read. TCP's keep-alive finds a peer that has gone.
   */
  static const lws_retry_bo_t idleness = {.secs_since_valid_ping = PING_SECONDS,
                                          .secs_since_valid_hangup = UINT16_MAX};
  Sockets *sockets = MEM_NEW(Sockets);
  sockets->server = server;
  link_init(&sockets->all);
  link_init(&sockets->unsettled);
  lws_set_log_level(0, NULL);
  void *loop = &server->loop;
  struct lws_context_creation_info info = {.port = CONTEXT_PORT_NO_LISTEN_SERVER,
                                           .protocols = protocols,
                                           .options = LWS_SERVER_OPTION_LIBUV |
                                                      LWS_SERVER_OPTION_EXPLICIT_VHOSTS,
                                           .foreign_loops = &loop,
                                           .retry_and_idle_policy = &idleness,
                                           .pt_serv_buf_size = READ_SIZE,
                                           .user = sockets,
                                           .pcontext = &sockets->context,
                                           .gid = -1,
                                           .uid = -1};
  sockets->context = lws_create_context(&info);
  sockets->vhost = sockets->context ? lws_create_vhost(sockets->context, &info) : NULL;
  if (sockets->vhost)
    return sockets;
  error_set(error, WEIR_IO, "cannot start libwebsockets; is its libuv plug-in installed?");
  mem_free(sockets);
  return NULL;
}

void sockets_close_all(Sockets *sockets) {
  LINK_EACH (link, &sockets->all)
    socket_close(CONTAINER_OF(link, Socket, link), CLOSE_GOING_AWAY, "the server is stopping");
}

void sockets_drop_all(Sockets *sockets) {
  LINK_EACH (link, &sockets->all)
    drop(CONTAINER_OF(link, Socket, link));
}

bool sockets_are_closed(const Sockets *sockets) {
  return link_is_alone(&sockets->all);
}

void sockets_stop(Sockets *sockets) {
  if (sockets)
    lws_context_destroy(sockets->context);
}

void sockets_free(Sockets *sockets) {
  if (sockets && sockets->context)
    lws_context_destroy(sockets->context);
  mem_free(sockets);
}
