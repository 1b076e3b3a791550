/* A store's distinct terms, in all its graphs, at the cost of one look-up each. Each function gives
 * the least term whose id is greater than `after`, or 0. Start with 0. */
#ifndef WEIR_STORE_DISTINCT_H
#define WEIR_STORE_DISTINCT_H

#include "store/store.h"

Term store_next_predicate(const Store *store, Term after);
Term store_next_object(const Store *store, Term predicate, Term after);

#endif
