/* From algebra to steps. */
#ifndef WEIR_SPARQL_EXEC_PLAN_H
#define WEIR_SPARQL_EXEC_PLAN_H

#include "sparql/exec/steps.h"

/* The step that gives the solutions of `op` over `source`. It may bind variables that a subquery
 * hides, too. */
Step *plan_op(Run *run, const Op *op, const Source *source, bool is_in_stream);

#endif
