/* Clocks: what happens between events, and the events that wait for their time. */
#ifndef WEIR_ENGINE_CLOCK_H
#define WEIR_ENGINE_CLOCK_H

#include "engine/state.h"

#define LIVE_LEAD_MAX (300 * WEIR_SECOND) /* how far ahead of a live clock an event may be */

/* An input event, and where it was read. */
typedef struct {
  WeirStream *stream;
  Event event;
  const char *file;
  unsigned line;
  bool is_from_close; /* an archived event that was emitted at one */
} Input;

WeirClock *clock_add(WeirEngine *engine);
void clock_free(WeirClock *clock);

/* Runs the event's transaction, now or, under lateness, when its time has come. Failures go to the
 * engine's notices, and the first one's status is returned. */
WeirStatus clock_take(WeirClock *clock, Input *input);

/* Runs what is due before the tick of an event at this time, as clock_take would. */
void clock_move_for_event(WeirClock *clock, WeirTime time);

/* Keeps a copy until its time has come. */
void clock_hold(WeirClock *clock, const Input *input);

/* In the order in which they will be taken; NULL past the last. */
Input *clock_held_at(const WeirClock *clock, size_t index);

#endif
