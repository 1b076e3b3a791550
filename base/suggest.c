#include "base/suggest.h"

#include <stdbool.h>
#include <string.h>
#include <strings.h>

enum { WORD_MAX = 64 };

static bool same_letter(char a, char b) {
  return (a | ' ') == (b | ' ');
}

static size_t least(size_t a, size_t b) {
  return a < b ? a : b;
}

/* Optimal string alignment, keeping three rows of its matrix. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
  size_t rows[3][WORD_MAX + 1] = {{0}};
  for (size_t j = 0; j <= b_length; j++)
    rows[0][j] = j;
  for (size_t i = 1; i <= a_length; i++) {
    size_t *row = rows[i % 3];
    const size_t *above = rows[(i + 2) % 3];
    row[0] = i;
    for (size_t j = 1; j <= b_length; j++) {
      row[j] =
          least(least(above[j], row[j - 1]) + 1, above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
        row[j] = least(row[j], rows[(i + 1) % 3][j - 2] + 1);
    }
  }
  return rows[a_length % 3][b_length];
}

Suggestion suggestion_start(const char *typed, size_t length) {
  return (Suggestion){.typed = typed, .length = length, .distance = length / 3 + 1};
}

void suggestion_consider(Suggestion *suggestion, const char *candidate) {
  size_t length = strlen(candidate);
  if (length > WORD_MAX || suggestion->length > WORD_MAX)
    return;
  size_t distance = edit_distance(suggestion->typed, suggestion->length, candidate, length);
  if (strncasecmp(suggestion->typed, candidate, suggestion->length) == 0)
    distance = least(distance, 1);
  if (distance < suggestion->distance) {
    suggestion->best = candidate;
    suggestion->distance = distance;
  }
}
