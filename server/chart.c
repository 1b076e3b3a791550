/* What a sheet's chart shows: which columns, in which series. */
#include "server/chart.h"

#include <math.h>

#include "base/sort.h"
#include "rdf/calendar.h"
#include "rdf/number.h"

/* Leaves room to add and subtract values. */
#define MAGNITUDE_MAX 1e300

typedef struct {
  const Sheet *sheet;
  const SheetColumn *x, *split; /* either may be NULL */
  VEC(const SheetColumn *) ys;
  Chart chart;
  Buffer name;
} Plotter;

static bool read_number(Term term, double *value) {
  return term_to_double(term, value) && fabs(*value) < MAGNITUDE_MAX;
}

static bool read_time(Term term, double *seconds) {
  Datatype type = term_kind(term) == WEIR_LITERAL ? term_datatype(term) : TYPE_NONE;
  if (type != TYPE_DATE_TIME && type != TYPE_DATE_TIME_STAMP && type != TYPE_DATE)
    return false;
  WeirTermText text;
  weir_term_text(term, &text);
  WeirTime time = 0;
  bool is_valid = !time_parse(text.text, text.length, 0, &time);
  *seconds = (double)time / WEIR_SECOND;
  return is_valid;
}

/* By the first value that could be plotted, so that a stray "n/a" does not decide. */
static AxisKind kind_of(const Sheet *sheet, const SheetColumn *column) {
  double value = 0;
  for (size_t i = 0; i < sheet->count; i++) {
    Term term = sheet_row(sheet, i)[column->at];
    if (read_time(term, &value))
      return AXIS_TIME;
    if (read_number(term, &value))
      return AXIS_NUMBER;
  }
  return AXIS_NAMES;
}

static bool is_taken(const Plotter *plotter, const SheetColumn *column) {
  VEC_EACH (y, plotter->ys)
    if (*y == column)
      return true;
  return column == plotter->x || column == plotter->split;
}

static const SheetColumn *first_free(const Plotter *plotter, AxisKind kind) {
  VEC_EACH (column, plotter->sheet->columns)
    if (!is_taken(plotter, column) && kind_of(plotter->sheet, column) == kind)
      return column;
  return NULL;
}

static bool read_choices(Plotter *plotter) {
  Reading *reading = plotter->sheet->reading;
  VEC_EACH (field, reading->request->query) {
    const SheetColumn *named = NULL;
    VEC_EACH (column, plotter->sheet->columns)
      named = strcmp(column->name, field->value) == 0 ? column : named;
    if (strcmp(field->name, "x") == 0)
      plotter->x = named;
    else if (strcmp(field->name, "series") == 0)
      plotter->split = named;
    else if (strcmp(field->name, "y") != 0)
      continue;
    else if (named && !is_taken(plotter, named))
      VEC_PUSH(plotter->ys, named);
    if (!named)
      return problem_set(&reading->problem, HTTP_BAD_REQUEST, "%s: there is no column '%s'",
                         field->name, field->value);
  }
  return true;
}

static void choose_the_rest(Plotter *plotter) {
  bool has_ys = plotter->ys.count;
  if (!plotter->x)
    plotter->x = first_free(plotter, AXIS_TIME);
  if (!plotter->x)
    plotter->x = first_free(plotter, AXIS_NAMES);
  if (!plotter->x && plotter->sheet->columns.count > 1U + (plotter->split != NULL))
    plotter->x = first_free(plotter, AXIS_NUMBER);
  plotter->chart.axis = plotter->x ? kind_of(plotter->sheet, plotter->x) : AXIS_NAMES;
  if (!plotter->split)
    plotter->split = first_free(plotter, AXIS_NAMES);
  const SheetColumn *y = NULL;
  while (!has_ys && (y = first_free(plotter, AXIS_NUMBER)))
    VEC_PUSH(plotter->ys, y);
}

