/* The operators that run chains. The planner makes one, fills in its chains, and adds it. */
#ifndef WEIR_RETE_JOIN_H
#define WEIR_RETE_JOIN_H

#include "rete/chain.h"
#include "rete/operators.h"

/* Filters, bindings and checks on the rows of one input. The chain starts from `columns`. */
typedef struct {
  Node node;
  Columns columns;
  Chain chain;
} Map;

Map *map_new(Source source);

typedef struct {
  Columns columns;
  Bag rows;
  Chain chain; /* starts from a changed row. A pulse has none */
} JoinInput;

typedef struct {
  QuadWatch watch;
  Node *node;
  Chain chain; /* starts from a changed quad */
} JoinQuad;

/* A join of any number of inputs and patterns of the store.
 *
 * A pulse is a join that emits nothing. It only keeps its inputs indexed, and its `whole` chain,
 * which starts from the present event, runs when its outlet is read. */
typedef struct {
  Node node;
  VEC(JoinInput *) inputs;
  VEC(JoinQuad *) quads;
  Chain whole; /* starts from nothing. Not needed by a join that has an input */
} Join;

Join *join_new(Network *network, bool is_pulse);
JoinInput *join_add_input(Join *join, Source source);
JoinQuad *join_add_quad(Join *join, const Quad *pattern);

typedef enum {
  MATCH_OPTIONAL, /* each matching pair, or else the left row as `bare` arranges it */
  MATCH_EXISTS,   /* each left row, and whether it has a match */
  MATCH_MINUS     /* each left row that has none */
} MatchKind;

typedef struct {
  Columns columns, key; /* the key is among the columns */
  Bag rows;
} MatchSide;

/* The chain starts from a left row followed by a right one with an equal key. If they match, it
 * emits the pair, for MATCH_OPTIONAL, or else reaches a STEP_FOUND. */
typedef struct {
  Node node;
  MatchKind kind;
  bool echoes; /* see distinct_new */
  bool has_loose_key;
  MatchSide left, right;
  Chain chain;
  Columns bare;
} Match;

Match *match_new(MatchKind kind, Source left, Source right, Columns left_key, Columns right_key,
                 bool echoes);

/* Its key is one column, in which unbound agrees with anything. */
void match_loosen_key(Match *match);

#endif
