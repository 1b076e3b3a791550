#include "connect/json_text.h"

static int add_bytes(const char *bytes, size_t length, void *out) {
  buffer_add(out, bytes, length);
  return 0;
}

void json_write_value(Buffer *out, const json_t *value) {
  json_dump_callback(value, add_bytes, out, JSON_COMPACT | JSON_ENCODE_ANY);
}
