/* One partition at work: an engine of its own, which takes rounds and gives answers (wire.h).
 *
 * An answer follows from the checkpoint and the rounds since, so any worker gives the same. */
#ifndef WEIR_CLUSTER_PARTITION_H
#define WEIR_CLUSTER_PARTITION_H

#include "cluster/plan.h"
#include "engine/record.h"

typedef struct Partition Partition;

/* The coordinator's side: what every partition of the part is started from. */
Buffer partition_describe(const Part *part, unsigned count);
Buffer partition_first_checkpoint(const Part *part);

/* For the head of a round. */
void put_clock_options(RecordWriter *writer, const WeirClock *clock);

/* NULL on failure. */
Partition *partition_new(RecordBytes description, unsigned index, RecordBytes checkpoint,
                         WeirError *error);
void partition_free(Partition *partition);

/* Appends the answer. False if the round is malformed, and the partition is then of no use. */
bool partition_run(Partition *partition, RecordBytes round, RecordWriter *answer);

Buffer partition_checkpoint(Partition *partition);

#endif
