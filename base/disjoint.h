/* Disjoint sets of indexes, as an array of parents that starts with parents[i] == i. A set's root
 * is its least member. */
#ifndef WEIR_BASE_DISJOINT_H
#define WEIR_BASE_DISJOINT_H

#include <stddef.h>

static inline size_t disjoint_root(size_t *parents, size_t index) {
  while (parents[index] != index)
    index = parents[index] = parents[parents[index]];
  return index;
}

static inline void disjoint_join(size_t *parents, size_t a, size_t b) {
  a = disjoint_root(parents, a);
  b = disjoint_root(parents, b);
  parents[a < b ? b : a] = a < b ? a : b;
}

#endif
