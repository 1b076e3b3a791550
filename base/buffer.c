#include "base/buffer.h"

#include <stdio.h>

#include "base/vec.h"

void buffer_grow(Buffer *buffer, size_t extra) {
  buffer->bytes = vec_grow(buffer->bytes, &buffer->capacity, buffer->length + extra + 64, 1);
}

void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  int length = vsnprintf(NULL, 0, format, again);
  va_end(again);
  if (length <= 0)
    return;
  (void)vsnprintf(buffer_reserve(buffer, (size_t)length + 1), (size_t)length + 1, format,
                  arguments);
  buffer->length += (size_t)length;
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(buffer, format, arguments);
  va_end(arguments);
}

void buffer_add_hex(Buffer *buffer, const void *bytes, size_t count) {
  static const char digits[] = "0123456789abcdef";
  for (const unsigned char *at = bytes; count--; at++)
    buffer_add(buffer, (char[]){digits[*at >> 4], digits[*at & 15]}, 2);
}

const char *buffer_string(Buffer *buffer) {
  *buffer_reserve(buffer, 1) = '\0';
  return buffer->bytes;
}

void buffer_free(Buffer *buffer) {
  mem_free(buffer->bytes);
  *buffer = (Buffer){0};
}
