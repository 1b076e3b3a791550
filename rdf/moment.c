/* xsd:dateTime, xsd:date and xsd:time, as in XSD 1.1: the year 0000 is 1 BCE. */
#include <stdlib.h>

#include "rdf/calendar.h"
#include "rdf/chars.h"
#include "rdf/temporal.h"

typedef struct {
  const char *at, *end;
} Cursor;

static bool take(Cursor *cursor, char wanted) {
  if (cursor->at == cursor->end || *cursor->at != wanted)
    return false;
  cursor->at++;
  return true;
}

/* Reads up to `most` digits, and returns how many there were. */
static int take_digits(Cursor *cursor, int most, int *out) {
  int count = 0;
  for (*out = 0;
       count < most && cursor->at < cursor->end && char_is_digit((unsigned char)*cursor->at);
       count++)
    *out = *out * 10 + (*cursor->at++ - '0');
  return count;
}

static bool take_pair(Cursor *cursor, int least, int most, int *out) {
  return take_digits(cursor, 2, out) == 2 && *out >= least && *out <= most;
}

bool fraction_parse(const char **at, const char *end, int64_t *attos) {
  *attos = 0;
  if (*at == end || **at != '.')
    return true;
  size_t count = 0;
  for (++*at; *at < end && char_is_digit((unsigned char)**at); ++*at)
    if (++count <= ATTO_SCALE)
      *attos += (**at - '0') * (int64_t)powers_of_ten[ATTO_SCALE - count];
  return count > 0;
}

static bool take_date(Cursor *cursor, Int128 *local) {
  bool negative = take(cursor, '-');
  int year = 0;
  int month = 0;
  int day = 0;
  int count = take_digits(cursor, 9, &year);
  if (count < 4 || (count > 4 && year < powers_of_ten[count - 1]))
    return false;
  year = negative ? -year : year;
  if (!take(cursor, '-') || !take_pair(cursor, 1, 12, &month) || !take(cursor, '-') ||
      !take_pair(cursor, 1, calendar_month_length(year, month), &day))
    return false;
  *local += calendar_days(year, month, day) * ATTOS_PER_DAY;
  return true;
}

static bool take_time(Cursor *cursor, Int128 *local) {
  int hour = 0;
  int minute = 0;
  int second = 0;
  int64_t attos = 0;
  if (!take_pair(cursor, 0, 24, &hour) || !take(cursor, ':') ||
      !take_pair(cursor, 0, 59, &minute) || !take(cursor, ':') ||
      !take_pair(cursor, 0, 59, &second) || !fraction_parse(&cursor->at, cursor->end, &attos))
    return false;
  *local += ((hour * 60 + minute) * 60 + second) * ATTOS_PER_SECOND + attos;
  return hour < 24 || (!minute && !second && !attos);
}

static bool take_zone(Cursor *cursor, int *zone) {
  if (take(cursor, 'Z'))
    return true;
  bool negative = take(cursor, '-');
  int hours = 0;
  int minutes = 0;
  if ((!negative && !take(cursor, '+')) || !take_pair(cursor, 0, 14, &hours) ||
      !take(cursor, ':') || !take_pair(cursor, 0, hours == 14 ? 0 : 59, &minutes))
    return false;
  *zone = (negative ? -1 : 1) * (hours * 60 + minutes);
  return true;
}

bool moment_parse(const char *text, size_t length, Datatype datatype, Moment *out) {
  Cursor cursor = {text, text + length};
  Datatype kind = datatype == TYPE_DATE_TIME_STAMP ? TYPE_DATE_TIME : datatype;
  Int128 local = 0;
  if ((kind != TYPE_TIME && !take_date(&cursor, &local)) ||
      (kind == TYPE_DATE_TIME && !take(&cursor, 'T')) ||
      (kind != TYPE_DATE && !take_time(&cursor, &local)))
    return false;
  bool has_zone = cursor.at < cursor.end;
  int zone = 0;
  if (has_zone ? !take_zone(&cursor, &zone) : datatype == TYPE_DATE_TIME_STAMP)
    return false;
  return cursor.at == cursor.end && moment_from_local(local, kind, has_zone, zone, out);
}

bool term_moment(Term term, Moment *out) {
  if (term_tag(term) == TAG_DATE_TIME) {
    out->instant = (Int128)term_date_time_millis(term) * ATTOS_PER_MILLISECOND;
    out->has_zone = term_date_time_zone(term, &out->zone);
    out->datatype = TYPE_DATE_TIME;
    return true;
  }
  const TermEntry *entry = term_entry(term);
  return term_has_entry(term) && datatype_is_moment(entry->datatype) &&
         moment_parse(entry->text, entry->length, entry->datatype, out);
}

