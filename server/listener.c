#define _GNU_SOURCE
#include "server/listener.h"

#include <errno.h>
#include <inttypes.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"

enum { RESERVED_DESCRIPTORS = 160, TLS_DESCRIPTORS = 3, KEEPALIVE_SECONDS = 60 };

static bool is_loopback(const struct sockaddr *address) {
  if (address->sa_family == AF_INET)
    return ntohl(((const struct sockaddr_in *)(const void *)address)->sin_addr.s_addr) >> 24 == 127;
  return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)(const void *)address)->sin6_addr);
}

static void set_option(int socket, int level, int name, int value) {
  (void)setsockopt(socket, level, name, &value, sizeof value);
}

static int listen_at(const struct addrinfo *address) {
  int listener = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (listener < 0)
    return -1;
  set_option(listener, SOL_SOCKET, SO_REUSEADDR, 1);
  /* Connections inherit these, so a quiet subscriber whose machine has gone is found. */
  set_option(listener, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(listener, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_SECONDS);
  if (bind(listener, address->ai_addr, address->ai_addrlen) == 0 &&
      listen(listener, SOMAXCONN) == 0)
    return listener;
  int cause = errno;
  close(listener);
  errno = cause;
  return -1;
}

static void add_url(Buffer *url, int listener, bool has_tls) {
  struct sockaddr_storage address = {0};
  socklen_t size = sizeof address;
  char host[NI_MAXHOST] = "";
  char port[NI_MAXSERV] = "";
  if (getsockname(listener, (struct sockaddr *)&address, &size) == 0)
    (void)getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                      NI_NUMERICHOST | NI_NUMERICSERV);
  buffer_printf(url, strchr(host, ':') ? "%s://[%s]:%s" : "%s://%s:%s", has_tls ? "https" : "http",
                host, port);
}

int listener_open(const ServerOptions *options, Buffer *url, WeirError *error) {
  char port[24];
  (void)snprintf(port, sizeof port, "%" PRIu64, options->port);
  struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  struct addrinfo *address = NULL;
  int failure = getaddrinfo(options->bind, port, &hints, &address);
  if (failure) {
    error_set(error, WEIR_BAD_INPUT, "cannot bind '%s': %s", options->bind, gai_strerror(failure));
    return -1;
  }
  int listener = -1;
  if (!is_loopback(address->ai_addr) && !options->tokens_file && !options->allow_open)
    error_set(error, WEIR_BAD_INPUT,
              "binding %s lets other machines read and change everything; give --tokens FILE, "
              "or --insecure to allow that",
              options->bind);
  else if ((listener = listen_at(address)) < 0)
    error_set(error, WEIR_IO, "cannot listen on %s, port %s: %s", options->bind, port,
              strerror(errno));
  else
    add_url(url, listener, options->key_file);
  freeaddrinfo(address);
  return listener;
}

uint64_t listener_capacity(uint64_t wanted, bool has_tls) {
  uint64_t each = has_tls ? TLS_DESCRIPTORS : 1;
  struct rlimit files = {0};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0)
    return wanted;
  /* No higher than needed: libwebsockets sizes its tables by it. */
  uint64_t needed = (wanted + RESERVED_DESCRIPTORS) * each;
  files.rlim_cur = needed < files.rlim_max ? needed : files.rlim_max;
  (void)setrlimit(RLIMIT_NOFILE, &files);
  uint64_t room = files.rlim_cur / each;
  return room > 2 * RESERVED_DESCRIPTORS || files.rlim_cur == needed ? room - RESERVED_DESCRIPTORS
                                                                     : room / 2;
}
