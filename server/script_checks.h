/* What the server needs to know of a script before the engine has it. */
#ifndef WEIR_SERVER_SCRIPT_CHECKS_H
#define WEIR_SERVER_SCRIPT_CHECKS_H

#include "server/problem.h"
#include "sparql/algebra.h"

/* A subscription is one query, and can neither change the store nor emit an event. */
bool script_check_subscription(const Script *script, Problem *problem);

/* Follows from what the statements that run once would do, and not from how they are written. */
uint64_t script_setup_hash(const Script *script);

#endif
