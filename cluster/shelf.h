/* A job's checkpoints, in a JetStream stream of its own.
 *
 * A checkpoint is cut into messages under a label. Its receipt lists them, so one that was only
 * partly written is never read. */
#ifndef WEIR_CLUSTER_SHELF_H
#define WEIR_CLUSTER_SHELF_H

#include "connect/nats.h"
#include "engine/record.h"

typedef struct {
  natsConnection *connection; /* borrowed */
  uint64_t job;
} Shelf;

/* The shelf is abandoned once `lease` has been away from the broker for `term`. The caller destroys
 * it, also after a failure. */
WeirStatus shelf_create(Shelf shelf, WeirDuration term, natsSubscription **lease, WeirError *error);

/* Those of any job. What fails is left for the next call. */
void shelves_delete_abandoned(natsConnection *connection);

/* These give WEIR_IO where trying again later may help. A label is a number that is used once. */
WeirStatus shelf_delete(Shelf shelf, WeirError *error);
WeirStatus shelf_put(Shelf shelf, uint64_t label, const Buffer *bytes, Buffer *receipt,
                     WeirError *error);
WeirStatus shelf_get(Shelf shelf, RecordBytes receipt, Buffer *out, WeirError *error);

/* If it fails, the checkpoint goes with the shelf. */
void shelf_discard(Shelf shelf, uint64_t label);

#endif
