/* What every driver needs: the CPU clock, and an end to the trial on any error. */
#ifndef WEIR_BENCH_STOPWATCH_H
#define WEIR_BENCH_STOPWATCH_H

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "connect/system_time.h"

static inline double cpu_seconds(void) {
  return (double)system_time(CLOCK_PROCESS_CPUTIME_ID) / WEIR_SECOND;
}

static inline _Noreturn void driver_fail(const WeirError *error) {
  Buffer text = {0};
  error_format(&text, error, NULL);
  (void)fputs(buffer_string(&text), stderr);
  exit(1);
}

static inline void require(WeirStatus status, const WeirError *error) {
  if (status != WEIR_OK)
    driver_fail(error);
}

#endif
