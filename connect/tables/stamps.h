/* Dates and times of day as people and instruments spell them. */
#ifndef WEIR_CONNECT_TABLES_STAMPS_H
#define WEIR_CONNECT_TABLES_STAMPS_H

#include "connect/tables/cells.h"
#include "connect/tables/options.h"

#define MINUTE (60 * WEIR_SECOND)
#define DAY (1440 * MINUTE)

/* Of two digits, as POSIX reads them: 1969 to 2068. */
static inline int full_year(int year) {
  return year + (year < 69 ? 2000 : 1900);
}

typedef struct {
  int year, month, day; /* if `is_unordered`, as written in the order day, month, year */
  bool has_date, is_unordered, has_short_year;
  bool has_clock, has_zone;
  WeirDuration clock; /* since midnight; negative if there is no such time of day */
  int zone;
} Stamp;

/* A date, a time of day or both, by their form alone: there may be no such day. */
bool stamp_read(Span text, Stamp *out);

/* For a text that is known to hold a time of day, so that "10.30" and "10h" are one. */
bool stamp_read_clock(Span text, Stamp *out);

/* For a text that is known to be a date: "2026-01" or "Jan 2026", as its first day. */
bool stamp_read_month(Span text, Stamp *out);

/* From 1; 0 unless the word, of three letters or more, starts the name of just one month. */
int month_of_name(Span word);

/* An offset, or an abbreviation that has one meaning. */
bool zone_read(Span text, int *minutes);

/* The order that the date proves its file to have, if any. */
DateOrder stamp_shown_order(const Stamp *stamp);

/* Whether it has two readings. */
bool stamp_is_ambiguous(const Stamp *stamp);

/* `zone` is for one that names none. Returns NULL, or why it is no time. */
const char *stamp_time(const Stamp *stamp, DateOrder order, int zone, WeirTime *out);

/* The zone in a column's name, as in "Time (UTC+1)". */
typedef enum { ZONE_ABSENT, ZONE_KNOWN, ZONE_UNCLEAR } NamedZone;
NamedZone zone_in_name(Span name, int *minutes);

#endif
