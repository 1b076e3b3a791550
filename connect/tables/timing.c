#include "connect/tables/timing.h"

#include <math.h>

#include "rdf/calendar.h"
#include "rdf/temporal.h"

typedef enum {
  IS_YEAR,
  IS_MONTH,
  IS_DAY,
  IS_DAY_OF_YEAR,
  IS_HOUR,
  IS_SIXTIETH,
  IS_WHOLE,
  IS_HHMM,
  IS_HHMMSS,
  IS_BELOW_ONE,
  IS_CLOCK,
  IS_LOOSE_CLOCK,
  HAS_THREE_DIGITS, /* or more */
  HAS_FIVE_DIGITS,
  HAS_TIME_OF_DAY, /* beside a date, and not midnight */
  IS_ZONE
} Trait;
_Static_assert(IS_ZONE + 1 == TIME_TRAIT_COUNT, "a sample counts each trait");

#define YEAR_NAMES "year yr yyyy yy yearrtm jahr année annee año ano anno jaar"
#define MONTH_NAMES "month mon mo mm mn monat mois mes mês mese maand"
#define DAY_NAMES "day dd dy da dom dayofmonth tag jour día dia giorno dag"
#define DAY_OF_YEAR_NAMES "doy dayofyear yearday yday jday jd julian julianday juliandate dayrtm"
#define HOUR_NAMES "hour hr hh hours stunde heure hora ora uur"
#define DIGIT_CLOCK_NAMES "hhmm hhmmss hrmn hrmin hourminute hourminutertm"
#define CLOCK_NAMES "time timeofday localtime zeit uhrzeit " DIGIT_CLOCK_NAMES
#define MINUTE_NAMES "minute minuto minuut"
#define SECOND_NAMES "second sekunde seconde segundo"
#define SHORT_MINUTE_NAMES "min mi mn mm minutes" /* these could be values, as could the next */
#define SHORT_SECOND_NAMES "sec ss seconds"
#define ZONE_NAMES "tz tzcd timezone zone utcoffset"

static bool is_named(Span name, const char *names) {
  char room[NAME_KEY_BYTES_MAX];
  return span_is_among(name_key(name, room), names);
}

bool name_may_be_time_part(Span name) {
  return is_named(name, YEAR_NAMES " " MONTH_NAMES " " DAY_NAMES " " DAY_OF_YEAR_NAMES
                                   " " HOUR_NAMES " " CLOCK_NAMES " " MINUTE_NAMES " " SECOND_NAMES
                                   " " SHORT_MINUTE_NAMES " " SHORT_SECOND_NAMES " " ZONE_NAMES);
}

/* No part has thousands, so a comma is a decimal one. NAN if it is no number. */
static double number_in(Span text) {
  Numeral numeral;
  char mark = memchr(text.bytes, ',', text.length) ? ',' : '.';
  return numeral_read(text, mark, &numeral) ? numeral_value(&numeral) : NAN;
}

static bool is_whole(double value, double least, double most) {
  return value >= least && value <= most && value == floor(value);
}

/* Negative if there is no such time of day. */
static WeirDuration clock_of_digits(double value, ClockForm form) {
  if (!is_whole(value, 0, 240000))
    return -1;
  int digits = (int)value * (form == CLOCK_HHMM ? 100 : 1);
  if (digits > 240000 || digits / 100 % 100 >= 60 || digits % 100 >= 60)
    return -1;
  return (digits / 10000 * 60 + digits / 100 % 100) * MINUTE + digits % 100 * WEIR_SECOND;
}

static bool read_zone(Span text, int *minutes) {
  double hours = number_in(text);
  if (!(fabs(hours) * 60 <= ZONE_MINUTES_MAX) || text.length > strlen("+5.75") ||
      (text.length == strlen("+0100") && !memchr(text.bytes, '.', text.length)))
    return zone_read(text, minutes);
  *minutes = (int)(hours * 60);
  return hours * 4 == floor(hours * 4);
}

