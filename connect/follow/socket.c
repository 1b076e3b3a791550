#include "connect/follow/socket.h"

#include <curl/curl.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <poll.h>
#include <stdlib.h>
#include <strings.h>

#include "base/error.h"
#include "connect/system_time.h"
#include "connect/websocket_key.h"
#include "rdf/iri.h"

enum {
  READ_SIZE = 64 << 10,
  HEAD_BYTES_MAX = 64 << 10,
  NAP_MILLISECONDS = 100, /* between looks at whether to stop */
  NONCE_BYTES = 16,
  SWITCHING_PROTOCOLS = 101
};

enum { CONTINUATION, TEXT, BINARY, CLOSE = 8, PING, PONG };
enum { FINAL = 0x80, RESERVED = 0x70, OPCODE = 0x0f, MASKED = 0x80, MASK_BYTES = 4 };
enum { SHORT_LENGTH_MAX = 125, LENGTH_IN_16_BITS, LENGTH_IN_64_BITS };

static WeirStatus lose(ClientSocket *socket, WeirError *error, const char *how) {
  socket->is_lost = true;
  return error_set(error, WEIR_IO, "<%s> %s", socket->url, how);
}

static WeirStatus refuse(const ClientSocket *socket, WeirError *error, const char *what) {
  return error_set(error, WEIR_IO, "<%s> sent %s", socket->url, what);
}

static bool is_cancelled(const ClientSocket *socket) {
  return socket->options->is_cancelled && *socket->options->is_cancelled;
}

static void nap(const ClientSocket *socket, short events) {
  curl_socket_t descriptor = CURL_SOCKET_BAD;
  curl_easy_getinfo(socket->connection.curl, CURLINFO_ACTIVESOCKET, &descriptor);
  (void)poll(&(struct pollfd){.fd = descriptor, .events = events}, 1, NAP_MILLISECONDS);
}

static WeirStatus send_bytes(ClientSocket *socket, const Buffer *bytes, WeirError *error) {
  WeirTime deadline = steady_time() + socket->options->timeout;
  for (size_t done = 0; done < bytes->length;) {
    size_t sent = 0;
    CURLcode result =
        curl_easy_send(socket->connection.curl, bytes->bytes + done, bytes->length - done, &sent);
    done += sent;
    if (result == CURLE_OK)
      continue;
    if (result != CURLE_AGAIN)
      return lose(socket, error, "closed the connection");
    if (is_cancelled(socket) || steady_time() > deadline)
      return lose(socket, error, "does not take what is sent");
    nap(socket, POLLOUT);
  }
  return WEIR_OK;
}

static WeirStatus send_frame(ClientSocket *socket, unsigned opcode, const char *bytes,
                             size_t length, WeirError *error) {
  unsigned char mask[MASK_BYTES];
  if (RAND_bytes(mask, sizeof mask) != 1)
    return error_set(error, WEIR_IO, "no random bytes can be had for <%s>", socket->url);
  Buffer frame = {0};
  size_t length_bytes = length <= SHORT_LENGTH_MAX ? 0 : length <= UINT16_MAX ? 2 : 8;
  size_t first = length_bytes == 8 ? LENGTH_IN_64_BITS : length_bytes ? LENGTH_IN_16_BITS : length;
  buffer_add_char(&frame, (char)(FINAL | opcode));
  buffer_add_char(&frame, (char)(MASKED | first));
  while (length_bytes--)
    buffer_add_char(&frame, (char)((uint64_t)length >> 8 * length_bytes));
  buffer_add(&frame, mask, sizeof mask);
  for (size_t i = 0; i < length; i++)
    buffer_add_char(&frame, (char)(bytes[i] ^ mask[i % MASK_BYTES]));
  WeirStatus status = send_bytes(socket, &frame, error);
  buffer_free(&frame);
  return status;
}

WeirStatus client_socket_send(ClientSocket *socket, const Buffer *text, WeirError *error) {
  return send_frame(socket, TEXT, text->bytes, text->length, error);
}

/* Adds what has come to `in`, or else waits a little. */
static WeirStatus read_more(ClientSocket *socket, WeirTime deadline, WeirError *error) {
  Buffer *in = &socket->in;
  if (is_cancelled(socket))
    return error_set(error, WEIR_STOPPED, "stopped while waiting for <%s>", socket->url);
  if (steady_time() > deadline)
    return error_set(error, WEIR_IO, "<%s> did not reply in time", socket->url);
  if (socket->taken) {
    in->length -= socket->taken;
    memmove(in->bytes, in->bytes + socket->taken, in->length);
    socket->taken = 0;
  }
  size_t count = 0;
  CURLcode result =
      curl_easy_recv(socket->connection.curl, buffer_reserve(in, READ_SIZE), READ_SIZE, &count);
  in->length += count;
  if (result == CURLE_AGAIN)
    nap(socket, POLLIN);
  else if (result != CURLE_OK || !count)
    return lose(socket, error, "closed the connection");
  return WEIR_OK;
}

