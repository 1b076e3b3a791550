/* SERVICE in the state's statements and updates. Whatever an endpoint says reaches the state inside
 * a command, so the log can be replayed with no network. */
#ifndef WEIR_SERVER_FOLLOWING_H
#define WEIR_SERVER_FOLLOWING_H

#include "connect/follow/follower.h"
#include "server/state.h"
#include "sparql/service.h"

/* For a new engine. */
void following_allow(State *state);

/* Makes `state->follower`, which the caller pumps and frees. `wake` may be NULL. */
void following_start(State *state, void (*wake)(void *data), void *data);
void following_stop(State *state);

bool apply_answer(State *state, const Command *command);

/* Appends the member "failures" of a notification, if the statement has a SERVICE. */
void following_add_failures(Buffer *out, const WeirStatement *statement);

/* An update cannot wait on the tick thread, nor know its keys before it is there. So each pattern
 * is asked for whole beforehand, and the reply is a document of the command. */
void update_fetch_services(Command *command, const Script *script, const RemoteOptions *options);
ServiceClient update_services(const Command *command);

#endif
