/* When a statement with stepped windows is read: at each close of any of them, from the first
 * that holds an event to the first that holds none. */
#ifndef WEIR_RETE_SCHEDULE_H
#define WEIR_RETE_SCHEDULE_H

#include "rete/outlet.h"

/* It emits no row; it makes the outlet due. */
Node *schedule_new(Outlet *outlet, const NodeList *closers);

/* Forgets its closes on this timeline, and returns whether it had any. */
bool schedule_reset(Node *node, const Timeline *timeline);

/* Sets its timers from what its windows hold. */
void schedule_arm(Node *node);

/* Where its closes on one timeline stand. */
typedef struct {
  bool was_holding;
  WeirTime due;
} AlarmState;

/* False if it has had no close there. */
bool schedule_get_alarm(const Node *node, const Timeline *timeline, AlarmState *out);
void schedule_set_alarm(Node *node, Timeline *timeline, AlarmState state);

#endif