static Int128 floor_remainder(Int128 value, Int128 unit) {
  Int128 rest = value % unit;
  return rest < 0 ? rest + unit : rest;
}

bool moment_from_local(Int128 local, Datatype datatype, bool has_zone, int zone, Moment *out) {
  const Int128 surely_in_range = (Int128)1 << 110;
  if (datatype == TYPE_TIME)
    local = floor_remainder(local, ATTOS_PER_DAY);
  else if (datatype == TYPE_DATE)
    local -= floor_remainder(local, ATTOS_PER_DAY);
  *out = (Moment){local - zone * ATTOS_PER_MINUTE, zone, has_zone, (uint8_t)datatype};
  return (local < surely_in_range && local > -surely_in_range) ||
         (local >= calendar_days(-YEAR_MAX, 1, 1) * ATTOS_PER_DAY &&
          local < calendar_days(YEAR_MAX + 1, 1, 1) * ATTOS_PER_DAY);
}

MomentFields moment_fields(const Moment *moment) {
  Int128 local = moment_local(moment);
  int64_t seconds = (int64_t)(local / ATTOS_PER_SECOND);
  seconds -= seconds * ATTOS_PER_SECOND > local;
  int64_t days = floor_divide(seconds, 86400);
  int of_day = (int)(seconds - days * 86400);
  MomentFields fields = {.hour = of_day / 3600,
                         .minute = of_day / 60 % 60,
                         .second = of_day % 60,
                         .attos = (int64_t)(local - seconds * ATTOS_PER_SECOND)};
  calendar_date(days, &fields.year, &fields.month, &fields.day);
  return fields;
}

bool moment_add(const Moment *moment, const Duration *duration, Moment *out) {
  Int128 local = moment_local(moment) + duration->attos;
  if (duration->months) {
    MomentFields from = moment_fields(moment);
    int64_t months = from.year * 12 + from.month - 1 + duration->months;
    int64_t year = floor_divide(months, 12);
    int month = (int)(months - year * 12) + 1;
    int last = calendar_month_length(year, month);
    local += (calendar_days(year, month, from.day < last ? from.day : last) -
              calendar_days(from.year, from.month, from.day)) *
             ATTOS_PER_DAY;
  }
  return moment_from_local(local, moment->datatype, moment->has_zone, moment->zone, out);
}

/* Writes two digits, after `lead` unless that is 0. */
static char *put_pair(char *at, char lead, int value) {
  if (lead)
    *at++ = lead;
  *at++ = (char)('0' + value / 10);
  *at++ = (char)('0' + value % 10);
  return at;
}

size_t fraction_format(int64_t attos, char *out) {
  if (!attos)
    return 0;
  /* A leading 1 keeps the zeros after the point, and gives way to it. */
  uint64_t digits = (uint64_t)(attos + ATTOS_PER_SECOND);
  digits_trim(&digits, ATTO_SCALE);
  size_t length = digits_write(digits, out);
  *out = '.';
  return length;
}

size_t moment_format_zone(const Moment *moment, char *out) {
  if (!moment->has_zone)
    return 0;
  if (!moment->zone) {
    *out = 'Z';
    return 1;
  }
  char *at = put_pair(out, moment->zone < 0 ? '-' : '+', abs(moment->zone) / 60);
  return (size_t)(put_pair(at, ':', abs(moment->zone) % 60) - out);
}

size_t moment_format(const Moment *moment, char out[TEMPORAL_TEXT_SIZE]) {
  MomentFields fields = moment_fields(moment);
  char *at = out;
  if (moment->datatype != TYPE_TIME) {
    int64_t year = llabs(fields.year);
    if (fields.year < 0)
      *at++ = '-';
    if (year > 9999)
      at += digits_write((Uint128)(year / 10000), at);
    at = put_pair(put_pair(at, 0, (int)(year / 100 % 100)), 0, (int)(year % 100));
    at = put_pair(put_pair(at, '-', fields.month), '-', fields.day);
  }
  if (moment->datatype != TYPE_DATE) {
    at = put_pair(at, moment->datatype == TYPE_TIME ? 0 : 'T', fields.hour);
    at = put_pair(put_pair(at, ':', fields.minute), ':', fields.second);
    at += fraction_format(fields.attos, at);
  }
  return (size_t)(at - out) + moment_format_zone(moment, at);
}
