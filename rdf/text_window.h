/* The part of a pushed text that a parser can see.
 *
 * It always holds what is unread, and the TEXT_LOOKBACK bytes before that, so that a look back of
 * that length finds the same whatever the chunks were. A line feed stands before the text's first
 * byte, and SCAN_PADDING zeros after the last. Pushing moves the text: keep offsets, not pointers.
 */
#ifndef WEIR_RDF_TEXT_WINDOW_H
#define WEIR_RDF_TEXT_WINDOW_H

#include <stdbool.h>

#include "base/buffer.h"
#include "weir/status.h"

enum { TEXT_LOOKBACK = 4096 };

typedef struct {
  const char *cursor, *end;
  unsigned line; /* of the cursor */
  bool is_final; /* nothing follows `end` */
  Buffer text;
  uint64_t dropped;         /* bytes before `text` */
  unsigned dropped_columns; /* characters of the first line of `text` that are before it */
} TextWindow;

/* Starts a new text. The window must be all zero, or have been started before. */
void text_window_start(TextWindow *window);
void text_window_free(TextWindow *window);
void text_window_push(TextWindow *window, const char *bytes, size_t length);

static inline uint64_t text_window_offset(const TextWindow *window, const char *at) {
  return window->dropped + (uint64_t)(at - window->text.bytes);
}

/* The byte at `offset`, or the earliest that a look back may reach if that is later. */
const char *text_window_at(const TextWindow *window, uint64_t offset);

static inline bool is_line_end(char byte) {
  return byte == '\n' || byte == '\r';
}

/* LF, CR and CR LF each end one line. */
static inline bool counts_as_line(const char *at) {
  return *at == '\r' || (*at == '\n' && at[-1] != '\r');
}

/* Moves the cursor either way, and keeps the line in step. */
void text_window_seek(TextWindow *window, const char *to);

/* Adds the line and column of `at` to the error, with an excerpt that ends by `until`. */
void text_window_locate(const TextWindow *window, const char *at, const char *until,
                        const char *file, WeirError *error);

#endif
