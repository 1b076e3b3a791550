/* The chain of a topic's notes, on the network thread.
 *
 * A note is referenced by the one before it, by `oldest`, and by each cursor that stands on it. It
 * is freed when the last of them moves on. */
#ifndef WEIR_SERVER_TRAIL_H
#define WEIR_SERVER_TRAIL_H

#include "server/topic.h"

typedef struct {
  uint64_t topic;
  uint64_t attaches; /* the topic's, as last told */
  bool is_named;     /* it is kept with no subscribers */
  char *agent;       /* the topic's; owned */
  Note *oldest, *newest;
  uint64_t *total_bytes; /* of the notes of all trails */
  Link subscriptions;
  Link changed;       /* in the hub's list of those with new notes */
  Link idle;          /* in its list of those with no subscribers */
  WeirTime last_lost; /* when a subscriber last went that may come back; or 0 */
} Trail;

Trail *trail_new(uint64_t topic, uint64_t position, uint64_t *total_bytes);
void trail_free(Trail *trail);

/* Takes the note, and trims. */
void trail_append(Trail *trail, Note *note, const Holds *holds);

/* Forgets the oldest notes past the limits of history, unless they are held. */
void trail_trim(Trail *trail, const Holds *holds);

/* True when all trails together hold so much that history is not kept. */
bool trail_is_crowded(const Trail *trail);

/* Puts an empty note in place of its only one. The caller moves the cursors over. */
void trail_drop_text(Trail *trail);

/* A cursor on the note at that position; NULL if it is not kept. */
Note *trail_seek(Trail *trail, uint64_t position);
void trail_step(Trail *trail, Note **cursor);
void trail_leave(Trail *trail, Note *cursor);

#endif
