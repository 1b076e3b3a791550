/* A cache of where recent probes landed, as standing queries ask the same few over and over. A hit
 * costs the same in a store of any size.
 *
 * A hint is never trusted: its leaf must be of the tree's present version, and the rows on both
 * sides of it must enclose the key. So changing the store need not touch the hints. */
#ifndef WEIR_STORE_HINTS_H
#define WEIR_STORE_HINTS_H

#include "store/tree.h"

typedef struct {
  const Leaf *leaf;
  uint64_t version; /* the tree's, and which tree it is */
  uint32_t hash, row;
} Hint;

/* All zero is no cache. */
typedef struct {
  Hint *slots;
  size_t count; /* a power of two */
} Hints;

enum { HINTS_MIN = 64, HINTS_MAX = 1 << 15, KEYS_A_HINT = 2 };

/* Grows the cache to suit a store of so many quads. */
static inline void hints_fit(Hints *hints, size_t quads) {
  if (LIKELY(hints->count == HINTS_MAX || hints->count * KEYS_A_HINT > quads))
    return;
  hints->count = HINTS_MIN;
  while (hints->count < HINTS_MAX && hints->count * KEYS_A_HINT <= quads)
    hints->count *= 2;
  mem_free(hints->slots);
  hints->slots = mem_zalloc(hints->count, sizeof(Hint));
}

ALWAYS_INLINE bool hint_encloses(const Hint *hint, const Key *key) {
  if (!hint->row || hint->row >= hint->leaf->node.count)
    return false;
  Key before = leaf_key(hint->leaf, hint->row - 1), at = leaf_key(hint->leaf, hint->row);
  return key_less(&before, key) && !key_less(&at, key);
}

/* As tree_seek. `tree_number` is below 8. */
ALWAYS_INLINE TreePlace hinted_seek(const Hints *hints, const Tree *tree, unsigned tree_number,
                                    const Key *key) {
  if (!hints->slots)
    return tree_seek(tree, key);
  uint64_t mixed = key->at[0] * UINT64_C(0x9e3779b97f4a7c15) +
                   key->at[1] * UINT64_C(0xbf58476d1ce4e5b9) +
                   key->at[2] * UINT64_C(0x94d049bb133111eb) +
                   (key->at[3] + tree_number) * UINT64_C(0xd6e8feb86659fd93);
  uint32_t hash = (uint32_t)(mixed >> 32);
  uint64_t version = tree->version << 3 | tree_number;
  Hint *hint = &hints->slots[(uint64_t)hash * hints->count >> 32];
  if (hint->hash == hash && hint->version == version && hint_encloses(hint, key))
    return (TreePlace){hint->leaf, hint->row};
  TreePlace place = tree_seek(tree, key);
  *hint = (Hint){place.leaf, version, hash, place.row};
  return place;
}

#endif
