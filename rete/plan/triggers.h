/* Necessary conditions, drawn from patterns and filters, by which events are routed. */
#ifndef WEIR_RETE_PLAN_TRIGGERS_H
#define WEIR_RETE_PLAN_TRIGGERS_H

#include "rete/plan/planner.h"

/* Gives the listener, which is part of `node`, triggers without one of which the pattern has no
 * solution. If not `in_event`, only its STREAM blocks with no window are about the event. */
void choose_triggers(Planner *planner, Node *node, Listener *listener, const Channel *channel,
                     const Op *op, bool in_event);

/* The same for the statement of a pulse's outlet, whose triggers may also come from the store.
 * Attaches the listener. */
void listen_for_pulse(Planner *planner, Outlet *outlet, Channel *channel);

#endif
