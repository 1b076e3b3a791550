#include "store/leaf.h"

#include "base/memory.h"

enum {
  CODE_BITS_MAX = 56, /* a code and its shift must fit in a word; wider columns hold whole terms */
  GROWTH_ROWS = 16,
  ROOMY_SLACK = 2,
  CACHE_LINE = 64
};

/* Spare bits in each column, after each time that a key did not fit. */
static const uint8_t refit_slack[] = {ROOMY_SLACK, 5, 12};

/* The terms of one tag in a column, or all of them. Signed, so that -1 lies next to 0. */
typedef struct {
  int64_t least, greatest;
  Term first, differences;
} Span;

static void span_add(Span *span, Term term) {
  if (!span->first)
    *span = (Span){(int64_t)term, (int64_t)term, term, 0};
  span->least = (int64_t)term < span->least ? (int64_t)term : span->least;
  span->greatest = (int64_t)term > span->greatest ? (int64_t)term : span->greatest;
  span->differences |= term ^ span->first;
}

static unsigned span_scale(const Span *span) {
  return span->differences ? (unsigned)__builtin_ctzll(span->differences) : TAG_BITS;
}

static uint64_t span_steps(const Span *span) {
  return ((uint64_t)span->greatest - (uint64_t)span->least) >> span_scale(span);
}

static unsigned span_bits(const Span *span) {
  return span->differences ? 64 - (unsigned)__builtin_clzll(span_steps(span)) : 0;
}

/* Leaves as much room below the terms as above. */
static Term span_base(const Span *span, unsigned bits) {
  uint64_t spare = (UINT64_C(1) << bits) - 1 - span_steps(span);
  return (Term)span->least - (spare / 2 << span_scale(span));
}

static void frame_mixed(Leaf *leaf, unsigned index, const Key *keys, unsigned slack) {
  Span spans[TAG_COUNT] = {0};
  for (unsigned row = 0; row < leaf->node.count; row++)
    span_add(&spans[term_tag(keys[row].at[index])], keys[row].at[index]);
  unsigned bits = 0;
  for (unsigned tag = 0; tag < TAG_COUNT; tag++)
    if (span_bits(&spans[tag]) + slack > bits)
      bits = span_bits(&spans[tag]) + slack;
  if (bits + TAG_BITS > CODE_BITS_MAX || bits + TAG_BITS >= leaf->columns[index].bits)
    return;
  for (unsigned tag = 0; tag < TAG_COUNT; tag++) {
    leaf->tag_bases[tag] = span_base(&spans[tag], bits);
    leaf->tag_scales[tag] = (uint8_t)span_scale(&spans[tag]);
  }
  leaf->columns[index] = (Column){.bits = (uint8_t)(bits + TAG_BITS), .is_mixed = true};
}

/* Chooses each column's frame and its place in a row. */
static void frame_columns(Leaf *leaf, const Key *keys, unsigned slack) {
  bool has_mixed = false;
  unsigned offset = 0;
  for (unsigned index = 0; index < leaf->arity; index++) {
    Span span = {0};
    for (unsigned row = 0; row < leaf->node.count; row++)
      span_add(&span, keys[row].at[index]);
    Column *column = &leaf->columns[index];
    unsigned bits = span_bits(&span) + slack;
    *column = (Column){.bits = 64};
    if (bits <= CODE_BITS_MAX)
      *column = (Column){.base = span_base(&span, bits),
                         .bits = (uint8_t)bits,
                         .scale = (uint8_t)span_scale(&span)};
    if (span.differences % TAG_COUNT && !has_mixed) {
      frame_mixed(leaf, index, keys, slack);
      has_mixed = column->is_mixed;
    }
    if (column->bits == 64)
      offset = (offset + 7) / 8 * 8;
    column->byte = (uint8_t)(offset / 8);
    column->shift = (uint8_t)(offset % 8);
    offset += column->bits;
  }
  leaf->row_bytes = (uint8_t)((offset + 7) / 8);
}

/* False if the term lies outside the column's frame. */
static inline bool encode(const Leaf *leaf, const Column *column, Term term, uint64_t *code) {
  *code = term;
  if (column->bits == 64)
    return true;
  unsigned tag = term_tag(term);
  uint64_t offset = term - (column->is_mixed ? leaf->tag_bases[tag] : column->base);
  unsigned scale = column->is_mixed ? leaf->tag_scales[tag] : column->scale;
  uint64_t steps = offset >> scale;
  *code = column->is_mixed ? steps << TAG_BITS | tag : steps;
  return steps << scale == offset && !((steps | *code) >> column->bits);
}

/* Overwrites up to a word past the row. False if the key does not fit. */
static inline bool pack_row(const Leaf *leaf, const Key *key, char *out) {
  bool fits = true;
  uint64_t pending = 0;
  unsigned byte = 0;
  for (unsigned index = 0; index < leaf->arity; index++) {
    const Column *column = &leaf->columns[index];
    uint64_t code;
    fits &= encode(leaf, column, key->at[index], &code);
    pending = column->shift ? pending >> 8 * (column->byte - byte) : 0;
    pending |= code << column->shift;
    byte = column->byte;
    uint64_t word = little_endian(pending);
    memcpy(out + byte, &word, sizeof word);
  }
  return fits;
}

static char *row_at(Leaf *leaf, size_t row) {
  return (char *)leaf->rows + row * leaf->row_bytes;
}

