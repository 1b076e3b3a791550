/* Everyday magnitudes are converted in integer arithmetic. The rest go through the C library,
 * which is never shown a decimal point, and whose own is never relied on. */
#include "rdf/real.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "rdf/chars.h"

#define TEN_POWERS(from)                                                                           \
  (from), (from)*10, (from)*100, (from)*1000, (from)*10000, (from)*100000, (from)*1000000,         \
      (from)*10000000, (from)*100000000, (from)*1000000000
#define E10 ((Int128)10000000000)
#define E30 (E10 * E10 * E10)

const Int128 powers_of_ten[POWER_OF_TEN_MAX + 1] = {TEN_POWERS((Int128)1),
                                                    TEN_POWERS(E10),
                                                    TEN_POWERS(E10 *E10),
                                                    E30,
                                                    E30 * 10,
                                                    E30 * 100,
                                                    E30 * 1000,
                                                    E30 * 10000,
                                                    E30 * 100000,
                                                    E30 * 1000000,
                                                    E30 * 10000000,
                                                    E30 * 100000000};

/* Those that a double holds exactly. */
static const double real_powers[] = {TEN_POWERS(1.0), TEN_POWERS(1e10), 1e20, 1e21, 1e22};

enum {
  EXACT_POWER_MAX = 22,
  WORD_DIGITS = 19,      /* always fit in 64 bits */
  DECIDING_DIGITS = 770, /* past these, only whether any digit is not zero affects rounding */
  EXPONENT_CAP = 1000000000
};

/* Fills `out[0..count)` from the right, with leading zeros. */
static void write_padded(uint64_t value, char *out, size_t count) {
  for (; count >= 2; count -= 2, value /= 100) {
    unsigned pair = (unsigned)(value % 100);
    out[count - 1] = (char)('0' + pair % 10);
    out[count - 2] = (char)('0' + pair / 10);
  }
  if (count)
    *out = (char)('0' + value);
}

size_t digits_write(Uint128 value, char *out) {
  if (value >> 64) {
    Uint128 high = value / (Uint128)powers_of_ten[WORD_DIGITS];
    size_t length = digits_write(high, out);
    write_padded((uint64_t)(value - high * (Uint128)powers_of_ten[WORD_DIGITS]), out + length,
                 WORD_DIGITS);
    return length + WORD_DIGITS;
  }
  uint64_t word = (uint64_t)value;
  size_t count = (size_t)(64 - __builtin_clzll(word | 1)) * 1233 >> 12; /* times log10(2) */
  count += (word | 1) >= (uint64_t)powers_of_ten[count];
  write_padded(word, out, count);
  return count;
}

unsigned digits_trim(uint64_t *digits, unsigned most) {
  unsigned dropped = 0;
  if (*digits % 10)
    return 0;
  for (; dropped + 8 <= most && *digits % 100000000 == 0; dropped += 8)
    *digits /= 100000000;
  for (; dropped < most && *digits % 10 == 0; dropped++)
    *digits /= 10;
  return dropped;
}

/* `text` holds digits, and has room for an exponent. */
static double convert_with_library(char *text, size_t length, int64_t exponent, bool is_float) {
  (void)snprintf(text + length, 24, "e%lld", (long long)exponent);
  return is_float ? strtof(text, NULL) : strtod(text, NULL);
}

NEVER_INLINE double convert_inexact(Uint128 digits, int exponent, bool is_float) {
  if (!digits)
    return 0;
  if (exponent <= 0 && exponent >= -WORD_DIGITS) {
    /* The quotient has over 60 bits, so its lowest can stand for the remainder. */
    uint64_t high = (uint64_t)(digits >> 64);
    int shift = high ? __builtin_clzll(high) : 64 + __builtin_clzll((uint64_t)digits);
    Uint128 divisor = (Uint128)powers_of_ten[-exponent];
    Uint128 quotient = (digits << shift) / divisor;
    quotient |= quotient * divisor != digits << shift;
    return is_float ? ldexpf((float)quotient, -shift) : ldexp((double)quotient, -shift);
  }
  char text[64];
  return convert_with_library(text, digits_write(digits, text), exponent, is_float);
}

static inline double convert(Uint128 digits, int exponent, bool is_float) {
  int most = is_float ? 10 : EXACT_POWER_MAX;
  if (digits >= UINT64_C(1) << (is_float ? FLT_MANT_DIG : DBL_MANT_DIG) || exponent > most ||
      exponent < -most)
    return convert_inexact(digits, exponent, is_float);
  /* With exact operands, one operation rounds once. A double has bits enough for a float's. */
  double whole = (double)(int64_t)digits;
  double value = exponent < 0 ? whole / real_powers[-exponent] : whole * real_powers[exponent];
  return is_float ? (float)value : value;
}

double real_from_digits(Uint128 digits, int exponent, bool is_float) {
  return convert(digits, exponent, is_float);
}

/* For a mantissa with more digits than a word holds. `exponent` is that of its last digit. */
NEVER_INLINE double parse_long(const char *at, const char *end, int64_t exponent, bool is_float) {
  char text[DECIDING_DIGITS + 32];
  size_t length = 0;
  bool has_more = false;
  for (; at < end; at++) {
    if (*at == '.' || (*at == '0' && !length))
      continue;
    if (length < DECIDING_DIGITS) {
      text[length++] = *at;
    } else {
      has_more |= *at != '0';
      exponent++;
    }
  }
  text[length++] = has_more ? '1' : '0';
  return convert_with_library(text, length, exponent - 1, is_float);
}

