#include "sparql/aggregate.h"

#include <stdio.h>
#include <string.h>

#include "tests/unit/harness.h"
#include "tests/unit/notation.h"

enum { STATE_WORDS = 32 };

/* `values` are separated by spaces. */
static void check(Aggregate aggregate, const char *values, const char *expected) {
  Dict *dict = dict_new();
  for (int is_standing = 0; is_standing < 2; is_standing++) {
    const AccumulatorType type = {&aggregate, dict, is_standing};
    uint64_t state[STATE_WORDS] = {0};
    char *copy = mem_string(values);
    char *rest = NULL;
    for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
      accumulator_add(&type, state, notation_read(dict, word), 1);
    ASSERT_TEXT(notation_write(accumulator_result(&type, state)), expected);
    accumulator_free(&type, state);
    mem_free(copy);
  }
  dict_free(dict);
}

#define CHECK(name, values, expected) check((Aggregate){.kind = AGGREGATE_##name}, values, expected)
#define BIG "90000000000000000000000000000000000000^^integer"

TEST(aggregate, of_nothing) {
  CHECK(COUNT, "", "0^^integer");
  CHECK(SUM, "", "0^^integer");
  CHECK(AVG, "", "0^^integer");
  CHECK(GROUP_CONCAT, "", "");
  CHECK(MIN, "", "error");
  CHECK(SAMPLE, "", "error");
  CHECK(MEDIAN, "", "error");
  CHECK(VARIANCE_POP, "", "error");
}

TEST(aggregate, sums_are_exact_and_promote) {
  CHECK(SUM, "1^^int 02^^integer", "3^^integer");
  CHECK(SUM, "0.10^^decimal 0.2^^decimal 1^^integer", "1.3^^decimal");
  CHECK(SUM, "1e20^^double 1^^integer -1e20^^double", "1.0E0^^double");
  CHECK(SUM, "0.1^^double 0.2^^double -0.3^^double", "2.7755575615628914E-17^^double");
  CHECK(SUM, "4e15^^double 1e-9^^double 0.25^^double -4e15^^double", "2.50000001E-1^^double");
  CHECK(SUM, "0.5^^float 1^^integer", "1.5E0^^float");
  CHECK(SUM, "INF^^double -INF^^float", "NaN^^double");
  CHECK(SUM, BIG " " BIG, "error");
  CHECK(SUM, BIG " " BIG " 0.5^^decimal -" BIG " -" BIG, "0.5^^decimal");
  CHECK(AVG, "1^^integer 3^^integer", "2.0^^decimal");
  CHECK(AVG, "1^^integer 0^^integer 1^^integer", "0.666666666666666666^^decimal");
  check((Aggregate){.kind = AGGREGATE_SUM, .distinct = true}, "2^^integer 2^^integer 2.0^^decimal",
        "4.0^^decimal");
}

TEST(aggregate, errors) {
  CHECK(COUNT, "a error", "1^^integer");
  CHECK(SAMPLE, "b error a", "a");
  CHECK(SUM, "1^^integer a", "error");
  CHECK(MAX, "1^^integer error", "error");
  CHECK(GROUP_CONCAT, "a _:b", "error");
  CHECK(MEDIAN, "1^^integer 2^^integer a", "error");
  CHECK(STDDEV, "1^^integer", "error");
}

TEST(aggregate, follow_the_total_order) {
  CHECK(MIN, "2^^integer 1.0^^decimal 01^^integer a", "01^^integer");
  CHECK(MAX, "<urn:a> 10^^integer 9^^integer", "10^^integer");
  CHECK(GROUP_CONCAT, "b 10^^integer a@en 9^^integer b <urn:a>", "urn:a 9 10 a b b");
}

