#include "connect/tables/stamps.h"

#include <math.h>
#include <strings.h>

#include "rdf/calendar.h"
#include "rdf/chars.h"
#include "rdf/temporal.h"

#define MINUTE (60 * WEIR_SECOND)
#define DAY (1440 * MINUTE)

enum { CENTURY_PIVOT = 69, SPREADSHEET_DAYS_BEFORE_1970 = 25569 };

typedef struct {
  const char *at, *end;
} Scan;

static char peek(const Scan *scan) {
  return (char)(scan->at < scan->end ? *scan->at : 0);
}

static bool take(Scan *scan, char byte) {
  bool is_there = peek(scan) == byte;
  scan->at += is_there;
  return is_there;
}

static void skip_spaces(Scan *scan) {
  static const char narrow_space[] = "\xe2\x80\xaf";
  while (take(scan, ' '))
    ;
  if (span_starts((Span){scan->at, (size_t)(scan->end - scan->at)}, narrow_space))
    scan->at += strlen(narrow_space);
}

/* Returns the number of digits. */
static int take_digits(Scan *scan, int most, int *value) {
  int count = 0;
  for (*value = 0; count < most && char_is_digit((unsigned char)peek(scan)); count++)
    *value = *value * 10 + *scan->at++ - '0';
  return count;
}

static Span take_word(Scan *scan) {
  const char *start = scan->at;
  while (char_is_letter((unsigned char)peek(scan)))
    scan->at++;
  return (Span){start, (size_t)(scan->at - start)};
}

/* From 1; 0 if the word, of three letters or more, starts none of the names. */
static int index_of_name(Span word, const char *names) {
  for (int index = 1; word.length >= 3 && *names; index++, names = strchr(names, ' ') + 1)
    if (strncasecmp(names, word.bytes, word.length) == 0)
      return index;
  return 0;
}

static void skip_weekday(Scan *scan) {
  Scan after = *scan;
  if (index_of_name(take_word(&after),
                    "monday tuesday wednesday thursday friday saturday sunday ")) {
    take(&after, ',');
    skip_spaces(&after);
    *scan = after;
  }
}

typedef struct {
  int value;
  int digits; /* 0 for a month's name */
} Part;

static bool take_part(Scan *scan, Part *part) {
  part->digits = take_digits(scan, 8, &part->value);
  if (!part->digits)
    part->value = index_of_name(take_word(scan), "january february march april may june july "
                                                 "august september october november december ");
  return part->digits || part->value;
}

static bool set_date(Stamp *stamp, Part year, Part month, Part day) {
  stamp->year = year.value;
  stamp->month = month.value;
  stamp->day = day.value;
  stamp->has_short_year = year.digits == 2;
  stamp->has_date = true;
  return (year.digits == 2 || year.digits == 4) && month.digits <= 2 && day.digits &&
         day.digits <= 2;
}

static bool take_date(Scan *scan, Stamp *stamp) {
  Part parts[3];
  char marks[2];
  if (!take_part(scan, &parts[0]))
    return false;
  int all = parts[0].value;
  if (parts[0].digits == 8 && (peek(scan) == 'T' || peek(scan) == ' '))
    return set_date(stamp, (Part){all / 10000, 4}, (Part){all / 100 % 100, 2},
                    (Part){all % 100, 2});
  for (size_t i = 0; i < 2; i++) {
    marks[i] = peek(scan);
    if (!marks[i] || !strchr("-/., ", marks[i]))
      return false;
    scan->at++;
    skip_spaces(scan);
    if (!take_part(scan, &parts[i + 1]))
      return false;
  }
  if (!parts[0].digits)
    return set_date(stamp, parts[2], parts[0], parts[1]);
  if (parts[1].digits && (marks[0] != marks[1] || marks[0] == ' ' || marks[0] == ','))
    return false;
  if (parts[0].digits == 4)
    return set_date(stamp, parts[0], parts[1], parts[2]);
  stamp->is_unordered = parts[1].digits;
  return set_date(stamp, parts[2], parts[1], parts[0]);
}

static bool take_offset(Scan *scan, int *minutes) {
  int sign = take(scan, '+') ? 1 : take(scan, '-') ? -1 : 0;
  int hours = 0;
  int rest = 0;
  if (!sign || !take_digits(scan, 2, &hours))
    return false;
  take(scan, ':');
  int digits = take_digits(scan, 2, &rest);
  *minutes = sign * (hours * 60 + rest);
  return digits != 1 && rest < 60 && hours * 60 + rest <= ZONE_MINUTES_MAX;
}

/* Only abbreviations that have one meaning. */
static bool take_zone(Scan *scan, int *minutes) {
  static const struct {
    const char *names;
    int hours;
  } zones[] = {{"z utc gmt", 0}, {"cet mez", 1}, {"cest mesz eet", 2}, {"eest", 3},  {"jst", 9},
               {"aest", 10},     {"aedt", 11},   {"nzst", 12},         {"nzdt", 13}, {"edt", -4},
               {"est cdt", -5},  {"mdt", -6},    {"mst pdt", -7},      {"pst", -8},  {"akst", -9}};
  Span word = take_word(scan);
  if (!word.length)
    return take_offset(scan, minutes);
  for (size_t i = 0; i < COUNT_OF(zones); i++) {
    if (!span_is_among(word, zones[i].names))
      continue;
    *minutes = zones[i].hours * 60;
    Scan after = *scan;
    skip_spaces(&after);
    if (*minutes || (peek(&after) != '+' && peek(&after) != '-'))
      return true;
    *scan = after;
    return take_offset(scan, minutes);
  }
  return false;
}

