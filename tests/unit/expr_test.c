#include "sparql/expr.h"

#include <stdio.h>

#include "base/buffer.h"
#include "rdf/vocab.h"
#include "sparql/parser.h"
#include "tests/unit/harness.h"
#include "tests/unit/notation.h"

/* Stands for a pattern whose own filter builds strings. Its data is the context. */
static bool exists_with_filter(void *data, const Expr *exists, const Term *row) {
  ExprContext *context = data;
  context->entropy++;
  return expr_test(exists->pattern->expr, row, context);
}

static const char *evaluate_with(const WeirFunctions *functions, const char *expression) {
  Buffer query = {0};
  buffer_printf(&query,
                "PREFIX xsd: <" NS_XSD "> PREFIX math: <" NS_MATH "> BASE <http://a/b/>\n"
                "SELECT (%s AS ?result) {}",
                expression);
  ExprContext context = {
      .dict = dict_new(), .now = 1500000, .entropy = 1, .exists = exists_with_filter};
  context.exists_data = &context;
  const WeirSource source = {.name = "test", .text = query.bytes, .length = query.length};
  const ParseOptions options = {
      .grammar = GRAMMAR_QUERY, .dict = context.dict, .functions = functions};
  static WeirError error;
  const char *result = error.message;
  Script *script = NULL;
  if (script_parse(&source, &options, &script, &error) == WEIR_OK) {
    const Term row[8] = {0};
    const Op *extend = script->statements.items[0]->where->inputs[0];
    result = notation_write(expr_evaluate(extend->expr, row, &context));
    script_free(script);
  }
  expr_context_free(&context);
  dict_free(context.dict);
  buffer_free(&query);
  return result;
}

#define IS(expression, expected) ASSERT_TEXT(evaluate_with(NULL, expression), expected)
#define HOLDS(expression) IS(expression, "true^^boolean")
#define IS_FALSE(expression) IS(expression, "false^^boolean")
#define FAILS(expression) IS(expression, "error")

TEST(expr, logic_has_three_values) {
  HOLDS("?none || 1");
  IS_FALSE("?none && ''");
  FAILS("?none || 0");
  FAILS("!<urn:a>");
  HOLDS("!'x'^^xsd:integer && !'NaN'^^xsd:double && 'a'@en && !BOUND(?none)");
  HOLDS("2 IN (1/0, 2.0)");
  FAILS("2 NOT IN (1/0, 3)");
  HOLDS("?none NOT IN ()");
  IS("IF(1, 01, 1/0)", "01^^integer");
  FAILS("IF(?none, 1, 2)");
  IS("COALESCE(?none, 1/0, 'a')", "a");
}

TEST(expr, comparison) {
  HOLDS("1 = 1.0 && 1 = 1e0 && 01 = '1'^^xsd:byte && 21.50 > 21 && 0.1 = 0.1e0");
  HOLDS("0.1 = '0.1'^^xsd:float && 0.1e0 != '0.1'^^xsd:float");
  HOLDS(
      "1000000000000000000000000000000000000000001 > 1000000000000000000000000000000000000000000");
  HOLDS("'NaN'^^xsd:double != 'NaN'^^xsd:double && !('NaN'^^xsd:double >= 0)");
  HOLDS("'1' != 1 && <urn:a> != 1 && 'a'@en != 'a' && 'a'@EN = 'a'@en && 'a'@en != 'a'^^<urn:t>");
  HOLDS("'a'^^<urn:t> = 'a'^^<urn:t> && 'Z' < 'a' && false < '1'^^xsd:boolean");
  FAILS("'a'^^<urn:t> != 'b'^^<urn:t>");
  FAILS("'300'^^xsd:byte = 300");
  FAILS("<urn:a> <= <urn:a>");
  FAILS("'1' < 2");
  HOLDS("sameTerm(1 + 1, 2) && !sameTerm(01, 1) && sameTerm(CONCAT('a', 'b'), 'ab')");
  FAILS("sameTerm(?none, 1)");
}

