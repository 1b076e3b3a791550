/* Makes a query's rows of the partial aggregates of its partitions; see rewrite.h for those. */
#ifndef WEIR_CLUSTER_COMBINER_H
#define WEIR_CLUSTER_COMBINER_H

#include "engine/state.h"

typedef struct Combiner Combiner;

/* It starts with no solutions. The statement outlives it. */
Combiner *combiner_new(const WeirStatement *query);
void combiner_free(Combiner *combiner);

size_t combiner_width(const Combiner *combiner); /* of a partial row */

/* Both append to `out`, whose rows are as the query's outlet has them. The first takes changes of
 * the partial rows, and gives those of the result. The second takes all, and keeps nothing. */
void combiner_change(Combiner *combiner, const Rows *partials, Rows *out);
void combiner_whole(const Combiner *combiner, const Rows *partials, Rows *out);

#endif
