/* Takes an event to the listeners that it may concern, and to no other. */
#ifndef WEIR_RETE_ROUTER_H
#define WEIR_RETE_ROUTER_H

#include "rdf/event.h"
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
} Needs;

typedef struct Channel Channel;

/* Terms are retained by the listener's node. It must not change or move while it listens. */
typedef struct Listener {
  /* Called for all woken listeners before any `enter`; true if it has retracted rows. Or NULL. */
  bool (*make_room)(struct Listener *listener);
  void (*enter)(struct Listener *listener);
  void *owner;
  VEC(Trigger) triggers;
  Needs needs;
  VEC(Channel *) channels;
  uint64_t woken_by; /* the serial number of the last such event */
} Listener;

typedef struct {
  size_t readers;
  Selector by_subject, by_object;
} Route;

/* One stream, as the network sees it. */
struct Channel {
  Term stream;        /* 0 for the channel of those that listen to every stream */
  Timeline *timeline; /* NULL until its first event */
  int rank;           /* greater than that of each stream that feeds it */
  uint64_t events;
  void *owner;

  Table routes; /* from a predicate to its Route */
  Targets always;
  size_t listeners, all_readers, name_readers, meta_readers;
};

void channel_init(Channel *channel, Term stream);
void channel_free(Channel *channel);

static inline Route *channel_route(const Channel *channel, Term predicate) {
  uint32_t id = table_find(&channel->routes, &predicate);
  return id ? table_payload(&channel->routes, id) : NULL;
}

/* How many listeners wait for the same triple as this trigger. */
size_t channel_crowd(const Channel *channel, const Trigger *trigger);

static inline void route_find(Route *route, const Triple *triple, Targets *out) {
  if (route->by_object.count)
    selector_find(&route->by_object, triple->o, out);
  if (route->by_subject.count)
    selector_find(&route->by_subject, triple->s, out);
}

/* Appends the listeners that the event wakes, some perhaps more than once. */
void channel_find(const Channel *channel, const Event *event, Targets *out);

void listener_attach(Listener *listener, Channel *channel);

/* Leaves all its channels. */
void listener_free(Listener *listener);

#endif
