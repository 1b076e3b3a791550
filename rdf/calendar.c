#include "rdf/calendar.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "rdf/chars.h"

#define MINUTE (60 * WEIR_SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* Years are counted from March, so that a leap day is the last, in eras of 400 years. */
enum { ERA_DAYS = 146097, EPOCH_DAY = 719468 };

int64_t calendar_days(int64_t year, int month, int day) {
  year -= month <= 2;
  int64_t era = floor_divide(year, 400);
  unsigned year_of_era = (unsigned)(year - era * 400);
  unsigned day_of_year = (unsigned)((153 * (month + (month > 2 ? -3 : 9)) + 2) / 5 + day - 1);
  return era * ERA_DAYS + (year_of_era * 365 + year_of_era / 4 - year_of_era / 100 + day_of_year) -
         EPOCH_DAY;
}

void calendar_date(int64_t days, int64_t *year, int *month, int *day) {
  int64_t era = floor_divide(days + EPOCH_DAY, ERA_DAYS);
  unsigned day_of_era = (unsigned)(days + EPOCH_DAY - era * ERA_DAYS);
  unsigned year_of_era =
      (day_of_era - day_of_era / 1460 + day_of_era / 36524 - day_of_era / 146096) / 365;
  unsigned day_of_year = day_of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
  unsigned from_march = (5 * day_of_year + 2) / 153;
  *day = (int)(day_of_year - (153 * from_march + 2) / 5 + 1);
  *month = (int)(from_march < 10 ? from_march + 3 : from_march - 9);
  *year = year_of_era + era * 400 + (*month <= 2);
}

