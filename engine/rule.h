/* Firing rules. All that fire in a round see the same state, because what they do is collected
 * first and applied afterwards. */
#ifndef WEIR_ENGINE_RULE_H
#define WEIR_ENGINE_RULE_H

#include "engine/state.h"

/* Prepares a compiled rule or view. */
void rule_prepare(WeirStatement *statement);

/* Fires the rule on the news of its outlet. */
void rule_fire(WeirEngine *engine, WeirStatement *rule);

/* Applies all the deletes, then all the inserts, and queues the emitted events. */
void round_apply(WeirEngine *engine);

/* Puts a row of the statement's outlet in its `solution`. */
static inline void rule_load(WeirStatement *statement, const Term *row) {
  for (size_t i = 0; i < statement->compiled.visible; i++)
    statement->solution[statement->compiled.vars[i]] = row[i];
}

#endif
