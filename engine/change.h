/* Changes of the store that come from outside. */
#ifndef WEIR_ENGINE_CHANGE_H
#define WEIR_ENGINE_CHANGE_H

#include "engine/access/grants.h"
#include "engine/state.h"
#include "sparql/parser.h"

/* Runs one operation of SPARQL Update within the present tick. */
WeirStatus change_run_operation(WeirEngine *engine, const Statement *operation, Grants *grants,
                                WeirError *error);

/* Parses a text into the engine's dictionary, with a blank node scope of its own. */
WeirStatus engine_parse(WeirEngine *engine, const WeirSource *source, Grammar grammar, Script **out,
                        WeirError *error);

#endif
