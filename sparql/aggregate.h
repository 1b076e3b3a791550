/* The state of one aggregate for one group, under insertion and retraction.
 *
 * The result depends on the multiset of values alone, never on the order or history of changes.
 * A value is only retracted after it was added. Every change costs O(log n) or less, amortised.
 * MIN, MAX and SAMPLE cost O(1) for as long as values leave in the order in which they came. */
#ifndef WEIR_SPARQL_AGGREGATE_H
#define WEIR_SPARQL_AGGREGATE_H

#include "sparql/algebra.h"

typedef struct {
  const Aggregate *aggregate; /* its kind, `distinct` and `parameter` are read */
  Dict *dict;
  /* A standing accumulator takes negative weights, and retains the terms that it keeps. A one-shot
   * one does neither, so it may run on an overlay. */
  bool is_standing;
} AccumulatorType;

/* The caller provides this many bytes, all zero and aligned to 8. It may move them. */
size_t accumulator_size(const AccumulatorType *type);

/* `value` is 0 for an unbound or failed argument. For COUNT(*), give any bound term; for
 * COUNT(DISTINCT *), one term for each distinct solution. */
void accumulator_add(const AccumulatorType *type, void *state, Term value, int64_t weight);

/* 0 for an error. Not retained. */
Term accumulator_result(const AccumulatorType *type, void *state);
void accumulator_free(const AccumulatorType *type, void *state);

/* "COUNT", "weir:median" and so on. */
const char *aggregate_name(AggregateKind kind);

#endif
