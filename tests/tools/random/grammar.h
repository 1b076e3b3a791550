/* Random queries and updates over a tiny vocabulary, so that patterns often match.
 *
 * A text follows from a list of choices alone. Any list gives a valid text, and shorter lists and
 * smaller choices give simpler ones, which is how a failing case is reduced. */
#ifndef WEIR_TESTS_RANDOM_GRAMMAR_H
#define WEIR_TESTS_RANDOM_GRAMMAR_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

#define GRAMMAR_PREFIXES "PREFIX : <urn:x:> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#> "

enum { CHOICES_MAX = 400 };

typedef struct {
  uint8_t items[CHOICES_MAX]; /* each is taken modulo the number of options; 0 past the end */
  size_t count;
} Choices;

typedef enum { TEXT_DATA, TEXT_UPDATE, TEXT_QUERY } TextKind;

/* Appends one line, with no prefixes and no newline. A `portable` text has only one right answer,
 * which Oxigraph gives too. The choices are reduced to those that were used. */
void grammar_write(Buffer *out, TextKind kind, Choices *choices, bool portable);

#endif
