/* What the in-process drivers share: they are fed the same parsed events, and timed alike.
 *
 *   DRIVER rows|time EVENTS STREAMS WARM_UP RULES DATA
 *
 * Event n goes to stream n mod STREAMS. Nothing of the first WARM_UP events is timed or counted,
 * and parsing never is; interning an event's terms is. "rows" prints each result, a line of
 * tab-separated values. The last line is JSON: events, rows, CPU seconds and heap bytes in use. */
#ifndef WEIR_BENCH_DRIVER_H
#define WEIR_BENCH_DRIVER_H

#include "base/memory.h"
#include "bench/drivers/stopwatch.h"
#include "weir/reader.h"

typedef struct {
  const char *rules, *data;
  size_t stream_count;
  size_t events;    /* fed so far */
  size_t rows;      /* the contestant adds to it */
  bool prints_rows; /* false during the warm-up */
} Trial;

/* Each driver defines these. */
void contestant_start(Trial *trial);
void contestant_feed(WeirBatch *batch, size_t first, size_t count, size_t stream);
void contestant_release(WeirBatch *batch); /* frees it */
void contestant_stop(void);

#endif
