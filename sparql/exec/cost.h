/* What the planner knows of a pattern before it runs: its variables, its likely size and cost, and
 * from those the order of a join. An estimate may be far off; no result depends on one. */
#ifndef WEIR_SPARQL_EXEC_COST_H
#define WEIR_SPARQL_EXEC_COST_H

#include "sparql/exec/run.h"
#include "sparql/scope.h"

typedef struct {
  Run *run;
  Table facts, scans, estimates; /* answers already worked out */
  size_t effort;                 /* estimates made; past a budget they become guesses */
} Costs;

void costs_init(Costs *costs, Run *run);
void costs_free(Costs *costs);

typedef struct {
  Bindings bindings;
  VarSet mentions;
  /* Variables whose values from outside would change the operator's own meaning. Binding any
   * other beforehand only selects among its solutions. Its inputs have sets of their own. */
  VarSet sensitive;
  bool is_random;
  bool has_service; /* that will be called */
} OpFacts;

/* Lasts as long as the run. */
const OpFacts *op_facts(Costs *costs, const Op *op);

/* Where a pattern is matched. */
typedef struct {
  Atom graph;      /* absent for the default graph */
  bool is_settled; /* a GRAPH step has chosen the graph, even if its variable is hidden */
  bool is_in_stream;
} Place;

/* For one opening of a step. The unit of cost is one row read. */
typedef struct {
  double rows, cost;
} Estimate;

double estimate_pattern(Costs *costs, const TriplePattern *pattern, const Place *place,
                        const VarSet *bound);
Estimate estimate_op(Costs *costs, const Op *op, const Place *place, const VarSet *bound);

/* What `openings` cost in all, if the operator runs once on its own and is joined by hash. */
double hash_join_cost(Costs *costs, const Op *op, const Place *place, const VarSet *bound,
                      double openings);

/* A triple pattern, or if that is NULL an operator. */
typedef struct {
  const TriplePattern *pattern;
  const Op *op;
  Place place;
  bool names_graph; /* the pattern was lifted out of its GRAPH block */
  VarSet binds;
} Operand;

typedef VEC(Operand) Operands;

/* Flattens joins, basic graph patterns and the GRAPH blocks that hold nothing else. */
void join_operands(Costs *costs, const Op *op, const Place *place, Operands *out);

/* A FILTER's conjunct that waits for its variables. */
typedef struct {
  const Expr *test;
  VarSet needs;
  bool is_movable, is_placed;
} Condition;

typedef VEC(Condition) Conditions;

#define CONDITION_SELECTIVITY 0.3

/* Sorts the operands into the order that seems cheapest. */
Estimate order_join(Costs *costs, Operands *operands, const VarSet *bound,
                    const Conditions *conditions);

#endif