static bool parse_exponent(const char *at, const char *end, int64_t *exponent) {
  if (*at != 'e' && *at != 'E')
    return false;
  at++;
  bool negative = at < end && *at == '-';
  at += at < end && (*at == '-' || *at == '+');
  if (at == end)
    return false;
  int64_t size = 0;
  for (; at < end && char_is_digit((unsigned char)*at); at++)
    size = size < EXPONENT_CAP / 10 ? size * 10 + (*at - '0') : EXPONENT_CAP;
  *exponent += negative ? -size : size;
  return at == end;
}

bool real_parse(const char *text, size_t length, bool is_float, double *out) {
  const char *end = text + length;
  bool negative = length && *text == '-';
  const char *start = text + (length && (*text == '-' || *text == '+'));
  const char *point = NULL;
  const char *at = start;
  uint64_t digits = 0;
  for (; at < end; at++) {
    if (char_is_digit((unsigned char)*at))
      digits = digits * 10 + (uint64_t)(*at - '0');
    else if (*at == '.' && !point)
      point = at;
    else
      break;
  }
  size_t count = (size_t)(at - start) - (point != NULL);
  int64_t exponent = point ? point + 1 - at : 0;
  if (!count) {
    bool is_nan = length == 3 && memcmp(text, "NaN", 3) == 0;
    *out = is_nan ? NAN : INFINITY;
    if (!is_nan && (end - start != 3 || memcmp(start, "INF", 3) != 0))
      return false;
  } else if (at < end && !parse_exponent(at, end, &exponent)) {
    return false;
  } else if (count <= WORD_DIGITS) {
    *out = convert(digits, (int)exponent, is_float);
  } else {
    *out = parse_long(start, at, exponent, is_float);
  }
  if (negative)
    *out = -*out;
  return true;
}

static uint64_t round_with_library(double value, int count, int *exponent) {
  char text[REAL_TEXT_SIZE + 16];
  (void)snprintf(text, sizeof text, "%.*e", count - 1, value);
  const char *mark = strrchr(text, 'e');
  uint64_t digits = 0;
  for (const char *at = text; at < mark; at++)
    if (char_is_digit((unsigned char)*at))
      digits = digits * 10 + (uint64_t)(*at - '0');
  *exponent = (int)strtol(mark + 1, NULL, 10) - (count - 1);
  return digits;
}

/* Rounds to `count` significant digits. */
static uint64_t round_to_digits(double value, int count, int *exponent) {
  int power = 0;
  uint64_t mantissa = (uint64_t)(frexp(value, &power) * 0x1p53);
  int shift = DBL_MANT_DIG - power;
  /* The estimate of the logarithm is right or one too low. */
  int places = count - 1 - (int)floor((power - 1) * 0.30102999566398120);
  if (places < 1 || places > EXACT_POWER_MAX || shift < 1)
    return round_with_library(value, count, exponent);
  Uint128 scaled = mantissa * (Uint128)powers_of_ten[places];
  if (scaled >> shift >= (Uint128)powers_of_ten[count])
    scaled = mantissa * (Uint128)powers_of_ten[--places];
  *exponent = -places;
  Uint128 half_to_even = ((Uint128)1 << (shift - 1)) - 1 + (scaled >> shift & 1);
  return (uint64_t)((scaled + half_to_even) >> shift);
}

uint64_t real_to_digits(double value, bool is_float, int *exponent) {
  int count = is_float ? FLT_DIG : DBL_DIG;
  if (value < (is_float ? FLT_MIN : DBL_MIN))
    count = 1;
  uint64_t digits = 0;
  do {
    digits = round_to_digits(value, count, exponent);
  } while (count++ < DBL_DECIMAL_DIG && real_from_digits(digits, *exponent, is_float) != value);
  *exponent += (int)digits_trim(&digits, WORD_DIGITS);
  return digits;
}

static size_t write_word(char *out, const char *word) {
  size_t length = 0;
  for (; word[length]; length++)
    out[length] = word[length];
  return length;
}

size_t real_format(double value, bool is_float, char out[REAL_TEXT_SIZE]) {
  if (isnan(value))
    return write_word(out, "NaN");
  size_t length = signbit(value) ? write_word(out, "-") : 0;
  if (isinf(value) || value == 0)
    return length + write_word(out + length, value == 0 ? "0.0E0" : "INF");
  int exponent = 0;
  size_t count = digits_write(real_to_digits(fabs(value), is_float, &exponent), out + length + 1);
  out[length] = out[length + 1];
  out[length + 1] = '.';
  length += count + 1;
  exponent += (int)count - 1;
  length += write_word(out + length, count == 1 ? "0E" : "E");
  length += exponent < 0 ? write_word(out + length, "-") : 0;
  return length + digits_write((Uint128)abs(exponent), out + length);
}

size_t real_expand(double value, char out[REAL_EXPANSION_SIZE]) {
  int power = 0;
  (void)frexp(value, &power);
  (void)snprintf(out, REAL_EXPANSION_SIZE, "%.*f", power < DBL_MANT_DIG ? DBL_MANT_DIG - power : 0,
                 value);
  size_t length = 0;
  for (const char *at = out; *at; at++) {
    if (*at == '-' || char_is_digit((unsigned char)*at))
      out[length++] = *at;
    else if (length && out[length - 1] != '.')
      out[length++] = '.';
  }
  return length;
}
