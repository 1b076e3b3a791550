/* The proleptic Gregorian calendar, and engine times as text. */
#ifndef WEIR_RDF_CALENDAR_H
#define WEIR_RDF_CALENDAR_H

#include <stdbool.h>
#include <stddef.h>

#include "weir/status.h"

/* Times lie in the years 1 to 9999, and no duration is longer, so no sum of two overflows. */
#define TIME_MIN (INT64_C(-62135596800) * WEIR_SECOND)
#define TIME_MAX (INT64_C(253402300800) * WEIR_SECOND - 1)
#define DURATION_MAX (TIME_MAX - TIME_MIN)

static inline int64_t floor_divide(int64_t value, int64_t positive_divisor) {
  return value / positive_divisor - (value % positive_divisor < 0);
}

int64_t calendar_days(int64_t year, int month, int day); /* since 1970-01-01 */
void calendar_date(int64_t days, int64_t *year, int *month, int *day);
int calendar_month_length(int64_t year, int month);

/* Writes "2026-01-01T00:00:00", 19 bytes with no terminator, for a year from 0 to 9999. */
void calendar_write_seconds(int64_t seconds, char *out);

/* Writes the time in UTC with the fewest digits and a zero byte, and returns its length. */
enum { TIME_TEXT_SIZE = 40 };
size_t time_format(WeirTime time, char out[TIME_TEXT_SIZE]);

/* These return NULL, or the cause of the refusal as a constant string. */

/* An xsd:dateTime or xsd:date; a space may stand for the T. Digits past microseconds are dropped.
 */
const char *time_parse(const char *text, size_t length, int default_zone_minutes, WeirTime *out);

/* "Z", "UTC", "+02:00", "-0530" or "+02". */
const char *zone_parse(const char *text, size_t length, int *minutes);

/* "500ms", "10s", "5min", "1m 30s", "PT10S", or a bare number of milliseconds. Zero is accepted. */
const char *duration_parse(const char *text, size_t length, WeirDuration *out);

/* In the largest unit that is exact, as duration_parse reads it. */
size_t duration_format(WeirDuration duration, char out[TIME_TEXT_SIZE]);

#endif
