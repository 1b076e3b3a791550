/* Puts the events of the archived streams into segments, which go to disk with the commands that
 * caused them. So replaying the log adds nothing to the archive. It belongs to the tick thread. */
#ifndef WEIR_SERVER_ARCHIVER_H
#define WEIR_SERVER_ARCHIVER_H

#include "server/state.h"

/* Applies the options' choices to the database, and watches every stream that it archives. It may
 * add streams to the engine. */
WeirStatus archiver_start(State *state, WeirError *error);
void archiver_free(Archiver *archiver);

/* With no IRI, whether it keeps any stream. The archiver may be NULL. */
bool archiver_keeps(const Archiver *archiver, const char *iri);

/* Adds what it holds to the journal's pending commit. The archiver may be NULL. */
void archiver_close_segments(Archiver *archiver);

#endif
