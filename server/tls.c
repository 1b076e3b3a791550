#define _GNU_SOURCE
#include "server/tls.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/error.h"
#include "server/work.h"

enum {
  RECORD_BYTES = 16384, /* the most in one record, so a read leaves nothing inside OpenSSL */
  RECORDS_PER_TURN = 16
};

#define STALL_MAX (30 * WEIR_SECOND)

struct Tls {
  TlsOptions options;
  SSL_CTX *context;
  int listener; /* -1 once it is closed */
  uv_poll_t poll;
  Link relays;
  uint64_t count;
};

typedef struct {
  uv_poll_t poll;
  int descriptor;
  int awaited; /* events */
} End;

typedef struct {
  Link link;
  Tls *tls;
  SSL *session;
  End client, plain;
  Buffer inbound, outbound; /* read from one end, and not yet taken by the other */
  bool has_input_ended;
  WeirTime stalled_since; /* of what is outbound; 0 if it is moving */
  int open_handles;
} Relay;

static void keep_rest(Buffer *held, const char *bytes, size_t length, size_t taken) {
  Buffer rest = {0};
  if (taken < length)
    buffer_add(&rest, bytes + taken, length - taken);
  buffer_free(held);
  *held = rest;
}

/* Whether a call that moved nothing can be made again when the client's socket is ready. */
static bool await_client(Relay *relay, int result) {
  int cause = SSL_get_error(relay->session, result);
  relay->client.awaited |= cause == SSL_ERROR_WANT_READ    ? UV_READABLE
                           : cause == SSL_ERROR_WANT_WRITE ? UV_WRITABLE
                                                           : 0;
  return cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_WANT_WRITE;
}

static void end_input(Relay *relay) {
  relay->has_input_ended = true;
  buffer_free(&relay->inbound);
  (void)shutdown(relay->plain.descriptor, SHUT_WR);
}

/* Both return false if the connection is over. */
static bool move_inbound(Relay *relay) {
  char record[RECORD_BYTES];
  for (int turn = 0; !relay->has_input_ended; turn++) {
    const char *bytes = relay->inbound.length ? relay->inbound.bytes : record;
    int length = (int)relay->inbound.length;
    if (!length && turn >= RECORDS_PER_TURN) {
      relay->client.awaited |= UV_READABLE;
      return true;
    }
    if (!length && (length = SSL_read(relay->session, record, sizeof record)) <= 0) {
      if (SSL_get_error(relay->session, length) != SSL_ERROR_ZERO_RETURN)
        return await_client(relay, length);
      end_input(relay);
      return true;
    }
    ssize_t sent = send(relay->plain.descriptor, bytes, (size_t)length, MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN) {
      end_input(relay);
      return true;
    }
    keep_rest(&relay->inbound, bytes, (size_t)length, sent < 0 ? 0 : (size_t)sent);
    if (relay->inbound.length) {
      relay->plain.awaited |= UV_WRITABLE;
      return true;
    }
  }
  return true;
}

static bool move_outbound(Relay *relay) {
  char record[RECORD_BYTES];
  for (int turn = 0; turn < RECORDS_PER_TURN; turn++) {
    const char *bytes = relay->outbound.length ? relay->outbound.bytes : record;
    ssize_t length = relay->outbound.length ? (ssize_t)relay->outbound.length
                                            : read(relay->plain.descriptor, record, sizeof record);
    if (length < 0 && errno == EAGAIN)
      break;
    if (length <= 0) {
      (void)SSL_shutdown(relay->session);
      return false;
    }
    /* A record goes whole or not at all. */
    int sent = SSL_write(relay->session, bytes, (int)length);
    if (sent <= 0) {
      relay->stalled_since = relay->stalled_since ? relay->stalled_since : steady_time();
      keep_rest(&relay->outbound, bytes, (size_t)length, 0);
      return await_client(relay, sent);
    }
    buffer_free(&relay->outbound);
    relay->stalled_since = 0;
  }
  relay->plain.awaited |= UV_READABLE;
  return true;
}

static void relay_free(Relay *relay) {
  SSL_free(relay->session);
  close(relay->client.descriptor);
  close(relay->plain.descriptor);
  buffer_free(&relay->inbound);
  buffer_free(&relay->outbound);
  mem_free(relay);
}

static void on_closed(uv_handle_t *handle) {
  Relay *relay = handle->data;
  if (!--relay->open_handles)
    relay_free(relay);
}

static void relay_close(Relay *relay) {
  link_remove(&relay->link);
  relay->tls->count--;
  uv_close((uv_handle_t *)&relay->client.poll, on_closed);
  uv_close((uv_handle_t *)&relay->plain.poll, on_closed);
}

static void on_ready(uv_poll_t *poll, int status, int events);

/* Each start costs calls to the kernel. libuv stops a handle whose socket has an error. */
static void watch(End *end, int before) {
  if (end->awaited != before || !uv_is_active((uv_handle_t *)&end->poll))
    uv_poll_start(&end->poll, end->awaited, on_ready);
}

