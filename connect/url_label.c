#include "connect/url_label.h"

#include <stdbool.h>

#include "base/buffer.h"

char *url_label(const char *url) {
  const char *host = strstr(url, "://");
  if (!host)
    return mem_string(url);
  host += strlen("://");
  bool is_web = strncmp(url, "http", strlen("http")) == 0;
  Buffer label = {0};
  buffer_add(&label, url, (size_t)(host - url));
  const char *end = host + strcspn(host, is_web ? "/?#" : "/");
  for (const char *at = host; at < end; at++)
    host = *at == '@' ? at + 1 : host;
  buffer_add(&label, host, is_web ? (size_t)(end - host) : strlen(host));
  buffer_string(&label);
  return label.bytes;
}