void time_sample_add(TimeSample *sample, Span cell) {
  if (text_is_missing(cell, true))
    return;
  double value = number_in(cell);
  Stamp stamp;
  Stamp loose;
  bool is_stamp = isnan(value) && stamp_read(cell, &stamp);
  bool is_count = is_whole(value, 0, INFINITY);
  bool is_digits = is_count && !memchr(cell.bytes, '.', cell.length);
  const bool traits[TIME_TRAIT_COUNT] = {
      [IS_YEAR] = is_whole(value, 1000, 9999) || is_whole(value, 0, 99),
      [IS_MONTH] = is_whole(value, 1, 12) || month_of_name(cell),
      [IS_DAY] = is_whole(value, 1, 31),
      [IS_DAY_OF_YEAR] = value >= 1 && value < 367,
      [IS_HOUR] = value >= 0 && value <= 24,
      [IS_SIXTIETH] = value >= 0 && value < 60,
      [IS_WHOLE] = is_count,
      [IS_HHMM] = clock_of_digits(value, CLOCK_HHMM) >= 0,
      [IS_HHMMSS] = clock_of_digits(value, CLOCK_HHMMSS) >= 0,
      [IS_BELOW_ONE] = value >= 0 && value < 1,
      [IS_CLOCK] = is_stamp && !stamp.has_date,
      [IS_LOOSE_CLOCK] =
          !is_digits && stamp_read_clock(cell, &loose) && !loose.has_date && loose.clock >= 0,
      [HAS_THREE_DIGITS] = is_digits && (cell.length >= 3 || value > 24),
      [HAS_FIVE_DIGITS] = is_digits && cell.length >= 5,
      [HAS_TIME_OF_DAY] =
          is_stamp ? stamp.has_date && stamp.clock : value > 1e8 || (value >= 2e4 && !is_count),
      [IS_ZONE] = read_zone(cell, &(int){0})};
  sample->cells++;
  for (size_t i = 0; i < TIME_TRAIT_COUNT; i++)
    sample->with_trait[i] += traits[i];
}

/* A bad row or two must not change what the columns are. */
static bool mostly(const TimeSample *sample, Trait trait) {
  return 2 * sample->with_trait[trait] > sample->cells;
}

typedef struct {
  TimeColumns *found;
  TimeSample *samples;
  size_t count;
  Values *values;
} Search;

static bool is_free(const Search *search, size_t column, const char *names) {
  return column < search->count && !search->samples[column].is_part &&
         search->samples[column].cells && (!names || is_named(search->samples[column].name, names));
}

static size_t find(const Search *search, const char *names, Trait trait) {
  for (size_t i = 0; i < search->count; i++)
    if (is_free(search, i, names) && mostly(&search->samples[i], trait))
      return i;
  return NO_COLUMN;
}

static bool claim(Search *search, TimePart part, size_t column) {
  if (column == NO_COLUMN)
    return false;
  search->found->columns[part] = column;
  search->samples[column].is_part = true;
  return true;
}

static bool has(const TimeColumns *found, TimePart part) {
  return found->columns[part] != NO_COLUMN;
}

static void warn(const Search *search, Warned kind, size_t column, const char *what) {
  emitter_warn(search->values->emitter, kind, search->values->line,
               "the column '%.*s' is read as %s", SHOWN(search->samples[column].name), what);
}

static bool find_date(Search *search, bool is_used) {
  size_t year = find(search, YEAR_NAMES, IS_YEAR);
  size_t month = find(search, MONTH_NAMES, IS_MONTH);
  size_t day = month != NO_COLUMN ? find(search, DAY_NAMES, IS_DAY) : NO_COLUMN;
  if (day == NO_COLUMN) {
    day = find(search, DAY_OF_YEAR_NAMES, IS_DAY_OF_YEAR);
    if (day == NO_COLUMN && month == NO_COLUMN)
      day = find(search, DAY_NAMES, IS_DAY_OF_YEAR);
    month = day == NO_COLUMN ? month : NO_COLUMN;
  }
  if (year == NO_COLUMN || (month == NO_COLUMN && day == NO_COLUMN))
    return false;
  claim(search, PART_YEAR, year);
  claim(search, PART_MONTH, month);
  claim(search, PART_DAY, day);
  if (is_used && month == NO_COLUMN &&
      (is_named(search->samples[day].name, DAY_NAMES) ||
       search->samples[day].with_trait[IS_WHOLE] < search->samples[day].cells))
    warn(search, WARNED_DAY, day, "the day of the year, with 1 at the start of January 1");
  if (is_used && day == NO_COLUMN)
    warn(search, WARNED_DAY, month, "the start of the month, as no column gives the day");
  return true;
}

