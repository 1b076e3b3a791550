/* TEST(suite, name) { … } defines a CUnit test and registers it. */
#ifndef WEIR_TESTS_HARNESS_H
#define WEIR_TESTS_HARNESS_H

#include <CUnit/CUnit.h>
#include <stdbool.h>
#include <stdint.h>

void harness_add(const char *suite, const char *name, void (*run)(void));

#define TEST(suite, name)                                                                          \
  static void test_##suite##_##name(void);                                                         \
  __attribute__((constructor)) static void add_##suite##_##name(void) {                            \
    harness_add(#suite, #name, test_##suite##_##name);                                             \
  }                                                                                                \
  static void test_##suite##_##name(void)

/* Prints both strings if they differ. Either may be NULL. */
#define ASSERT_TEXT(actual, expected) harness_assert_text(actual, expected, __FILE__, __LINE__)
void harness_assert_text(const char *actual, const char *expected, const char *file, unsigned line);

/* A seeded generator: a number below `bound`. */
uint64_t harness_random(uint64_t *state, uint64_t bound);

#endif
