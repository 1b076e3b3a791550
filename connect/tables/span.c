#include "connect/tables/span.h"

#include <string.h>
#include <strings.h>

#include "rdf/chars.h"

enum { SHOWN_BYTES_MAX = 60 };

Span span_of(const char *string) {
  return (Span){string, strlen(string)};
}

Span span_trim(Span span) {
  while (span.length && char_is_space((unsigned char)span.bytes[0]))
    span = (Span){span.bytes + 1, span.length - 1};
  while (span.length && char_is_space((unsigned char)span.bytes[span.length - 1]))
    span.length--;
  return span;
}

bool span_has_digit(Span text) {
  for (size_t i = 0; i < text.length; i++)
    if (char_is_digit((unsigned char)text.bytes[i]))
      return true;
  return false;
}

bool span_is(Span span, const char *word) {
  return span.length == strlen(word) && strncasecmp(span.bytes, word, span.length) == 0;
}

bool span_starts(Span span, const char *start) {
  size_t length = strlen(start);
  return span.length >= length && memcmp(span.bytes, start, length) == 0;
}

bool span_is_among(Span span, const char *words) {
  while (*words) {
    size_t length = strcspn(words, " ");
    if (length == span.length && strncasecmp(words, span.bytes, length) == 0)
      return true;
    words += length + (words[length] == ' ');
  }
  return false;
}

int span_shown(Span span) {
  return (int)utf8_valid_length(span.bytes,
                                span.length < SHOWN_BYTES_MAX ? span.length : SHOWN_BYTES_MAX);
}
