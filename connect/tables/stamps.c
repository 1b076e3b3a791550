#include "connect/tables/stamps.h"

#include <strings.h>

#include "rdf/calendar.h"
#include "rdf/chars.h"
#include "rdf/temporal.h"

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

static bool take_text(Scan *scan, const char *text) {
  bool is_there = span_starts((Span){scan->at, (size_t)(scan->end - scan->at)}, text);
  scan->at += is_there ? strlen(text) : 0;
  return is_there;
}

/* Spreadsheets and browsers write spaces that do not break. */
static void skip_spaces(Scan *scan) {
  while (take(scan, ' ') ||
         (peek(scan) & 0x80 && (take_text(scan, "\xe2\x80\xaf") || take_text(scan, "\xc2\xa0"))))
    ;
}

/* Returns the number of digits. */
static int take_digits(Scan *scan, int most, int *value) {
  int count = 0;
  for (*value = 0; count < most && char_is_digit((unsigned char)peek(scan)); count++)
    *value = *value * 10 + *scan->at++ - '0';
  return count;
}

/* Of ASCII's letters and Latin-1's. */
static Span take_word(Scan *scan) {
  const char *start = scan->at;
  for (;;) {
    if (char_is_letter((unsigned char)peek(scan)))
      scan->at++;
    else if (peek(scan) == '\xc3' && scan->at + 1 < scan->end)
      scan->at += 2;
    else
      return (Span){start, (size_t)(scan->at - start)};
  }
}

/* With the spaces after it. */
static bool take_word_among(Scan *scan, const char *words) {
  Scan after = *scan;
  Span word = take_word(&after);
  if (!word.length || !span_is_among(word, words))
    return false;
  skip_spaces(&after);
  *scan = after;
  return true;
}

/* Whether the word, of three letters or more, starts one of the names. */
static bool starts_name(Span word, const char *names) {
  for (; word.length >= 3 && *names; names = strchr(names, ' ') + 1)
    if (strncasecmp(names, word.bytes, word.length) == 0)
      return true;
  return false;
}

int month_of_name(Span word) {
  /* English, German, French, Spanish, Italian, Portuguese and Dutch. */
  static const char *const names[] = {
      "january januar jänner janvier enero gennaio janeiro januari ",
      "february februar février fevrier febrero febbraio fevereiro februari ",
      "march märz maerz mrz mars marzo março maart mrt ",
      "april avril abril aprile ",
      "may mai mayo maggio maio mei ",
      "june juni juin junio giugno junho ",
      "july juli juillet julio luglio julho ",
      "august août aout agosto augustus ",
      "september septembre septiembre settembre setembro ",
      "october oktober octobre octubre ottobre outubro ",
      "november novembre noviembre novembro ",
      "december dezember décembre decembre diciembre dicembre dezembro "};
  int month = 0;
  for (int i = 0; i < (int)COUNT_OF(names); i++) {
    if (!starts_name(word, names[i]))
      continue;
    if (month)
      return 0;
    month = i + 1;
  }
  return month;
}

