/* Several instances of one rule set, registered together. */
#ifndef WEIR_SPARQL_INSTANCES_H
#define WEIR_SPARQL_INSTANCES_H

#include "sparql/algebra.h"

/* Renames the second instance of `threshold` to `threshold-2`, and so on, and its statements with
 * it: `threshold.1` becomes `threshold-2.1`, and `hot` becomes `hot-2`. Refuses two instances with
 * the same values, which would share their state. */
WeirStatus instances_number(Script **scripts, size_t count, WeirError *error);

#endif
