/* Where a row has its time: in one column, or spread over those of a date, a time of day and a
 * zone, or of their parts.
 *
 * A column counts as a part only if both its name and most of its cells say so. A reading that
 * could be otherwise draws a warning. */
#ifndef WEIR_CONNECT_TABLES_TIMING_H
#define WEIR_CONNECT_TABLES_TIMING_H

#include "connect/tables/values.h"

#define NO_COLUMN SIZE_MAX

typedef enum {
  PART_DATE, /* with a time of day, unless another part gives one */
  PART_YEAR,
  PART_MONTH,
  PART_DAY, /* of the year, if there is no month */
  PART_CLOCK,
  PART_HOUR,
  PART_MINUTE,
  PART_SECOND,
  PART_ZONE,
  PART_COUNT
} TimePart;

typedef enum { CLOCK_TEXT, CLOCK_HHMM, CLOCK_HHMMSS, CLOCK_DAYS } ClockForm;

typedef struct {
  size_t columns[PART_COUNT]; /* or NO_COLUMN */
  ClockForm clock_form;
} TimeColumns;

/* What the first cells of a column could be. Start from all zero. */
enum { TIME_TRAIT_COUNT = 16 };
typedef struct {
  Span name; /* borrowed */
  unsigned cells, with_trait[TIME_TRAIT_COUNT];
  bool is_part; /* set by time_columns_find, if it holds no values */
} TimeSample;

/* False if no cell could make a part of a column of that name, except a time of day. */
bool name_may_be_time_part(Span name);
void time_sample_add(TimeSample *sample, Span cell);

/* `date` is the column that holds dates, or NO_COLUMN. Returns whether rows have a time. */
bool time_columns_find(TimeColumns *found, size_t date, TimeSample *samples, size_t count,
                       Values *values);

/* `cells` has the text of each part that has a column. It reports a refusal. */
Reading time_columns_read(const TimeColumns *found, const Span cells[PART_COUNT], Values *values,
                          int zone, WeirTime *out);

#endif
