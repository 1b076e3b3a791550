/* The order of a join that calls endpoints. Nothing is known of their data, so the calls keep the
 * order in which they were written, and each comes after the local operands that lead up to it. */
#ifndef WEIR_SPARQL_EXEC_STAGE_H
#define WEIR_SPARQL_EXEC_STAGE_H

#include "sparql/exec/cost.h"

/* Takes the first operand that has a SERVICE out of `rest`, and returns it. Those that should run
 * before it move to `stage`. If there is none, it moves them all and returns NULL. */
const Op *take_stage(Costs *costs, Operands *rest, const Bindings *bound, Operands *stage);

#endif
