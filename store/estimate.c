/* Sizes of scans, from the indexes themselves: there are no statistics to keep up to date. */
#include "store/cursor.h"
#include "store/indexes.h"

enum { SAMPLES = 8, COUNTED_BY_SCAN = 32 };

/* The keys that start with the pattern's prefix. */
typedef struct {
  Index index;
  size_t first, count;
} Range;

static Range range_of(const Store *store, const Quad *pattern) {
  Index index = index_for(pattern);
  const Tree *tree = &store->trees[index];
  Key key = index_key(index, pattern);
  unsigned prefix = key_prefix(&key);
  if (!prefix)
    return (Range){index, 0, tree->count};
  Key low = {0};
  words_copy(low.at, key.at, prefix);
  Key high = low;
  high.at[prefix - 1]++;
  size_t first = tree_rank(tree, &low);
  return (Range){index, first, tree_rank(tree, &high) - first};
}

/* Exact, unless the pattern has a gap and many matches. */
static double count_matches(const Store *store, const Quad *pattern) {
  StoreCursor cursor;
  store_open(store, pattern, &cursor);
  if (!cursor.tree)
    return 0;
  size_t seen = 0;
  for (Quad quad; cursor.has_gap && seen < COUNTED_BY_SCAN; seen++)
    if (!store_next(&cursor, &quad))
      return (double)seen;
  return (double)range_of(store, pattern).count;
}

double store_estimate(const Store *store, const Quad *pattern, unsigned bound) {
  for (unsigned position = 0; position < KEY_COLUMNS; position++)
    if (quad_get(pattern, position))
      bound &= ~(1U << position);
  double total = count_matches(store, pattern);
  if (!bound || total <= 1)
    return total;
  /* A sampled quad falls in a group in proportion to the group's size, so the harmonic mean of the
   * sizes found is the mean size of a group. */
  Range range = range_of(store, pattern);
  size_t samples = range.count < SAMPLES ? range.count : SAMPLES;
  double inverse_sum = 0;
  for (size_t i = 0; i < samples; i++) {
    size_t rank = range.first + (2 * i + 1) * range.count / (2 * samples);
    Key key = tree_key_at(&store->trees[range.index], rank);
    Quad sample, probe = *pattern;
    index_quad(range.index, &key, &sample);
    for (unsigned position = 0; position < KEY_COLUMNS; position++)
      if (bound >> position & 1)
        quad_set(&probe, position, quad_get(&sample, position));
    double size = count_matches(store, &probe);
    inverse_sum += size > 1 ? 1 / size : 1;
  }
  return (double)samples / inverse_sum;
}
