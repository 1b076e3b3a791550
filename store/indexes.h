/* The store's indexes, and which of them serves a pattern. Private to this folder.
 *
 * The default graph has three and the named graphs share four. Every pattern's terms are a prefix
 * of one index, but for three that name a graph and no predicate (S G, O G and S O G). For those,
 * the predicate is the one gap in a prefix, and a scan jumps from one predicate to the next. */
#ifndef WEIR_STORE_INDEXES_H
#define WEIR_STORE_INDEXES_H

#include "base/table.h"
#include "store/hints.h"
#include "store/store.h"

/* Within each family, a stable sort by an index's first column turns the order of the index before
 * it into its own. */
typedef enum {
  INDEX_SPO,
  INDEX_OSP,
  INDEX_POS,
  INDEX_SPGO,
  INDEX_OSPG,
  INDEX_POSG,
  INDEX_GPOS,
  INDEX_COUNT
} Index;

/* The position in a quad of each column. */
static const uint8_t index_positions[INDEX_COUNT][KEY_COLUMNS] = {
    {POSITION_S, POSITION_P, POSITION_O, POSITION_G},
    {POSITION_O, POSITION_S, POSITION_P, POSITION_G},
    {POSITION_P, POSITION_O, POSITION_S, POSITION_G},
    {POSITION_S, POSITION_P, POSITION_G, POSITION_O},
    {POSITION_O, POSITION_S, POSITION_P, POSITION_G},
    {POSITION_P, POSITION_O, POSITION_S, POSITION_G},
    {POSITION_G, POSITION_P, POSITION_O, POSITION_S}};

struct Store {
  Tree trees[INDEX_COUNT];
  Dict *dict;
  Hints hints;       /* reading writes to them, so a snapshot has none */
  Store *origin;     /* of a snapshot; else NULL */
  Store *snapshots;  /* the origin's list of its live snapshots, and the link in each */
  Table kept;        /* of a snapshot: its quads that left the origin, whose terms it holds */
  bool is_freed;     /* an origin that only waits for its snapshots */
  StoreFilter shows; /* of a restricted store, which owns nothing; else NULL */
  void *shows_data;
};

/* A graph's family of indexes is first..end. */
static inline Index family_first(Term graph) {
  return graph == TERM_DEFAULT_GRAPH ? INDEX_SPO : INDEX_SPGO;
}

static inline Index family_end(Term graph) {
  return graph == TERM_DEFAULT_GRAPH ? INDEX_SPGO : INDEX_COUNT;
}

static inline Key index_key(Index index, const Quad *quad) {
  const uint8_t *positions = index_positions[index];
  return (Key){{quad_get(quad, positions[0]), quad_get(quad, positions[1]),
                quad_get(quad, positions[2]),
                index < INDEX_SPGO ? 0 : quad_get(quad, positions[3])}};
}

static inline void index_quad(Index index, const Key *key, Quad *out) {
  const uint8_t *positions = index_positions[index];
  quad_set(out, positions[0], key->at[0]);
  quad_set(out, positions[1], key->at[1]);
  quad_set(out, positions[2], key->at[2]);
  quad_set(out, positions[3], index < INDEX_SPGO ? TERM_DEFAULT_GRAPH : key->at[3]);
}

static inline Index index_for(const Quad *pattern) {
  /* By the bound positions: none, S, P, S P, O, S O, P O, S P O. */
  static const uint8_t choices[3][8] = {
      {INDEX_SPO, INDEX_SPO, INDEX_POS, INDEX_SPO, INDEX_OSP, INDEX_OSP, INDEX_POS, INDEX_SPO},
      {INDEX_SPGO, INDEX_SPGO, INDEX_POSG, INDEX_SPGO, INDEX_OSPG, INDEX_OSPG, INDEX_POSG,
       INDEX_OSPG},
      {INDEX_GPOS, INDEX_SPGO, INDEX_GPOS, INDEX_SPGO, INDEX_GPOS, INDEX_OSPG, INDEX_GPOS,
       INDEX_SPGO}};
  unsigned bound =
      (pattern->s ? BOUND_S : 0) | (pattern->p ? BOUND_P : 0) | (pattern->o ? BOUND_O : 0);
  return choices[pattern->g == TERM_DEFAULT_GRAPH ? 0 : 1 + (pattern->g != 0)][bound];
}

/* The number of columns before the first that is 0. */
static inline unsigned key_prefix(const Key *key) {
  return !key->at[0] ? 0 : !key->at[1] ? 1 : !key->at[2] ? 2 : !key->at[3] ? 3 : 4;
}

static inline void quad_retain(const Store *store, const Quad *quad) {
  if (!store->dict)
    return;
  term_retain(quad->s);
  term_retain(quad->p);
  term_retain(quad->o);
  term_retain(quad->g);
}

#endif
