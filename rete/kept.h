/* Events as they came, kept for as long as some window depends on them.
 *
 * A window's rows follow the plan, and its events do not. So a checkpoint holds the events, and a
 * network of any shape is filled again by matching them. Nothing here runs unless the network
 * `keeps_events`. */
#ifndef WEIR_RETE_KEPT_H
#define WEIR_RETE_KEPT_H

#include "rete/window.h"

/* All that a window reads of a tick, beside its event. */
typedef struct {
  uint64_t serial;
  uint64_t number, number_of_all; /* on its stream, and on every stream; from 1 */
  uint64_t past;                  /* if not 0, it is only for the windows with this past */
  uint64_t entropy;
  WeirTime now;
  WeirTime closed; /* the latest close that its stream had seen */
  bool is_from_close;
} Arrival;

/* It retains its terms. All but the counts never changes, and may be read on any thread. */
struct KeptEvent {
  size_t references;
  uint64_t visit;
  Arrival arrival;
  Event event;
  Triple triples[];
};

typedef VEC(KeptEvent *) KeptEvents;

/* A copy, with one reference. */
KeptEvent *kept_new(const Event *event, const Arrival *arrival);
void kept_events_free(Dict *dict, KeptEvents *events);

/* The present event has given the lane a row with this stamp, or has counted in it. */
void lane_claim_event(Lane *lane, int64_t stamp);
void lane_drop_claims(Lane *lane);

/* Keeps the present event for as long as the window's time covers it, whatever it matches. Returns
 * false for a window that does not go by time. */
bool window_claim_by_time(WindowNode *window);

/* Between transactions: lets go of the events that no window depends on any more. It is due when
 * `claims_until_sweep` is negative, which makes its cost constant for each claim. */
void network_sweep_claims(Network *network);

/* Appends each event that a window depends on, with a reference, in no particular order. */
void network_kept_events(Network *network, KeptEvents *out);

/* The same for the windows among these nodes. It lets go of nothing. */
void nodes_needed_events(Network *network, const NodeList *nodes, KeptEvents *out);

/* Gives the events to the windows that were there when they came, which are empty. A lane of a
 * stepped count window starts with the count that it is to end with. With a `past`, windows that
 * have another are left alone. Outlets are left with news. */
void network_refill(Network *network, KeptEvents *events, uint64_t past);

/* Within a transaction: as network_kept_events, but lets go of nothing. */
void network_needed_events(Network *network, KeptEvents *out);

/* Empties the windows of a lens, and gives them the events again as it shows them now. They emit
 * only the difference. No event is present. All of it can be undone, so `events` must be kept until
 * the transaction has ended: what the windows claimed before is added to them. */
void network_refill_lens(Network *network, Lens *lens, KeptEvents *events);

#endif
