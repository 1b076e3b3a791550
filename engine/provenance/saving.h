/* Provenance in a checkpoint. Stored data keeps opening: a change needs a new FORMAT in saving.c.
 */
#ifndef WEIR_ENGINE_PROVENANCE_SAVING_H
#define WEIR_ENGINE_PROVENANCE_SAVING_H

#include "engine/provenance/provenance.h"
#include "engine/record.h"

/* What changes as the engine goes on, and so is written at once. */
void provenance_put_state(WeirEngine *engine, WeirProgram *const *programs, size_t count,
                          RecordWriter *writer);

/* The engine's programs have been restored, in the same order. Lineage may have been turned on or
 * off since. */
void provenance_get_state(WeirEngine *engine, RecordReader *reader);

/* The journal and the records. They are written on any thread. */
void provenance_put_snapshot(const ProvenanceSnapshot *snapshot, RecordWriter *writer);
void provenance_get_snapshot(WeirEngine *engine, RecordReader *reader);

#endif
