#include "sparql/sum.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "rdf/arithmetic.h"

enum { FIXED_POINT = 64 };

struct SumExtra {
  KeptWide *spilled; /* the rest of the total of integers and decimals, times 10^38 */
  Int128 fixed;      /* the total of floats and doubles of everyday size, times 2^FIXED_POINT */
  KeptWide *reals;   /* the total of the other finite ones */
  int64_t float_count, double_count, error_count;
  int64_t nan_count, infinity_counts[2]; /* positive, negative */
};

static SumExtra *extra_of(Sum *sum) {
  if (!sum->extra)
    sum->extra = MEM_NEW(SumExtra);
  return sum->extra;
}

static void spill(Sum *sum, Int128 digits, unsigned scale, int64_t weight) {
  Wide wide;
  wide_from_integer(&wide, digits);
  wide_shift_decimal(&wide, NUMBER_DIGITS_MAX - scale);
  wide_scale(&wide, weight);
  wide_accumulate(&extra_of(sum)->spilled, &wide);
}

static void add_exact(Sum *sum, const Number *number, int64_t weight) {
  Int128 digits = 0;
  if (number->scale > sum->scale) {
    if (__builtin_mul_overflow(sum->digits, powers_of_ten[number->scale - sum->scale], &digits)) {
      spill(sum, sum->digits, sum->scale, 1);
      digits = 0;
    }
    sum->digits = digits;
    sum->scale = number->scale;
  }
  if (__builtin_mul_overflow(number->digits, powers_of_ten[sum->scale - number->scale], &digits) ||
      __builtin_mul_overflow(digits, weight, &digits) ||
      __builtin_add_overflow(sum->digits, digits, &digits))
    spill(sum, number->digits, number->scale, weight);
  else
    sum->digits = digits;
  sum->decimal_count += number->type == NUMBER_DECIMAL ? weight : 0;
}

/* False if the value has bits below the fixed point, or the total would overflow. */
static bool add_fixed(SumExtra *extra, double value, int64_t weight) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  int shift = (int)(bits >> 52 & 0x7ff) - 1075 + FIXED_POINT;
  if (shift < 0 || shift > 64)
    return value == 0;
  Int128 units = (Int128)((bits & ((UINT64_C(1) << 52) - 1)) | UINT64_C(1) << 52) << shift;
  if (__builtin_mul_overflow(value < 0 ? -units : units, weight, &units) ||
      __builtin_add_overflow(extra->fixed, units, &units))
    return false;
  extra->fixed = units;
  return true;
}

static void add_real(SumExtra *extra, const Number *number, int64_t weight) {
  *(number->type == NUMBER_FLOAT ? &extra->float_count : &extra->double_count) += weight;
  if (isnan(number->real)) {
    extra->nan_count += weight;
  } else if (isinf(number->real)) {
    extra->infinity_counts[number->real < 0] += weight;
  } else if (!add_fixed(extra, number->real, weight)) {
    Wide wide;
    wide_from_double(&wide, number->real);
    wide_scale(&wide, weight);
    wide_accumulate(&extra->reals, &wide);
  }
}

static void add_any(Sum *sum, Term value, int64_t weight) {
  Number number;
  if (!term_number(value, &number) || number.is_huge)
    extra_of(sum)->error_count += weight;
  else if (number_is_exact(&number))
    add_exact(sum, &number, weight);
  else
    add_real(extra_of(sum), &number, weight);
}

void sum_add(Sum *sum, Term value, int64_t weight) {
  sum->count += weight;
  unsigned shift = sum->scale - term_inline_scale(value);
  int64_t digits = 0;
  Int128 total = 0;
  if (LIKELY(term_is_inline_number(value) && shift <= INLINE_SCALE_MAX &&
             !__builtin_mul_overflow(term_inline_digits(value), weight, &digits) &&
             !__builtin_add_overflow(sum->digits, (Int128)digits * (int64_t)powers_of_ten[shift],
                                     &total))) {
    sum->digits = total;
    sum->decimal_count += term_tag(value) == TAG_DECIMAL ? weight : 0;
  } else {
    add_any(sum, value, weight);
  }
}

static bool exact_total(const Sum *sum, Number *out) {
  NumberType type = sum->decimal_count ? NUMBER_DECIMAL : NUMBER_INTEGER;
  const KeptWide *spilled = sum->extra ? sum->extra->spilled : NULL;
  *out = number_exact(sum->digits, sum->scale, type);
  if (spilled || sum->digits >= powers_of_ten[NUMBER_DIGITS_MAX] ||
      sum->digits <= -powers_of_ten[NUMBER_DIGITS_MAX]) {
    Wide total;
    Wide rest;
    wide_from_integer(&total, sum->digits);
    wide_shift_decimal(&total, NUMBER_DIGITS_MAX - sum->scale);
    wide_load(&rest, spilled);
    wide_add(&total, &rest);
    if (!number_from_wide(&total, NUMBER_DIGITS_MAX, type, out))
      return false;
  }
  if (type == NUMBER_INTEGER && out->scale)
    number_trim(out);
  return true;
}

