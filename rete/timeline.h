/* What a clock has to do, in order of time. Idle windows have no timer, and so cost nothing. */
#ifndef WEIR_RETE_TIMELINE_H
#define WEIR_RETE_TIMELINE_H

#include "rete/undo.h"
#include "weir/status.h"

typedef enum {
  TIMER_EXPIRY,
  TIMER_EARLY_EXPIRY, /* of a statement that also has a stepped window: due before a close, too */
  TIMER_CLOSE,
  TIMER_CLASSES
} TimerClass;

typedef struct Timeline Timeline;

/* Set all but `due` and `position`, and do not move it. */
typedef struct Timer {
  void (*fire)(struct Timer *timer, WeirTime due);
  Timeline *timeline;
  TimerClass class;
  const int *rank; /* closes at one time come in order of rank, each rank a tick */
  bool is_reading; /* fires after the windows of its rank have moved */
  WeirTime due;
  size_t position; /* in its heap, from 1; 0 while it is not set */
} Timer;

typedef VEC(Timer *) TimerHeap;

struct Timeline {
  Undo *undo;
  WeirTime now;
  bool is_ending; /* the input is over: only closes that lead to an event count */
  /* No close up to this time and rank will come again. */
  WeirTime closed_time;
  int closed_rank;
  TimerHeap heaps[TIMER_CLASSES];
};

void timeline_init(Timeline *timeline, Undo *undo);
void timeline_free(Timeline *timeline);

/* To be called when ranks have changed. */
void timeline_reorder(Timeline *timeline);

static inline WeirTime timeline_next(const Timeline *timeline, TimerClass class) {
  return timeline->heaps[class].count ? timeline->heaps[class].items[0]->due : WEIR_NEVER;
}

/* Fires the timers of a class of expiries that are due up to `time`. */
void timeline_expire(Timeline *timeline, TimerClass class, WeirTime time);

/* Fires the closes of one time and rank. */
void timeline_close(Timeline *timeline, WeirTime time, int rank);

/* The first multiple of `step` that is later than `after` and has not closed at this rank. */
WeirTime timeline_next_close(const Timeline *timeline, int rank, WeirDuration step, WeirTime after);

static inline WeirTime timer_due(const Timer *timer) {
  return timer->position ? timer->due : WEIR_NEVER;
}

/* WEIR_NEVER cancels it. A timer that has fired stays set until it is given another time. */
void timer_set(Timer *timer, WeirTime due);

#endif