/* A name that could be a minimum's or a rain gauge's counts only just after the larger unit. */
static size_t find_sixtieth(const Search *search, size_t after, const char *names,
                            const char *short_names) {
  size_t column = find(search, names, IS_SIXTIETH);
  size_t next = after + 1;
  if (column != NO_COLUMN || !is_free(search, next, short_names))
    return column;
  const TimeSample *sample = &search->samples[next];
  if (is_named(sample->name, "mm") && !is_named(search->samples[after].name, "hh"))
    return NO_COLUMN;
  for (size_t i = 0; i < search->count && is_named(sample->name, "min"); i++)
    if (is_named(search->samples[i].name, "max"))
      return NO_COLUMN;
  bool needs_whole = !is_named(sample->name, SHORT_SECOND_NAMES);
  return mostly(sample, IS_SIXTIETH) &&
                 (!needs_whole || sample->with_trait[IS_WHOLE] >= sample->with_trait[IS_SIXTIETH])
             ? next
             : NO_COLUMN;
}

static bool claim_clock(Search *search, size_t column, ClockForm form, const char *reading) {
  search->found->clock_form = form;
  if (reading)
    warn(search, WARNED_CLOCK, column, reading);
  return claim(search, PART_CLOCK, column);
}

static bool find_numbered_clock(Search *search, size_t column, bool is_used) {
  const TimeSample *sample = &search->samples[column];
  bool is_plain = !is_used || is_named(sample->name, DIGIT_CLOCK_NAMES);
  if ((sample->with_trait[HAS_FIVE_DIGITS] || is_named(sample->name, "hhmmss")) &&
      mostly(sample, IS_HHMMSS))
    return claim_clock(search, column, CLOCK_HHMMSS, is_plain ? NULL : "times of day, hhmmss");
  /* Among small hours, one large number is a bad row. */
  bool has_digits = sample->with_trait[HAS_THREE_DIGITS] &&
                    sample->with_trait[IS_HHMM] > sample->with_trait[IS_HOUR] + sample->cells / 4;
  if ((has_digits || mostly(sample, HAS_THREE_DIGITS) ||
       is_named(sample->name, DIGIT_CLOCK_NAMES)) &&
      mostly(sample, IS_HHMM))
    return claim_clock(search, column, CLOCK_HHMM, is_plain ? NULL : "times of day, hhmm");
  if (is_named(sample->name, HOUR_NAMES) && mostly(sample, IS_HOUR))
    return false;
  if (sample->with_trait[IS_BELOW_ONE] == sample->cells &&
      sample->with_trait[IS_WHOLE] < sample->cells &&
      sample->with_trait[IS_LOOSE_CLOCK] < sample->cells)
    return claim_clock(search, column, CLOCK_DAYS, is_used ? "fractions of a day" : NULL);
  bool is_number = sample->with_trait[IS_HOUR];
  return mostly(sample, IS_LOOSE_CLOCK) &&
         (!is_number || sample->with_trait[IS_LOOSE_CLOCK] >= sample->with_trait[IS_HOUR]) &&
         claim_clock(search, column, CLOCK_TEXT,
                     is_used && is_number ? "times of day, hh.mm" : NULL);
}

