/* What a text in a small language expects of its sources, so that a misspelt name draws a warning.
 */
#ifndef WEIR_DIALECTS_EXPECTATIONS_H
#define WEIR_DIALECTS_EXPECTATIONS_H

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"
#include "weir/reader.h"

/* An attribute that a stream should have. Whoever feeds the stream can tell whether it does. */
typedef struct {
  const char *stream;
  const char *iris[3]; /* any of them shows the attribute; the last may be NULL */
  WeirError warning;   /* for when none does */
  bool is_fed, is_seen;
} Expectation;

/* All zero is an empty list. The caller frees both members. */
typedef struct {
  Arena arena;
  VEC(Expectation) attributes;
} Expectations;

/* Marks the attributes that a batch of the stream's events shows. Returns
 * whether any expectation is still unmet. */
bool expectations_note(Expectations *expected, const char *stream, const WeirBatch *batch);
void expectations_free(Expectations *expected);

#endif
