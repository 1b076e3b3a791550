/* Necessary conditions, drawn from patterns and filters, by which rows and events are routed. */
#ifndef WEIR_RETE_PLAN_TRIGGERS_H
#define WEIR_RETE_PLAN_TRIGGERS_H

#include "rete/plan/planner.h"

/* What the variable must be for all the tests to pass. */
Criterion criterion_for(const ExprList *tests, Var var);

/* Gives the listener, which is part of `node`, triggers without one of which the pattern has no
 * solution. If not `in_event`, only its STREAM blocks with no window are about the event. */
void choose_triggers(Node *node, Listener *listener, const Channel *channel, const Op *op,
                     bool in_event);

#endif
