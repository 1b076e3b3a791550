/* random-policies store|streams FIRST COUNT
 *
 * Under random policies, an agent's answers must be those on a copy of the data from which the
 * forbidden triples have been removed. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/tools/policy/trials.h"

enum { FAILURES_MAX = 3 };

int main(int argc, char **argv) {
  if (argc != 4 || (strcmp(argv[1], "store") != 0 && strcmp(argv[1], "streams") != 0)) {
    (void)fputs("usage: random-policies store|streams FIRST COUNT\n", stderr);
    return 2;
  }
  uint64_t first = strtoull(argv[2], NULL, 10), count = strtoull(argv[3], NULL, 10);
  Tally tally = {0};
  unsigned failures = 0;
  for (uint64_t seed = first; seed - first < count && failures < FAILURES_MAX; seed++) {
    /* If the engine crashes, the last number is the seed. */
    (void)fprintf(stderr, "%llu\r", (unsigned long long)seed);
    if (!(strcmp(argv[1], "store") == 0 ? try_store : try_streams)(seed, &tally)) {
      (void)fprintf(stderr, "seed %llu failed\n\n", (unsigned long long)seed);
      failures++;
    }
  }
  printf("%zu compared, %zu with rows, %zu restricted, %u failed\n", tally.compared,
         tally.with_rows, tally.restricted, failures);
  return failures != 0;
}
