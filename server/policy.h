/* The server's policy, and what it leaves to the agents that it restricts. */
#ifndef WEIR_SERVER_POLICY_H
#define WEIR_SERVER_POLICY_H

#include "engine/access/access.h"
#include "server/state.h"

typedef struct Reading Reading;

bool apply_policy(State *state, const Command *command, Outcome *outcome);

/* Makes a file's text the policy, unless it is that already. */
WeirStatus state_load_policy(State *state, const WeirSource *source, WeirError *error);

/* Until there is a policy, a command of the anonymous agent is like anyone's: its subscriptions
 * need no lens, and end when a policy comes. */
void command_settle_agent(const State *state, Command *command);

/* The agent, if a policy restricts it now; else NULL. `agent` may be NULL. */
const char *state_restricted(const State *state, const char *agent);

/* Of the command's agent in the engine's store: see engine_grants. */
Grants *command_grants(const State *state, const Command *command);

/* Whether the command's agent may publish all of the batch. */
bool command_may_publish(const State *state, const Command *command, const WeirBatch *batch,
                         Problem *problem);

/* The agent of the request, if a policy restricts it; else NULL. From `gather` on. */
const char *reading_restricted(const Reading *reading);

/* How much of the stream the request may read. */
Extent reading_stream_extent(const Reading *reading, Dict *dict, const char *stream);

#endif
