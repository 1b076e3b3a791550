/* random-answers FIRST COUNT
 *
 * Prints portable scenarios with the one-shot evaluator's answers, for another engine to check.
 * Each line starts with "scenario", "update", "query" or "row". A query is asked when it is
 * registered, and again at the end. */
#include <stdlib.h>

#include "base/error.h"
#include "tests/tools/random/oracle.h"
#include "tests/tools/random/scenario.h"

static WeirStatus print_answer(const Oracle *oracle, Buffer *text, WeirError *error) {
  Lines rows = {0};
  WeirStatus status = oracle_query(oracle, text, &rows, error);
  if (status == WEIR_OK) {
    printf("query %s\n", buffer_string(text));
    VEC_EACH (row, rows)
      printf("row %s\n", *row);
  }
  lines_free(&rows);
  return status == WEIR_LIMIT ? WEIR_OK : status;
}

static bool print_scenario(uint64_t seed) {
  Scenario scenario;
  scenario_make(&scenario, seed, true);
  printf("scenario %llu\n", (unsigned long long)seed);
  Oracle oracle = oracle_new();
  Buffer text = {0};
  WeirError error;
  WeirStatus status = WEIR_OK;
  const size_t count = scenario.count;
  for (size_t i = 0; i < 2 * count && status == WEIR_OK; i++) {
    Step *step = &scenario.steps[i < count ? i : i - count];
    step_write(&text, step, true);
    if (step->kind == STEP_REGISTER) {
      status = print_answer(&oracle, &text, &error);
    } else if (step->kind != STEP_UNREGISTER && i < count) {
      printf("update %s\n", buffer_string(&text));
      status = oracle_update(&oracle, &text, &error);
    }
  }
  if (status != WEIR_OK) {
    buffer_add_char(&text, '\n');
    error_format(&text, &error, NULL);
    (void)fprintf(stderr, "seed %llu: %s", (unsigned long long)seed, buffer_string(&text));
  }
  buffer_free(&text);
  oracle_free(&oracle);
  return status == WEIR_OK;
}

int main(int argc, char **argv) {
  if (argc != 3) {
    (void)fputs("usage: random-answers FIRST COUNT\n", stderr);
    return 2;
  }
  uint64_t first = strtoull(argv[1], NULL, 10);
  uint64_t end = first + strtoull(argv[2], NULL, 10);
  bool succeeded = true;
  for (uint64_t seed = first; seed < end; seed++)
    succeeded &= print_scenario(seed);
  return !succeeded;
}
