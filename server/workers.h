/* A server's use of a cluster. Without one, these do just what the engine does.
 *
 * The workers are waited for at the end of each command, so its answer and its notifications mean
 * what they always do. */
#ifndef WEIR_SERVER_WORKERS_H
#define WEIR_SERVER_WORKERS_H

#include "server/state.h"

/* Hands over the sets that a database has brought back. */
bool workers_open(State *state, WeirError *error);
void workers_close(State *state);

/* Hands over the queries of a set that has just been registered. If that fails, they stay. */
void workers_adopt(State *state, const WeirProgram *program);

/* Publishes their reports, and removes the sets that have failed there. If the cluster has failed
 * and there is a database, nothing more is written, and a restart makes the reports that are owed.
 */
void workers_catch_up(State *state);

/* Closes the last windows of a recording, and resets its clock. */
void workers_end_clock(State *state, WeirClock *clock);

#endif
