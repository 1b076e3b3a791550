/* A whole server, on a thread of this process and a loopback port of its own. It may fetch nothing.
 *
 * An input is one connection. With an odd first byte it is a request's line, its headers and its
 * body, separated by bytes 0x1e. Else it is messages for /subscribe or /publish, separated
 * likewise. A server lasts for some inputs, so a fault may need those before it. */
#include "server/server.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/fuzz/target.h"

enum { INPUTS_PER_SERVER = 300, QUIET_MILLISECONDS = 10, MESSAGE_BYTES_MAX = 0xffff };

static struct {
  pthread_t thread;
  sem_t is_ready;
  uint16_t port;
  unsigned inputs_left;
} running;

static void on_ready(const char *url) {
  running.port = (uint16_t)strtoul(strrchr(url, ':') + 1, NULL, 10);
  sem_post(&running.is_ready);
}

static void *serve(void *unused) {
  ServerOptions options = small_server_options();
  WeirError error;
  Server *server = server_new(&options, &error);
  REQUIRE(server && server_run(server, on_ready, &error) == WEIR_OK);
  server_free(server);
  return unused;
}

static void stop(void) {
  if (!running.port)
    return;
  running.port = 0;
  REQUIRE(raise(SIGTERM) == 0 && pthread_join(running.thread, NULL) == 0);
}

static void start(void) {
  static bool has_started;
  if (!has_started)
    REQUIRE(sem_init(&running.is_ready, 0, 0) == 0);
  REQUIRE(thread_start(&running.thread, "network", serve, NULL));
  while (sem_wait(&running.is_ready) != 0)
    continue;
  if (!has_started)
    REQUIRE(atexit(stop) == 0);
  has_started = true;
  running.inputs_left = INPUTS_PER_SERVER;
}

static int connect_to_server(void) {
  struct sockaddr_in address = {.sin_family = AF_INET,
                                .sin_port = htons(running.port),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  int client = socket(AF_INET, SOCK_STREAM, 0);
  /* A reset at the end leaves no port waiting, of which there would soon be none left. */
  setsockopt(client, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
  setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  /* libFuzzer's alarm may interrupt it, and the connection is then made all the same. */
  REQUIRE(connect(client, (struct sockaddr *)&address, sizeof address) == 0 || errno == EINTR);
  return client;
}

/* Sends and empties the text, and takes the start of an answer. Some inputs rightly get none. */
static void exchange(int client, Buffer *text) {
  char answer[1 << 14];
  if (send(client, text->bytes, text->length, MSG_NOSIGNAL) > 0 &&
      poll(&(struct pollfd){client, POLLIN, 0}, 1, QUIET_MILLISECONDS) > 0)
    (void)recv(client, answer, sizeof answer, 0);
  text->length = 0;
}

static void send_request(int client, Slice input, Buffer *text) {
  Slice line = take_part(&input), headers = take_part(&input);
  buffer_add(text, line.text, line.length);
  buffer_printf(text, " HTTP/1.1\r\nHost: localhost\r\nContent-Length: %zu\r\n", input.length);
  buffer_add(text, headers.text, headers.length);
  buffer_add_string(text, headers.length ? "\r\n\r\n" : "\r\n");
  buffer_add(text, input.text, input.length);
  exchange(client, text);
}

static void send_messages(int client, const char *path, Slice input, Buffer *text) {
  buffer_printf(text,
                "GET %s HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\n"
                "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
                "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n",
                path);
  exchange(client, text);
  for (int left = 4; input.length && left; left--) {
    Slice message = take_part(&input);
    size_t length = message.length < MESSAGE_BYTES_MAX ? message.length : MESSAGE_BYTES_MAX;
    /* RFC 6455: a final text frame with a 16-bit length, and a mask of zeros. */
    const uint8_t head[8] = {0x81, 0x80 | 126, (uint8_t)(length >> 8), (uint8_t)length};
    buffer_add(text, head, sizeof head);
    buffer_add(text, message.text, length);
    exchange(client, text);
  }
}

void fuzz_server(Slice input) {
  if (!running.inputs_left) {
    stop();
    start();
  }
  running.inputs_left--;
  unsigned choice = take_choice(&input);
  int client = connect_to_server();
  Buffer text = {0};
  if (choice & 1)
    send_request(client, input, &text);
  else
    send_messages(client, choice & 2 ? "/publish?stream=s" : "/subscribe", input, &text);
  buffer_free(&text);
  close(client);
}