static bool find_clock(Search *search, bool is_used) {
  size_t clock = find(search, CLOCK_NAMES " " HOUR_NAMES, IS_CLOCK);
  if (claim(search, PART_CLOCK, clock != NO_COLUMN ? clock : find(search, NULL, IS_CLOCK)))
    return true;
  for (size_t i = 0; i < search->count && !has(search->found, PART_CLOCK); i++)
    if (is_free(search, i, CLOCK_NAMES " " HOUR_NAMES))
      find_numbered_clock(search, i, is_used);
  const size_t *columns = search->found->columns;
  size_t last = columns[PART_CLOCK];
  if (last == NO_COLUMN && claim(search, PART_HOUR, find(search, HOUR_NAMES, IS_HOUR))) {
    const TimeSample *hours = &search->samples[columns[PART_HOUR]];
    if (is_used && hours->with_trait[IS_WHOLE] < hours->with_trait[IS_HOUR])
      warn(search, WARNED_CLOCK, columns[PART_HOUR], "hours with decimals, so 10.5 is 10:30");
    claim(search, PART_MINUTE,
          last = find_sixtieth(search, columns[PART_HOUR], MINUTE_NAMES, SHORT_MINUTE_NAMES));
  }
  if (last != NO_COLUMN && (last != columns[PART_CLOCK] || search->found->clock_form == CLOCK_HHMM))
    claim(search, PART_SECOND, find_sixtieth(search, last, SECOND_NAMES, SHORT_SECOND_NAMES));
  return has(search->found, PART_CLOCK) || has(search->found, PART_HOUR);
}

static void forget(TimeColumns *found, TimePart first, TimePart last) {
  for (TimePart part = first; part <= last; part++)
    found->columns[part] = NO_COLUMN;
}

/* Times would be wrong in silence if such a column holds a part of them. */
static void warn_of_unused_parts(const Search *search, bool has_clock) {
  const TimeColumns *found = search->found;
  for (size_t i = 0; i < search->count; i++) {
    if (!has_clock && is_free(search, i, CLOCK_NAMES " " HOUR_NAMES))
      warn(search, WARNED_CLOCK, i,
           "values, so each row is at the start of its day; a time of day is written like 08:30");
    else if (has(found, PART_HOUR) && !has(found, PART_MINUTE) &&
             is_free(search, i, MINUTE_NAMES " " SHORT_MINUTE_NAMES))
      warn(search, WARNED_CLOCK, i, "values; if it holds minutes, name it 'minute'");
    else if (!has(found, PART_ZONE) && !search->values->emitter->reading->zone_minutes &&
             is_free(search, i, ZONE_NAMES) && !is_named(search->samples[i].name, "zone"))
      warn(search, WARNED_ZONE, i, "values, and gives the times no zone; see --timezone");
  }
}

static void find_zone(Search *search) {
  for (size_t i = 0; i < search->count && !has(search->found, PART_ZONE); i++) {
    const TimeSample *sample = &search->samples[i];
    if (is_free(search, i, ZONE_NAMES) && sample->with_trait[IS_ZONE] == sample->cells &&
        (!is_named(sample->name, "zone") || !sample->with_trait[IS_HOUR]))
      claim(search, PART_ZONE, i);
  }
}

bool time_columns_find(TimeColumns *found, size_t date, TimeSample *samples, size_t count,
                       Values *values) {
  Search search = {found, samples, count, values};
  *found = (TimeColumns){0};
  forget(found, PART_DATE, PART_ZONE);
  bool has_date = claim(&search, PART_DATE, date);
  bool has_parts = find_date(&search, !has_date);
  if (!has_date && !has_parts)
    return false;
  /* A spreadsheet writes a date with midnight after it. */
  bool needs_clock = !has_date || !samples[date].with_trait[HAS_TIME_OF_DAY];
  bool has_clock = (needs_clock || has_parts) && find_clock(&search, needs_clock);
  if (has_date)
    forget(found, PART_YEAR, needs_clock ? PART_DAY : PART_SECOND);
  find_zone(&search);
  warn_of_unused_parts(&search, has_clock || !needs_clock);
  return true;
}

static WeirDuration in_millis(double count, WeirDuration unit) {
  return (WeirDuration)round(count * ((double)unit / WEIR_MILLISECOND)) * WEIR_MILLISECOND;
}

