/* Exact sums under insertion and retraction. All zero is an empty state.
 *
 * Nothing is rounded until a result is asked for, so it follows from the values now present. */
#ifndef WEIR_SPARQL_SUM_H
#define WEIR_SPARQL_SUM_H

#include "rdf/number.h"

typedef struct SumExtra SumExtra;

/* For SUM and AVG. */
typedef struct {
  Int128 digits; /* most of the total of integers and decimals is digits / 10^scale */
  int64_t count, decimal_count;
  SumExtra *extra; /* NULL until a float, a double, an error or an overflow comes */
  unsigned scale;
} Sum;

void sum_add(Sum *sum, Term value, int64_t weight);

/* False for an error. */
bool sum_total(const Sum *sum, Number *out);
bool sum_mean(const Sum *sum, Number *out);
void sum_free(Sum *sum);

/* For variance. Every value is counted times 10^scale, which makes it a binary fraction. */
typedef struct {
  KeptWide *total, *squares;
  int64_t count, error_count, non_finite_count;
  unsigned scale;
} Spread;

void spread_add(Spread *spread, Term value, int64_t weight);

/* The nearest double. False for an error, or for too few values. */
bool spread_variance(const Spread *spread, bool of_sample, double *out);
void spread_free(Spread *spread);

#endif