static void skip_weekday(Scan *scan) {
  Scan after = *scan;
  Span word = take_word(&after);
  if (starts_name(word, "monday tuesday wednesday thursday friday saturday sunday ") ||
      (word.length >= 2 &&
       span_is_among(word, "montag dienstag mittwoch donnerstag freitag samstag sonntag mo di mi "
                           "do fr sa so lundi mardi mercredi jeudi vendredi samedi dimanche"))) {
    take(&after, '.');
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
  if (!part->digits) {
    part->value = month_of_name(take_word(scan));
  } else if (part->digits <= 2 && char_is_letter((unsigned char)peek(scan))) {
    Scan after = *scan;
    if (span_is_among(take_word(&after), "st nd rd th er"))
      *scan = after;
  }
  return part->digits || part->value;
}

/* What stands between two parts of a date; a space if nothing or only words do. */
static char take_mark(Scan *scan) {
  char mark = peek(scan);
  if (mark == '-' && scan->at + 1 < scan->end && char_is_digit((unsigned char)scan->at[1]))
    return *scan->at++;
  if (mark && strchr("-/.,:_", mark))
    scan->at++;
  else
    mark = mark & 0x80 && (take_text(scan, "年") || take_text(scan, "月")) ? '-' : ' ';
  if (mark == '.')
    take(scan, '-'); /* as in 31-janv.-26 */
  skip_spaces(scan);
  if (char_is_letter((unsigned char)peek(scan)))
    take_word_among(scan, "de of");
  return mark;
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
  if (parts[0].digits == 8 && peek(scan) && strchr("T _-", peek(scan)))
    return set_date(stamp, (Part){all / 10000, 4}, (Part){all / 100 % 100, 2},
                    (Part){all % 100, 2});
  for (size_t i = 0; i < 2; i++) {
    marks[i] = take_mark(scan);
    if (!take_part(scan, &parts[i + 1]))
      return false;
  }
  if (peek(scan) & 0x80)
    take_text(scan, "日");
  else if (marks[1] == '.' && (scan->at + 1 >= scan->end || scan->at[1] == ' '))
    take(scan, '.');
  if (!parts[0].digits)
    return set_date(stamp, parts[2], parts[0], parts[1]);
  /* Only with the year first do "2026 01 31" and "2026:01:31" look like nothing else. */
  if (parts[1].digits &&
      (marks[0] != marks[1] || marks[0] == ',' ||
       (strchr(" :_", marks[0]) && (parts[0].digits != 4 || parts[1].digits != 2))))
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

bool zone_read(Span text, int *minutes) {
  Scan scan = {text.bytes, text.bytes + text.length};
  return take_zone(&scan, minutes) && scan.at == scan.end;
}

/* A zone's name after its offset adds nothing, as in "+0100 (CET)" or "+01:00[Europe/Paris]". */
static bool take_zone_of_clock(Scan *scan, Stamp *stamp) {
  Scan after = *scan;
  if (scan->at == scan->end || !take_zone(&after, &stamp->zone))
    return false;
  *scan = after;
  skip_spaces(scan);
  char last = scan->end[-1];
  if ((peek(scan) == '(' && last == ')') || (peek(scan) == '[' && last == ']'))
    scan->at = scan->end;
  else if (char_is_digit((unsigned char)after.at[-1]) && char_is_letter((unsigned char)last) &&
           !memchr(scan->at, ' ', (size_t)(scan->end - scan->at)) &&
           !span_is_among((Span){scan->at, (size_t)(scan->end - scan->at)}, "am pm"))
    take_word(scan);
  return true;
}

/* 0 for "AM", 12 for "PM", else -1. */
static int take_half_of_day(Scan *scan) {
  Scan after = *scan;
  Span word = take_word(&after);
  bool has_points = word.length == 1 && take(&after, '.');
  if (has_points)
    skip_spaces(&after);
  if (!word.length || (has_points && !span_is(take_word(&after), "m")) ||
      !span_is_among(word, has_points ? "a p" : "am pm"))
    return -1;
  take(&after, '.');
  skip_spaces(&after);
  *scan = after;
  return (word.bytes[0] | ' ') == 'p' ? 12 : 0;
}

static WeirDuration take_fraction(Scan *scan) {
  WeirDuration fraction = 0;
  for (WeirDuration unit = WEIR_SECOND / 10; char_is_digit((unsigned char)peek(scan)); unit /= 10)
    fraction += unit * (*scan->at++ - '0');
  return fraction;
}

/* In "10-30-00" the dashes part a time, and in "10-03" they might start a zone. */
static char clock_mark(const Scan *scan, bool is_loose) {
  char mark = peek(scan);
  if (mark == ':' || (is_loose && (mark == '.' || mark == 'h' || mark == '_')))
    return mark;
  return is_loose && mark == '-' && scan->end - scan->at > 3 && scan->at[3] == '-' ? mark : '\0';
}

/* Unless it is known to be one, a time of day needs a colon, or AM or PM. */
static bool take_clock(Scan *scan, Stamp *stamp, bool is_loose) {
  int hour = 0;
  int minute = 0;
  int second = 0;
  WeirDuration fraction = 0;
  int digits = take_digits(scan, 2, &hour);
  if (!digits)
    return false;
  char mark = clock_mark(scan, is_loose);
  scan->at += mark != 0;
  int minute_digits = mark || is_loose ? take_digits(scan, 2, &minute) : 0;
  /* "10.5" may be half past ten, and "830" has lost a zero. */
  if (mark == ':' ? !minute_digits : minute_digits == 1 || (mark && mark != 'h' && !minute_digits))
    return false;
  bool has_mark = mark && take(scan, mark == 'h' ? 'm' : mark);
  int second_digits = minute_digits && (has_mark || !mark) ? take_digits(scan, 2, &second) : 0;
  if (has_mark && mark != 'h' && !second_digits)
    return false;
  bool has_millis = mark == ':' && peek(scan) == ':' && scan->end - scan->at == 4;
  if (second_digits && (take(scan, '.') || take(scan, ',') || (has_millis && take(scan, ':'))))
    fraction = take_fraction(scan);
  skip_spaces(scan);
  int half = scan->at < scan->end ? take_half_of_day(scan) : -1;
  if (!mark && !is_loose && half < 0)
    return false;
  bool is_valid = minute < 60 && (second < 60 || (second == 60 && minute == 59)) &&
                  (half < 0 || (hour >= 1 && hour <= 12));
  hour = half < 0 ? hour : hour % 12 + half;
  stamp->clock = (hour * 60 + minute) * MINUTE + second * WEIR_SECOND + fraction;
  if (!is_valid || stamp->clock > DAY)
    stamp->clock = -1;
  stamp->has_clock = true;
  if (scan->at < scan->end)
    take_word_among(scan, "uhr h hrs");
  stamp->has_zone = take_zone_of_clock(scan, stamp);
  return true;
}

static bool read_date_first(Scan scan, Stamp *out) {
  if (!take_date(&scan, out))
    return false;
  if (scan.at == scan.end)
    return true;
  const char *end_of_date = scan.at;
  if (strchr("Tt", peek(&scan)) || !char_is_letter((unsigned char)peek(&scan))) {
    scan.at += strchr("Tt,_-:", peek(&scan)) != NULL;
    skip_spaces(&scan);
  }
  if (!char_is_digit((unsigned char)peek(&scan))) {
    if (!take_word_among(&scan, "at um à") && (take(&scan, '-') || take(&scan, '@')))
      skip_spaces(&scan);
  }
  if (scan.at == end_of_date && char_is_digit((unsigned char)end_of_date[-1]))
    return (out->has_zone = take_zone(&scan, &out->zone)) && scan.at == scan.end;
  /* XSD's "2026-01-31-05:00" is a date in a zone. */
  if (*end_of_date == '-' && scan.end - end_of_date == sizeof "-05:00" - 1 && end_of_date[3] == ':')
    return out->has_zone = zone_read((Span){end_of_date, sizeof "-05:00" - 1}, &out->zone);
  return take_clock(&scan, out, true) && scan.at == scan.end;
}

/* As C writes it: "Jan 31 10:30:00 2026", perhaps with a zone before the year. */
static bool read_year_last(Scan scan, Stamp *out) {
  Part month;
  Part day;
  Part year;
  if (!take_part(&scan, &month) || month.digits || !take_mark(&scan) || !take_part(&scan, &day))
    return false;
  skip_spaces(&scan);
  return take_clock(&scan, out, false) && take_part(&scan, &year) && year.digits == 4 &&
         scan.at == scan.end && set_date(out, year, month, day);
}

static bool read_clock_first(Scan scan, Stamp *out) {
  if (!take_clock(&scan, out, false))
    return false;
  if (scan.at == scan.end)
    return true;
  take(&scan, ',');
  skip_spaces(&scan);
  return take_date(&scan, out) && scan.at == scan.end;
}

/* A spreadsheet shows a time of day on its day zero. */
static bool is_day_zero(const Stamp *stamp) {
  return stamp->has_clock && ((stamp->year == 1899 && (stamp->month == 12 || stamp->day == 12)) ||
                              (stamp->year == 1900 && stamp->month + stamp->day == 1));
}

bool stamp_read(Span text, Stamp *out) {
  static bool (*const readers[])(Scan, Stamp *) = {read_date_first, read_clock_first,
                                                   read_year_last};
  Scan scan = {text.bytes, text.bytes + text.length};
  if (!char_is_digit((unsigned char)peek(&scan))) {
    if (!span_has_digit(text))
      return false;
    skip_weekday(&scan);
  }
  for (size_t i = 0; i < COUNT_OF(readers); i++) {
    *out = (Stamp){0};
    if (readers[i](scan, out)) {
      out->has_date &= !is_day_zero(out);
      return true;
    }
  }
  return false;
}

bool stamp_read_clock(Span text, Stamp *out) {
  Scan scan = {text.bytes, text.bytes + text.length};
  if (stamp_read(text, out))
    return out->has_clock;
  *out = (Stamp){0};
  return take_clock(&scan, out, true) && scan.at == scan.end;
}

bool stamp_read_month(Span text, Stamp *out) {
  Scan scan = {text.bytes, text.bytes + text.length};
  Part first;
  Part second;
  *out = (Stamp){0};
  if (!take_part(&scan, &first) || !take_mark(&scan) || !take_part(&scan, &second) ||
      scan.at != scan.end || (first.digits == 4) == (second.digits == 4))
    return false;
  return first.digits == 4 ? set_date(out, first, second, (Part){1, 1})
                           : set_date(out, second, first, (Part){1, 1});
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
    year = full_year(year);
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
