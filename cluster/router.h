/* Which partitions of a part an event goes to. */
#ifndef WEIR_CLUSTER_ROUTER_H
#define WEIR_CLUSTER_ROUTER_H

#include "cluster/plan.h"
#include "rdf/event.h"
#include "store/store.h"

typedef uint64_t Partitions; /* a bit for each */

typedef struct EventRouter EventRouter;

/* The part and the store are borrowed. */
EventRouter *event_router_new(const Part *part, unsigned count, const Store *store);
void event_router_free(EventRouter *router);

/* `number` differs for each event. */
Partitions event_router_targets(const EventRouter *router, const Event *event, uint64_t number);

/* A stepped window reports at a close if it holds any event at all. So that all partitions close
 * alike, these, which are no targets, must be sent the event without its triples. */
Partitions event_router_bystanders(EventRouter *router, const Event *event, bool is_from_close,
                                   Partitions targets);

/* After windows were emptied. */
void event_router_restart(EventRouter *router);

#endif
