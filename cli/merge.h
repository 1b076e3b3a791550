/* Reads several inputs, and merges their events by time.
 *
 * An event goes out only when every other input has ended or shows a later one, so the order
 * follows from the inputs' content alone, however their bytes arrive. Ties go to the input added
 * first. Errors and events with no time go out as soon as they are first in their input. Each input
 * holds one batch at a time. */
#ifndef WEIR_CLI_MERGE_H
#define WEIR_CLI_MERGE_H

#include "base/vec.h"
#include "cli/setup.h"

/* Consecutive items of one input. */
typedef struct {
  WeirBatch *batch;
  uint32_t input, first, count;
  bool ends_batch; /* whoever has this slice frees the batch after it */
} Slice;

/* All zero is an empty parcel. */
typedef struct {
  VEC(Slice) slices;
  WeirError *failure;  /* owned: an input could not be read past these slices; or NULL */
  uint64_t bytes_read; /* from all inputs so far */
  bool is_stalled;     /* no more input is ready: the moment to flush output */
  bool is_last;
} Parcel;

/* Frees the batches that end in it, and leaves it empty for reuse. */
void parcel_clear(Parcel *parcel);
void parcel_free(Parcel *parcel);

typedef struct Merge Merge;

/* A live merge does not wait for an input that has nothing to show. */
Merge *merge_new(bool is_live);
void merge_free(Merge *merge);

/* Opens a file, a broker's URL, or standard input for "-". The timing is borrowed for the merge's
 * life, and its scope is the same for all inputs. Complains and returns false if it cannot. Inputs
 * are numbered from 0. */
bool merge_add(Merge *merge, const char *path, const Timing *timing);

/* Of all inputs; 0 if one is not a regular file. */
uint64_t merge_size(const Merge *merge);

/* Before the first parcel: that input's first batch, borrowed until then. NULL if it gives none by
 * the deadline, which is a steady_time or WEIR_NEVER. */
const WeirBatch *merge_peek(Merge *merge, size_t input, WeirTime deadline);

/* Fills an empty parcel. It waits only once it has given a stalled parcel, and then at most until
 * `deadline`, a steady_time or WEIR_NEVER. After a request to stop, the parcel is the last. */
void merge_next(Merge *merge, WeirTime deadline, Parcel *parcel);

#endif
