/* The two shapes in which a source's tuples come: as they are, or as a logger file's observations.
 *
 * The pattern is the union of both, since a statement is registered before any event shows its
 * shape. A branch that no triple matches costs next to nothing. Only a planner, which has the
 * catalogue's word for the shape, gets the first alone. */
#ifndef WEIR_DIALECTS_FLOW_SOURCE_H
#define WEIR_DIALECTS_FLOW_SOURCE_H

#include "dialects/flow.h"

/* A FILTER or a BIND over the attributes of one tuple. */
typedef struct {
  const char *text;
  Formula *reads;
} Clause;
typedef VEC(Clause) Clauses;

typedef struct {
  Draft *draft;
  const Step *source;
  size_t number; /* tells apart the inputs of one statement */
  VariableOf variable;
  void *data;
  bool names_event; /* asks for ?_eventNUMBER, which keeps equal tuples apart */
  Clauses clauses;
} SourcePattern;

/* Inside a STREAM block. */
void flow_write_source(const Flow *flow, SourcePattern pattern);

#endif
