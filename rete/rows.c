#include "rete/rows.h"

#include "base/hash.h"
#include "base/keyed_hash.h"

enum { FEW_ROWS = 8 };

void rows_free(Rows *rows) {
  mem_free(rows->words);
  *rows = (Rows){.width = rows->width};
}

static void move_weight(const Rows *rows, Term *to, Term *from) {
  to[rows->width] += from[rows->width];
  from[rows->width] = 0;
}

static void sum_few(Rows *rows) {
  ROWS_EACH (row, rows) {
    Term *first = rows->words;
    while (first != row && !words_equal(first, row, rows->width))
      first += rows->width + 1;
    if (first != row)
      move_weight(rows, first, row);
  }
}

static void sum_many(Rows *rows) {
  size_t slots = 32;
  while (slots < rows->count * 2)
    slots *= 2;
  Term **firsts = mem_zalloc(slots, sizeof(Term *));
  ROWS_EACH (row, rows) {
    size_t slot = hash_words(row, rows->width) & (slots - 1);
    while (firsts[slot] && !words_equal(firsts[slot], row, rows->width))
      slot = (slot + 1) & (slots - 1);
    if (firsts[slot])
      move_weight(rows, firsts[slot], row);
    else
      firsts[slot] = row;
  }
  mem_free((void *)firsts);
}

static inline void compact(Rows *rows, bool keeps_losses) {
  size_t kept = 0;
  ROWS_EACH (row, rows) {
    if (keeps_losses ? !row_weight(rows, row) : row_weight(rows, row) <= 0)
      continue;
    Term *place = rows_at(rows, kept++);
    if (place != row)
      words_copy(place, row, rows->width + 1);
  }
  rows->count = kept;
}

void rows_consolidate(Rows *rows) {
  if (rows->count < 2)
    return;
  if (rows->count <= FEW_ROWS)
    sum_few(rows);
  else
    sum_many(rows);
  compact(rows, true);
}

void rows_drop_losses(Rows *rows) {
  compact(rows, false);
}

uint64_t row_content_hash(const Term *row, size_t width) {
  uint64_t hash = 0;
  for (size_t i = 0; i < width; i++)
    hash = hash_combine(hash, term_content_hash(row[i]));
  return hash;
}
