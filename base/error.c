#include "base/error.h"

#include <stdbool.h>
#include <stdio.h>
#include <utf8proc.h>

static bool continues_character(char byte) {
  return ((unsigned char)byte & 0xc0) == 0x80;
}

static bool ends_line(char byte) {
  return byte == '\n' || byte == '\r';
}

WeirStatus error_vset(WeirError *error, WeirStatus status, const char *format, va_list arguments) {
  if (!error)
    return status;
  *error = (WeirError){.status = status};
  if (vsnprintf(error->message, sizeof error->message, format, arguments) >=
      (int)sizeof error->message) {
    size_t cut = sizeof error->message - sizeof "...";
    while (cut && continues_character(error->message[cut]))
      cut--;
    memcpy(error->message + cut, "...", sizeof "...");
  }
  return status;
}

WeirStatus error_set(WeirError *error, WeirStatus status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  error_vset(error, status, format, arguments);
  va_end(arguments);
  return status;
}

void error_place(WeirError *error, const char *file, unsigned line, unsigned column) {
  if (!error)
    return;
  size_t length = file ? strlen(file) : 0;
  /* The end of a long path says more than its start. */
  size_t skipped = length < sizeof error->file ? 0 : length - sizeof error->file + 1;
  while (skipped && continues_character(file[skipped]))
    skipped++;
  memmove(error->file, file ? file + skipped : "", length - skipped + 1);
  error->line = line;
  error->column = column;
}

void error_excerpt(WeirError *error, const char *text, size_t length, size_t offset) {
  if (!error || !length)
    return;
  const size_t room = sizeof error->excerpt - 1;
  offset = offset < length ? offset : length;
  size_t start = offset;
  while (start && !ends_line(text[start - 1]) && offset - start < room * 2 / 3)
    start--;
  while (start < offset && continues_character(text[start]))
    start++;
  size_t end = offset;
  while (end < length && !ends_line(text[end]) && end - start < room)
    end++;
  while (end > offset && end < length && continues_character(text[end]))
    end--;
  for (size_t i = start; i < end; i++)
    error->excerpt[i - start] = (char)(text[i] ? text[i] : '?');
  error->excerpt[end - start] = '\0';
  error->caret = (unsigned)(offset - start);
}

void error_locate(WeirError *error, const char *file, const char *text, size_t length,
                  size_t offset) {
  unsigned line = 1;
  unsigned column = 1;
  for (size_t i = 0; i < offset && i < length; i++) {
    if (text[i] == '\n' || (text[i] == '\r' && (i + 1 == length || text[i + 1] != '\n'))) {
      line++;
      column = 1;
    } else if (!continues_character(text[i])) {
      column++;
    }
  }
  error_place(error, file, line, column);
  error_excerpt(error, text, length, offset);
}

/* The bytes of the character at the start of `text`; 1 for a byte that is not UTF-8. */
static size_t next_character(const char *text, bool *is_printable) {
  utf8proc_int32_t code = 0;
  utf8proc_ssize_t length =
      utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)strnlen(text, 4), &code);
  *is_printable = length > 0 && (code == '\t' || utf8proc_category(code) != UTF8PROC_CATEGORY_CC);
  return length > 0 ? (size_t)length : 1;
}

void add_printable(Buffer *out, const char *text) {
  while (*text) {
    bool is_printable = false;
    size_t length = next_character(text, &is_printable);
    buffer_add(out, is_printable ? text : "?", is_printable ? length : 1);
    text += length;
  }
}

void error_format(Buffer *out, const WeirError *error, const char *label) {
  if (error->file[0]) {
    add_printable(out, error->file);
    buffer_add_char(out, ':');
  }
  if (error->line)
    buffer_printf(out, "%u:", error->line);
  if (error->line && error->column)
    buffer_printf(out, "%u:", error->column);
  if (error->file[0] || error->line)
    buffer_add_char(out, ' ');
  buffer_add_string(out, label ? label : "");
  add_printable(out, error->message);
  buffer_add_char(out, '\n');
  if (!error->excerpt[0])
    return;
  buffer_add_string(out, "  ");
  add_printable(out, error->excerpt);
  buffer_add_string(out, "\n  ");
  for (size_t i = 0; i < error->caret && error->excerpt[i];
       i += next_character(error->excerpt + i, &(bool){false}))
    buffer_add_char(out, error->excerpt[i] == '\t' ? '\t' : ' ');
  buffer_add_string(out, "^\n");
}
