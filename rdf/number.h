/* The values of numeric literals.
 *
 * Integers and decimals are exact: at most 38 significant digits, and 38 after the point. Further
 * fraction digits are cut off, and a greater whole part is an error. A longer literal is still a
 * number, and compares by all of its digits. */
#ifndef WEIR_RDF_NUMBER_H
#define WEIR_RDF_NUMBER_H

#include "base/wide.h"
#include "rdf/dict.h"
#include "rdf/real.h"

enum { NUMBER_DIGITS_MAX = 38, QUOTIENT_SCALE = 18, NUMBER_TEXT_SIZE = 48 };

/* In order of promotion. */
typedef enum { NUMBER_INTEGER, NUMBER_DECIMAL, NUMBER_FLOAT, NUMBER_DOUBLE } NumberType;

typedef struct {
  union {
    Int128 digits; /* an exact number is digits / 10^scale */
    double real;
  };
  const char *text; /* borrowed: the lexical form, if `digits` could not hold all of it */
  uint32_t length;
  uint8_t type; /* a NumberType */
  uint8_t scale;
  bool is_huge; /* the whole part did not fit either, and `digits` gives only the sign */
} Number;

/* How two values compare, as bits, so that an operator is a mask. */
typedef enum {
  ORDER_NONE = 0, /* NaN, or durations that differ and have no order */
  ORDER_LESS = 1,
  ORDER_EQUAL = 2,
  ORDER_GREATER = 4
} Order;

#define SIGN_OF_DIFFERENCE(a, b) (((a) > (b)) - ((a) < (b)))

static inline Order order_of_sign(int sign) {
  return sign < 0 ? ORDER_LESS : sign ? ORDER_GREATER : ORDER_EQUAL;
}

static inline bool datatype_is_numeric(Datatype datatype) {
  return datatype >= TYPE_DOUBLE && datatype <= TYPE_POSITIVE_INTEGER;
}

static inline bool number_is_exact(const Number *number) {
  return number->type <= NUMBER_DECIMAL;
}

static inline Number number_exact(Int128 digits, unsigned scale, NumberType type) {
  return (Number){.digits = digits, .type = (uint8_t)type, .scale = (uint8_t)scale};
}

static inline Number number_real(double value, NumberType type) {
  return (Number){.real = type == NUMBER_FLOAT ? (float)value : value, .type = (uint8_t)type};
}

static inline bool term_is_inline_number(Term term) {
  return (unsigned)term_tag(term) - TAG_INTEGER < 2;
}

/* An inline integer or decimal is digits / 10^scale. */
static inline int64_t term_inline_digits(Term term) {
  return term_tag(term) == TAG_INTEGER ? term_integer_value(term) : term_decimal_digits(term);
}

static inline unsigned term_inline_scale(Term term) {
  return term_tag(term) == TAG_INTEGER ? 0 : term_decimal_scale(term);
}

/* False unless the text is valid for the datatype, which is numeric. */
bool number_parse(const char *text, size_t length, Datatype datatype, Number *out);

/* False unless the term is a well-formed numeric literal. */
static inline bool term_number(Term term, Number *out) {
  if (term_is_inline_number(term)) {
    *out = number_exact(term_inline_digits(term), term_inline_scale(term),
                        term_tag(term) == TAG_INTEGER ? NUMBER_INTEGER : NUMBER_DECIMAL);
    return true;
  }
  const TermEntry *entry = term_entry(term);
  return term_has_entry(term) && datatype_is_numeric(entry->datatype) &&
         number_parse(entry->text, entry->length, entry->datatype, out);
}

/* The nearest double to a numeric term, which may be NaN; false for any other term.
 *
 * If `a < b` holds in SPARQL, a's double is at most b's. If `a = b` holds they are equal, except
 * that an xsd:float equals each integer or decimal that rounds to it (a part in 2^24 away). */
bool term_to_double(Term term, double *out);

static inline bool term_is_double(Term term) {
  return term_has_entry(term) && term_entry(term)->datatype == TYPE_DOUBLE;
}

/* False unless both are numbers and one is an xsd:double, to which SPARQL promotes the other. */
static inline bool terms_as_doubles(Term a, Term b, double *left, double *right) {
  return (term_is_double(a) || term_is_double(b)) && term_to_double(a, left) &&
         term_to_double(b, right);
}

/* The nearest float if `type` is NUMBER_FLOAT, else the nearest double. */
double number_to_real(const Number *number, NumberType type);

/* As SPARQL's operators compare, after promotion. */
Order number_compare(const Number *a, const Number *b);

/* By true value, with no promotion, so it is transitive. NaN comes first. */
int number_compare_exactly(const Number *a, const Number *b);

Datatype number_datatype(const Number *number);

/* Drops the zeros at the end of an exact number's fraction. */
void number_trim(Number *number);

/* Writes an exact number with no point if it is whole, and returns its length. */
size_t number_format_plain(const Number *number, char out[NUMBER_TEXT_SIZE]);

/* Writes the canonical form (2, 2.0 or 2.0E0) with no terminator, and returns its length. */
size_t number_format(const Number *number, char out[NUMBER_TEXT_SIZE]);

/* The canonical literal of digits / 10^scale, or 0 if that is not inline or `digits` needs more
 * than a word. An integer's scale is 0. */
static inline Term term_try_number(Int128 wide_digits, unsigned scale, bool is_integer) {
  int64_t digits = (int64_t)wide_digits;
  if (digits != wide_digits)
    return 0;
  if (is_integer)
    return digits <= INLINE_INTEGER_MAX && digits >= -INLINE_INTEGER_MAX
               ? term_inline_integer(digits)
               : 0;
  for (; scale > 1 && digits % 10 == 0; scale--)
    digits /= 10;
  if ((!scale && __builtin_mul_overflow(digits, 10, &digits)) || scale > INLINE_SCALE_MAX ||
      digits > INLINE_DIGITS_MAX || digits < -INLINE_DIGITS_MAX)
    return 0;
  return term_inline_decimal(digits, scale ? scale : 1);
}

/* The literal in canonical form. The number is not huge. */
Term dict_number(Dict *dict, const Number *number);

#endif