static bool take_clock(Scan *scan, Stamp *stamp) {
  int hour = 0;
  int minute = 0;
  int second = 0;
  WeirDuration fraction = 0;
  if (!take_digits(scan, 2, &hour))
    return false;
  bool has_colons = take(scan, ':');
  if ((!has_colons && !stamp->has_date) || !take_digits(scan, 2, &minute) ||
      (has_colons && take(scan, ':')) > take_digits(scan, 2, &second))
    return false;
  if (take(scan, '.') || take(scan, ','))
    for (WeirDuration unit = WEIR_SECOND / 10; char_is_digit((unsigned char)peek(scan)); unit /= 10)
      fraction += unit * (*scan->at++ - '0');
  skip_spaces(scan);
  bool is_valid = minute < 60 && second < 60;
  Scan after = *scan;
  Span word = take_word(&after);
  bool has_points = word.length == 1 && take(&after, '.') && span_is(take_word(&after), "m");
  if (word.length && span_is_among(word, has_points ? "a p" : "am pm")) {
    is_valid &= hour >= 1 && hour <= 12;
    hour = hour % 12 + ((word.bytes[0] | ' ') == 'p' ? 12 : 0);
    *scan = after;
    take(scan, '.');
    skip_spaces(scan);
  }
  stamp->clock = (hour * 60 + minute) * MINUTE + second * WEIR_SECOND + fraction;
  if (!is_valid || stamp->clock > DAY)
    stamp->clock = -1;
  stamp->has_clock = true;
  stamp->has_zone = scan->at < scan->end;
  return !stamp->has_zone || take_zone(scan, &stamp->zone);
}

bool stamp_read(Span text, Stamp *out) {
  Scan whole = {text.bytes, text.bytes + text.length};
  Scan scan = whole;
  *out = (Stamp){0};
  skip_weekday(&scan);
  if (!take_date(&scan, out)) {
    *out = (Stamp){0};
    return take_clock(&whole, out) && whole.at == whole.end;
  }
  if (scan.at == scan.end)
    return true;
  if (!take(&scan, 'T') && !take(&scan, ',') && !take(&scan, '_') && !take(&scan, ' '))
    return false;
  skip_spaces(&scan);
  return take_clock(&scan, out) && scan.at == scan.end;
}

DateOrder stamp_shown_order(const Stamp *stamp) {
  if (!stamp->is_unordered || stamp->day > 31 || stamp->month > 31 ||
      (stamp->day > 12) == (stamp->month > 12))
    return DATES_UNKNOWN;
  return stamp->day > 12 ? DATES_DMY : DATES_MDY;
}

bool stamp_is_ambiguous(const Stamp *stamp) {
  return stamp->is_unordered && stamp->day <= 12 && stamp->month <= 12 &&
         stamp->day != stamp->month;
}

const char *stamp_time(const Stamp *stamp, DateOrder order, int zone, WeirTime *out) {
  int year = stamp->year;
  int month = stamp->month;
  int day = stamp->day;
  if (!stamp->has_date)
    return "it has no date";
  if (stamp->is_unordered && order == DATES_MDY) {
    month = stamp->day;
    day = stamp->month;
  } else if (stamp->has_short_year && order == DATES_YMD) {
    year = stamp->day;
    day = stamp->year;
  }
  if (stamp->has_short_year)
    year += year < CENTURY_PIVOT ? 2000 : 1900;
  if (month < 1 || month > 12 || day < 1 || day > calendar_month_length(year, month))
    return !stamp->is_unordered ? "there is no such day"
           : order == DATES_MDY ? "with the month first, there is no such day"
                                : "with the month second, there is no such day";
  if (stamp->clock < 0)
    return "there is no such time of day";
  *out = calendar_days(year, month, day) * DAY + stamp->clock -
         (stamp->has_zone ? stamp->zone : zone) * MINUTE;
  return *out < TIME_MIN || *out > TIME_MAX ? "it lies outside the years 1 to 9999" : NULL;
}

/* 20240131, with hours and minutes or seconds after it if it likes. */
static bool digits_time(const Numeral *numeral, int zone, WeirTime *out) {
  size_t length = numeral->length;
  if (numeral->datatype != TYPE_INTEGER || (length != 8 && length != 12 && length != 14))
    return false;
  char text[] = "00000000T000000";
  memcpy(text, numeral->text, 8);
  memcpy(text + 9, numeral->text + 8, length - 8);
  Stamp stamp;
  return stamp_read(span_of(text), &stamp) && stamp.year >= 1800 && stamp.year < 2200 &&
         !stamp_time(&stamp, DATES_UNKNOWN, zone, out);
}

TimeCount numeral_time(const Numeral *numeral, int zone, WeirTime *out) {
  if (digits_time(numeral, zone, out))
    return COUNT_DIGITS;
  double value = numeral_value(numeral);
  if (value >= 20000 && value < 80000) {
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

NamedZone zone_in_name(Span name, int *minutes) {
  Scan scan = {name.bytes, name.bytes + name.length};
  while (scan.at < scan.end) {
    Scan zone = scan;
    bool starts_offset = peek(&scan) == '+' || (scan.at > name.bytes && strchr("([ ", scan.at[-1]));
    Span word = take_word(&scan);
    int found = 0;
    if ((word.length > 1 || (!word.length && starts_offset)) && take_zone(&zone, &found)) {
      *minutes = found;
      return ZONE_KNOWN;
    }
    if (span_is_among(word, "utc gmt cst ist bst ast wet west local africa america asia australia "
                            "europe pacific"))
      return ZONE_UNCLEAR;
    scan.at += !word.length;
  }
  return ZONE_ABSENT;
}
