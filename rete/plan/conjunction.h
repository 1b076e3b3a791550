/* A conjunction: joins, filters, GRAPH and STREAM blocks flattened into factors and conditions,
 * so that the order in which they were written does not matter. */
#ifndef WEIR_RETE_PLAN_CONJUNCTION_H
#define WEIR_RETE_PLAN_CONJUNCTION_H

#include "rete/plan/planner.h"

typedef struct {
  enum {
    FACTOR_TRIPLE,
    FACTOR_OP,     /* an operator that cannot be flattened */
    FACTOR_DOMAIN, /* see plan_domain */
    FACTOR_PLAN
  } kind;
  const Site *site;
  VarSet possible; /* the site's keys included */
  TriplePattern triple;
  const Op *op;
  Plan plan;
  JoinInput *input;              /* where a join keeps the plan's rows */
  double estimates[QUAD_SHAPES]; /* of a stored triple, by what is bound; 0 until asked */
} Factor;

/* Never volatile. */
typedef struct {
  const Expr *expr;
  const Site *site;
  VarSet mentions; /* and the site's keys, if it has an EXISTS */
} Condition;

typedef struct {
  VEC(Factor) factors;
  VEC(Condition) conditions;
  VEC(const Op *) constants; /* factors that may fix a variable's values: VALUES and BIND */
} Conjunction;

Conjunction conjunction_of(Planner *planner, const Op *op, const Site *site);
void conjunction_free(Conjunction *conjunction);
void conjunction_add_plan(Conjunction *conjunction, Plan plan);
void conjunction_add_condition(Conjunction *conjunction, const Expr *expr, const Site *site);

/* Frees the conjunction. */
Plan plan_conjunction(Planner *planner, Conjunction *conjunction, VarSet needed);

/* Turns into plans the triples that neither the store nor, if `in_pulse`, the present event can be
 * asked for: those of windows, and those of a default graph that is a merge. */
void plan_window_triples(Planner *planner, Conjunction *conjunction, bool in_pulse);

/* The graph of the store in which a site's triples are, or an absent atom if there is none. */
Atom site_stored_graph(const Planner *planner, const Site *site);

/* Whether joining its solutions with bindings of `outer` gives what substituting them would. */
bool substitution_is_join(const Op *op, VarSet outer);

/* Whether a GRAPH ?variable sees the event of the tick, apart from the store. */
bool graph_sees_tick(const Planner *planner);

/* Whether the variable of a GRAPH or STREAM block can serve as the key of its site. */
bool name_can_be_key(const Op *op, Var name);

/* Whether it, or an operator beneath it, is a STREAM block with no window. */
bool op_has_tick_block(const Op *op);

#endif
