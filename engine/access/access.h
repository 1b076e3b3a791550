/* An engine's policy, and the agents that it restricts. All of it is for the engine's thread.
 *
 * A program runs as the agent that its RegisterOptions name. While there is no policy, every agent
 * may do everything. */
#ifndef WEIR_ENGINE_ACCESS_ACCESS_H
#define WEIR_ENGINE_ACCESS_ACCESS_H

#include "engine/access/grants.h"

/* Takes the policy, which is in the engine's dictionary, or NULL for none. It is one tick, in which
 * standing statements lose and gain the rows that it hides and shows. */
void engine_set_policy(WeirEngine *engine, Policy *policy);

/* Promises that no other policy will follow, before any agent has a statement. Unless this one
 * depends on the data, windows then need not keep their events. */
void engine_fix_policy(WeirEngine *engine);

/* Borrowed; NULL if there is none. */
Policy *engine_policy(const WeirEngine *engine);

/* The agent's grants as they are now, in the engine's store or a snapshot of it. The caller owns
 * them. NULL, which stands for every right, if `agent` is NULL or there is no policy. */
Grants *engine_grants(const WeirEngine *engine, const char *agent, const Store *store);

/* An agent whose grants follow the policy and the data. Each open needs a close. */
typedef struct Viewer Viewer;
Viewer *viewer_open(WeirEngine *engine, const char *agent);
void viewer_close(Viewer *viewer);

/* Borrowed until the next tick; NULL while there is no policy. */
Grants *viewer_grants(const Viewer *viewer);

#endif