TEST(expr, arithmetic) {
  IS("1152921504606846975 * 1152921504606846975", "1329227995784915870597964051066650625^^integer");
  IS("1152921504606846975 + 1", "1152921504606846976^^integer");
  IS("1.50 * 2", "3.0^^decimal");
  IS("4 / 2", "2.0^^decimal");
  IS("'1'^^xsd:float / 3", "3.3333334E-1^^float");
  IS("-1 / 0e0", "-INF^^double");
  FAILS("1 / 0");
  FAILS("1 + '1'");
  IS("-('01'^^xsd:int)", "-1^^integer");
  IS("ABS(-1.50)", "1.5^^decimal");
  IS("ROUND(-2.5)", "-2^^decimal");
  IS("ROUND(0.49999999999999994e0)", "0.0E0^^double");
  IS("ROUND(-0.5e0)", "-0.0E0^^double");
  IS("CEIL(-1.6)", "-1^^decimal");
  IS("FLOOR(-1.1)", "-2^^decimal");
}

TEST(expr, terms) {
  IS("STR(1.50)", "1.50");
  IS("STR(1e0 + 1)", "2.0E0");
  FAILS("STR(BNODE())");
  IS("DATATYPE('a'@en)", "<" NS_RDF "langString>");
  IS("DATATYPE(1 / 2)", "<" NS_XSD "decimal>");
  IS("LANG(STRLANG('a', 'EN-gb'))", "en-GB");
  FAILS("STRLANG('a', 'not a tag')");
  IS("STRDT('5', xsd:integer) + 1", "6^^integer");
  IS("IRI('../c')", "<http://a/c>");
  FAILS("IRI('a b')");
  HOLDS("isNumeric(1) && !isNumeric('1200'^^xsd:byte) && isLiteral(1 + 1) && isBlank(BNODE())");
  HOLDS("BNODE('a') = BNODE('a') && BNODE('a') != BNODE('b') && BNODE() != BNODE()");
  HOLDS("RAND() != RAND() && RAND() >= 0 && RAND() < 1");
  HOLDS("REGEX(STR(UUID()), "
        "'^urn:uuid:[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$')");
}

TEST(expr, exists_leaves_the_outer_evaluation_alone) {
  IS("CONCAT(UCASE('abc'), STR(EXISTS { FILTER(LCASE('XYZ') = 'xyz') }))", "ABCtrue");
  HOLDS("BNODE('a') = IF(EXISTS { FILTER(true) }, BNODE('a'), 0)");
}

TEST(expr, strings) {
  IS("STRLEN('a😀é')", "3^^integer");
  IS("SUBSTR('a😀éz'@fr, 2, 2)", "😀é@fr");
  IS("SUBSTR('12345', 0, 3)", "12");
  IS("SUBSTR('12345', 1.5, 2.6)", "234");
  IS("SUBSTR('12345', 0e0 / 0)", "");
  IS("UCASE('straße ﬁ ǆ'@de)", "STRASSE FI Ǆ@de");
  IS("LCASE('ΟΔΟΣ ΣΑΣ. Σ İ')", "οδος σας. σ i̇");
  IS("STRBEFORE('abc'@en, '')", "@en");
  IS("STRAFTER('abc'@en, 'z')", "");
  IS("STRAFTER('abc'@en, 'a'@en)", "bc@en");
  FAILS("CONTAINS('abc', 'a'@en)");
  HOLDS("STRSTARTS(STR(<urn:a>), 'urn') && STRENDS('ab', '') && !STRENDS('b', 'ab')");
  IS("CONCAT('a'@en, 'b'@en, 'c'@en, 'd'@en, 'e'@en)", "abcde@en");
  IS("CONCAT('a'@en, 'b', 'c'@en)", "abc");
  IS("ENCODE_FOR_URI('é ~/')", "%C3%A9%20~%2F");
  HOLDS("LANGMATCHES('en-GB', 'EN') && !LANGMATCHES('eng', 'en') && !LANGMATCHES('', '*')");
  IS("MD5('abc')", "900150983cd24fb0d6963f7d28e17f72");
  IS("SHA1('abc')", "a9993e364706816aba3e25717850c26c9cd0d89d");
  FAILS("SHA256('abc'@en)");
}

