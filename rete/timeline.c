#include "rete/timeline.h"

#include <limits.h>

#include "rdf/calendar.h"

void timeline_init(Timeline *timeline, Undo *undo) {
  *timeline = (Timeline){
      .undo = undo, .now = WEIR_NO_TIME, .closed_time = WEIR_NO_TIME, .closed_rank = INT_MAX};
}

void timeline_free(Timeline *timeline) {
  for (int class = 0; class < TIMER_CLASSES; class ++)
    VEC_FREE(timeline->heaps[class]);
}

static bool comes_before(const Timer *a, const Timer *b) {
  if (a->due != b->due || a->class != TIMER_CLOSE)
    return a->due < b->due;
  return *a->rank != *b->rank ? *a->rank < *b->rank : a->is_reading < b->is_reading;
}

static void place(TimerHeap *heap, Timer *timer, size_t position) {
  heap->items[position - 1] = timer;
  timer->position = position;
}

static void sift_down(TimerHeap *heap, Timer *timer, size_t position) {
  for (size_t child = position * 2; child <= heap->count; position = child, child *= 2) {
    child += child < heap->count && comes_before(heap->items[child], heap->items[child - 1]);
    if (!comes_before(heap->items[child - 1], timer))
      break;
    place(heap, heap->items[child - 1], position);
  }
  place(heap, timer, position);
}

static void settle(TimerHeap *heap, Timer *timer, size_t position) {
  for (; position > 1 && comes_before(timer, heap->items[position / 2 - 1]); position /= 2)
    place(heap, heap->items[position / 2 - 1], position);
  sift_down(heap, timer, position);
}

void timeline_reorder(Timeline *timeline) {
  TimerHeap *heap = &timeline->heaps[TIMER_CLOSE];
  for (size_t position = heap->count / 2; position; position--)
    sift_down(heap, heap->items[position - 1], position);
}

static void restore_timer(void *timer, const uint64_t *words) {
  timer_set(timer, (WeirTime)words[0]);
}

void timer_set(Timer *timer, WeirTime due) {
  if (due == timer_due(timer))
    return;
  Undo *undo = timer->timeline->undo;
  if (undo->is_on)
    *undo_add(undo, restore_timer, timer, 1) = (uint64_t)timer_due(timer);
  TimerHeap *heap = &timer->timeline->heaps[timer->class];
  timer->due = due;
  if (due == WEIR_NEVER) {
    Timer *last = VEC_POP(*heap);
    if (last != timer)
      settle(heap, last, timer->position);
    timer->position = 0;
    return;
  }
  if (!timer->position) {
    VEC_PUSH(*heap, timer);
    timer->position = heap->count;
  }
  settle(heap, timer, timer->position);
}

void timeline_expire(Timeline *timeline, TimerClass class, WeirTime time) {
  while (timeline_next(timeline, class) <= time) {
    Timer *timer = timeline->heaps[class].items[0];
    timer->fire(timer, time);
  }
}

void timeline_close(Timeline *timeline, WeirTime time, int rank) {
  timeline->closed_time = time;
  timeline->closed_rank = rank;
  const TimerHeap *heap = &timeline->heaps[TIMER_CLOSE];
  while (heap->count && heap->items[0]->due == time && *heap->items[0]->rank == rank)
    heap->items[0]->fire(heap->items[0], time);
}

WeirTime timeline_next_close(const Timeline *timeline, int rank, WeirDuration step,
                             WeirTime after) {
  if (timeline->closed_time != WEIR_NO_TIME) {
    WeirTime closed = timeline->closed_time - (rank > timeline->closed_rank);
    after = after > closed ? after : closed;
  }
  return (floor_divide(after, step) + 1) * step;
}