TEST(aggregate, statistics) {
  CHECK(VARIANCE, "0.1^^decimal 0.2^^decimal 0.30^^decimal", "1.0E-2^^double");
  CHECK(VARIANCE, "1000000000000000001^^integer 1000000000000000003^^integer", "2.0E0^^double");
  CHECK(VARIANCE_POP,
        "1e308^^double 5e-324^^double 0.00000000000000000000000000000000000001^^decimal",
        "INF^^double");
  CHECK(STDDEV_POP, "2^^integer 4.0^^decimal 4^^float 4^^double 5^^int 5^^int 7^^int 9^^int",
        "2.0E0^^double");
  CHECK(MEDIAN, "9^^integer 1^^integer 02^^integer", "02^^integer");
  CHECK(MEDIAN, "9^^integer 1^^integer 2^^integer 3^^integer", "2.5^^decimal");
  check((Aggregate){.kind = AGGREGATE_PERCENTILE, .parameter = term_inline_integer(90)},
        "10^^integer 20^^integer 30^^integer", "28.0^^decimal");
  check((Aggregate){.kind = AGGREGATE_PERCENTILE, .parameter = term_inline_integer(100)},
        "10^^integer 20^^integer", "20^^integer");
}

static const char *random_value(uint64_t *seed, char text[40]) {
  static const char *const rare[] = {"error",
                                     "a",
                                     "NaN^^double",
                                     "INF^^float",
                                     "1e300^^double",
                                     "-1e-300^^double",
                                     BIG,
                                     "-90000000000000000000000000000000000000^^integer",
                                     "1e15^^double",
                                     "1e-6^^double",
                                     "0.1^^float",
                                     "01^^integer",
                                     "36028797018963967^^decimal",
                                     "0.000000000000000001^^decimal",
                                     "1.0000000000000000000000000000000000001^^decimal"};
  static const char *const endings[] = {"^^integer", "^^integer", ".50^^decimal", ".1^^double"};
  if (!harness_random(seed, 12))
    return rare[harness_random(seed, COUNT_OF(rare))];
  int whole = (int)harness_random(seed, 9) - 3;
  (void)snprintf(text, 40, "%d%s", whole, endings[harness_random(seed, COUNT_OF(endings))]);
  return text;
}

typedef struct {
  char text[60];
  int64_t weight;
} Held;

static void compare_with_one_shot(const AccumulatorType *standing, void *state, const Held *held,
                                  size_t count) {
  const AccumulatorType one_shot = {standing->aggregate, standing->dict, false};
  uint64_t fresh[STATE_WORDS] = {0};
  for (size_t i = count; i--;)
    for (int64_t copy = 0; copy < held[i].weight; copy++)
      accumulator_add(&one_shot, fresh, notation_read(standing->dict, held[i].text), 1);
  char *expected = mem_string(notation_write(accumulator_result(&one_shot, fresh)));
  ASSERT_TEXT(notation_write(accumulator_result(standing, state)), expected);
  mem_free(expected);
  accumulator_free(&one_shot, fresh);
}

/* Only the accumulator keeps the terms alive from one step to the next. */
static void churn(const Aggregate *aggregate, uint64_t seed, bool in_turn) {
  Dict *dict = dict_new();
  const AccumulatorType type = {aggregate, dict, true};
  CU_ASSERT_FATAL(accumulator_size(&type) <= STATE_WORDS * sizeof(uint64_t));
  uint64_t state[STATE_WORDS] = {0};
  Held held[10];
  size_t count = 0;
  for (int step = 0; step < 600; step++) {
    if (count < COUNT_OF(held) && (!count || harness_random(&seed, 2))) {
      char text[40];
      (void)snprintf(held[count].text, sizeof held->text, "%s", random_value(&seed, text));
      held[count].weight = harness_random(&seed, 8) ? 1 : 2 + (int64_t)harness_random(&seed, 9);
      accumulator_add(&type, state, notation_read(dict, held[count].text), held[count].weight);
      count++;
    } else {
      size_t at = in_turn ? 0 : harness_random(&seed, count);
      accumulator_add(&type, state, notation_read(dict, held[at].text), -held[at].weight);
      memmove(held + at, held + at + 1, (--count - at) * sizeof *held);
    }
    compare_with_one_shot(&type, state, held, count);
    dict_sweep(dict);
  }
  accumulator_free(&type, state);
  dict_sweep(dict);
  CU_ASSERT(dict_count(dict) == 0);
  dict_free(dict);
}

TEST(aggregate, history_never_matters) {
  for (AggregateKind kind = AGGREGATE_COUNT; kind <= AGGREGATE_PERCENTILE; kind++) {
    for (unsigned variant = 0; variant < 4; variant++) {
      Aggregate aggregate = {
          .kind = kind, .distinct = variant & 1, .parameter = term_inline_integer(30)};
      churn(&aggregate, kind * 4 + variant, variant & 2);
    }
  }
}
