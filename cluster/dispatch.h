/* Keeps each partition at work on some worker.
 *
 * A partition's rounds are kept until a checkpoint covers them. When it moves, its new worker
 * starts from the checkpoint and is sent them again, and answers that have come before are dropped.
 * So each round is answered exactly once, in order, whatever happens to the workers. */
#ifndef WEIR_CLUSTER_DISPATCH_H
#define WEIR_CLUSTER_DISPATCH_H

#include "base/buffer.h"
#include "cluster/cluster.h"

typedef struct Dispatch Dispatch;
typedef struct Team Team; /* the partitions of one part */

Dispatch *dispatch_open(const ClusterOptions *options, WeirError *error);
void dispatch_close(Dispatch *dispatch);

size_t dispatch_worker_count(Dispatch *dispatch);

/* Takes both buffers. NULL if the checkpoint cannot be stored. */
Team *dispatch_add(Dispatch *dispatch, const char *name, unsigned count, Buffer description,
                   Buffer checkpoint, WeirError *error);
void dispatch_remove(Dispatch *dispatch, Team *team);

/* Takes the buffer. */
void dispatch_round(Dispatch *dispatch, Team *team, unsigned index, Buffer round);

/* Whether every partition has an answer to be taken. With `waits`, false only on failure. */
bool dispatch_has_answers(Dispatch *dispatch, bool waits);

/* The caller frees it. It starts at `*offset`. */
Buffer dispatch_take_answer(Team *team, unsigned index, size_t *offset);

/* Its status is WEIR_OK unless there is one. The caller may set or clear it. */
WeirError *dispatch_failure(Dispatch *dispatch);

#endif