/* The caller owns the value. NULL if there is none. */
static char *header_of(const char *head, const char *name) {
  size_t length = strlen(name);
  for (const char *line = strchr(head, '\n'); line; line = strchr(line, '\n')) {
    if (strncasecmp(++line, name, length) != 0 || line[length] != ':')
      continue;
    const char *value = line + length + 1 + strspn(line + length + 1, " \t");
    return mem_text(value, strcspn(value, " \t\r\n"));
  }
  return NULL;
}

static bool accepts_key(const char *head, const char *key) {
  char expected[WEBSOCKET_ACCEPT_SIZE];
  websocket_accept_key(key, expected);
  char *given = header_of(head, "Sec-WebSocket-Accept");
  bool is_accepted = given && strcmp(given, expected) == 0;
  mem_free(given);
  return is_accepted;
}

/* Sets `redirect` if the answer is one. */
static WeirStatus judge_head(const ClientSocket *socket, const char *head, const char *key,
                             Buffer *redirect, WeirError *error) {
  const char *space = strchr(head, ' ');
  if (strncmp(head, "HTTP/", strlen("HTTP/")) != 0 || !space)
    return refuse(socket, error, "no HTTP");
  long status = strtol(space, NULL, 10);
  char *location = status / 100 == 3 ? header_of(head, "Location") : NULL;
  if (location)
    iri_resolve(redirect, socket->url, location, strlen(location));
  mem_free(location);
  if (redirect->length)
    return WEIR_OK;
  if (status != SWITCHING_PROTOCOLS)
    return error_set(error, WEIR_IO, "<%s> answered with status %ld, and opened no WebSocket",
                     socket->url, status);
  return accepts_key(head, key) ? WEIR_OK : refuse(socket, error, "a wrong Sec-WebSocket-Accept");
}

static WeirStatus shake_hands(ClientSocket *socket, WeirTime deadline, Buffer *redirect,
                              WeirError *error) {
  unsigned char nonce[NONCE_BYTES];
  unsigned char key[2 * NONCE_BYTES];
  if (RAND_bytes(nonce, sizeof nonce) != 1)
    return error_set(error, WEIR_IO, "no random bytes can be had for <%s>", socket->url);
  EVP_EncodeBlock(key, nonce, sizeof nonce);
  RemoteConnection *connection = &socket->connection;
  Buffer request = {0};
  buffer_printf(&request,
                "GET %s HTTP/1.1\r\nHost: %s\r\nUser-Agent: " PACKAGE_NAME "/" PACKAGE_VERSION
                "\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
                "Sec-WebSocket-Key: %s\r\n",
                buffer_string(&connection->target), buffer_string(&connection->host), key);
  if (connection->authorization.length)
    buffer_printf(&request, "Authorization: %s\r\n", buffer_string(&connection->authorization));
  buffer_add_string(&request, "\r\n");
  WeirStatus status = send_bytes(socket, &request, error);
  buffer_free(&request);
  const char *end = NULL;
  while (status == WEIR_OK && !(end = strstr(buffer_string(&socket->in), "\r\n\r\n")))
    status = socket->in.length > HEAD_BYTES_MAX ? refuse(socket, error, "no end of its headers")
                                                : read_more(socket, deadline, error);
  if (status != WEIR_OK)
    return status;
  socket->taken = (size_t)(end - socket->in.bytes) + strlen("\r\n\r\n");
  char *head = mem_text(socket->in.bytes, socket->taken);
  status = judge_head(socket, head, (const char *)key, redirect, error);
  mem_free(head);
  return status;
}

void client_socket_close(ClientSocket *socket) {
  remote_disconnect(&socket->connection);
  buffer_free(&socket->in);
  mem_free(socket->url);
  *socket = (ClientSocket){.options = socket->options};
}

