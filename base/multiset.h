/* An ordered multiset of fixed-size items, with selection by rank.
 *
 * Every stored weight is positive. Each operation costs O(log n) for n distinct items. All zero is
 * an empty set, and the struct may be moved. Pointers to items last until the next change. */
#ifndef WEIR_BASE_MULTISET_H
#define WEIR_BASE_MULTISET_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
  size_t item_words;
  /* A total order. Items that compare equal are one item, stored as it first came. */
  int (*compare)(const uint64_t *a, const uint64_t *b, void *context);
  void *context;
} MultisetType;

typedef struct {
  uint64_t *nodes;
  uint32_t root;
  uint32_t vacant;  /* first of a list of removed nodes */
  uint32_t highest; /* node ever used */
  uint32_t capacity;
} Multiset;

void multiset_free(Multiset *set);

/* Returns the item's new weight, which must not be negative. So the item has entered if that
 * equals `weight`, and left if it is 0. `item` must not lie in the set, and `weight` is not 0. */
int64_t multiset_add(Multiset *set, const MultisetType *type, const uint64_t *item, int64_t weight);

/* The sum of all weights. */
int64_t multiset_total(const Multiset *set, const MultisetType *type);

/* The sum of the weights of smaller items. `weight`, unless NULL, receives the item's own, or 0. */
int64_t multiset_rank(const Multiset *set, const MultisetType *type, const uint64_t *item,
                      int64_t *weight);

/* The item at a rank from 0, or NULL outside the set. `copies`, unless NULL, receives how many
 * ranks from this one on hold the same item. */
const uint64_t *multiset_select(const Multiset *set, const MultisetType *type, int64_t rank,
                                int64_t *copies);

/* Visits each distinct item in order, in O(n). */
typedef void (*MultisetVisit)(void *data, const uint64_t *item, int64_t weight);
void multiset_each(const Multiset *set, const MultisetType *type, MultisetVisit visit, void *data);

#endif
