#include "rdf/number.h"

#include <math.h>
#include <string.h>

#include "rdf/chars.h"

#define UNBOUNDED ((Int128)1 << 126)

static const struct {
  Int128 least, most; /* UNBOUNDED sets no limit */
} integer_ranges[TYPE_POSITIVE_INTEGER + 1] = {
    [TYPE_LONG] = {INT64_MIN, INT64_MAX},         [TYPE_INT] = {INT32_MIN, INT32_MAX},
    [TYPE_SHORT] = {INT16_MIN, INT16_MAX},        [TYPE_BYTE] = {INT8_MIN, INT8_MAX},
    [TYPE_UNSIGNED_LONG] = {0, UINT64_MAX},       [TYPE_UNSIGNED_INT] = {0, UINT32_MAX},
    [TYPE_UNSIGNED_SHORT] = {0, UINT16_MAX},      [TYPE_UNSIGNED_BYTE] = {0, UINT8_MAX},
    [TYPE_NON_POSITIVE_INTEGER] = {UNBOUNDED, 0}, [TYPE_NEGATIVE_INTEGER] = {UNBOUNDED, -1},
    [TYPE_NON_NEGATIVE_INTEGER] = {0, UNBOUNDED}, [TYPE_POSITIVE_INTEGER] = {1, UNBOUNDED},
};

static bool is_in_range(Int128 value, Datatype datatype) {
  Int128 least = integer_ranges[datatype].least;
  Int128 most = integer_ranges[datatype].most;
  return (least == UNBOUNDED || value >= least) && (most == UNBOUNDED || value <= most);
}

static bool parse_exact(const char *text, size_t length, NumberType type, Number *out) {
  const char *end = text + length;
  bool has_point = false;
  bool has_digit = false;
  *out = number_exact(0, 0, type);
  for (const char *at = text + (length && (*text == '-' || *text == '+')); at < end; at++) {
    if (*at == '.' && type == NUMBER_DECIMAL && !has_point) {
      has_point = true;
      continue;
    }
    if (!char_is_digit((unsigned char)*at))
      return false;
    has_digit = true;
    if (out->digits < powers_of_ten[NUMBER_DIGITS_MAX - 1] && out->scale < NUMBER_DIGITS_MAX) {
      out->digits = out->digits * 10 + (*at - '0');
      out->scale += has_point;
    } else if (*at != '0' || !has_point) {
      out->is_huge |= !has_point;
      out->text = text;
      out->length = (uint32_t)length;
    }
  }
  if (has_digit && *text == '-')
    out->digits = -out->digits;
  return has_digit;
}

bool number_parse(const char *text, size_t length, Datatype datatype, Number *out) {
  if (datatype == TYPE_DOUBLE || datatype == TYPE_FLOAT) {
    *out = number_real(0, datatype == TYPE_FLOAT ? NUMBER_FLOAT : NUMBER_DOUBLE);
    return real_parse(text, length, datatype == TYPE_FLOAT, &out->real);
  }
  return parse_exact(text, length, datatype == TYPE_DECIMAL ? NUMBER_DECIMAL : NUMBER_INTEGER,
                     out) &&
         (datatype <= TYPE_INTEGER || is_in_range(out->digits, datatype));
}

static Uint128 magnitude(const Number *exact) {
  return (Uint128)(exact->digits < 0 ? -exact->digits : exact->digits);
}

double number_to_real(const Number *number, NumberType type) {
  bool is_float = type == NUMBER_FLOAT;
  if (!number_is_exact(number))
    return is_float ? (float)number->real : number->real;
  if (!number->scale && !is_float && number->digits == (int64_t)number->digits)
    return (double)(int64_t)number->digits;
  double value = 0;
  if (number->text && real_parse(number->text, number->length, is_float, &value))
    return value;
  value = real_from_digits(magnitude(number), -number->scale, is_float);
  return number->digits < 0 ? -value : value;
}

bool term_to_double(Term term, double *out) {
  if (term_tag(term) == TAG_INTEGER) {
    *out = (double)term_integer_value(term);
    return true;
  }
  if (term_is_double(term))
    return real_parse(term_entry(term)->text, term_entry(term)->length, false, out);
  Number number;
  if (!term_number(term, &number))
    return false;
  *out = number_to_real(&number, NUMBER_DOUBLE);
  return true;
}

/* A decimal's text, with no zero before its whole part or after its fraction. */
typedef struct {
  int sign;
  const char *digits;
  size_t length, whole_length;
} Spelling;

static Spelling spell(const Number *finite, char room[REAL_EXPANSION_SIZE]) {
  const char *at = finite->text ? finite->text : room;
  const char *end = at;
  if (finite->text)
    end += finite->length;
  else
    end += number_is_exact(finite) ? number_format(finite, room) : real_expand(finite->real, room);
  int sign = *at == '-' ? -1 : 1;
  while (at < end && (*at == '-' || *at == '+' || *at == '0'))
    at++;
  const char *point = memchr(at, '.', (size_t)(end - at));
  while (point && end > point && (end[-1] == '0' || end[-1] == '.'))
    end--;
  return (Spelling){at == end ? 0 : sign, at, (size_t)(end - at),
                    (size_t)((point ? point : end) - at)};
}

