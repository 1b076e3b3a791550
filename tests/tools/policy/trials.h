/* The two halves of random-policies. Each runs one seed, and describes a failure on standard
 * error. */
#ifndef WEIR_TESTS_POLICY_TRIALS_H
#define WEIR_TESTS_POLICY_TRIALS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* So that a test can tell that the comparisons were not of nothing. */
typedef struct {
  size_t compared, with_rows;
  size_t restricted; /* in which the agent's answer was not the owner's */
} Tally;

bool try_store(uint64_t seed, Tally *tally);
bool try_streams(uint64_t seed, Tally *tally);

#endif