int calendar_month_length(int64_t year, int month) {
  if (month == 2)
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
  return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

static void write_pair(char *out, unsigned value) {
  out[0] = (char)('0' + value / 10);
  out[1] = (char)('0' + value % 10);
}

void calendar_write_seconds(int64_t seconds, char *out) {
  int64_t days = floor_divide(seconds, 86400), year = 0;
  unsigned of_day = (unsigned)(seconds - days * 86400);
  int month = 0, day = 0;
  calendar_date(days, &year, &month, &day);
  write_pair(out, (unsigned)year / 100 % 100);
  write_pair(out + 2, (unsigned)year % 100);
  write_pair(out + 5, (unsigned)month);
  write_pair(out + 8, (unsigned)day);
  write_pair(out + 11, of_day / 3600);
  write_pair(out + 14, of_day / 60 % 60);
  write_pair(out + 17, of_day % 60);
  out[4] = out[7] = '-';
  out[10] = 'T';
  out[13] = out[16] = ':';
}

size_t time_format(WeirTime time, char out[TIME_TEXT_SIZE]) {
  int64_t seconds = floor_divide(time, WEIR_SECOND);
  unsigned micros = (unsigned)(time - seconds * WEIR_SECOND);
  size_t length = 19;
  if (LIKELY(time >= TIME_MIN && time <= TIME_MAX)) {
    calendar_write_seconds(seconds, out);
  } else {
    /* The ends of a long window may lie outside the years that events may name. */
    int64_t days = floor_divide(seconds, 86400), year = 0;
    int month = 0, day = 0, of_day = (int)(seconds - days * 86400);
    calendar_date(days, &year, &month, &day);
    length = (size_t)snprintf(out, TIME_TEXT_SIZE, "%0*" PRId64 "-%02d-%02dT%02d:%02d:%02d",
                              year < 0 ? 5 : 4, year, month, day, of_day / 3600, of_day / 60 % 60,
                              of_day % 60);
  }
  if (micros) {
    out[length] = '.';
    write_pair(out + length + 1, micros / 10000);
    write_pair(out + length + 3, micros / 100 % 100);
    write_pair(out + length + 5, micros % 100);
    for (length += 7; out[length - 1] == '0';)
      length--;
  }
  out[length++] = 'Z';
  out[length] = '\0';
  return length;
}

typedef struct {
  const char *at, *end;
} Cursor;

static bool at_digit(const Cursor *cursor) {
  return cursor->at < cursor->end && *cursor->at >= '0' && *cursor->at <= '9';
}

static bool take(Cursor *cursor, char byte) {
  if (cursor->at == cursor->end || *cursor->at != byte)
    return false;
  cursor->at++;
  return true;
}

static bool take_letter(Cursor *cursor, char capital) {
  return take(cursor, capital) || take(cursor, (char)(capital - 'A' + 'a'));
}

static bool take_digits(Cursor *cursor, int count, int *value) {
  for (*value = 0; count; count--) {
    if (!at_digit(cursor))
      return false;
    *value = *value * 10 + (*cursor->at++ - '0');
  }
  return true;
}

static Cursor trimmed(const char *text, size_t length) {
  Cursor cursor = {text, text + length};
  while (take(&cursor, ' ') || take(&cursor, '\t'))
    continue;
  while (cursor.end > cursor.at && (cursor.end[-1] == ' ' || cursor.end[-1] == '\t'))
    cursor.end--;
  return cursor;
}

const char *zone_parse(const char *text, size_t length, int *minutes) {
  *minutes = 0;
  if ((length == 1 && (*text == 'Z' || *text == 'z')) ||
      (length == 3 && same_in_any_case(text, "UTC", 3)))
    return NULL;
  Cursor cursor = {text, text + length};
  bool negative = take(&cursor, '-');
  int hour = 0, minute = 0;
  bool is_valid = (negative || take(&cursor, '+')) && take_digits(&cursor, 2, &hour);
  if (is_valid && cursor.at < cursor.end) {
    take(&cursor, ':');
    is_valid = take_digits(&cursor, 2, &minute) && cursor.at == cursor.end;
  }
  if (!is_valid)
    return "a time zone is Z or an offset such as +02:00";
  if (minute > 59 || hour * 60 + minute > 14 * 60)
    return "a time zone lies between -14:00 and +14:00";
  *minutes = (negative ? -1 : 1) * (hour * 60 + minute);
  return NULL;
}

static const char *take_time_of_day(Cursor *cursor, WeirDuration *out) {
  int hour = 0, minute = 0, second = 0;
  if (!take_digits(cursor, 2, &hour) || !take(cursor, ':') || !take_digits(cursor, 2, &minute) ||
      !take(cursor, ':') || !take_digits(cursor, 2, &second))
    return "the time of day is not of the form hh:mm:ss";
  *out = hour * HOUR + minute * MINUTE + second * WEIR_SECOND;
  if (take(cursor, '.')) {
    if (!at_digit(cursor))
      return "no digit follows the decimal point";
    for (int64_t unit = WEIR_SECOND / 10; at_digit(cursor); unit /= 10)
      *out += (*cursor->at++ - '0') * unit;
  }
  if (minute > 59)
    return "the minute is past 59";
  if (second > 59)
    return "the second is past 59";
  return *out > DAY ? "the hour is past 24:00:00" : NULL;
}

const char *time_parse(const char *text, size_t length, int default_zone_minutes, WeirTime *out) {
  static const char out_of_range[] = "the year is not from 0001 to 9999";
  Cursor cursor = trimmed(text, length);
  int year = 0, month = 0, day = 0, zone = default_zone_minutes;
  if (!take_digits(&cursor, 4, &year) || !take(&cursor, '-') || !take_digits(&cursor, 2, &month) ||
      !take(&cursor, '-') || !take_digits(&cursor, 2, &day))
    return "it is not of the form 2026-01-31T08:00:00Z, with a year from 0001 to 9999";
  if (month < 1 || month > 12)
    return "the month is not from 01 to 12";
  if (day < 1 || day > calendar_month_length(year, month))
    return "that month has no such day";
  WeirDuration of_day = 0;
  const char *cause = NULL;
  if (take_letter(&cursor, 'T') || take(&cursor, ' '))
    cause = take_time_of_day(&cursor, &of_day);
  if (!cause && cursor.at < cursor.end)
    cause = zone_parse(cursor.at, (size_t)(cursor.end - cursor.at), &zone);
  if (cause)
    return cause;
  *out = calendar_days(year, month, day) * DAY + of_day - zone * MINUTE;
  return *out < TIME_MIN || *out > TIME_MAX ? out_of_range : NULL;
}

static const char too_long[] = "the duration is too long: the most is 9,999 years";
static const char not_a_duration[] = "a duration is written as 500ms, 10s, 5m, 2h, 1d or PT10S";

/* In nanoseconds, wide enough for any number of digits that take_amount accepts. */
__extension__ typedef __int128 Nanos;

typedef struct {
  Nanos digits, scale;
} Amount;

static const char *take_amount(Cursor *cursor, Amount *out) {
  *out = (Amount){0, 1};
  if (!at_digit(cursor))
    return not_a_duration;
  for (bool in_fraction = false; at_digit(cursor);) {
    out->digits = out->digits * 10 + (*cursor->at++ - '0');
    out->scale *= in_fraction ? 10 : 1;
    if (out->digits > INT64_MAX || out->scale > INT64_MAX)
      return in_fraction ? "the duration has too many digits" : too_long;
    if (!in_fraction && take(cursor, '.')) {
      in_fraction = true;
      if (!at_digit(cursor))
        return not_a_duration;
    }
  }
  return NULL;
}

static const struct {
  const char *names; /* each between spaces */
  int64_t nanos;
} units[] = {
    {" d day days ", DAY * 1000},
    {" h hour hours ", HOUR * 1000},
    {" m min minute minutes ", MINUTE * 1000},
    {" s sec second seconds ", WEIR_SECOND * 1000},
    {" ms msec ", WEIR_MILLISECOND * 1000},
    {" us ", 1000},
    {" ns ", 1},
};

/* 0 if the letters name no unit. */
static int64_t take_unit(Cursor *cursor) {
  char word[12] = " ";
  size_t length = 1;
  while (cursor->at < cursor->end && (*cursor->at | 32) >= 'a' && (*cursor->at | 32) <= 'z' &&
         length < sizeof word - 2)
    word[length++] = (char)(*cursor->at++ | 32);
  word[length] = ' ';
  for (size_t i = 0; i < COUNT_OF(units); i++)
    if (strstr(units[i].names, word))
      return units[i].nanos;
  return 0;
}

static const char *sum_short_form(Cursor *cursor, Nanos *total) {
  for (bool is_first = true; is_first || cursor->at < cursor->end; is_first = false) {
    Amount amount;
    const char *cause = take_amount(cursor, &amount);
    if (cause)
      return cause;
    *cursor = trimmed(cursor->at, (size_t)(cursor->end - cursor->at));
    bool is_bare = is_first && cursor->at == cursor->end;
    int64_t unit = is_bare ? WEIR_MILLISECOND * 1000 : take_unit(cursor);
    if (!unit)
      return not_a_duration;
    *total += amount.digits * unit / amount.scale;
    if (*total / 1000 > DURATION_MAX)
      return too_long;
    *cursor = trimmed(cursor->at, (size_t)(cursor->end - cursor->at));
  }
  return NULL;
}

static const char *sum_iso_form(Cursor *cursor, Nanos *total) {
  bool in_time = false;
  do {
    in_time = in_time || take_letter(cursor, 'T');
    Amount amount;
    const char *cause = take_amount(cursor, &amount);
    if (cause)
      return cause;
    WeirDuration unit = 0;
    if (in_time)
      unit = take_letter(cursor, 'H')   ? HOUR
             : take_letter(cursor, 'M') ? MINUTE
             : take_letter(cursor, 'S') ? WEIR_SECOND
                                        : 0;
    else if (take_letter(cursor, 'Y') || take_letter(cursor, 'M'))
      return "years and months have no fixed length: write days, as in P30D, or minutes as PT5M";
    else
      unit = take_letter(cursor, 'W') ? 7 * DAY : take_letter(cursor, 'D') ? DAY : 0;
    if (!unit)
      return not_a_duration;
    *total += amount.digits * unit * 1000 / amount.scale;
    if (*total / 1000 > DURATION_MAX)
      return too_long;
  } while (cursor->at < cursor->end);
  return NULL;
}

const char *duration_parse(const char *text, size_t length, WeirDuration *out) {
  Cursor cursor = trimmed(text, length);
  if (take(&cursor, '-'))
    return "a duration cannot be negative";
  Nanos total = 0;
  const char *cause =
      take_letter(&cursor, 'P') ? sum_iso_form(&cursor, &total) : sum_short_form(&cursor, &total);
  if (cause)
    return cause;
  *out = (WeirDuration)(total / 1000);
  return total % 1000 ? "the duration is finer than a microsecond" : NULL;
}

size_t duration_format(WeirDuration duration, char out[TIME_TEXT_SIZE]) {
  size_t unit = 0;
  while (duration % (units[unit].nanos / 1000))
    unit++;
  const char *name = units[unit].names + 1;
  return (size_t)snprintf(out, TIME_TEXT_SIZE, "%" PRId64 "%.*s",
                          duration / (units[unit].nanos / 1000), (int)strcspn(name, " "), name);
}
