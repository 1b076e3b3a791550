/* A lens: the part of the store and of each event that some statements may see.
 *
 * A node belongs to one lens, or to none, and that is part of its digest: so nodes are shared only
 * between statements that see the same data. Data reaches a node in two ways, and a lens stands in
 * both. Its joins probe and watch a store of the lens's own, which the owner keeps equal to the
 * visible quads. Its listeners are called with the visible part of the event as the network's. */
#ifndef WEIR_RETE_LENS_H
#define WEIR_RETE_LENS_H

#include "rete/network.h"

/* The owner sets the members down to `keeps_events`, after lens_init. */
struct Lens {
  Term name; /* retained by the owner; no two lenses of a network have the same */
  Term type; /* the predicate that `see` reads of every event */
  /* The event itself, a part of it that lasts until the next call, or NULL if it is hidden. */
  const Event *(*see)(Lens *lens, const Event *event);
  /* A node is about to read the quads with this predicate or, if that is 0, with any. */
  void (*want)(Lens *lens, Term predicate);
  bool keeps_events; /* so that its windows can be filled again: see network_refill_lens */

  Network *network;
  Store *store;
  Watches watches;
  const Event *seen; /* the last result of `see` */
  bool has_seen;
  uint64_t seen_serial, seen_replays; /* the network's, at that time */
};

void lens_init(Lens *lens, Network *network);

/* No node may have it any more. */
void lens_free(Lens *lens);

/* As network_insert and network_remove, for its own store. */
bool lens_insert(Lens *lens, const Quad *quad);
bool lens_remove(Lens *lens, const Quad *quad);

/* Until lens_look_away, the network's event is what the lens shows of it. If it shows nothing this
 * returns false, and has changed nothing. */
bool lens_look(Lens *lens);
void lens_look_away(Lens *lens);

/* Puts the lens of the listener's node in front of it. */
void lens_cover(Listener *listener);

#endif
