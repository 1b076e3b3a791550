/* SERVICE as nodes.
 *
 * One with a variable endpoint, or a lookup, needs keys. They come from its lead: the patterns
 * before it in its conjunction, and the left side of the OPTIONAL, MINUS or EXISTS that it is in.
 * More keys than needed do no harm, as the solutions are joined with the same patterns.
 *
 * An answer that has not come must not pass for an empty one. So the left side of those three
 * holds back the rows whose keys wait, and a statement has no row until each SERVICE that needs no
 * key has been answered. */
#ifndef WEIR_RETE_PLAN_PLAN_SERVICE_H
#define WEIR_RETE_PLAN_PLAN_SERVICE_H

#include "rete/plan/conjunction.h"

bool op_has_service(const Op *op);

Plan plan_service(Planner *planner, const Op *op);

/* As plan_operator, for a factor of the conjunction. Those before it are plans or stored triples.
 */
Plan plan_led_factor(Planner *planner, Conjunction *conjunction, Factor *factor, const Seed *seed,
                     VarSet needed);

/* Around the planning of a right side. The second takes the rows that wait out of `left`. */
typedef struct {
  Plan lead;
  size_t waits;
} OuterLead;

OuterLead lead_begin(Planner *planner, Plan left);
Plan lead_end(Planner *planner, OuterLead outer, Plan left);

/* The statement's rows, once it has had its first answers. */
Plan plan_when_answered(Planner *planner, Plan plan);

#endif
