/* A tick: a change, then rounds of rules until none has a new match, then the reading of queries.
 */
#ifndef WEIR_ENGINE_TICK_H
#define WEIR_ENGINE_TICK_H

#include "engine/state.h"

/* For a tick with no event: start it, make the change, and settle. `cause` is for the trace. */
void tick_start(WeirEngine *engine, const char *cause);
void tick_settle(WeirEngine *engine);

/* The whole tick of an event. Expiries that are due on the transaction's clock go with it. */
void tick_event(WeirEngine *engine, WeirStream *stream, const Event *event);

/* Counts a change of the store by a rule or a view against the transaction's limit. */
void tick_count_changes(WeirEngine *engine, size_t count);
uint64_t tick_changes_left(WeirEngine *engine);

/* Mutes the statements that depend on a node that has passed its limit. */
void tick_find_broken(WeirEngine *engine);

/* Whether the statement may act on what its outlet has just given. */
static inline bool tick_may_act(WeirEngine *engine, const WeirStatement *statement) {
  if (UNLIKELY(engine->network->broken_count != engine->broken_seen))
    tick_find_broken(engine);
  return !statement->is_muted;
}

#endif
