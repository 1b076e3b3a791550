/* "Did you mean": the known word that is nearest to a mistyped one. */
#ifndef WEIR_BASE_SUGGEST_H
#define WEIR_BASE_SUGGEST_H

#include <stddef.h>

typedef struct {
  const char *typed; /* borrowed */
  size_t length;
  const char *best; /* borrowed from the candidate; NULL while none is near enough */
  size_t distance;  /* what the next candidate must beat */
} Suggestion;

Suggestion suggestion_start(const char *typed, size_t length);

/* Case is ignored, and a swap of two letters or an abbreviation counts as one mistake. */
void suggestion_consider(Suggestion *suggestion, const char *candidate);

#endif