WeirStatus client_socket_open(ClientSocket *socket, const char *url, const RemoteOptions *options,
                              WeirError *error) {
  WeirTime deadline = steady_time() + options->timeout;
  *socket = (ClientSocket){.options = options, .url = mem_string(url)};
  for (int redirects = 0; redirects <= REMOTE_REDIRECTS_MAX; redirects++) {
    Buffer redirect = {0};
    WeirStatus status =
        remote_connect(socket->url, redirects, options, deadline, &socket->connection, error);
    if (status == WEIR_OK)
      status = shake_hands(socket, deadline, &redirect, error);
    if (!redirect.length)
      return status;
    client_socket_close(socket);
    buffer_string(&redirect);
    socket->url = redirect.bytes;
  }
  return error_set(error, WEIR_IO, "<%s> redirects more than %d times", url, REMOTE_REDIRECTS_MAX);
}

typedef struct {
  unsigned flags, opcode;
  bool is_masked;
  uint64_t length;
  size_t head; /* its size; 0 if it has not all come */
} Frame;

static Frame peek_frame(const ClientSocket *socket) {
  size_t have = socket->in.length - socket->taken;
  if (have < 2)
    return (Frame){0};
  const unsigned char *at = (const unsigned char *)socket->in.bytes + socket->taken;
  Frame frame = {at[0] & ~(unsigned)OPCODE, at[0] & OPCODE, at[1] & MASKED, at[1] & ~MASKED, 2};
  size_t more = frame.length == LENGTH_IN_64_BITS ? 8 : frame.length == LENGTH_IN_16_BITS ? 2 : 0;
  if (have < 2 + more)
    return (Frame){0};
  for (frame.length = more ? 0 : frame.length; more; more--)
    frame.length = frame.length << 8 | at[frame.head++];
  return frame;
}

static WeirStatus check_frame(const ClientSocket *socket, const Frame *frame, bool is_inside,
                              const Buffer *message, WeirError *error) {
  bool is_control = frame->opcode >= CLOSE;
  bool is_legal =
      is_control
          ? frame->opcode <= PONG && frame->flags & FINAL && frame->length <= SHORT_LENGTH_MAX
          : frame->opcode <= BINARY && is_inside == (frame->opcode == CONTINUATION);
  if (!is_legal || frame->flags & RESERVED || frame->is_masked)
    return refuse(socket, error, "a malformed WebSocket frame");
  if (!is_control && frame->length > socket->options->bytes_max - message->length)
    return error_set(error, WEIR_LIMIT, "<%s> sent a message larger than the limit of %zu bytes",
                     socket->url, socket->options->bytes_max);
  return WEIR_OK;
}

/* For when nothing more can be taken from `in`. */
typedef struct {
  WeirTime heard, pinged; /* the second is 0 unless a ping is unanswered */
} Silence;

static WeirStatus await_bytes(ClientSocket *socket, WeirTime deadline, Silence *silence,
                              WeirError *error) {
  WeirDuration timeout = socket->options->timeout;
  size_t had = socket->in.length - socket->taken;
  WeirStatus status = read_more(socket, deadline, error);
  WeirTime now = steady_time();
  if (status != WEIR_OK || socket->in.length > had) {
    *silence = (Silence){.heard = now};
    return status;
  }
  if (silence->pinged && now - silence->pinged > timeout)
    return lose(socket, error, "did not answer a ping in time");
  if (silence->pinged || now - silence->heard < timeout / 2)
    return WEIR_OK;
  silence->pinged = now;
  return send_frame(socket, PING, "", 0, error);
}

WeirStatus client_socket_receive(ClientSocket *socket, WeirTime deadline, Buffer *message,
                                 WeirError *error) {
  Silence silence = {.heard = steady_time()};
  bool is_inside = false;
  WeirStatus status = WEIR_OK;
  message->length = 0;
  while (status == WEIR_OK) {
    Frame frame = peek_frame(socket);
    if (frame.head && check_frame(socket, &frame, is_inside, message, error) != WEIR_OK)
      return error->status;
    if (frame.head && frame.opcode < CLOSE && deadline == WEIR_NEVER)
      deadline = steady_time() + socket->options->timeout;
    if (!frame.head || socket->in.length - socket->taken - frame.head < frame.length) {
      status = await_bytes(socket, deadline, &silence, error);
      continue;
    }
    const char *payload = socket->in.bytes + socket->taken + frame.head;
    socket->taken += frame.head + frame.length;
    if (frame.opcode == CLOSE) {
      send_frame(socket, CLOSE, "", 0, error); /* the peer may wait for it */
      return lose(socket, error, "closed the connection");
    }
    if (frame.opcode == PING)
      status = send_frame(socket, PONG, payload, frame.length, error);
    if (frame.opcode > CLOSE)
      continue;
    buffer_add(message, payload, frame.length);
    if (frame.flags & FINAL)
      return WEIR_OK;
    is_inside = true;
  }
  return status;
}
