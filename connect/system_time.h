/* The system's clocks, in microseconds. */
#ifndef WEIR_CONNECT_SYSTEM_TIME_H
#define WEIR_CONNECT_SYSTEM_TIME_H

#include <time.h>

#include "weir/status.h"

static inline WeirTime system_time(clockid_t clock) {
  struct timespec now = {0};
  (void)clock_gettime(clock, &now);
  return now.tv_sec * WEIR_SECOND + now.tv_nsec / 1000;
}

static inline WeirTime wall_time(void) {
  return system_time(CLOCK_REALTIME);
}

/* Never jumps, so deadlines are on this clock. */
static inline WeirTime steady_time(void) {
  return system_time(CLOCK_MONOTONIC);
}

static inline struct timespec timespec_of(WeirTime time) {
  return (struct timespec){.tv_sec = time / WEIR_SECOND, .tv_nsec = time % WEIR_SECOND * 1000};
}

#endif
