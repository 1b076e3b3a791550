/* xsd:duration, xsd:dayTimeDuration and xsd:yearMonthDuration. */
#include <stdlib.h>

#include "base/memory.h"
#include "rdf/chars.h"
#include "rdf/temporal.h"

#define MONTHS_MAX (INT64_C(24) * (YEAR_MAX + 1))
#define MEAN_MONTH (2629746 * ATTOS_PER_SECOND)

/* In the order in which they are written. */
static const struct {
  char letter;
  int64_t months, seconds;
} units[] = {{'Y', 12, 0}, {'M', 1, 0}, {'D', 0, 86400}, {'H', 0, 3600}, {'M', 0, 60}, {'S', 0, 1}};

enum { UNIT_DAYS = 2, UNIT_HOURS = 3, UNIT_SECONDS = 5 };

bool xsd_duration_is_valid(const Duration *duration) {
  return duration->months <= MONTHS_MAX && duration->months >= -MONTHS_MAX &&
         duration->attos <= MONTHS_MAX * MEAN_MONTH && duration->attos >= -MONTHS_MAX * MEAN_MONTH;
}

/* Reads a number and its letter, which must be that of a unit from `*unit` up to `limit`. */
static bool take_part(const char **at, const char *end, size_t *unit, size_t limit, Duration *sum) {
  const char *start = *at;
  int64_t count = 0;
  for (; *at < end && char_is_digit((unsigned char)**at) && count < INT64_MAX / 100; ++*at)
    count = count * 10 + (**at - '0');
  const char *whole_end = *at;
  int64_t attos = 0;
  if (*at == start || !fraction_parse(at, end, &attos) || *at == end)
    return false;
  while (*unit < limit && units[*unit].letter != **at)
    ++*unit;
  if (*unit >= limit || (*at != whole_end && *unit != UNIT_SECONDS))
    return false;
  Int128 months = (Int128)count * units[*unit].months;
  Int128 seconds = (Int128)count * units[*unit].seconds;
  if (months > MONTHS_MAX || seconds > INT64_MAX)
    return false;
  sum->months += (int64_t)months;
  sum->attos += seconds * ATTOS_PER_SECOND + attos;
  ++*at;
  ++*unit;
  return true;
}

bool xsd_duration_parse(const char *text, size_t length, Datatype datatype, Duration *out) {
  const char *end = text + length;
  bool negative = length && *text == '-';
  const char *at = text + negative;
  if (end - at < 3 || *at++ != 'P')
    return false;
  *out = (Duration){.datatype = (uint8_t)datatype};
  size_t unit = datatype == TYPE_DAY_TIME_DURATION ? UNIT_DAYS : 0;
  size_t limit = datatype == TYPE_YEAR_MONTH_DURATION ? UNIT_DAYS : UNIT_HOURS;
  while (at < end) {
    if (*at == 'T' && limit == UNIT_HOURS) {
      at++;
      unit = UNIT_HOURS;
      limit = COUNT_OF(units);
    }
    if (!take_part(&at, end, &unit, limit, out))
      return false;
  }
  if (negative) {
    out->months = -out->months;
    out->attos = -out->attos;
  }
  return xsd_duration_is_valid(out);
}

bool term_duration(Term term, Duration *out) {
  const TermEntry *entry = term_entry(term);
  return term_has_entry(term) && datatype_is_duration(entry->datatype) &&
         xsd_duration_parse(entry->text, entry->length, entry->datatype, out);
}

static char *put_part(char *at, int64_t count, char letter) {
  if (count) {
    at += digits_write((Uint128)count, at);
    *at++ = letter;
  }
  return at;
}

size_t xsd_duration_format(const Duration *duration, char out[TEMPORAL_TEXT_SIZE]) {
  int64_t months = llabs(duration->months);
  Int128 size = duration->attos < 0 ? -duration->attos : duration->attos;
  int64_t seconds = (int64_t)(size / ATTOS_PER_SECOND);
  int64_t attos = (int64_t)(size - seconds * ATTOS_PER_SECOND);
  bool is_zero = !months && !size;
  char *at = out;
  if (duration->months < 0 || duration->attos < 0)
    *at++ = '-';
  *at++ = 'P';
  at = put_part(put_part(put_part(at, months / 12, 'Y'), months % 12, 'M'), seconds / 86400, 'D');
  if (is_zero && duration->datatype == TYPE_YEAR_MONTH_DURATION) {
    *at++ = '0';
    *at++ = 'M';
  } else if (is_zero || attos || seconds % 86400) {
    *at++ = 'T';
    at = put_part(put_part(at, seconds / 3600 % 24, 'H'), seconds / 60 % 60, 'M');
    if (is_zero || attos || seconds % 60) {
      at += digits_write((Uint128)(seconds % 60), at);
      at += fraction_format(attos, at);
      *at++ = 'S';
    }
  }
  return (size_t)(at - out);
}

int xsd_duration_compare(const Duration *a, const Duration *b) {
  Int128 difference = (a->months - b->months) * MEAN_MONTH + a->attos - b->attos;
  return difference ? SIGN_OF_DIFFERENCE(difference, 0) : SIGN_OF_DIFFERENCE(a->months, b->months);
}
