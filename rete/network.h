/* The network: its nodes, the pass that brings them up to date, and its two kinds of input, which
 * are changes of the store and events.
 *
 * It is at rest when no node waits for a pass. Nodes come and go only then. */
#ifndef WEIR_RETE_NETWORK_H
#define WEIR_RETE_NETWORK_H

#include "rete/node.h"
#include "rete/router.h"
#include "sparql/expr.h"
#include "store/store.h"

/* Told of each change of a quad that matches its pattern, while the quad is in the store. */
typedef struct QuadWatch {
  Quad pattern; /* as for store_scan; retained by the watcher */
  void (*changed)(struct QuadWatch *watch, const Quad *quad, int64_t weight);
} QuadWatch;

/* Something that holds rows only while the event of a tick is present. */
typedef struct {
  void (*leave)(void *object);
  void *object;
} Tenant;

/* Whom an outlet serves. Each kind is read at its own point of a tick. */
typedef enum { READER_VIEW, READER_RULE, READER_QUERY, READER_KINDS } ReaderKind;

enum { QUAD_SHAPES = 16 };

/* Those who watch one store. */
typedef struct {
  Table by_pattern; /* of Targets */
  size_t of_shape[QUAD_SHAPES];
  unsigned shapes; /* a bit for each that is in use */
} Watches;

typedef struct KeptEvent KeptEvent;

struct Network {
  Dict *dict;
  Store *store;
  Undo undo;
  ExprContext expr;

  Table nodes;     /* from a digest to its node */
  NodeList levels; /* the first node that waits at each */
  NodeList fresh;  /* added since the last network_drop_unused */
  size_t dirty_count, broken_count;
  NodeLimits new_node_limits;
  Lens *new_node_lens;
  uint64_t private_nodes, walk;
  bool is_undoing;
  unsigned listings;            /* of nodes' contents, now under way */
  NodeList ready[READER_KINDS]; /* outlets that have news */

  Watches watches;

  VEC(Channel *) channels;
  Table channel_of; /* from a stream's IRI */
  Channel every_stream;

  /* See kept.h. */
  bool keeps_events;
  int64_t claims_until_sweep;
  KeptEvent *kept; /* borrowed: the event with the serial number `kept_serial` */
  uint64_t kept_serial;

  /* The present tick. */
  WeirTime now;
  uint64_t entropy;
  Table draws; /* how often each row has been given a random value */
  const Event *event;
  const Event *whole_event; /* while `event` is what a lens shows of it; else NULL */
  Channel *channel;
  bool event_is_from_close; /* so it counts as the last instant of the window that closed */
  /* Set by the owner while it offers an event to each of whose terms it holds one reference. */
  const Event *counted_event;
  bool subjects_are_new;      /* nothing else holds a subject of the present event */
  bool rules_have_seen_event; /* set by the owner: the first round is over */
  size_t windows_without_repeats;
  uint64_t event_serial;
  uint64_t replays; /* calls of network_present */
  Targets woken;
  VEC(Tenant) tenants;
  /* A large event's triples by subject and by object; made on first use. */
  VEC(Triple) sorted_triples[2];
};

/* The node's `out` or its inputs have changed: it takes part in the next pass. */
static inline void node_touch(Node *node) {
  if (node->is_dirty)
    return;
  Node **first = &node->network->levels.items[node->level];
  node->is_dirty = true;
  node->next = *first;
  *first = node;
  node->network->dirty_count++;
}

Network *network_new(Dict *dict, Store *store);

/* Every outlet must have been removed. */
void network_free(Network *network);
/* The room that its largest tick needed. Only between transactions. */
void network_free_scratch(Network *network);

/* Frees the nodes that were added and have no consumer, `kept` aside. */
void network_drop_unused(Network *network, const Node *kept);

void network_run_pass(Network *network);

static inline void network_pass(Network *network) {
  if (network->dirty_count)
    network_run_pass(network);
}

/* Takes back all that the undo log holds, and comes to rest. */
void network_undo(Network *network);

/* Both return whether the store changed. */
bool network_insert(Network *network, const Quad *quad);
bool network_remove(Network *network, const Quad *quad);

void network_watch(Network *network, QuadWatch *watch);
void network_unwatch(Network *network, QuadWatch *watch);

/* The same, for the store that a node sees. */
void node_watch(Node *node, QuadWatch *watch);
void node_unwatch(Node *node, QuadWatch *watch);

/* The store in which a node finds the quads with this predicate or, if that is 0, with any. */
const Store *node_store(Node *node, Term predicate);

/* Made on first use; lasts as long as the network. A `stream` of 0 gives `every_stream`. */
Channel *network_channel(Network *network, Term stream);

void network_start_tick(Network *network, WeirTime now, uint64_t entropy);

/* A number that differs at each call, and follows from the tick and from the arguments. */
uint64_t network_draw(Network *network, uint64_t salt, uint64_t content);

/* An event comes in two steps, and is borrowed until it leaves. The first finds who wants it, and
 * returns true if a [NOW] window has retracted its rows to make room. The network is at rest
 * before it. */
bool network_wake(Network *network, Channel *channel, const Event *event, bool is_from_close);
void network_enter(Network *network);
void network_leave(Network *network);

/* The part of network_wake that counts nothing and calls nobody. `woken` may hold repeats. */
void network_present(Network *network, Channel *channel, const Event *event, bool is_from_close);

/* A run of the event's triples that has all those with this subject or, if that is 0, this object.
 * Triples with equal subjects or objects keep the order in which they were written. */
const Triple *network_event_range(Network *network, Term subject, Term object, size_t *count);

#endif
