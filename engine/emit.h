/* Events that rules, or the engine, emit. */
#ifndef WEIR_ENGINE_EMIT_H
#define WEIR_ENGINE_EMIT_H

#include "engine/state.h"

/* Collects what the rule's STREAM templates give for its present solution. Triples with a GRAPH
 * name go to `named_group`, which is the rule's for this round. */
void emit_match(WeirEngine *engine, const WeirStatement *rule, uint64_t named_group);

/* Queues the events of the round, by stream and then by content. */
void emit_queue_round(WeirEngine *engine);

/* Queues one with no name. The triples are copied. */
void emit_event(WeirEngine *engine, Term stream, const Triple *triples, size_t count);

/* Runs its tick. */
void emit_run(WeirEngine *engine, QueuedEvent queued);

#endif