static double real_total(const SumExtra *extra, const Number *exact) {
  if (extra->nan_count || (extra->infinity_counts[0] && extra->infinity_counts[1]))
    return NAN;
  if (extra->infinity_counts[0] || extra->infinity_counts[1])
    return extra->infinity_counts[0] ? INFINITY : -INFINITY;
  if (!extra->reals && !exact->digits)
    return ldexp((double)extra->fixed, -FIXED_POINT);
  Wide total;
  Wide part;
  wide_from_integer(&total, extra->fixed);
  total.exponent -= total.count ? FIXED_POINT / 64 : 0;
  wide_load(&part, extra->reals);
  wide_add(&total, &part);
  wide_from_double(&part, number_to_real(exact, NUMBER_DOUBLE));
  wide_add(&total, &part);
  return wide_to_double(&total, false);
}

bool sum_total(const Sum *sum, Number *out) {
  const SumExtra *extra = sum->extra;
  if ((extra && extra->error_count) || !exact_total(sum, out))
    return false;
  if (extra && (extra->double_count || extra->float_count))
    *out = number_real(real_total(extra, out), extra->double_count ? NUMBER_DOUBLE : NUMBER_FLOAT);
  return true;
}

bool sum_mean(const Sum *sum, Number *out) {
  Number count = number_exact(sum->count, 0, NUMBER_INTEGER);
  return sum_total(sum, out) && (!sum->count || number_divide(out, &count, out));
}

void sum_free(Sum *sum) {
  if (sum->extra) {
    mem_free(sum->extra->spilled);
    mem_free(sum->extra->reals);
    mem_free(sum->extra);
  }
  *sum = (Sum){0};
}

static void shift_kept(KeptWide **kept, unsigned places) {
  Wide wide;
  wide_load(&wide, *kept);
  wide_shift_decimal(&wide, places);
  wide_keep(kept, &wide);
}

void spread_add(Spread *spread, Term value, int64_t weight) {
  spread->count += weight;
  Number number;
  if (!term_number(value, &number) || number.is_huge) {
    spread->error_count += weight;
    return;
  }
  if (!number_is_exact(&number) && !isfinite(number.real)) {
    spread->non_finite_count += weight;
    return;
  }
  if (number.scale > spread->scale) {
    shift_kept(&spread->total, number.scale - spread->scale);
    shift_kept(&spread->squares, 2 * (number.scale - spread->scale));
    spread->scale = number.scale;
  }
  Wide scaled;
  Wide square;
  if (number_is_exact(&number))
    wide_from_integer(&scaled, number.digits);
  else
    wide_from_double(&scaled, number.real);
  wide_shift_decimal(&scaled, spread->scale - number.scale);
  wide_multiply(&square, &scaled, &scaled);
  wide_scale(&scaled, weight);
  wide_scale(&square, weight);
  wide_accumulate(&spread->total, &scaled);
  wide_accumulate(&spread->squares, &square);
}

/* The nearest double to value / (a b 10^places). */
static double nearest_quotient(Wide *value, int64_t a, int64_t b, unsigned places) {
  /* Each divisor takes off at most one limb, and two whole ones must remain. */
  int lowest = value->exponent + value->count - (int)(places / 18 + 6);
  lowest = lowest < value->exponent ? lowest : value->exponent;
  bool was_cut = wide_divide(value, (uint64_t)a, lowest);
  was_cut |= wide_divide(value, (uint64_t)b, lowest);
  while (places) {
    unsigned step = places < 18 ? places : 18;
    was_cut |= wide_divide(value, (uint64_t)powers_of_ten[step], lowest);
    places -= step;
  }
  return wide_to_double(value, was_cut);
}

bool spread_variance(const Spread *spread, bool of_sample, double *out) {
  int64_t freedom = spread->count - of_sample;
  if (spread->error_count || freedom < 1)
    return false;
  /* n Σx² − (Σx)² cancels badly in floating point, but here nothing is lost. */
  Wide total;
  Wide square;
  Wide scatter;
  wide_load(&total, spread->total);
  wide_multiply(&square, &total, &total);
  wide_scale(&square, -1);
  wide_load(&scatter, spread->squares);
  wide_scale(&scatter, spread->count);
  wide_add(&scatter, &square);
  if (spread->non_finite_count)
    *out = NAN;
  else
    *out =
        scatter.count ? nearest_quotient(&scatter, spread->count, freedom, 2 * spread->scale) : 0;
  return true;
}

void spread_free(Spread *spread) {
  mem_free(spread->total);
  mem_free(spread->squares);
  *spread = (Spread){0};
}