static Series *series_of(Plotter *plotter, const Term *row, const SheetColumn *y) {
  Buffer *name = &plotter->name;
  name->length = 0;
  if (plotter->split)
    sheet_add_cell(plotter->sheet, row, plotter->split, name);
  if (!plotter->split || plotter->ys.count > 1) {
    buffer_add_string(name, name->length ? ": " : "");
    buffer_add(name, y->heading.bytes, y->heading.length);
  }
  if (y->has_units && row[y->at + 1]) {
    buffer_add_string(name, " (");
    sheet_add_label(plotter->sheet, row[y->at + 1], name);
    buffer_add_char(name, ')');
  }
  VEC_EACH (series, plotter->chart.series)
    if (strcmp(buffer_string(&series->name), buffer_string(name)) == 0)
      return series;
  if (plotter->chart.series.count == CHART_SERIES_MAX)
    return NULL;
  buffer_string(name);
  VEC_PUSH(plotter->chart.series, (Series){.name = *name});
  *name = (Buffer){0};
  return &VEC_LAST(plotter->chart.series);
}

static bool place_of(Plotter *plotter, const Term *row, double *x) {
  Chart *chart = &plotter->chart;
  if (plotter->x && chart->axis != AXIS_NAMES)
    return (chart->axis == AXIS_TIME ? read_time : read_number)(row[plotter->x->at], x);
  Buffer *name = &plotter->name;
  name->length = 0;
  if (plotter->x)
    sheet_add_cell(plotter->sheet, row, plotter->x, name);
  size_t at = plotter->x ? 0 : chart->names.count;
  while (at < chart->names.count &&
         strcmp(buffer_string(&chart->names.items[at]), buffer_string(name)) != 0)
    at++;
  if (at == CHART_BARS_MAX)
    return false;
  if (at == chart->names.count) {
    VEC_PUSH(chart->names, *name);
    *name = (Buffer){0};
  }
  *x = (double)at;
  return true;
}

static void plot_row(Plotter *plotter, const Term *row) {
  Point point = {0};
  bool has_place = place_of(plotter, row, &point.x);
  VEC_EACH (y, plotter->ys) {
    Series *series =
        has_place && read_number(row[(*y)->at], &point.y) ? series_of(plotter, row, *y) : NULL;
    if (series)
      VEC_PUSH(series->points, point);
    else
      plotter->chart.left_out += row[(*y)->at] != 0;
  }
}

static int compare_points(const void *a, const void *b, void *context) {
  (void)context;
  return SIGN_OF_DIFFERENCE(((const Point *)a)->x, ((const Point *)b)->x);
}

static int compare_series(const void *a, const void *b, void *context) {
  (void)context;
  return strcmp(((const Series *)a)->name.bytes, ((const Series *)b)->name.bytes);
}

static const char *heading_of(const SheetColumn *column) {
  return buffer_string((Buffer *)&column->heading);
}

static bool plot(Plotter *plotter) {
  const Sheet *sheet = plotter->sheet;
  Chart *chart = &plotter->chart;
  choose_the_rest(plotter);
  for (size_t i = 0; plotter->ys.count && i < sheet->count; i++) {
    plot_row(plotter, sheet_row(sheet, i));
    if (!reading_check(sheet->reading, reading_spill(sheet->reading)))
      return false;
  }
  VEC_EACH (series, chart->series)
    sort_items(series->points.items, series->points.count, sizeof(Point), compare_points, NULL);
  /* So that a series keeps its colour as rows come and go. */
  sort_items(chart->series.items, chart->series.count, sizeof(Series), compare_series, NULL);
  chart->x_title = plotter->x ? heading_of(plotter->x) : "";
  chart->y_title = plotter->ys.count == 1 ? heading_of(plotter->ys.items[0]) : "";
  chart_write_svg(chart, &sheet->reading->out);
  return true;
}

bool sheet_write_chart(const Sheet *sheet) {
  Plotter plotter = {.sheet = sheet, .chart.title = sheet->title};
  bool is_written = read_choices(&plotter) && plot(&plotter);
  VEC_EACH (series, plotter.chart.series) {
    buffer_free(&series->name);
    VEC_FREE(series->points);
  }
  VEC_EACH (name, plotter.chart.names)
    buffer_free(name);
  VEC_FREE(plotter.chart.series);
  VEC_FREE(plotter.chart.names);
  VEC_FREE(plotter.ys);
  buffer_free(&plotter.name);
  return is_written;
}
