/* A chart of a sheet: lines along a time or a number, or else bars. */
#ifndef WEIR_SERVER_CHART_H
#define WEIR_SERVER_CHART_H

#include "server/sheet.h"

enum { CHART_SERIES_MAX = 10, CHART_BARS_MAX = 60 };

typedef enum { AXIS_TIME, AXIS_NUMBER, AXIS_NAMES } AxisKind;

typedef struct {
  double x, y; /* x is in seconds for a time, and counts from 0 for a name */
} Point;

typedef struct {
  Buffer name;
  VEC(Point) points; /* in order of x; all are finite */
} Series;

typedef struct {
  const char *title, *x_title, *y_title;
  AxisKind axis;
  VEC(Series) series;
  VEC(Buffer) names; /* of the places on an axis of names */
  size_t left_out;   /* values beyond the limits */
} Chart;

void chart_write_svg(const Chart *chart, Buffer *out);

#endif
