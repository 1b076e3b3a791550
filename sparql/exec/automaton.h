/* A repeated path as a finite automaton, so that one search over pairs of node and state finds
 * all that it reaches, in time linear in the path and the graph however repetitions nest. */
#ifndef WEIR_SPARQL_EXEC_AUTOMATON_H
#define WEIR_SPARQL_EXEC_AUTOMATON_H

#include "sparql/algebra.h"

typedef struct State State;

typedef struct Transition {
  const Path *link; /* a PATH_LINK or PATH_NEGATED; NULL stays at the node */
  bool backwards;
  const State *target;
  const struct Transition *next;
} Transition;

struct State {
  const Transition *transitions;
};

typedef struct {
  const State *start, *accepting;
} Automaton;

Automaton automaton_build(Arena *arena, const Path *path, bool backwards);

#endif
