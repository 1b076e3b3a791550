/* Weighted rows, one after another: `width` terms and then a weight. The terms are borrowed. */
#ifndef WEIR_RETE_ROWS_H
#define WEIR_RETE_ROWS_H

#include "base/table.h"
#include "base/vec.h"
#include "rdf/term.h"
#include "sparql/algebra.h"

enum { ROW_WIDTH_MAX = 2 * VARIABLES_MAX };

/* Set `width` and leave the rest zero. */
typedef struct {
  uint64_t *words;
  size_t count;
  size_t capacity; /* in words */
  uint32_t width;  /* not a size_t, which the compiler would read again after each term written */
} Rows;

static inline Term *rows_at(const Rows *rows, size_t index) {
  return rows->words + index * (rows->width + 1);
}

static inline int64_t row_weight(const Rows *rows, const Term *row) {
  return (int64_t)row[rows->width];
}

/* The caller fills in the terms. Earlier rows may move. */
static inline Term *rows_add(Rows *rows, int64_t weight) {
  size_t width = rows->width, end = ++rows->count * (width + 1);
  if (UNLIKELY(end > rows->capacity))
    rows->words = vec_grow(rows->words, &rows->capacity, end, sizeof(uint64_t));
  Term *last = rows->words + end - 1;
  *last = (uint64_t)weight;
  return last - width;
}

static inline void rows_add_copy(Rows *rows, const Term *row, int64_t weight) {
  words_copy(rows_add(rows, weight), row, rows->width);
}

/* No row may be added meanwhile. */
#define ROWS_EACH(row, rows)                                                                       \
  for (Term *row = (rows)->words, *row##_end = (row) ? rows_at(rows, (rows)->count) : NULL;        \
       (row) != row##_end; (row) += (rows)->width + 1)

void rows_free(Rows *rows);

/* Gives back the memory of an unusually large pass. */
static inline void rows_clear(Rows *rows) {
  rows->count = 0;
  if (UNLIKELY(rows->capacity > (size_t)1 << 20))
    rows_free(rows);
}

/* Sums the weights of equal rows, and drops those that come to nothing. Keeps their order. */
void rows_consolidate(Rows *rows);

/* Drops the rows whose weight is not positive. */
void rows_drop_losses(Rows *rows);

/* A choice of columns. COLUMN_NONE stands for a variable that is never bound. */
#define COLUMN_NONE UINT32_MAX

typedef struct {
  const uint32_t *at;
  size_t count;
} Columns;

static inline void row_gather(Term *to, const Term *from, Columns columns) {
  for (size_t i = 0; i < columns.count; i++)
    to[i] = UNLIKELY(columns.at[i] == COLUMN_NONE) ? 0 : from[columns.at[i]];
}

/* Declares room for any row. Its first word is set, so that a row of no terms is initialised. */
#define ROW_BUFFER(name)                                                                           \
  Term name[ROW_WIDTH_MAX];                                                                        \
  (name)[0] = 0

/* Follows from the terms' text alone. */
uint64_t row_content_hash(const Term *row, size_t width);

#endif