size_t leaf_bytes(const Leaf *leaf) {
  return sizeof *leaf + (size_t)leaf->capacity * leaf->row_bytes + sizeof(Term);
}

static void write_plain(Leaf *leaf, size_t row, const Key *key) {
  Term *terms = leaf->rows + row * leaf->arity;
  terms[0] = key->at[0];
  terms[1] = key->at[1];
  terms[2] = key->at[2];
  terms[leaf->arity - 1] = key->at[leaf->arity - 1];
}

static Leaf *make_leaf(const Key *keys, unsigned count, unsigned arity, bool is_plain,
                       unsigned slack) {
  Leaf head = {.node = {1, (uint16_t)count},
               .capacity = (uint16_t)count,
               .limit = LEAF_PACKED_ROWS,
               .arity = (uint8_t)arity,
               .is_plain = is_plain};
  if (is_plain) {
    head.row_bytes = (uint8_t)(arity * sizeof(Term));
    head.limit = LEAF_PLAIN_ROWS;
    head.capacity = (uint16_t)(count > LEAF_PLAIN_ROWS ? count : LEAF_PLAIN_ROWS);
  } else {
    frame_columns(&head, keys, slack);
  }
  Leaf *leaf = mem_zalloc(1, leaf_bytes(&head));
  *leaf = head;
  for (unsigned row = 0; row < count; row++)
    if (is_plain)
      write_plain(leaf, row, &keys[row]);
    else
      pack_row(&head, &keys[row], row_at(leaf, row));
  return leaf;
}

Leaf *leaf_new(const Key *keys, unsigned count, unsigned arity, LeafFormat format) {
  return make_leaf(keys, count, arity, format == LEAF_PLAIN,
                   format == LEAF_ROOMY ? ROOMY_SLACK : 0);
}

Leaf *leaf_copy(const Leaf *leaf) {
  Leaf *copy = memcpy(mem_alloc(leaf_bytes(leaf)), leaf, leaf_bytes(leaf));
  copy->node.owners = 1;
  return copy;
}

void leaf_unpack(const Leaf *leaf, Key *out) {
  for (unsigned row = 0; row < leaf->node.count; row++)
    out[row] = leaf_key(leaf, row);
}

static inline bool packed_row_less(const Leaf *leaf, size_t row, const Key *key) {
  Key found = leaf_key(leaf, row);
  return key_less(&found, key);
}

unsigned leaf_search_packed(const Leaf *leaf, const Key *key) {
  /* The leaves of a large index are seldom in the cache: ask for the lines of the first three
   * steps together, so as not to wait for each in turn. */
  size_t eighth = (size_t)leaf->node.count * leaf->row_bytes / 8;
  for (size_t part = 1; eighth >= CACHE_LINE / 2 && part < 8; part++)
    __builtin_prefetch((const char *)leaf->rows + part * eighth);
  unsigned found;
  if (key_is_short(key))
    LOWER_BOUND(found, leaf->node.count, i,
                pair_less(leaf_packed_term(leaf, i, 0), leaf_packed_term(leaf, i, 1), key->at[0],
                          key->at[1]));
  else
    LOWER_BOUND(found, leaf->node.count, i, packed_row_less(leaf, i, key));
  return found;
}

static Leaf *refit(Leaf *leaf, unsigned row, const Key *key) {
  Key keys[LEAF_PACKED_ROWS];
  unsigned count = leaf->node.count;
  leaf_unpack(leaf, keys);
  memmove(keys + row + 1, keys + row, (count - row) * sizeof *keys);
  keys[row] = *key;
  bool is_plain = leaf->refits == COUNT_OF(refit_slack);
  Leaf *fitted =
      make_leaf(keys, count + 1, leaf->arity, is_plain, is_plain ? 0 : refit_slack[leaf->refits]);
  fitted->refits = leaf->refits + 1;
  /* Splitting it at once would pack it again. */
  fitted->limit = LEAF_PACKED_ROWS;
  mem_free(leaf);
  return fitted;
}

static inline Leaf *open_row(Leaf *leaf, unsigned row) {
  if (UNLIKELY(leaf->node.count == leaf->capacity)) {
    size_t used = leaf_bytes(leaf);
    leaf->capacity += GROWTH_ROWS;
    leaf = mem_resize(leaf, 1, leaf_bytes(leaf));
    memset((char *)leaf + used, 0, leaf_bytes(leaf) - used);
  }
  memmove(row_at(leaf, row + 1), row_at(leaf, row),
          (size_t)(leaf->node.count++ - row) * leaf->row_bytes);
  return leaf;
}

Leaf *leaf_insert(Leaf *leaf, unsigned row, const Key *key) {
  if (leaf->is_plain) {
    leaf = open_row(leaf, row);
    write_plain(leaf, row, key);
    return leaf;
  }
  char packed[sizeof(Key) + sizeof(Term)];
  if (!pack_row(leaf, key, packed))
    return refit(leaf, row, key);
  leaf = open_row(leaf, row);
  memcpy(row_at(leaf, row), packed, leaf->row_bytes);
  return leaf;
}

void leaf_remove(Leaf *leaf, unsigned row) {
  memmove(row_at(leaf, row), row_at(leaf, row + 1),
          (size_t)(--leaf->node.count - row) * leaf->row_bytes);
}
