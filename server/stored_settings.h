/* The options that decide what a command does. They are part of each checkpoint, so that the log is
 * replayed under those that it was written under, whatever the new command line says. */
#ifndef WEIR_SERVER_STORED_SETTINGS_H
#define WEIR_SERVER_STORED_SETTINGS_H

#include "server/state.h"

/* Refuses options that would change what the stored statements mean. */
WeirStatus settings_check(const State *state, const ServerOptions *options, WeirError *error);

/* Whether they differ in what an engine is told only when it is made. */
bool settings_need_new_engine(const State *state, const ServerOptions *options);

/* Takes the options, all but the seed. Returns whether a stored one has changed: then a checkpoint
 * must follow before the next command. */
bool settings_adopt(State *state, const ServerOptions *options);

#endif
