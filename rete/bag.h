/* Stored rows with weights, and any number of indexes on them.
 *
 * No stored weight is zero, and each stored row holds a reference to its terms. A row is found by
 * its whole content, so removal never scans the rows of a popular key. */
#ifndef WEIR_RETE_BAG_H
#define WEIR_RETE_BAG_H

#include "rdf/dict.h"
#include "rete/rows.h"

typedef struct {
  uint32_t next, previous, bucket;
} BagLink;

typedef struct {
  int64_t weight;
  int64_t tally; /* the owner's; 0 in a new row */
  BagLink links[];
} BagEntry;

typedef struct {
  Columns key;   /* borrowed */
  Table buckets; /* from a key to its first row */
} BagIndex;

typedef struct {
  Dict *dict;
  Table rows;
  VEC(BagIndex) indexes;
} Bag;

void bag_init(Bag *bag, Dict *dict, size_t width);
void bag_free(Bag *bag);
void bag_clear(Bag *bag);

/* The number of the index on these columns. Only an empty bag can be given a new one. */
size_t bag_index(Bag *bag, Columns key);

/* Returns the row's id, or 0 if it has left. `row` must not lie in the bag. */
uint32_t bag_add(Bag *bag, const Term *row, int64_t weight);

/* Starts to fetch the memory that bag_add will need. The bag is not empty. */
void bag_prefetch(const Bag *bag, const Term *row);

void bag_contents(const Bag *bag, Rows *out);

static inline const Term *bag_row(const Bag *bag, uint32_t id) {
  return table_key(&bag->rows, id);
}

static inline BagEntry *bag_entry(const Bag *bag, uint32_t id) {
  return table_payload(&bag->rows, id);
}

static inline int64_t bag_weight(const Bag *bag, const Term *row) {
  uint32_t id = table_find(&bag->rows, row);
  return id ? bag_entry(bag, id)->weight : 0;
}

/* The rows with a key, in no particular order; 0 past the last. */
static inline uint32_t bag_first(const Bag *bag, size_t index, const Term *key) {
  const Table *buckets = &bag->indexes.items[index].buckets;
  uint32_t bucket = table_find(buckets, key);
  return bucket ? *(uint32_t *)table_payload(buckets, bucket) : 0;
}

static inline uint32_t bag_next(const Bag *bag, size_t index, uint32_t id) {
  return bag_entry(bag, id)->links[index].next;
}

#endif
