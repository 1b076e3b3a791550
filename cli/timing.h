/* The options that say how events are read, and how their times count. */
#ifndef WEIR_CLI_TIMING_H
#define WEIR_CLI_TIMING_H

#include "cli/table_options.h"
#include "weir/engine.h"

typedef struct {
  WeirClockOptions clock;
  WeirReaderOptions reader; /* its time_property is owned */
  TableOptions tables;
} Timing;

/* --time-property and --timezone, into a Timing. */
extern const Option event_time_options[];

/* --lateness and --grace, into a Timing. */
extern const Option clock_options[];

Timing timing_defaults(void);
void timing_free(Timing *timing);

#endif