static void pump(Relay *relay) {
  int client_before = relay->client.awaited, plain_before = relay->plain.awaited;
  relay->client.awaited = relay->plain.awaited = 0;
  ERR_clear_error();
  if (!move_inbound(relay) || !move_outbound(relay)) {
    relay_close(relay);
    return;
  }
  watch(&relay->client, client_before);
  watch(&relay->plain, plain_before);
}

static void on_ready(uv_poll_t *poll, int status, int events) {
  (void)status, (void)events;
  pump(poll->data);
}

static void start_end(Relay *relay, End *end, int descriptor) {
  end->descriptor = descriptor;
  uv_poll_init(relay->tls->poll.loop, &end->poll, descriptor);
  end->poll.data = relay;
  relay->open_handles++;
}

/* Returns the server's end of the pair, or -1. */
static int relay_start(Tls *tls, int client) {
  int pair[2];
  SSL *session = SSL_new(tls->context);
  if (!session || !SSL_set_fd(session, client) ||
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair) != 0) {
    SSL_free(session);
    close(client);
    return -1;
  }
  (void)setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  SSL_set_accept_state(session);
  Relay *relay = MEM_NEW(Relay);
  *relay = (Relay){.tls = tls, .session = session};
  link_init(&relay->link);
  link_append(&tls->relays, &relay->link);
  tls->count++;
  start_end(relay, &relay->client, client);
  start_end(relay, &relay->plain, pair[0]);
  pump(relay);
  return pair[1];
}

/* With no room, it rests until the next sweep. */
static void on_caller(uv_poll_t *poll, int status, int events) {
  (void)status, (void)events;
  Tls *tls = poll->data;
  struct sockaddr_storage address;
  socklen_t length = sizeof address;
  bool has_room = tls->count < tls->options.connections_max;
  int client = has_room ? accept4(tls->listener, (struct sockaddr *)&address, &length,
                                  SOCK_NONBLOCK | SOCK_CLOEXEC)
                        : -1;
  if (client < 0 && (!has_room || (errno != EAGAIN && errno != ECONNABORTED)))
    uv_poll_stop(poll);
  int plain = client < 0 ? -1 : relay_start(tls, client);
  if (plain >= 0)
    tls->options.accepted(tls->options.data, plain, (struct sockaddr *)&address, length);
}

static SSL_CTX *make_context(const TlsOptions *options, WeirError *error) {
  const char *files[] = {options->certificate_file, options->key_file};
  for (size_t i = 0; i < COUNT_OF(files); i++)
    if (access(files[i], R_OK) != 0) {
      error_set(error, WEIR_IO, "cannot read %s: %s", files[i], strerror(errno));
      return NULL;
    }
  SSL_CTX *context = SSL_CTX_new(TLS_server_method());
  if (context) {
    if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION) /* the system may ask for more */
      SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    /* HTTP and WebSocket tell for themselves whether a message was cut short. */
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(context, SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS);
    /* An empty pass phrase, so that none is asked for on the terminal. */
    SSL_CTX_set_default_passwd_cb_userdata(context, "");
  }
  if (context && SSL_CTX_use_certificate_chain_file(context, options->certificate_file) == 1 &&
      SSL_CTX_use_PrivateKey_file(context, options->key_file, SSL_FILETYPE_PEM) == 1 &&
      SSL_CTX_check_private_key(context) == 1)
    return context;
  const char *reason = ERR_reason_error_string(ERR_get_error());
  error_set(error, WEIR_BAD_INPUT, "%s and %s are not a certificate and its key, in PEM: %s",
            options->certificate_file, options->key_file, reason ? reason : "no reason given");
  SSL_CTX_free(context);
  return NULL;
}

Tls *tls_start(uv_loop_t *loop, int listener, const TlsOptions *options, WeirError *error) {
  SSL_CTX *context = make_context(options, error);
  if (!context)
    return NULL;
  Tls *tls = MEM_NEW(Tls);
  *tls = (Tls){*options, context, .listener = listener};
  link_init(&tls->relays);
  uv_poll_init(loop, &tls->poll, listener);
  tls->poll.data = tls;
  uv_poll_start(&tls->poll, UV_READABLE, on_caller);
  return tls;
}

void tls_stop_listening(Tls *tls) {
  uv_poll_stop(&tls->poll);
  close(tls->listener);
  tls->listener = -1;
}

void tls_sweep(Tls *tls) {
  if (tls->listener >= 0 && !uv_is_active((uv_handle_t *)&tls->poll))
    uv_poll_start(&tls->poll, UV_READABLE, on_caller);
  WeirTime now = steady_time();
  LINK_EACH (link, &tls->relays) {
    Relay *relay = CONTAINER_OF(link, Relay, link);
    struct pollfd hangup = {.fd = relay->plain.descriptor, .events = POLLRDHUP};
    if (relay->stalled_since && now - relay->stalled_since > STALL_MAX && poll(&hangup, 1, 0) == 1)
      relay_close(relay);
  }
}

void tls_free(Tls *tls) {
  if (!tls)
    return;
  LINK_EACH (link, &tls->relays) {
    Relay *relay = CONTAINER_OF(link, Relay, link);
    ERR_clear_error();
    move_outbound(relay); /* the server's last words */
    relay_free(relay);
  }
  if (tls->listener >= 0)
    close(tls->listener);
  SSL_CTX_free(tls->context);
  mem_free(tls);
}
