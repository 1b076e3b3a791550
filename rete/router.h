/* Takes an event to the listeners that it may concern, and to no other. */
#ifndef WEIR_RETE_ROUTER_H
#define WEIR_RETE_ROUTER_H

#include "rdf/event.h"
#include "rete/footprint.h"
#include "rete/selector.h"
#include "rete/timeline.h"

/* A triple that wakes a listener. With no predicate, every event does. */
typedef struct {
  Term predicate;
  bool tests_subject; /* else the criterion is about the object */
  Criterion criterion;
} Trigger;

/* What a listener reads of an event. The rest need not enter the dictionary. */
typedef struct {
  VEC(Term) predicates; /* 0 stands for all */
  bool name, meta;
} EventNeeds;

typedef struct Channel Channel;

/* Terms are retained by the listener's node. It must not move while it listens. */
typedef struct Listener {
  /* Called for all woken listeners before any `enter`; true if it has retracted rows. Or NULL. */
  bool (*make_room)(struct Listener *listener);
  void (*enter)(struct Listener *listener);
  void *owner;       /* its node */
  uint64_t woken_by; /* the serial number of the last such event */
  Footprint footprint;
  VEC(Trigger) triggers;
  EventNeeds needs;
  VEC(Channel *) channels;
  /* Its own functions, once a lens has put others in their place. */
  bool (*covered_make_room)(struct Listener *listener);
  void (*covered_enter)(struct Listener *listener);
} Listener;

typedef struct {
  size_t readers;
  Selector by_subject, by_object;
} Route;

enum { ROUTE_CACHE_BITS = 5 };

/* One stream, as the network sees it. */
struct Channel {
  Term stream;        /* 0 for the channel of those that listen to every stream */
  Timeline *timeline; /* NULL until its first event */
  int rank;           /* greater than that of each stream that feeds it */
  uint64_t events;
  void *owner;
  bool is_apart; /* those that listen to every stream do not hear it */

  Table routes; /* from a predicate to its Route */
  /* Only predicates with a route retain their terms, but the answer for any other address is
   * "none" too, whatever term comes to have it. Emptied when the routes change. */
  struct {
    Term predicate;
    Route *route;
  } cache[1 << ROUTE_CACHE_BITS];
  Targets always;
  Targets expected; /* listeners that an event soon to come will wake */
  size_t listeners, all_readers, name_readers, meta_readers;
};

void channel_init(Channel *channel, Term stream);
void channel_free(Channel *channel);

Route *channel_look_up(const Channel *channel, Term predicate);

/* NULL if no listener reads the predicate. */
static inline Route *channel_route(Channel *channel, Term predicate) {
  size_t at = (predicate * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - ROUTE_CACHE_BITS);
  if (UNLIKELY(channel->cache[at].predicate != predicate)) {
    channel->cache[at].predicate = predicate;
    channel->cache[at].route = channel_look_up(channel, predicate);
  }
  return channel->cache[at].route;
}

/* How many listeners wait for the same triple as this trigger. */
size_t channel_crowd(const Channel *channel, const Trigger *trigger);

static inline void route_find(Route *route, const Triple *triple, Targets *out) {
  selector_find(&route->by_object, triple->o, out);
  if (route->by_subject.count)
    selector_find(&route->by_subject, triple->s, out);
}

/* Appends the listeners that the event wakes, some perhaps more than once. */
void channel_find(Channel *channel, const Event *event, Targets *out);

void listener_attach(Listener *listener, Channel *channel);

/* For a listener with one channel. The trigger has a predicate, and no range. */
void listener_add_trigger(Listener *listener, Trigger trigger);
void listener_remove_trigger(Listener *listener, Trigger trigger);

/* Leaves all its channels. */
void listener_free(Listener *listener);

#endif
