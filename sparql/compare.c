/* The six comparison operators (SPARQL 1.1 section 17.3).
 *
 * Values of two types that weir knows are unequal, and have no order. A literal with an unknown
 * datatype or an ill-formed text might equal any other typed literal, so asking is an error. */
#include "rdf/calendar.h"
#include "rdf/order.h"
#include "sparql/value.h"

static bool is_equality(CallKind kind) {
  return kind == CALL_EQUAL || kind == CALL_NOT_EQUAL;
}

static Truth by_order(Order order, CallKind kind) {
  return (Truth)(kind == CALL_NOT_EQUAL ? order != ORDER_EQUAL
                                        : (order & comparison_mask(kind)) != 0);
}

static Truth by_equality(bool is_equal, CallKind kind) {
  return is_equality(kind) ? (Truth)(is_equal == (kind == CALL_EQUAL)) : TRUTH_ERROR;
}

static Truth compare_strings(const String *a, const String *b, CallKind kind) {
  if (!is_equality(kind) && !a->language && !b->language)
    return by_order(order_of_sign(text_compare(a->text, a->length, b->text, b->length)), kind);
  bool same_language = a->language && b->language ? strcmp(a->language, b->language) == 0
                                                  : a->language == b->language;
  return by_equality(
      same_language && a->length == b->length && memcmp(a->text, b->text, a->length) == 0, kind);
}

static Truth compare_moments(const Moment *a, const Moment *b, CallKind kind) {
  if (a->datatype != b->datatype)
    return by_equality(false, kind);
  Int128 difference = a->instant - b->instant;
  /* The implicit zone is UTC, but the W3C's open-world tests leave that of a date unknown. */
  if (a->datatype == TYPE_DATE && a->has_zone != b->has_zone &&
      (difference < 0 ? -difference : difference) <= ZONE_MINUTES_MAX * ATTOS_PER_MINUTE)
    return TRUTH_ERROR;
  return by_order(order_of_sign(SIGN_OF_DIFFERENCE(difference, 0)), kind);
}

/* How far a duration leads from the start of a month, counted from the year 0. */
static Int128 reach(const Duration *duration, int64_t from_month) {
  int64_t month = from_month + duration->months;
  int64_t year = floor_divide(month, 12);
  return calendar_days(year, (int)(month - year * 12) + 1, 1) * ATTOS_PER_DAY + duration->attos;
}

static Truth compare_durations(const Duration *a, const Duration *b, CallKind kind) {
  if (a->months == b->months)
    return by_order(order_of_sign(SIGN_OF_DIFFERENCE(a->attos, b->attos)), kind);
  /* XSD orders two durations only if they agree from each of these months. */
  static const int starts[] = {1696 * 12 + 8, 1697 * 12 + 1, 1903 * 12 + 2, 1903 * 12 + 6};
  unsigned seen = 0;
  for (size_t i = 0; i < COUNT_OF(starts); i++)
    seen |= order_of_sign(SIGN_OF_DIFFERENCE(reach(a, starts[i]), reach(b, starts[i])));
  return seen == ORDER_LESS || seen == ORDER_GREATER ? by_order(seen, kind)
                                                     : by_equality(false, kind);
}

/* True for an IRI, a blank node or a string with a language: no typed literal equals it. */
static bool is_only_itself(const Value *value) {
  return value_term_kind(value) != WEIR_LITERAL ||
         (value->kind == VALUE_STRING && value->string.language);
}

Truth value_compare(Value *a, Value *b, CallKind kind) {
  if (value_is_error(a) || value_is_error(b))
    return TRUTH_ERROR;
  ValueKind left = value_decode(a);
  ValueKind right = value_decode(b);
  if (left == VALUE_TERM || right == VALUE_TERM) {
    bool is_same = term_same(a->term, b->term);
    return is_same || is_only_itself(a) || is_only_itself(b) ? by_equality(is_same, kind)
                                                             : TRUTH_ERROR;
  }
  switch (left == right ? left : VALUE_TERM) {
  case VALUE_NUMBER:
    return by_order(number_compare(&a->number, &b->number), kind);
  case VALUE_STRING:
    return compare_strings(&a->string, &b->string, kind);
  case VALUE_BOOLEAN:
    return by_order(order_of_sign(a->boolean - b->boolean), kind);
  case VALUE_MOMENT:
    return compare_moments(&a->moment, &b->moment, kind);
  case VALUE_DURATION:
    return compare_durations(&a->duration, &b->duration, kind);
  default:
    return by_equality(false, kind);
  }
}
