/* Starting threads, and how they wait. Signals are for the main thread, so these block them all. */
#ifndef WEIR_CONNECT_THREADS_H
#define WEIR_CONNECT_THREADS_H

#include <pthread.h>
#include <stdbool.h>

#include "connect/system_time.h"

/* With a stack for the deepest statement. */
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *data);

/* For one that runs no statement, and of which there may be many. */
bool thread_start_small(pthread_t *thread, const char *name, void *(*run)(void *), void *data);

/* Its timed waits end at a steady_time. */
static inline void steady_condition_init(pthread_cond_t *condition) {
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(condition, &attributes);
  pthread_condattr_destroy(&attributes);
}

/* The pause before another try: twice the last, within bounds. The first follows 0. */
static inline WeirDuration back_off(WeirDuration last, WeirDuration least, WeirDuration most) {
  return last < least ? least : 2 * last < most ? 2 * last : most;
}

#endif
