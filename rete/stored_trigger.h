/* Triggers that follow the store.
 *
 * A statement may pick its events through static data, as in `?sensor :in :kitchen`. Its listener
 * then has one trigger for each term that the stored pattern gives. Past CRITERIA_MAX terms it
 * listens to the whole predicate, for good. */
#ifndef WEIR_RETE_STORED_TRIGGER_H
#define WEIR_RETE_STORED_TRIGGER_H

#include "rete/outlet.h"

/* The terms are those in the one open position of `pattern`: its subject or its object. The
 * trigger's own criterion is not read. The outlet is a pulse's, whose listener is attached to one
 * channel and has no other trigger. */
void stored_trigger_start(Outlet *outlet, const Quad *pattern, Trigger trigger);

/* Before the listener is freed. */
void stored_trigger_stop(Outlet *outlet);

#endif
