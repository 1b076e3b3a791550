/* The sources and attributes that sets in the small languages name, and that no event has had since
 * the set began or the server started. For the tick thread. */
#ifndef WEIR_SERVER_EXPECTED_H
#define WEIR_SERVER_EXPECTED_H

#include "server/programs.h"

/* For a set that the command has made. */
void expected_start(Program *program, const Command *command);
void expected_stop(Program *program);

void expected_note_events(State *state, const char *stream, const WeirBatch *batch);

/* Both add strings to an open JSON array. The second tells only of sources with no event whose
 * names are close to one that has some. */
void expected_add_unmet(const Program *program, Buffer *out);
void expected_add_misspelt(const State *state, const Expectations *expected, Buffer *out);

#endif
