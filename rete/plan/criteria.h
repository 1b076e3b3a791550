/* What filters, VALUES and BIND demand of one variable, as a necessary condition. */
#ifndef WEIR_RETE_PLAN_CRITERIA_H
#define WEIR_RETE_PLAN_CRITERIA_H

#include "rete/plan/planner.h"

/* For all the tests to pass. Its items lie in the planner's arena. */
Criteria criteria_of_tests(Planner *planner, const ExprList *tests, Var var);

/* For a solution to be compatible with one of the operator's. */
Criteria criteria_of_op(Planner *planner, const Op *op, Var var);

/* What a term that meets both must meet. */
Criteria criteria_both(Planner *planner, Criteria a, Criteria b);

static inline bool criteria_are_terms(Criteria criteria) {
  return criteria.count && criteria.items->kind == WANTS_TERM;
}

#endif
