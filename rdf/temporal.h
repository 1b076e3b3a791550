/* The values of XSD's dates, times and durations.
 *
 * Time is counted in attoseconds (10^-18 s); further digits are cut off. Years have at most nine
 * digits, and no duration is longer than that span, so a sum of two values never overflows. */
#ifndef WEIR_RDF_TEMPORAL_H
#define WEIR_RDF_TEMPORAL_H

#include "rdf/number.h"

enum { ATTO_SCALE = 18, YEAR_MAX = 999999999, ZONE_MINUTES_MAX = 14 * 60, TEMPORAL_TEXT_SIZE = 80 };

#define ATTOS_PER_MILLISECOND INT64_C(1000000000000000)
#define ATTOS_PER_SECOND ((Int128)1000 * ATTOS_PER_MILLISECOND)
#define ATTOS_PER_MINUTE (60 * ATTOS_PER_SECOND)
#define ATTOS_PER_HOUR (60 * ATTOS_PER_MINUTE)
#define ATTOS_PER_DAY (24 * ATTOS_PER_HOUR)

/* A dateTime, a date (its first instant) or a time (on 1970-01-01 in its own zone). */
typedef struct {
  Int128 instant; /* since the epoch; read as UTC if there is no zone */
  int zone;       /* minutes ahead of UTC; 0 if there is none */
  bool has_zone;
  uint8_t datatype; /* TYPE_DATE_TIME, TYPE_DATE or TYPE_TIME */
} Moment;

/* What a calendar and a clock in the moment's own zone show. */
typedef struct {
  int64_t year;
  int month, day, hour, minute, second;
  int64_t attos;
} MomentFields;

/* The two parts never differ in sign. */
typedef struct {
  Int128 attos;
  int64_t months;
  uint8_t datatype; /* one of the three duration types */
} Duration;

static inline bool datatype_is_moment(Datatype datatype) {
  return datatype >= TYPE_DATE_TIME && datatype <= TYPE_TIME;
}

static inline bool datatype_is_duration(Datatype datatype) {
  return datatype >= TYPE_DURATION && datatype <= TYPE_YEAR_MONTH_DURATION;
}

/* Functions that return bool give false for ill-formed text, or a result out of range. */

bool moment_parse(const char *text, size_t length, Datatype datatype, Moment *out);
bool term_moment(Term term, Moment *out);
size_t moment_format(const Moment *moment, char out[TEMPORAL_TEXT_SIZE]);
size_t moment_format_zone(const Moment *moment, char *out); /* at most 6 bytes */

MomentFields moment_fields(const Moment *moment);

/* The moment of the given datatype whose own clock reads `local`. A date drops the time of day,
 * and a time the date. */
bool moment_from_local(Int128 local, Datatype datatype, bool has_zone, int zone, Moment *out);

static inline Int128 moment_local(const Moment *moment) {
  return moment->instant + moment->zone * ATTOS_PER_MINUTE;
}

/* Adds the months first; a day past the end of the month becomes its last. */
bool moment_add(const Moment *moment, const Duration *duration, Moment *out);

bool xsd_duration_parse(const char *text, size_t length, Datatype datatype, Duration *out);
bool term_duration(Term term, Duration *out);
size_t xsd_duration_format(const Duration *duration, char out[TEMPORAL_TEXT_SIZE]);
bool xsd_duration_is_valid(const Duration *duration);

/* Counts a month as a twelfth of the mean Gregorian year. Zero only for equal durations. */
int xsd_duration_compare(const Duration *a, const Duration *b);

/* Reads ".5" and moves `*at` past it; with no point there, reads nothing. */
bool fraction_parse(const char **at, const char *end, int64_t *attos);
size_t fraction_format(int64_t attos, char *out); /* nothing for 0 */

#endif
