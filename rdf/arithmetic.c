#include "rdf/arithmetic.h"

#include <math.h>

static NumberType promoted(const Number *a, const Number *b) {
  return a->type > b->type ? a->type : b->type;
}

static bool fits(Int128 digits) {
  return digits < powers_of_ten[NUMBER_DIGITS_MAX] && digits > -powers_of_ten[NUMBER_DIGITS_MAX];
}

static bool set_real(double value, NumberType type, Number *out) {
  *out = number_real(value, type);
  return true;
}

static bool set_exact(Int128 digits, unsigned scale, NumberType type, Number *out) {
  *out = number_exact(digits, scale, type);
  return true;
}

void wide_shift_decimal(Wide *value, unsigned places) {
  while (places) {
    unsigned step = places < 18 ? places : 18;
    wide_scale(value, (int64_t)powers_of_ten[step]);
    places -= step;
  }
}

bool number_from_wide(Wide *digits, unsigned scale, NumberType type, Number *out) {
  Int128 narrow = 0;
  for (; scale > NUMBER_DIGITS_MAX || !wide_to_integer(digits, &narrow) || !fits(narrow); scale--) {
    if (!scale)
      return false;
    wide_divide(digits, 10, 0);
  }
  return set_exact(narrow, scale, type, out);
}

/* `a` has no more places than `b`. */
static bool add_exact(const Number *a, const Number *b, NumberType type, Number *out) {
  unsigned shift = b->scale - a->scale;
  Int128 sum = a->digits;
  if ((!shift || !__builtin_mul_overflow(sum, powers_of_ten[shift], &sum)) &&
      !__builtin_add_overflow(sum, b->digits, &sum) && fits(sum))
    return set_exact(sum, b->scale, type, out);
  Wide left;
  Wide right;
  wide_from_integer(&left, a->digits);
  wide_from_integer(&right, b->digits);
  wide_shift_decimal(&left, shift);
  wide_add(&left, &right);
  return number_from_wide(&left, b->scale, type, out);
}

bool number_add(const Number *a, const Number *b, Number *out) {
  NumberType type = promoted(a, b);
  if (type >= NUMBER_FLOAT)
    return set_real(number_to_real(a, type) + number_to_real(b, type), type, out);
  if (a->is_huge || b->is_huge)
    return false;
  return a->scale <= b->scale ? add_exact(a, b, type, out) : add_exact(b, a, type, out);
}

bool number_negate(const Number *a, Number *out) {
  if (!number_is_exact(a))
    return set_real(-a->real, a->type, out);
  return !a->is_huge && set_exact(-a->digits, a->scale, a->type, out);
}

bool number_subtract(const Number *a, const Number *b, Number *out) {
  NumberType type = promoted(a, b);
  if (type >= NUMBER_FLOAT)
    return set_real(number_to_real(a, type) - number_to_real(b, type), type, out);
  Number negated;
  return number_negate(b, &negated) && number_add(a, &negated, out);
}

bool number_multiply(const Number *a, const Number *b, Number *out) {
  NumberType type = promoted(a, b);
  if (type >= NUMBER_FLOAT)
    return set_real(number_to_real(a, type) * number_to_real(b, type), type, out);
  if (a->is_huge || b->is_huge)
    return false;
  unsigned scale = a->scale + b->scale;
  Int128 digits = 0;
  if (!__builtin_mul_overflow(a->digits, b->digits, &digits) && fits(digits) &&
      scale <= NUMBER_DIGITS_MAX)
    return set_exact(digits, scale, type, out);
  Wide factors[2];
  Wide product;
  wide_from_integer(&factors[0], a->digits);
  wide_from_integer(&factors[1], b->digits);
  wide_multiply(&product, &factors[0], &factors[1]);
  return number_from_wide(&product, scale, type, out);
}

/* Long division. The quotient so far is digits / 10^scale, and `rest` is less than `divisor`. */
typedef struct {
  Uint128 digits, rest, divisor;
  int scale;
} Division;

/* Takes up to 18 places at once, when the divisor is one word. */
static void divide_places(Division *division, unsigned places) {
  Uint128 shifted = division->rest * (uint64_t)powers_of_ten[places];
  uint64_t fraction = (uint64_t)(shifted / division->divisor);
  division->rest = shifted - fraction * division->divisor;
  if (!division->rest && fraction)
    places -= digits_trim(&fraction, places);
  division->digits = division->digits * (uint64_t)powers_of_ten[places] + fraction;
  division->scale += (int)places;
}

