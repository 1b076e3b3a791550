/* The statements of a command line, in a state that may have had them before. */
#ifndef WEIR_SERVER_STARTUP_H
#define WEIR_SERVER_STARTUP_H

#include "server/state.h"

/* Registers the sources of a command line, each as a set named after its file. Those that a
 * database has already are left running, or replaced if they differ. The rest start in one tick. */
WeirStatus state_register(State *state, const WeirSource *sources, size_t count,
                          const _Atomic bool *is_cancelled, WeirError *error);

#endif
