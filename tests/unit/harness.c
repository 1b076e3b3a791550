/* Runs the unit tests: all of them, or those whose "suite.name" holds the argument. */
#include "tests/unit/harness.h"

#include <CUnit/Basic.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "base/vec.h"

typedef struct {
  const char *suite, *name;
  void (*run)(void);
} Registered;

static VEC(Registered) registered;

void harness_add(const char *suite, const char *name, void (*run)(void)) {
  VEC_PUSH(registered, (Registered){suite, name, run});
}

void harness_assert_text(const char *actual, const char *expected, const char *file,
                         unsigned line) {
  bool same = actual && expected ? strcmp(actual, expected) == 0 : actual == expected;
  if (!same)
    printf("%s:%u:\n  expected: %s\n  actual:   %s\n", file, line, expected ? expected : "NULL",
           actual ? actual : "NULL");
  CU_assertImplementation(same, line, "the texts are equal", file, "", CU_FALSE);
}

uint64_t harness_random(uint64_t *state, uint64_t bound) {
  *state += UINT64_C(0x9e3779b97f4a7c15);
  return hash_mix(*state) % bound;
}

int main(int argc, char **argv) {
  if (CU_initialize_registry() != CUE_SUCCESS)
    return 2;
  VEC_EACH (test, registered) {
    char full_name[200];
    (void)snprintf(full_name, sizeof full_name, "%s.%s", test->suite, test->name);
    if (argc > 1 && !strstr(full_name, argv[1]))
      continue;
    CU_pSuite suite = CU_get_suite(test->suite);
    CU_add_test(suite ? suite : CU_add_suite(test->suite, NULL, NULL), test->name, test->run);
  }
  CU_run_all_tests();
  CU_basic_show_failures(CU_get_failure_list());
  unsigned failed = CU_get_number_of_tests_failed();
  unsigned passed = CU_get_number_of_tests_run() - failed;
  printf("\n%u passed, %u failed\n", passed, failed);
  CU_cleanup_registry();
  VEC_FREE(registered);
  return failed || !passed;
}
