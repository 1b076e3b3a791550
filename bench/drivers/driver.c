#include "bench/drivers/driver.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "connect/system_time.h"
#include "rdf/input.h"

typedef struct {
  Trial trial;
  size_t warm_up;
  bool wants_rows;
  WeirDuration spent;
} Driver;

/* The instruction guard counts within this function, by its name. */
__attribute__((noinline)) static void feed_batch(Driver *driver, WeirBatch *batch) {
  Trial *trial = &driver->trial;
  WeirTime start = system_time(CLOCK_THREAD_CPUTIME_ID);
  for (size_t at = 0, count = 0; at < weir_batch_count(batch); at += count) {
    if (trial->events == driver->warm_up) {
      trial->rows = 0;
      trial->prints_rows = driver->wants_rows;
      driver->spent = 0;
      start = system_time(CLOCK_THREAD_CPUTIME_ID);
    }
    bool goes_singly = trial->stream_count > 1 || trial->events < driver->warm_up;
    count = goes_singly ? 1 : weir_batch_count(batch) - at;
    contestant_feed(batch, at, count, trial->events % trial->stream_count);
    trial->events += count;
  }
  contestant_release(batch);
  driver->spent += system_time(CLOCK_THREAD_CPUTIME_ID) - start;
}

static void feed_file(Driver *driver, const char *path) {
  Input *input = NULL;
  WeirError error;
  if (input_open(path, &input, &error) != WEIR_OK)
    driver_fail(&error);
  WeirReader *reader = weir_reader_new(&(WeirReaderOptions){.name = path});
  while (!input_has_ended(input)) {
    const char *bytes = NULL;
    size_t length = 0;
    if (input_read(input, &bytes, &length, &error) != WEIR_OK)
      driver_fail(&error);
    weir_reader_push(reader, bytes, length);
    if (input_has_ended(input))
      weir_reader_end(reader);
    WeirBatch *batch = weir_reader_take(reader);
    if (batch)
      feed_batch(driver, batch);
  }
  weir_reader_free(reader);
  input_close(input);
}

int main(int argc, char **argv) {
  if (argc != 7) {
    (void)fprintf(stderr, "usage: %s rows|time EVENTS STREAMS WARM_UP RULES DATA\n", argv[0]);
    return 2;
  }
  Driver driver = {
      .trial = {.rules = argv[5], .data = argv[6], .stream_count = strtoul(argv[3], NULL, 10)},
      .warm_up = strtoul(argv[4], NULL, 10),
      .wants_rows = strcmp(argv[1], "rows") == 0};
  contestant_start(&driver.trial);
  feed_file(&driver, argv[2]);
  struct mallinfo2 heap = mallinfo2();
  printf("{\"events\": %zu, \"rows\": %zu, \"seconds\": %.6f, \"heap\": %zu}\n",
         driver.trial.events - driver.warm_up, driver.trial.rows,
         (double)driver.spent / WEIR_SECOND, heap.uordblks + heap.hblkhd);
  contestant_stop();
  return 0;
}
