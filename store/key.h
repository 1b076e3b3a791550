/* A quad as one index orders it: its terms, permuted, compared as numbers from the left. */
#ifndef WEIR_STORE_KEY_H
#define WEIR_STORE_KEY_H

#include "base/memory.h"
#include "rdf/term.h"

enum { KEY_COLUMNS = 4 };

/* An index of triples leaves the last column 0. No term is 0, so a prefix padded with zeros comes
 * just before the keys that start with it. */
typedef struct {
  Term at[KEY_COLUMNS];
} Key;

typedef enum { POSITION_S, POSITION_P, POSITION_O, POSITION_G } Position;

static inline Term quad_get(const Quad *quad, unsigned position) {
  return *(const Term *)((const char *)quad + position * sizeof(Term));
}

static inline void quad_set(Quad *quad, unsigned position, Term term) {
  *(Term *)((char *)quad + position * sizeof(Term)) = term;
}

/* Comparisons do not branch: in a binary search, a branch is mispredicted half the time. */
static inline bool pair_less(Term a0, Term a1, Term b0, Term b1) {
#ifdef __SIZEOF_INT128__
  return ((__uint128_t)a0 << 64 | a1) < ((__uint128_t)b0 << 64 | b1);
#else
  return (a0 < b0) | ((a0 == b0) & (a1 < b1));
#endif
}

/* The later columns are carried into the second, which is never the greatest word. */
static inline bool columns_less(Term a0, Term a1, Term a2, Term a3, const Key *b) {
  return pair_less(a0, a1, b->at[0], b->at[1] + pair_less(a2, a3, b->at[2], b->at[3]));
}

static inline bool key_less(const Key *a, const Key *b) {
  return columns_less(a->at[0], a->at[1], a->at[2], a->at[3], b);
}

static inline bool key_equal(const Key *a, const Key *b) {
  return !((a->at[0] ^ b->at[0]) | (a->at[1] ^ b->at[1]) | (a->at[2] ^ b->at[2]) |
           (a->at[3] ^ b->at[3]));
}

/* True if the first two columns decide which keys are less than this one. */
static inline bool key_is_short(const Key *key) {
  return !(key->at[2] | key->at[3]);
}

/* Sets `result` to the number of the `count` sorted items for which `is_less` holds; that
 * expression reads the item's index from `probe`. */
#define LOWER_BOUND(result, count, probe, is_less)                                                 \
  do {                                                                                             \
    size_t low_ = 0;                                                                               \
    for (size_t left_ = (size_t)(count) + 1; left_ > 1; left_ -= left_ / 2) {                      \
      size_t probe = low_ + left_ / 2 - 1;                                                         \
      low_ += (left_ / 2) & -(size_t)(is_less);                                                    \
    }                                                                                              \
    (result) = (unsigned)low_;                                                                     \
  } while (0)

#endif
