/* A growable run of bytes. All zero is an empty buffer. */
#ifndef WEIR_BASE_BUFFER_H
#define WEIR_BASE_BUFFER_H

#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include "base/memory.h"

typedef struct {
  char *bytes;
  size_t length, capacity;
} Buffer;

void buffer_grow(Buffer *buffer, size_t extra);

/* Where `extra` more bytes may be written. The caller adds what it wrote to `length`. */
static inline char *buffer_reserve(Buffer *buffer, size_t extra) {
  if (UNLIKELY(buffer->capacity - buffer->length <= extra))
    buffer_grow(buffer, extra);
  return buffer->bytes + buffer->length;
}

static inline void buffer_add(Buffer *buffer, const void *bytes, size_t length) {
  if (length) {
    memcpy(buffer_reserve(buffer, length), bytes, length);
    buffer->length += length;
  }
}

static inline void buffer_add_char(Buffer *buffer, char byte) {
  *buffer_reserve(buffer, 1) = byte;
  buffer->length++;
}

static inline void buffer_add_string(Buffer *buffer, const char *string) {
  buffer_add(buffer, string, strlen(string));
}

/* Two small hexadecimal digits for each byte. */
void buffer_add_hex(Buffer *buffer, const void *bytes, size_t count);

PRINTF_LIKE(2, 3) void buffer_printf(Buffer *buffer, const char *format, ...);
PRINTF_LIKE(2, 0) void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments);

/* The bytes with a zero after them, borrowed until the buffer changes. */
RETURNS_NONNULL const char *buffer_string(Buffer *buffer);
void buffer_free(Buffer *buffer);

#endif