TEST(expr, regular_expressions_are_xpaths) {
  HOLDS("REGEX('É', '^é$', 'i') && REGEX('😀', '^.$') && REGEX('٣', '\\\\d')");
  HOLDS("!REGEX('a\\n', 'a$') && REGEX('a\\nb', '^b$', 'm') && !REGEX('\\r', '.') && REGEX('\\n', "
        "'.', 's')");
  HOLDS("REGEX('a b#', 'a [ ] b #', 'x') && REGEX('A.', 'a.', 'iq') && !REGEX('ab', 'a.', 'q')");
  HOLDS("REGEX('xyz', '^[a-z-[aeiou]]+$') && !REGEX('xaz', '^[a-z-[aeiou]]+$')");
  HOLDS("REGEX('a-1', '^\\\\i\\\\c*$') && REGEX('1', '[\\\\I]') && !REGEX('\\u00a0', '\\\\s')");
  HOLDS("REGEX('é', '\\\\P{IsBasicLatin}') && REGEX('α', '[\\\\p{IsGreek}]') && REGEX('é_+', "
        "'^\\\\w+$')");
  FAILS("REGEX('a', '(')");
  FAILS("REGEX('a', '[a')");
  FAILS("REGEX('a', 'a', 'z')");
  FAILS("REGEX(<urn:a>, 'a')");
  IS("REPLACE('abcd'@en, '(b)|(x)', '[$1$2$3$10\\\\$$0]')", "a[bb0$b]cd@en");
  IS("REPLACE('a.b', '.', '$', 'q')", "a$b");
  IS("REPLACE('aaa', '^a', '')", "aa");
  FAILS("REPLACE('a', 'b*', 'x')");
  FAILS("REPLACE('a', 'b', '$')");
}

TEST(expr, a_runaway_match_is_an_error) {
  FAILS("REGEX('aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!', '^(a|aa)+$')");
}

#define AT(text) "'" text "'^^xsd:dateTime"
#define FOR(text) "'" text "'^^xsd:dayTimeDuration"

TEST(expr, times) {
  IS("NOW()", "1970-01-01T00:00:01.5Z^^dateTime");
  IS("YEAR(" AT("1999-12-31T24:00:00-05:00") ")", "2000^^integer");
  IS("HOURS(" AT("1969-12-31T23:59:58.25+05:45") ")", "23^^integer");
  IS("SECONDS(" AT("1969-12-31T23:59:58.250") ")", "58.25^^decimal");
  IS("TIMEZONE(" AT("2026-01-01T00:00:00-05:30") ")", "-PT5H30M^^dayTimeDuration");
  IS("TZ('2026-01-01'^^xsd:date)", "");
  FAILS("DAY('2026-02-29'^^xsd:date)");
  FAILS("HOURS('2026-01-01'^^xsd:date)");
  HOLDS(AT("2026-01-01T02:00:00+02:00") "=" AT("2026-01-01T00:00:00.000000"));
  FAILS("'2026-01-01'^^xsd:date = '2026-01-01Z'^^xsd:date");
  IS("ADJUST(" AT("2026-01-01T01:00:00Z") "," FOR("-PT2H") ")",
     "2025-12-31T23:00:00-02:00^^dateTime");
  IS("ADJUST('10:00:00'^^xsd:time," FOR("PT1H") ")", "10:00:00+01:00^^time");
  IS("ADJUST(" AT("2026-01-01T01:00:00+03:00") ", '')", "2026-01-01T01:00:00^^dateTime");
  IS("weir:epochSeconds(" AT("1970-01-01T01:00:01.5+01:00") ")", "1.5^^decimal");
  IS("weir:dateTime(-0.25)", "1969-12-31T23:59:59.75Z^^dateTime");
}

TEST(expr, durations) {
  IS(AT("2026-03-01T00:00:00.5Z") " - " AT("2026-02-27T23:00:00Z"), "P1DT1H0.5S^^dayTimeDuration");
  IS(AT("2024-01-31T12:00:00+01:00") "+ 'P1M'^^xsd:yearMonthDuration",
     "2024-02-29T12:00:00+01:00^^dateTime");
  IS("'0001-01-01'^^xsd:date - 'P1YT1S'^^xsd:duration", "-0001-12-31^^date");
  IS(FOR("PT2H") "+ '23:00:00'^^xsd:time", "01:00:00^^time");
  FAILS(AT("999999999-12-31T00:00:00") "+" FOR("P1D"));
  IS(FOR("PT90M") " - " FOR("PT1H30M"), "PT0S^^dayTimeDuration");
  IS("2.5 * " FOR("PT1M"), "PT2M30S^^dayTimeDuration");
  IS("'P1Y'^^xsd:yearMonthDuration / 8", "P2M^^yearMonthDuration");
  IS(FOR("PT1H") "/" FOR("PT40M"), "1.5^^decimal");
  HOLDS(
      "'P1M'^^xsd:duration > 'P27D'^^xsd:duration && 'P1M'^^xsd:duration != 'P30D'^^xsd:duration");
  FAILS("'P1M'^^xsd:duration < 'P30D'^^xsd:duration");
  IS("weir:seconds(" FOR("-P1DT0.5S") ")", "-86400.5^^decimal");
  FAILS("weir:seconds('P1M'^^xsd:duration)");
  IS("weir:duration(90)", "PT1M30S^^dayTimeDuration");
  FAILS(
      "COALESCE(xsd:duration('P'), xsd:duration('P1DT'), xsd:duration('P1S'), "
      "xsd:duration('PT1.5M'),"
      "xsd:duration('P1D1Y'), xsd:dayTimeDuration('P1Y'), xsd:duration('P99999999999999999999D'))");
}

