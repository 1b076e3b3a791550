/* Dates and times of day as people and instruments spell them. */
#ifndef WEIR_CONNECT_TABLES_STAMPS_H
#define WEIR_CONNECT_TABLES_STAMPS_H

#include "connect/tables/cells.h"
#include "connect/tables/options.h"

typedef struct {
  int year, month, day; /* if `is_unordered`, as written in the order day, month, year */
  bool has_date, is_unordered, has_short_year;
  bool has_clock, has_zone;
  WeirDuration clock; /* since midnight; negative if there is no such time of day */
  int zone;
} Stamp;

/* A date, a time of day or both, by their form alone: there may be no such day. */
bool stamp_read(Span text, Stamp *out);

/* The order that the date proves its file to have, if any. */
DateOrder stamp_shown_order(const Stamp *stamp);

/* Whether it has two readings. */
bool stamp_is_ambiguous(const Stamp *stamp);

/* `zone` is for one that names none. Returns NULL, or why it is no time. */
const char *stamp_time(const Stamp *stamp, DateOrder order, int zone, WeirTime *out);

/* Numbers that stand for times. Their ranges do not overlap. */
typedef enum { COUNT_NONE, COUNT_UNIX, COUNT_SPREADSHEET, COUNT_DIGITS } TimeCount;
TimeCount numeral_time(const Numeral *numeral, int zone, WeirTime *out);

/* The zone in a column's name, as in "Time (UTC+1)". */
typedef enum { ZONE_ABSENT, ZONE_KNOWN, ZONE_UNCLEAR } NamedZone;
NamedZone zone_in_name(Span name, int *minutes);

#endif
