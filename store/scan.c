/* Reading the store. */
#include "store/cursor.h"
#include "store/distinct.h"
#include "store/indexes.h"

/* Passing this many rows one by one costs about as much as a seek. */
enum { STEPS_BEFORE_SEEK = 8 };

ALWAYS_INLINE void cursor_open(const Store *store, const Quad *pattern, const Hints *hints,
                               StoreCursor *cursor) {
  Index index = index_for(pattern);
  cursor->tree = store->trees[index].count ? &store->trees[index] : NULL;
  if (!cursor->tree)
    return;
  Key key = index_key(index, pattern);
  unsigned prefix = key_prefix(&key);
  cursor->pattern = key;
  cursor->index = (uint8_t)index;
  cursor->prefix = (uint8_t)prefix;
  cursor->has_gap = (prefix == 1 && key.at[2]) || (prefix == 2 && key.at[3]);
  cursor->place = hinted_seek(hints, cursor->tree, index, &key);
}

ALWAYS_INLINE bool matches(const Key *pattern, const Key *key) {
  return (!pattern->at[0] || pattern->at[0] == key->at[0]) &&
         (!pattern->at[1] || pattern->at[1] == key->at[1]) &&
         (!pattern->at[2] || pattern->at[2] == key->at[2]) &&
         (!pattern->at[3] || pattern->at[3] == key->at[3]);
}

/* Goes on from `key`, which does not match, to the next that does. */
static bool cross_gap(StoreCursor *cursor, Key *key) {
  unsigned gap = cursor->prefix;
  for (unsigned steps = 1; words_equal(key->at, cursor->pattern.at, gap); steps++) {
    if (matches(&cursor->pattern, key))
      return true;
    if (steps % STEPS_BEFORE_SEEK == 0) {
      Key target = cursor->pattern;
      target.at[gap] = key->at[gap] + (key->at[gap + 1] > target.at[gap + 1]);
      cursor->place = tree_seek(cursor->tree, &target);
    }
    if (!tree_read(cursor->tree, &cursor->place, key))
      return false;
  }
  return false;
}

ALWAYS_INLINE bool cursor_next(StoreCursor *cursor, Quad *out) {
  Key key;
  if (!cursor->tree || !tree_read(cursor->tree, &cursor->place, &key) ||
      !(matches(&cursor->pattern, &key) || (cursor->has_gap && cross_gap(cursor, &key)))) {
    cursor->tree = NULL;
    return false;
  }
  index_quad(cursor->index, &key, out);
  return true;
}

void store_open(const Store *store, const Quad *pattern, StoreCursor *cursor) {
  /* A one-shot join seldom repeats a probe, and would only push out the hints that others use. */
  cursor_open(store, pattern, &(Hints){0}, cursor);
  cursor->restricted = store->shows ? store : NULL;
}

bool store_next(StoreCursor *cursor, Quad *out) {
  while (cursor_next(cursor, out))
    if (LIKELY(!cursor->restricted) ||
        cursor->restricted->shows(cursor->restricted->shows_data, out))
      return true;
  return false;
}

static bool scan_shown(const Store *store, const Quad *pattern, StoreVisit visit, void *data) {
  StoreCursor cursor;
  store_open(store, pattern, &cursor);
  for (Quad quad; store_next(&cursor, &quad);)
    if (!visit(data, &quad))
      return false;
  return true;
}

static bool shows_any(const Store *store, const Quad *pattern) {
  StoreCursor cursor;
  store_open(store, pattern, &cursor);
  return store_next(&cursor, &(Quad){0});
}

bool store_scan(const Store *store, const Quad *pattern, StoreVisit visit, void *data) {
  if (UNLIKELY(store->shows != NULL))
    return scan_shown(store, pattern, visit, data);
  StoreCursor cursor;
  cursor_open(store, pattern, &store->hints, &cursor);
  for (Quad quad; cursor_next(&cursor, &quad);)
    if (!visit(data, &quad))
      return false;
  return true;
}

/* The least key that is not below `key`, or all zero. */
static Key first_from(const Tree *tree, const Key *key) {
  Key found = {0};
  if (tree->count) {
    TreePlace place = tree_seek(tree, key);
    tree_read(tree, &place, &found);
  }
  return found;
}

bool store_contains(const Store *store, const Quad *quad) {
  Index index = family_first(quad->g);
  Key key = index_key(index, quad);
  Key found = first_from(&store->trees[index], &key);
  return found.at[0] && key_equal(&found, &key) &&
         (!store->shows || store->shows(store->shows_data, quad));
}

Term store_next_graph(const Store *store, Term after) {
  do
    after = first_from(&store->trees[INDEX_GPOS], &(Key){{after + 1}}).at[0];
  while (store->shows && after && !shows_any(store, &(Quad){.g = after}));
  return after;
}

/* The least term in `column`, from `key` on, of the two indexes that start with the predicate. */
static Term least_by_predicate(const Store *store, const Key *key, unsigned column) {
  Term least = 0;
  for (int is_named = 0; is_named < 2; is_named++) {
    Key found = first_from(&store->trees[is_named ? INDEX_POSG : INDEX_POS], key);
    Term term = column && found.at[0] != key->at[0] ? 0 : found.at[column];
    least = term && (!least || term < least) ? term : least;
  }
  return least;
}

Term store_next_predicate(const Store *store, Term after) {
  return least_by_predicate(store, &(Key){{after + 1}}, 0);
}

Term store_next_object(const Store *store, Term predicate, Term after) {
  return least_by_predicate(store, &(Key){{predicate, after + 1}}, 1);
}

bool store_has_graph(const Store *store, Term graph) {
  if (store->shows)
    return graph && shows_any(store, &(Quad){.g = graph});
  if (graph == TERM_DEFAULT_GRAPH)
    return store->trees[INDEX_SPO].count != 0;
  return graph && store_next_graph(store, graph - 1) == graph;
}
