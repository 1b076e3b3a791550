#include "connect/tables/counts.h"

#include <math.h>

#include "rdf/chars.h"

enum { SPREADSHEET_DAYS_BEFORE_1970 = 25569, YEAR_MIN = 1800, YEAR_END = 2200 };

static int take_number(const char **digits, size_t count) {
  int value = 0;
  while (count--)
    value = value * 10 + *(*digits)++ - '0';
  return value;
}

static bool read_digits(Span text, DateOrder order, size_t year_digits, int zone, WeirTime *out) {
  size_t clock_digits = text.length - year_digits - 4;
  if (text.length < year_digits + 4 || text.length % 2 || clock_digits > 6)
    return false;
  const char *at = text.bytes;
  Stamp stamp = {.has_date = true};
  stamp.year = order == DATES_YMD ? take_number(&at, year_digits) : 0;
  int first = take_number(&at, 2);
  int second = take_number(&at, 2);
  stamp.day = order == DATES_DMY ? first : second;
  stamp.month = order == DATES_DMY ? second : first;
  stamp.year = order == DATES_YMD ? stamp.year : take_number(&at, year_digits);
  stamp.year = year_digits == 2 ? full_year(stamp.year) : stamp.year;
  for (WeirDuration unit = 60 * MINUTE; clock_digits; clock_digits -= 2, unit /= 60) {
    int count = take_number(&at, 2);
    stamp.clock += count * unit;
    if (count >= 60 || stamp.clock > DAY)
      return false;
  }
  return stamp.year >= YEAR_MIN && stamp.year < YEAR_END &&
         !stamp_time(&stamp, DATES_UNKNOWN, zone, out);
}

static TimeCount digits_time(Span text, CountChoices choices, int zone, WeirTime *out) {
  enum { UNIX_DIGITS = 10 };
  for (size_t i = 0; i < text.length; i++)
    if (!char_is_digit((unsigned char)text.bytes[i]))
      return COUNT_NONE;
  if (text.length == UNIX_DIGITS) {
    bool is_recent = span_starts(text, "19") || span_starts(text, "20");
    return !choices.is_unix && is_recent && read_digits(text, DATES_YMD, 4, zone, out)
               ? COUNT_DIGITS_HOUR
               : COUNT_NONE;
  }
  return read_digits(text, DATES_YMD, 4, zone, out) ||
                 (choices.order && (read_digits(text, choices.order, 4, zone, out) ||
                                    read_digits(text, choices.order, 2, zone, out)))
             ? COUNT_DIGITS
             : COUNT_NONE;
}

TimeCount count_time(Span text, CountChoices choices, int zone, WeirTime *out) {
  Numeral numeral;
  if (!numeral_read(text, '.', &numeral))
    return COUNT_NONE;
  TimeCount digits = digits_time((Span){numeral.text, numeral.length}, choices, zone, out);
  if (digits)
    return digits;
  double value = numeral_value(&numeral);
  if (value >= 20000 && value < 80000 && text.bytes[0] != '0') {
    double millis = round((value - SPREADSHEET_DAYS_BEFORE_1970) * 86400e3);
    *out = (WeirTime)millis * WEIR_MILLISECOND - zone * MINUTE;
    return COUNT_SPREADSHEET;
  }
  static const double micros_in_unit[] = {1e6, 1e3, 1, 1e-3};
  for (size_t i = 0; i < COUNT_OF(micros_in_unit); i++) {
    double micros = value * micros_in_unit[i];
    if (micros >= 3e14 && micros < 5e15) { /* 1979 to 2128 */
      *out = (WeirTime)round(micros);
      return COUNT_UNIX;
    }
  }
  return COUNT_NONE;
}
