/* A queue of whole lines, in UTF-8, out of chunks of text.
 *
 * A line ends with LF, CRLF or CR. One that is not UTF-8 is read as Windows-1252, which covers
 * Latin-1. In `text` each is followed by a LF and then the next, so a run of lines is one span. */
#ifndef WEIR_CONNECT_TABLES_LINES_H
#define WEIR_CONNECT_TABLES_LINES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/limit.h"
#include "base/vec.h"
#include "connect/tables/span.h"

enum { HELD_BYTES_MAX = 64 << 20 };

typedef struct {
  size_t offset;
  uint32_t length, number;
  bool is_too_long; /* it then has no text */
} Line;

/* All zero is an empty queue. */
typedef struct {
  Buffer text;
  VEC(Line) all;
  size_t first; /* those before it have been dropped */
  Buffer partial;
  uint32_t ended;
  bool follows_return, is_too_long;
} Lines;

/* How much more input there is. */
typedef enum { FLOW_GOING, FLOW_PAUSED, FLOW_ENDED } Flow;

/* Both move the text, so spans of it do not outlive them. */
void lines_push(Lines *lines, const char *bytes, size_t length);
void lines_end(Lines *lines);
void lines_free(Lines *lines);

static inline size_t lines_count(const Lines *lines) {
  return lines->all.count - lines->first;
}

static inline const Line *lines_at(const Lines *lines, size_t index) {
  return &lines->all.items[lines->first + index];
}

static inline Span lines_text(const Lines *lines, size_t index) {
  const Line *line = lines_at(lines, index);
  return (Span){lines->text.bytes + line->offset, line->length};
}

static inline void lines_drop(Lines *lines, size_t count) {
  lines->first += count;
}

/* The memory that the queued lines take. */
size_t lines_bytes(const Lines *lines);

#endif
