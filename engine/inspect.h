/* A read-only view of an engine's insides, for the layers above it in this tree. */
#ifndef WEIR_ENGINE_INSPECT_H
#define WEIR_ENGINE_INSPECT_H

#include "sparql/algebra.h"
#include "store/store.h"
#include "weir/engine.h"

/* Borrowed while the statement is registered. */
const Statement *statement_algebra(const WeirStatement *statement);

/* Borrowed; it changes with each tick. */
const Store *engine_store(const WeirEngine *engine);

#endif
