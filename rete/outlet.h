/* An outlet: where a statement's rows leave the network.
 *
 * When it has news it puts itself on the network's ready list for its kind of reader. The reader
 * empties that list, and reads or discards the news of each outlet on it. */
#ifndef WEIR_RETE_OUTLET_H
#define WEIR_RETE_OUTLET_H

#include "rete/chain.h"
#include "rete/operators.h"

typedef struct {
  ReaderKind reader;
  bool is_gated; /* read only at an event of its streams, or at a close; else at any change */
  bool is_whole; /* a reading has all its rows; else the changes since the last reading */
  bool is_pulse; /* gated and whole, and its input is a pulse */
} OutletKind;

typedef struct StoredTrigger StoredTrigger;

typedef struct {
  Node node;
  OutletKind kind;
  bool is_ready;
  void *owner;
  WeirTime open, close; /* of the close that made it ready, or WEIR_NO_TIME */
  Rows news;
  NodeList stamps;
  Chain pulse;       /* its input's `whole` chain, if that is a pulse */
  Listener listener; /* of a statement that is read at each event */

  StoredTrigger *stored_trigger; /* or NULL */
  Columns columns;
  int rank; /* the greatest of the streams that it reads; set by the owner */
  Bag kept; /* all the rows if it is whole; else, if it is gated, the unread changes */
} Outlet;

/* Its input's contents are its first news. `closers` are the windows that tell of its closes. The
 * planner attaches the listener, if it needs one. Remove it with node_remove. */
Outlet *outlet_new(Source source, OutletKind kind, const NodeList *closers);

/* The node that tells it of closes, or NULL. */
static inline Node *outlet_schedule(const Outlet *outlet) {
  return outlet->node.inputs.count > 1 ? outlet->node.inputs.items[1] : NULL;
}

/* Opens the gate. At each event or close all matches are new, and so are their stamps. */
void outlet_make_due(Outlet *outlet, WeirTime open, WeirTime close);

/* Fills `news`, with the network at rest, and returns false if there is nothing to report. Changes
 * are consolidated, except for a view. The reader then calls outlet_discard. */
bool outlet_read(Outlet *outlet);

static inline void outlet_discard(Outlet *outlet) {
  outlet->is_ready = false;
  rows_clear(&outlet->news);
}

/* Of every outlet. */
void network_discard_news(Network *network);

/* Forgets the rows that have been lost since the last reading, so that they are new if they come
 * back. */
void outlet_forget_losses(Outlet *outlet);

/* Sets the timers of its closes, from what its windows already hold. */
void outlet_arm(Outlet *outlet);

/* After its windows were emptied: as if it had never been read. */
void outlet_restart(Outlet *outlet, const Timeline *timeline);

#endif
