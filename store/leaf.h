/* A leaf of an index: sorted keys in rows of one size, so that it is searched and changed in place.
 *
 * A plain leaf holds whole words. A packed leaf holds, for each column, only the bits in which its
 * terms differ from a base. A key that lies outside those frames makes the leaf be packed again
 * with room to spare, and a leaf to which that keeps happening turns plain. */
#ifndef WEIR_STORE_LEAF_H
#define WEIR_STORE_LEAF_H

#include <string.h>

#include "store/key.h"

enum { LEAF_PLAIN_ROWS = 64, LEAF_PACKED_ROWS = 192, TAG_BITS = 3, TAG_COUNT = 1 << TAG_BITS };

/* What leaves and branches start with. A node with more than one owner is never changed. */
typedef struct {
  uint32_t owners;
  uint16_t count;
} Node;

/* The column's term is base + (code << scale). In the mixed column, which holds terms of several
 * tags, a code ends in the tag, and each tag has a base and a scale of its own. */
typedef struct {
  Term base;
  uint8_t byte, shift; /* where the code starts in a row */
  uint8_t bits, scale;
  bool is_mixed;
} Column;

typedef struct {
  Node node;
  uint16_t capacity; /* rows that there is room for */
  uint16_t limit;    /* rows at which it is split */
  uint8_t row_bytes, arity;
  uint8_t refits; /* times that it was packed again since it was made */
  bool is_plain;
  Column columns[KEY_COLUMNS];
  Term tag_bases[TAG_COUNT];
  uint8_t tag_scales[TAG_COUNT];
  Term rows[]; /* followed by a spare word, as codes are read a word at a time */
} Leaf;

typedef enum { LEAF_PLAIN, LEAF_TIGHT, LEAF_ROOMY } LeafFormat;

/* The keys are sorted and distinct: at most LEAF_PACKED_ROWS, and at least one unless plain. */
Leaf *leaf_new(const Key *keys, unsigned count, unsigned arity, LeafFormat format);
Leaf *leaf_copy(const Leaf *leaf);
size_t leaf_bytes(const Leaf *leaf);
void leaf_unpack(const Leaf *leaf, Key *out);

/* The leaf must be below its limit. Returns it, perhaps moved. */
Leaf *leaf_insert(Leaf *leaf, unsigned row, const Key *key);
void leaf_remove(Leaf *leaf, unsigned row);

static inline uint64_t little_endian(uint64_t word) {
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
  return __builtin_bswap64(word);
#else
  return word;
#endif
}

static inline Term leaf_packed_term(const Leaf *leaf, size_t row, unsigned index) {
  const Column *column = &leaf->columns[index];
  uint64_t code;
  memcpy(&code, (const char *)leaf->rows + row * leaf->row_bytes + column->byte, sizeof code);
  code = little_endian(code);
  if (column->bits == 64)
    return code;
  code = code >> column->shift & ((UINT64_C(1) << column->bits) - 1);
  if (!column->is_mixed)
    return column->base + (code << column->scale);
  unsigned tag = code % TAG_COUNT;
  return leaf->tag_bases[tag] + (code >> TAG_BITS << leaf->tag_scales[tag]);
}

ALWAYS_INLINE Key leaf_key(const Leaf *leaf, size_t row) {
  if (leaf->is_plain) {
    const Term *terms = leaf->rows + row * leaf->arity;
    return (Key){{terms[0], terms[1], terms[2], leaf->arity == KEY_COLUMNS ? terms[3] : 0}};
  }
  return (Key){{leaf_packed_term(leaf, row, 0), leaf_packed_term(leaf, row, 1),
                leaf_packed_term(leaf, row, 2), leaf_packed_term(leaf, row, 3)}};
}

unsigned leaf_search_packed(const Leaf *leaf, const Key *key);

/* The number of its keys that are less than `key`. */
static inline unsigned leaf_search(const Leaf *leaf, const Key *key) {
  if (!leaf->is_plain)
    return leaf_search_packed(leaf, key);
  const Term *rows = leaf->rows;
  size_t arity = leaf->arity;
  unsigned found;
  if (key_is_short(key))
    LOWER_BOUND(found, leaf->node.count, i,
                pair_less(rows[i * arity], rows[i * arity + 1], key->at[0], key->at[1]));
  else if (arity == KEY_COLUMNS)
    LOWER_BOUND(found, leaf->node.count, i,
                columns_less(rows[i * 4], rows[i * 4 + 1], rows[i * 4 + 2], rows[i * 4 + 3], key));
  else
    LOWER_BOUND(found, leaf->node.count, i,
                columns_less(rows[i * 3], rows[i * 3 + 1], rows[i * 3 + 2], 0, key));
  return found;
}

#endif
