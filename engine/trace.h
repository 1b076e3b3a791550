/* The lines of the trace. */
#ifndef WEIR_ENGINE_TRACE_H
#define WEIR_ENGINE_TRACE_H

#include "engine/state.h"

/* `event` may be NULL. */
void trace_tick(WeirEngine *engine, const char *cause, const Event *event);

/* `row` has the columns of the rule's outlet. */
void trace_match(WeirEngine *engine, const WeirStatement *rule, const char *verb, const Term *row);

#endif
