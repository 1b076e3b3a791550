/* For a node that hands a pattern of the algebra to the one-shot evaluator. */
#ifndef WEIR_RETE_PLAN_BORROW_H
#define WEIR_RETE_PLAN_BORROW_H

#include "rete/plan/planner.h"

typedef VEC(Var) Vars;

/* Puts all of the pattern in the node's digest, and keeps its script for as long as the node lasts,
 * which may be longer than the statement. The caller frees the result: the pattern's variables, in
 * an order that is the same for each pattern that differs from it only in their names. */
Vars node_borrow_pattern(Node *node, const Planner *planner, const Op *pattern);

#endif