static int compare_spelled(const Number *a, const Number *b) {
  char rooms[2][REAL_EXPANSION_SIZE];
  Spelling left = spell(a, rooms[0]);
  Spelling right = spell(b, rooms[1]);
  if (left.sign != right.sign)
    return SIGN_OF_DIFFERENCE(left.sign, right.sign);
  int order = SIGN_OF_DIFFERENCE(left.whole_length, right.whole_length);
  if (!order)
    order =
        memcmp(left.digits, right.digits, left.length < right.length ? left.length : right.length);
  if (!order)
    order = SIGN_OF_DIFFERENCE(left.length, right.length);
  return left.sign * SIGN_OF_DIFFERENCE(order, 0);
}

static int compare_exact(const Number *a, const Number *b) {
  if (a->text || b->text)
    return compare_spelled(a, b);
  if (a->scale > b->scale)
    return -compare_exact(b, a);
  Int128 aligned = 0;
  if (__builtin_mul_overflow(a->digits, powers_of_ten[b->scale - a->scale], &aligned))
    return SIGN_OF_DIFFERENCE(a->digits, 0);
  return SIGN_OF_DIFFERENCE(aligned, b->digits);
}

Order number_compare(const Number *a, const Number *b) {
  NumberType type = a->type > b->type ? a->type : b->type;
  if (type <= NUMBER_DECIMAL)
    return order_of_sign(compare_exact(a, b));
  double left = number_to_real(a, type);
  double right = number_to_real(b, type);
  return isunordered(left, right) ? ORDER_NONE : order_of_sign(SIGN_OF_DIFFERENCE(left, right));
}

int number_compare_exactly(const Number *a, const Number *b) {
  if (number_is_exact(a) && number_is_exact(b))
    return compare_exact(a, b);
  /* Rounding keeps order, so only a tie needs a closer look. */
  double left = number_to_real(a, NUMBER_DOUBLE);
  double right = number_to_real(b, NUMBER_DOUBLE);
  if (isunordered(left, right))
    return !isnan(left) - !isnan(right);
  if (left != right || number_is_exact(a) == number_is_exact(b))
    return SIGN_OF_DIFFERENCE(left, right);
  if (isinf(left))
    return (left > 0) == number_is_exact(b) ? 1 : -1;
  return compare_spelled(a, b);
}

Datatype number_datatype(const Number *number) {
  static const Datatype datatypes[] = {TYPE_INTEGER, TYPE_DECIMAL, TYPE_FLOAT, TYPE_DOUBLE};
  return datatypes[number->type];
}

void number_trim(Number *number) {
  if (magnitude(number) >> 64) {
    for (; number->scale && !(number->digits & 1) && number->digits % 10 == 0; number->scale--)
      number->digits /= 10;
    return;
  }
  uint64_t digits = (uint64_t)magnitude(number);
  number->scale = digits ? (uint8_t)(number->scale - digits_trim(&digits, number->scale)) : 0;
  number->digits = number->digits < 0 ? -(Int128)digits : (Int128)digits;
}

size_t number_format_plain(const Number *number, char out[NUMBER_TEXT_SIZE]) {
  Number trimmed = *number;
  number_trim(&trimmed);
  char digits[NUMBER_TEXT_SIZE];
  size_t count = digits_write(magnitude(&trimmed), digits);
  size_t whole = count > trimmed.scale ? count - trimmed.scale : 0;
  char *at = out;
  if (trimmed.digits < 0)
    *at++ = '-';
  *at = '0';
  memcpy(at, digits, whole);
  at += whole ? whole : 1;
  if (trimmed.scale) {
    *at++ = '.';
    for (size_t place = count; place < trimmed.scale; place++)
      *at++ = '0';
    memcpy(at, digits + whole, count - whole);
    at += count - whole;
  }
  return (size_t)(at - out);
}

size_t number_format(const Number *number, char out[NUMBER_TEXT_SIZE]) {
  if (!number_is_exact(number))
    return real_format(number->real, number->type == NUMBER_FLOAT, out);
  size_t length = number_format_plain(number, out);
  if (number->type == NUMBER_DECIMAL && !memchr(out, '.', length)) {
    out[length++] = '.';
    out[length++] = '0';
  }
  return length;
}

Term dict_number(Dict *dict, const Number *number) {
  Term term = number_is_exact(number)
                  ? term_try_number(number->digits, number->scale, number->type == NUMBER_INTEGER)
                  : 0;
  char text[NUMBER_TEXT_SIZE];
  return term ? term
              : dict_literal(dict, text, number_format(number, text), number_datatype(number));
}