/* Ten times the rest may not fit, so it is added up modulo the divisor. */
static void divide_one_place(Division *division) {
  Uint128 rest = 0;
  division->digits *= 10;
  for (int i = 0; i < 10; i++) {
    rest += division->rest;
    if (rest >= division->divisor) {
      rest -= division->divisor;
      division->digits++;
    }
  }
  division->rest = rest;
  division->scale++;
}

static bool divide_exact(Number a, const Number *b, Number *out) {
  if (a.scale > QUOTIENT_SCALE)
    number_trim(&a);
  int places = a.scale > QUOTIENT_SCALE ? a.scale : QUOTIENT_SCALE;
  Uint128 dividend = (Uint128)(a.digits < 0 ? -a.digits : a.digits);
  Uint128 divisor = (Uint128)(b->digits < 0 ? -b->digits : b->digits);
  Uint128 whole =
      (dividend | divisor) >> 64 ? dividend / divisor : (uint64_t)dividend / (uint64_t)divisor;
  Division division = {whole, dividend - whole * divisor, divisor, a.scale - b->scale};
  while (division.scale < 0 || (division.rest && division.scale < places)) {
    int wanted = places - division.scale;
    if (divisor >> 64 == 0 && division.digits < (Uint128)powers_of_ten[NUMBER_DIGITS_MAX - 18])
      divide_places(&division, wanted < 18 ? (unsigned)wanted : 18);
    else if (division.digits < (Uint128)powers_of_ten[NUMBER_DIGITS_MAX - 1])
      divide_one_place(&division);
    else
      break;
  }
  Int128 digits = (Int128)division.digits;
  return division.scale >= 0 && set_exact((a.digits < 0) != (b->digits < 0) ? -digits : digits,
                                          (unsigned)division.scale, NUMBER_DECIMAL, out);
}

bool number_divide(const Number *a, const Number *b, Number *out) {
  NumberType type = promoted(a, b);
  if (type >= NUMBER_FLOAT)
    return set_real(number_to_real(a, type) / number_to_real(b, type), type, out);
  return !a->is_huge && !b->is_huge && b->digits && divide_exact(*a, b, out);
}

static double round_real(double value, Rounding rounding) {
  double below = floor(value);
  switch (rounding) {
  case ROUND_DOWN:
    return below;
  case ROUND_UP:
    return ceil(value);
  case ROUND_HALF_UP:
    return value - below >= 0.5 ? ceil(value) : below;
  default:
    return trunc(value);
  }
}

bool number_round(const Number *a, Rounding rounding, Number *out) {
  if (!number_is_exact(a))
    return set_real(round_real(a->real, rounding), a->type, out);
  Int128 unit = powers_of_ten[a->scale];
  Int128 whole = a->digits / unit;
  Int128 rest = a->digits - whole * unit;
  if (rounding != ROUND_TO_ZERO && rest < 0) {
    whole--;
    rest += unit;
  }
  whole += (rounding == ROUND_UP && rest) || (rounding == ROUND_HALF_UP && rest >= unit - rest);
  return !a->is_huge && set_exact(whole, 0, a->type, out);
}

static bool decimal_from_real(const Number *a, Number *out) {
  int exponent = 0;
  Int128 digits =
      a->real == 0 ? 0 : real_to_digits(fabs(a->real), a->type == NUMBER_FLOAT, &exponent);
  Wide wide;
  wide_from_integer(&wide, a->real < 0 ? -digits : digits);
  wide_shift_decimal(&wide, exponent > 0 ? (unsigned)exponent : 0);
  return number_from_wide(&wide, exponent < 0 ? (unsigned)-exponent : 0, NUMBER_DECIMAL, out);
}

bool number_convert(const Number *a, NumberType type, Number *out) {
  if (type >= NUMBER_FLOAT)
    return set_real(number_to_real(a, type), type, out);
  if (!number_is_exact(a)) {
    if (!(fabs(a->real) <= 1e38))
      return false;
    return type == NUMBER_INTEGER ? set_exact((Int128)a->real, 0, type, out)
                                  : decimal_from_real(a, out);
  }
  if (a->is_huge)
    return false;
  return type == NUMBER_INTEGER ? set_exact(a->digits / powers_of_ten[a->scale], 0, type, out)
                                : set_exact(a->digits, a->scale, type, out);
}
