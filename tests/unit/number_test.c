#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "rdf/arithmetic.h"
#include "tests/unit/harness.h"

static const char *formatted(double value, bool is_float) {
  static char text[REAL_TEXT_SIZE];
  text[real_format(value, is_float, text)] = '\0';
  return text;
}

TEST(real, canonical_forms) {
  ASSERT_TEXT(formatted(100, false), "1.0E2");
  ASSERT_TEXT(formatted(-0.0, false), "-0.0E0");
  ASSERT_TEXT(formatted(0.1 + 0.2, false), "3.0000000000000004E-1");
  ASSERT_TEXT(formatted(0.1F, true), "1.0E-1");
  ASSERT_TEXT(formatted(1e23, false), "1.0E23");
  ASSERT_TEXT(formatted(5e-324, false), "5.0E-324");
  ASSERT_TEXT(formatted(-1.7976931348623157e308, false), "-1.7976931348623157E308");
  ASSERT_TEXT(formatted(-INFINITY, false), "-INF");
  ASSERT_TEXT(formatted(NAN, true), "NaN");
}

TEST(real, refuses_what_only_c_accepts) {
  static const char *const texts[] = {"",   ".",  "-",   "1e",  "1e+",  "e1",    "0x10",
                                      " 1", "1 ", "inf", "nan", "-NaN", "1.2.3", "1,5"};
  double value = 0;
  for (size_t i = 0; i < COUNT_OF(texts); i++)
    CU_ASSERT(!real_parse(texts[i], strlen(texts[i]), false, &value));
  CU_ASSERT(real_parse("1e99999999999999999999", 22, false, &value) && isinf(value));
  CU_ASSERT(real_parse("+INF", 4, false, &value) && value == INFINITY);
}

TEST(real, agrees_with_the_c_library) {
  uint64_t seed = 5;
  for (int i = 0; i < 30000; i++) {
    char text[80];
    size_t length = 1 + harness_random(&seed, i % 4 ? 20 : 50);
    for (size_t at = 0; at < length; at++)
      text[at] = (char)('0' + harness_random(&seed, 10));
    if (length > 1)
      text[harness_random(&seed, length)] = '.';
    int range = i % 3 ? 10 : 330;
    (void)snprintf(text + length, 20, "e%d",
                   (int)harness_random(&seed, 2 * (uint64_t)range) - range);
    for (int is_float = 0; is_float < 2; is_float++) {
      double value = 0;
      CU_ASSERT_FATAL(real_parse(text, strlen(text), is_float, &value));
      CU_ASSERT_FATAL(value == (is_float ? strtof(text, NULL) : strtod(text, NULL)));
      const char *again = formatted(value, is_float);
      CU_ASSERT_FATAL(value == (is_float ? strtof(again, NULL) : strtod(again, NULL)));
    }
  }
}

static Number decimal(const char *text) {
  Number number;
  CU_ASSERT(number_parse(text, strlen(text), TYPE_DECIMAL, &number));
  return number;
}

static const char *calculated(const char *a,
                              bool (*operation)(const Number *, const Number *, Number *),
                              const char *b) {
  static char text[NUMBER_TEXT_SIZE];
  Number left = decimal(a);
  Number right = decimal(b);
  if (!operation(&left, &right, &left))
    return "error";
  text[number_format(&left, text)] = '\0';
  return text;
}

#define NINES "99999999999999999999999999999999999999"

TEST(number, is_exact_to_38_digits) {
  ASSERT_TEXT(calculated("0.1", number_add, "0.20"), "0.3");
  ASSERT_TEXT(calculated(NINES, number_add, "0.9"), NINES ".0");
  ASSERT_TEXT(calculated(NINES, number_add, "1"), "error");
  ASSERT_TEXT(calculated("-" NINES, number_subtract, NINES), "error");
  ASSERT_TEXT(calculated("1", number_subtract, "0." NINES),
              "0.00000000000000000000000000000000000001");
  ASSERT_TEXT(calculated("0." NINES, number_multiply, "-0." NINES),
              "-0.99999999999999999999999999999999999998");
  ASSERT_TEXT(calculated("2", number_divide, "3"), "0.666666666666666666");
  ASSERT_TEXT(calculated("-1", number_divide, "0.008"), "-125.0");
  ASSERT_TEXT(calculated("1", number_divide, "0." NINES), "1.0");
  ASSERT_TEXT(calculated(NINES, number_divide, "7"), "14285714285714285714285714285714285714.0");
  ASSERT_TEXT(calculated(NINES, number_divide, "0.1"), "error");
  ASSERT_TEXT(calculated("1", number_divide, "0.0"), "error");
  ASSERT_TEXT(calculated("1" NINES, number_multiply, "0"), "error");
}

static Number random_decimal(uint64_t *seed, unsigned most_digits) {
  Int128 digits = 0;
  for (uint64_t count = 1 + harness_random(seed, most_digits); count; count--)
    digits = digits * 10 + harness_random(seed, 10);
  return number_exact(harness_random(seed, 2) ? digits : -digits,
                      (unsigned)harness_random(seed, 10), NUMBER_DECIMAL);
}

TEST(number, operations_undo_each_other) {
  uint64_t seed = 6;
  for (int i = 0; i < 20000; i++) {
    Number a = random_decimal(&seed, 14);
    Number b = random_decimal(&seed, 24);
    Number c;
    CU_ASSERT_FATAL(number_add(&a, &b, &c) && number_subtract(&c, &b, &c));
    CU_ASSERT_FATAL(number_compare(&a, &c) == ORDER_EQUAL);
    CU_ASSERT_FATAL(number_multiply(&a, &b, &c) && number_divide(&c, &b, &c) == (b.digits != 0));
    CU_ASSERT_FATAL(!b.digits || number_compare(&a, &c) == ORDER_EQUAL);
  }
}

TEST(number, a_computed_term_is_the_parsed_term) {
  uint64_t seed = 7;
  Dict *dict = dict_new();
  for (int i = 0; i < 20000; i++) {
    Number number = random_decimal(&seed, 21);
    if (i % 3 == 0)
      number = number_exact(number.digits, 0, NUMBER_INTEGER);
    else if (i % 3 == 1)
      number.scale += 12;
    char text[NUMBER_TEXT_SIZE];
    Term parsed = dict_literal(dict, text, number_format(&number, text), number_datatype(&number));
    Number again;
    CU_ASSERT_FATAL(dict_number(dict, &number) == parsed && term_number(parsed, &again));
    CU_ASSERT_FATAL(number_compare(&number, &again) == ORDER_EQUAL);
  }
  dict_free(dict);
}
