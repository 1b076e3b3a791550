/* Borrowed text that need not end in a zero byte. */
#ifndef WEIR_CONNECT_TABLES_SPAN_H
#define WEIR_CONNECT_TABLES_SPAN_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  const char *bytes;
  size_t length;
} Span;

Span span_of(const char *string);
Span span_trim(Span span);
bool span_is(Span span, const char *word); /* in any case */
bool span_starts(Span span, const char *start);
bool span_has_digit(Span text);

/* Whether it is one of the words, which are separated by spaces, in any case. */
bool span_is_among(Span span, const char *words);

/* For "%.*s" in a message: no more than its start. */
int span_shown(Span span);
#define SHOWN(span) span_shown(span), (span).bytes

#endif
