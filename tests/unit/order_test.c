#include "rdf/order.h"

#include <stdio.h>

#include "base/memory.h"
#include "base/sort.h"
#include "tests/unit/harness.h"
#include "tests/unit/notation.h"

/* In ascending order. One that starts with '=' has the value of the one before it. */
static const char *const ascending[] = {"error",
                                        "_:a",
                                        "_:b",
                                        "<urn:a>",
                                        "<urn:ab>",
                                        "NaN^^double",
                                        "=NaN^^float",
                                        "-INF^^double",
                                        "-100000000000000000000000000000000000000001^^integer",
                                        "-100000000000000000000000000000000000000000^^integer",
                                        "-2^^byte",
                                        "-0.0^^double",
                                        "=0^^integer",
                                        "=0.00^^decimal",
                                        "0.1^^decimal",
                                        "0.10000000000000000000000000000000000000000001^^decimal",
                                        "0.1^^double",
                                        "0.1^^float",
                                        "01^^integer",
                                        "=1^^decimal",
                                        "=1^^int",
                                        "=1^^integer",
                                        "=1.0^^decimal",
                                        "=1e0^^double",
                                        "9007199254740992^^double",
                                        "9007199254740993^^integer",
                                        "9007199254740994^^double",
                                        "1e300^^double",
                                        "INF^^double",
                                        "0^^boolean",
                                        "=false^^boolean",
                                        "1^^boolean",
                                        "=true^^boolean",
                                        "-0044-03-15T12:00:00Z^^dateTime",
                                        "2026-01-01T01:00:00+02:00^^dateTime",
                                        "2025-12-31T24:00:00Z^^dateTime",
                                        "=2026-01-01T00:00:00^^dateTime",
                                        "=2026-01-01T00:00:00Z^^dateTime",
                                        "2026-01-01T00:00:00.0000001Z^^dateTimeStamp",
                                        "1999-12-31^^date",
                                        "09:00:00^^time",
                                        "-P1D^^duration",
                                        "P1D^^duration",
                                        "=PT24H^^dayTimeDuration",
                                        "P1M^^yearMonthDuration",
                                        "P31D^^duration",
                                        "",
                                        "a",
                                        "a@de",
                                        "a@en",
                                        "b",
                                        "\xef\xbf\xbd",
                                        "\xf0\x90\x80\x80",
                                        "300^^byte",
                                        "a^^integer",
                                        "a^^unknown"};

TEST(order, every_pair_is_in_order_across_dictionaries) {
  Dict *dicts[] = {dict_new(), dict_new_private()};
  for (size_t i = 0; i < COUNT_OF(ascending); i++) {
    Term a = notation_read(dicts[0], ascending[i] + (*ascending[i] == '='));
    bool is_tie = true;
    for (size_t j = i; j < COUNT_OF(ascending); j++) {
      Term b = notation_read(dicts[1], ascending[j] + (*ascending[j] == '='));
      is_tie = is_tie && (i == j || *ascending[j] == '=');
      bool is_right =
          (i == j ? !term_compare(a, b) : term_compare(a, b) < 0 && term_compare(b, a) > 0) &&
          (is_tie ? !term_compare_value(a, b) : term_compare_value(a, b) < 0) &&
          term_same(a, b) == (i == j);
      if (!is_right)
        printf("%s and %s are out of order\n", ascending[i], ascending[j]);
      CU_ASSERT(is_right);
    }
  }
  dict_free(dicts[0]);
  dict_free(dicts[1]);
}

static int compare_terms(const void *a, const void *b, void *context) {
  (void)context;
  return term_compare(*(const Term *)a, *(const Term *)b);
}

/* Promotion makes many of these equal to others that differ from each other. */
TEST(order, is_transitive_among_close_numbers) {
  static const char *const stems[] = {"1677721",
                                      "900719925474099",
                                      "0.1000000000000000",
                                      "-1677721",
                                      "9999999999999999999999999999999999999",
                                      "0.",
                                      "-0."};
  static const char *const types[] = {"integer", "decimal", "float", "double", "long"};
  uint64_t seed = 8;
  Dict *dict = dict_new();
  Term terms[300];
  for (size_t i = 0; i < COUNT_OF(terms); i++) {
    char text[80];
    const char *stem = stems[harness_random(&seed, COUNT_OF(stems))];
    int ending = (int)harness_random(&seed, 12);
    (void)snprintf(text, sizeof text, "%s%d^^%s", stem, ending,
                   types[harness_random(&seed, COUNT_OF(types))]);
    terms[i] = notation_read(dict, text);
  }
  sort_items(terms, COUNT_OF(terms), sizeof *terms, compare_terms, NULL);
  for (size_t i = 0; i < COUNT_OF(terms); i++)
    for (size_t j = i; j < COUNT_OF(terms); j++)
      CU_ASSERT_FATAL(terms[i] == terms[j] || (term_compare(terms[i], terms[j]) < 0 &&
                                               term_compare(terms[j], terms[i]) > 0));
  dict_free(dict);
}
