/* What the engine's thread does for one SERVICE: it starts and stops the watchers of its endpoints,
 * has new and stale keys asked for, and has the engine forget those that need not be kept. */
#ifndef WEIR_CONNECT_FOLLOW_TRACKER_H
#define WEIR_CONNECT_FOLLOW_TRACKER_H

#include "connect/follow/watcher.h"

enum { WATCHERS_MAX = 1000 }; /* of a process */

typedef struct {
  ServiceAddress address;
  /* Borrowed, for as long as the engine's list of statements is unchanged. */
  StatementServices *services;
  ServiceNode *node;
  Table watchers; /* by endpoint, which is retained */
  WeirTime sweep_due;
} Tracker;

struct Follower {
  Exchange exchange;
  Dict *dict;
  EngineServices *services;
  uint64_t changes_seen;
  VEC(Tracker *) trackers;
  size_t watcher_count;
  VEC(Watcher *) leaving;  /* cancelled, and not yet freed */
  VEC(EndpointStats) past; /* of those that have been */
};

/* Appends the records that the engine is to be given at once. */
typedef VEC(Buffer) Records;
void tracker_review(Follower *follower, Tracker *tracker, WeirTime now, Records *out);

/* Before the engine is given it. */
void tracker_note_answer(const Tracker *tracker, const Message *message, WeirTime now);

void tracker_free(Follower *follower, Tracker *tracker, bool unsubscribes);

#endif