static bool read_clock(const TimeColumns *found, Span text, Stamp *out) {
  double value = number_in(text);
  if (found->clock_form == CLOCK_TEXT)
    return stamp_read_clock(text, out) && !out->has_date && out->clock >= 0 &&
           (isnan(value) || memchr(text.bytes, '.', text.length));
  if (found->clock_form == CLOCK_DAYS)
    out->clock = value >= 0 && value <= 1 ? in_millis(value, DAY) : -1;
  else
    out->clock = clock_of_digits(value, found->clock_form);
  return out->clock >= 0;
}

static Reading read_time_of_day(const TimeColumns *found, const Span *cells, Values *values,
                                Stamp *out) {
  if (has(found, PART_CLOCK) && !read_clock(found, cells[PART_CLOCK], out))
    return values_refuse_time(values, cells[PART_CLOCK], "expected a time of day like the others");
  WeirDuration unit = 60 * MINUTE;
  for (TimePart part = PART_HOUR; part <= PART_SECOND; part++, unit /= 60) {
    if (!has(found, part))
      continue;
    double count = number_in(cells[part]);
    bool is_valid = count >= 0 && (part == PART_HOUR ? count <= 24 : count < 60);
    out->clock += is_valid ? in_millis(count, unit) : 0;
    if (!is_valid || out->clock > DAY)
      return values_refuse_time(values, cells[part], "there is no such time of day");
  }
  return READ_DONE;
}

/* Sets the start of the day, as if in UTC. */
static Reading read_day(const TimeColumns *found, const Span *cells, Values *values,
                        WeirTime *out) {
  double year = number_in(cells[PART_YEAR]);
  if (is_whole(year, 0, 99)) {
    emitter_warn(values->emitter, WARNED_SHORT_YEAR, values->line,
                 "the year %.*s is taken to be %d", SHOWN(cells[PART_YEAR]), full_year((int)year));
    year = full_year((int)year);
  }
  if (!is_whole(year, 1000, 9998))
    return values_refuse_time(values, cells[PART_YEAR], "expected a year");
  double day = has(found, PART_DAY) ? number_in(cells[PART_DAY]) : 1;
  double month = 1;
  if (has(found, PART_MONTH)) {
    month = number_in(cells[PART_MONTH]);
    month = isnan(month) ? month_of_name(cells[PART_MONTH]) : month;
    if (!is_whole(month, 1, 12))
      return values_refuse_time(values, cells[PART_MONTH], "there is no such month");
  }
  int64_t first = calendar_days((int)year, (int)month, 1);
  if (has(found, PART_MONTH)
          ? !is_whole(day, 1, calendar_month_length((int)year, (int)month))
          : !(day >= 1 && day < (double)(calendar_days((int)year + 1, 1, 1) - first + 1)))
    return values_refuse_time(values, cells[PART_DAY], "there is no such day");
  /* A day with a fraction beside an hour says the same twice. */
  bool has_clock = has(found, PART_CLOCK) || has(found, PART_HOUR);
  *out = first * DAY + in_millis((has_clock ? floor(day) : day) - 1, DAY);
  return READ_DONE;
}

Reading time_columns_read(const TimeColumns *found, const Span cells[PART_COUNT], Values *values,
                          int zone, WeirTime *out) {
  if (has(found, PART_ZONE) && !read_zone(cells[PART_ZONE], &zone))
    return values_refuse_time(values, cells[PART_ZONE], "expected a zone like +01:00");
  Stamp of_day = {0};
  bool has_clock = has(found, PART_CLOCK) || has(found, PART_HOUR);
  if (has_clock && read_time_of_day(found, cells, values, &of_day) != READ_DONE)
    return READ_REFUSED;
  if (has(found, PART_DATE))
    return values_time_at(values, cells[PART_DATE], has_clock ? &of_day : NULL, zone, out);
  if (read_day(found, cells, values, out) != READ_DONE)
    return READ_REFUSED;
  *out += of_day.clock - (of_day.has_zone ? of_day.zone : zone) * MINUTE;
  return READ_DONE;
}