TEST(expr, casts) {
  IS("xsd:integer(' +07 ')", "7^^integer");
  IS("xsd:integer(-7.9e0)", "-7^^integer");
  FAILS("xsd:integer('1.5')");
  FAILS("xsd:integer(1e39)");
  IS("xsd:decimal(0.1e0)", "0.1^^decimal");
  FAILS("xsd:decimal('1e0')");
  IS("xsd:double(true)", "1.0E0^^double");
  IS("xsd:byte(127.9)", "127^^byte");
  FAILS("xsd:byte(128)");
  IS("xsd:boolean('0')", "false^^boolean");
  FAILS("xsd:boolean('yes')");
  IS("CONCAT(xsd:string(1.0), xsd:string(-2.50e0), ' ', xsd:string(1e6), xsd:string(-0e0))",
     "1-2.5 1.0E6-0");
  IS("xsd:string(<urn:a>)", "urn:a");
  IS("xsd:dateTime('2026-01-01T00:00:00.10+00:00')", "2026-01-01T00:00:00.1Z^^dateTime");
  IS("xsd:date(" AT("2026-01-01T23:00:00-05:00") ")", "2026-01-01-05:00^^date");
  IS("xsd:yearMonthDuration('P14M3D'^^xsd:duration)", "P1Y2M^^yearMonthDuration");
}

TEST(expr, mathematics) {
  IS("math:pow(2, 10) + weir:sqrt(2.25)", "1.0255E3^^double");
  IS("math:log(-1)", "NaN^^double");
  HOLDS("ABS(math:atan2(1, 0) - math:pi() / 2) < 1e-15");
  IS("ROUND(weir:distance(0, 179.5, 0, -179.5))", "1.11195E5^^double");
  IS("weir:distance(56.1, 10.2, 56.1, 10.2)", "0.0E0^^double");
  FAILS("weir:distance(91, 0, 0, 0)");
}

static void scale_by_data(WeirCall *call, void *factor) {
  double value = 0;
  if (weir_call_number(call, 0, &value))
    weir_call_return_double(call, value * *(double *)factor);
}

static void first_byte(WeirCall *call, void *data) {
  (void)data;
  WeirTermText text;
  weir_term_text(weir_call_term(call, weir_call_count(call) - 1), &text);
  weir_call_return_literal(call, text.text, 1, NULL);
}

TEST(expr, added_functions) {
  WeirFunctions *functions = weir_functions_new();
  WeirError error;
  double factor = 3;
  CU_ASSERT(weir_functions_add(functions, "urn:scale", 1, 1, scale_by_data, &factor, &error) ==
            WEIR_OK);
  CU_ASSERT(weir_functions_add(functions, "urn:first", 1, 9, first_byte, NULL, &error) == WEIR_OK);
  CU_ASSERT(weir_functions_add(functions, "urn:first", 1, 1, first_byte, NULL, &error) ==
            WEIR_BAD_INPUT);
  ASSERT_TEXT(error.message, "the name <urn:first> is taken");
  CU_ASSERT(weir_functions_add(functions, "first", 1, 1, first_byte, NULL, &error) ==
            WEIR_BAD_INPUT);
  ASSERT_TEXT(evaluate_with(functions, "<urn:scale>(1 / 2)"), "1.5E0^^double");
  ASSERT_TEXT(evaluate_with(functions, "<urn:scale>('a')"), "error");
  ASSERT_TEXT(evaluate_with(functions, "<urn:first>(1, 2, 3, 4, 50 + 1)"), "5");
  ASSERT_TEXT(evaluate_with(functions, "<urn:first>('é')"), "error");
  weir_functions_free(functions);
}
