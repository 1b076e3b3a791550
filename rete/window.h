/* A window: the rows that a pattern found in the events of a stream, for as long as they count.
 *
 * An event is matched once, when it comes; its rows are retracted from the queue, without being
 * matched again. The rows of each stream, and of each key of a partitioned window, have a lane. */
#ifndef WEIR_RETE_WINDOW_H
#define WEIR_RETE_WINDOW_H

#include "rete/chain.h"
#include "rete/ring.h"
#include "rete/star.h"

typedef struct WindowNode WindowNode;

/* When a window started, as the number of events that its channel had seen. The signature covers
 * the stream, the window and the patterns inside it. */
typedef struct {
  uint64_t signature, events;
  uint64_t past; /* if not 0, it was also given earlier events, which bear this number */
} Birth;

typedef struct {
  int64_t stamp;
  KeptEvent *event;
} Claim;

/* A row's stamp is its event's time or, in a count window, its number. Rows retain their terms. */
typedef struct {
  Timer timer;
  WindowNode *window;
  Channel *channel;
  Ring live;    /* emitted */
  Ring pending; /* of a stepped window: waiting for a close */
  int64_t counted;
  uint64_t counted_event; /* the serial number of the last */
  VEC(Claim) claims;      /* see kept.h */
} Lane;

/* The planner fills in the listener's triggers and needs, and one way of matching: `star`, `match`,
 * or neither. With neither, the window only tells its consumers of the closes of a stepped one. */
struct WindowNode {
  Node node;
  Listener listener;
  Window spec; /* its keys are not read. WINDOW_NONE holds the event of a tick */
  Channel *channel;
  Birth birth;
  bool expires_early;
  StarShape star;
  bool has_no_repeats; /* of a star: no two of its parts have ever had one subject */
  Chain match;
  Chain gate;        /* reaches a STEP_FOUND if the event counts. With none, all do */
  Columns partition; /* of a row */

  Table lanes; /* from a channel and the partition's values, to a Lane * */
  Lane *last_lane;
  size_t held;
  Rows matched;
  uint64_t gated_event, closed_event; /* serial numbers */
  bool event_counts;
};

/* Windows are shared only if they have the same birth. */
WindowNode *window_new(Network *network, Channel *channel, const Window *spec, Birth birth,
                       bool expires_early);

/* NULL if the node is of another kind. */
WindowNode *node_as_window(Node *node);

/* Made on first use. `key` has the values of the partition's columns. */
Lane *window_lane(WindowNode *window, Channel *channel, const Term *key);

static inline Lane *window_lane_at(const WindowNode *window, uint32_t id) {
  return *(Lane **)table_payload(&window->lanes, id);
}

/* Whether the present event takes a place in a window of the last so many. */
bool window_counts_event(WindowNode *self);

/* Empties the lanes of the streams on this timeline. */
void window_reset(WindowNode *window, const Timeline *timeline);

/* Whether a close at `time` or later will hold a row: of this lane of a stepped time window, or of
 * any on the timeline. */
bool lane_will_hold(const Lane *lane, WeirTime time);
bool windows_will_hold(const Timeline *timeline, WeirTime time);

/* What follows is for the kinds of window. Each change is logged, and those of `live` emitted. */
void lane_add(Lane *lane, Ring *ring, int64_t stamp, const Term *row);

/* Drops the rows with stamps before `first`. */
void lane_drop_before(Lane *lane, Ring *ring, int64_t first);

/* The live rows become those with stamps in [first, end). */
void lane_move(Lane *lane, int64_t first, int64_t end);

void lane_free(Lane *lane);

#endif
