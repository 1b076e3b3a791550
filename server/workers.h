/* A server's use of a cluster. Without one, these do just what the engine does.
 *
 * The workers are waited for at the end of each command, so its answer and its notifications mean
 * what they always do. */
#ifndef WEIR_SERVER_WORKERS_H
#define WEIR_SERVER_WORKERS_H

#include "server/state.h"

bool workers_open(State *state, WeirError *error);
void workers_close(State *state);

/* Hands over the queries of a set that has just been registered. If that fails, they stay. */
void workers_adopt(State *state, const WeirProgram *program);

/* Before a set is replaced: warns if it has windows on workers, which cannot be handed on. */
void workers_warn_of_replacement(State *state, const WeirProgram *replaced);

/* Publishes their reports, and removes the sets that have failed there. */
void workers_catch_up(State *state);

/* Closes the last windows of a recording, and resets its clock. */
void workers_end_clock(State *state, WeirClock *clock);

#endif
