#include "rdf/text_window.h"

#include "base/error.h"
#include "rdf/scan.h"

static void append(TextWindow *window, size_t read, const char *bytes, size_t length) {
  char *free_space = buffer_reserve(&window->text, length + SCAN_PADDING);
  memcpy(free_space, bytes, length);
  memset(free_space + length, 0, SCAN_PADDING);
  window->text.length += length;
  window->cursor = window->text.bytes + read;
  window->end = free_space + length;
}

void text_window_start(TextWindow *window) {
  *window = (TextWindow){.line = 1, .text = window->text};
  window->text.length = 0;
  append(window, 1, "\n", 1);
}

void text_window_free(TextWindow *window) {
  buffer_free(&window->text);
}

static unsigned characters_before(const TextWindow *window, const char *at) {
  unsigned count = 0;
  for (; at > window->text.bytes; at--) {
    if (is_line_end(at[-1]))
      return count;
    count += !utf8_is_continuation(at[-1]);
  }
  return count + window->dropped_columns;
}

void text_window_push(TextWindow *window, const char *bytes, size_t length) {
  /* Twice the look back, since recovery from an error may move the cursor back by one. */
  const size_t kept = 2 * TEXT_LOOKBACK + 8;
  size_t read = (size_t)(window->cursor - window->text.bytes);
  if (read > 2 * kept) {
    size_t dropped = read - kept;
    window->dropped_columns = characters_before(window, window->text.bytes + dropped);
    window->dropped += dropped;
    window->text.length -= dropped;
    memmove(window->text.bytes, window->text.bytes + dropped, window->text.length);
    read = kept;
  }
  append(window, read, bytes, length);
}

const char *text_window_at(const TextWindow *window, uint64_t offset) {
  uint64_t cursor = text_window_offset(window, window->cursor);
  if (offset + TEXT_LOOKBACK < cursor)
    offset = cursor - TEXT_LOOKBACK;
  return window->text.bytes + (offset > window->dropped ? offset - window->dropped : 1);
}

static unsigned line_of(const TextWindow *window, const char *place) {
  unsigned line = window->line;
  for (const char *at = window->cursor; at < place; at++)
    line += counts_as_line(at);
  for (const char *at = place; at < window->cursor; at++)
    line -= counts_as_line(at);
  return line;
}

void text_window_seek(TextWindow *window, const char *to) {
  window->line = line_of(window, to);
  window->cursor = to;
}

void text_window_locate(const TextWindow *window, const char *at, const char *until,
                        const char *file, WeirError *error) {
  const char *text = window->text.bytes;
  error_place(error, file, line_of(window, at), characters_before(window, at) + 1);
  error_excerpt(error, text, (size_t)(until - text), (size_t)(at - text));
}
