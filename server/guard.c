#include "server/guard.h"

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>

enum { HOST_NAME_SIZE = 256 };

size_t origin_length(const char *url) {
  size_t scheme = strcspn(url, ":/?#");
  if (!scheme || strncmp(url + scheme, "://", 3) != 0)
    return 0;
  size_t authority = strcspn(url + scheme + 3, "/?#");
  return authority ? scheme + 3 + authority : 0;
}

/* The name in "name:port" or "[address]:port". False if the text is anything else. */
static bool host_name(const char *host, size_t length, char name[HOST_NAME_SIZE]) {
  bool is_bracketed = host[0] == '[';
  const char *first = host + is_bracketed;
  size_t size = strspn(first, is_bracketed ? "0123456789abcdefABCDEF:."
                                           : "abcdefghijklmnopqrstuvwxyz"
                                             "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_");
  const char *end = first + size;
  if (!size || size >= HOST_NAME_SIZE || (is_bracketed && *end++ != ']'))
    return false;
  if (*end == ':')
    end += 1 + strspn(end + 1, "0123456789");
  memcpy(name, first, size);
  name[size] = '\0';
  return end == host + length;
}

static bool has_name(const char *host, size_t length, const char *name) {
  char own[HOST_NAME_SIZE];
  return host_name(host, length, own) && strcasecmp(own, name) == 0;
}

bool guard_allows_host(const ServerOptions *options, const char *host) {
  char name[HOST_NAME_SIZE];
  if (!host_name(host, strlen(host), name))
    return false;
  struct in6_addr address;
  if (strcasecmp(name, "localhost") == 0 || strcasecmp(name, options->bind) == 0 ||
      inet_pton(AF_INET, name, &address) == 1 || inet_pton(AF_INET6, name, &address) == 1)
    return true;
  if (options->base && origin_length(options->base)) {
    const char *authority = strstr(options->base, "://") + 3;
    if (has_name(authority, strcspn(authority, "/?#"), name))
      return true;
  }
  for (size_t i = 0; i < options->allowed_hosts.count; i++) {
    const char *allowed = options->allowed_hosts.items[i];
    if (strcmp(allowed, "*") == 0 || has_name(allowed, strlen(allowed), name))
      return true;
  }
  return false;
}

bool guard_allows_origin(const ServerOptions *options, const char *origin, const char *host) {
  size_t length = strlen(origin);
  /* Either scheme: a proxy in front may be the one that speaks TLS. */
  if (host && length && origin_length(origin) == length &&
      strcasecmp(strstr(origin, "://") + 3, host) == 0)
    return true;
  for (size_t i = 0; i < options->allowed_origins.count; i++) {
    const char *allowed = options->allowed_origins.items[i];
    if (strcmp(allowed, "*") == 0 ||
        (length && origin_length(allowed) == length && strncasecmp(allowed, origin, length) == 0))
      return true;
  }
  return false;
}
