/* Runs a merge on a thread of its own, a few parcels ahead of the caller, if there is a second core
 * for it. The caller sees the same items in the same order either way. */
#ifndef WEIR_CLI_READ_AHEAD_H
#define WEIR_CLI_READ_AHEAD_H

#include "cli/merge.h"

typedef struct ReadAhead ReadAhead;

/* The merge is borrowed, and is not to be touched until read_ahead_free. */
ReadAhead *read_ahead_new(Merge *merge);

/* Makes a request to stop, and waits for the thread. */
void read_ahead_free(ReadAhead *ahead);

/* The next parcel, borrowed until the next call; an empty, stalled one if the deadline passes.
 * After the last parcel, every call waits for its deadline. */
const Parcel *read_ahead_next(ReadAhead *ahead, WeirTime deadline);

#endif
