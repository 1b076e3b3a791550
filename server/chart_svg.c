/* Drawing a chart. The picture has no script and no link, and its size does not grow with the
 * rows: a line keeps only the extremes of each column of pixels. */
#include <math.h>
#include <stdio.h>
#include <utf8proc.h>

#include "rdf/calendar.h"
#include "rdf/write_xml.h"
#include "server/chart.h"

enum { WIDTH = 800, HEIGHT = 400, LEFT = 72, RIGHT = 630, TOP = 44, BOTTOM = 330 };
enum { TICKS = 6, DAY = 86400, TITLE_LETTERS = 80, NAME_LETTERS = 22, DOTS_MAX = 100 };

static const char *const colours[CHART_SERIES_MAX] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                      "#e69f00", "#56b4e9", "#6a3d9a", "#8c564b",
                                                      "#666666", "#999933"};

typedef struct {
  double low, high;
  double start, end; /* in pixels */
} Scale;

static double pixel_of(const Scale *scale, double value) {
  return scale->start +
         (value - scale->low) / (scale->high - scale->low) * (scale->end - scale->start);
}

static void include(Scale *scale, double value) {
  scale->low = fmin(scale->low, value);
  scale->high = fmax(scale->high, value);
}

/* Keeps the ends far enough apart for ticks between them to differ. */
static void widen(Scale *scale, double least) {
  double magnitude = fmax(fabs(scale->low), fabs(scale->high));
  if (scale->high - scale->low > fmax(magnitude * 1e-12, 1e-300))
    return;
  double margin = fmax(least, magnitude * 1e-9);
  scale->low -= margin;
  scale->high += margin;
}

static double round_step(double least) {
  double power = pow(10, floor(log10(least)));
  return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static double time_step(double least) {
  static const double steps[] = {1,   2,   5,    10,   15,   30,    60,    120,   300,
                                 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, DAY};
  for (size_t i = 0; i < COUNT_OF(steps); i++)
    if (least <= steps[i])
      return steps[i];
  return DAY * round_step(least / DAY);
}

/* At most `letters` of the text, which may be any bytes. */
static void add_words(Buffer *out, const char *text, size_t length, size_t letters) {
  size_t at = 0;
  for (; at < length && letters; letters--) {
    utf8proc_int32_t letter = 0;
    utf8proc_ssize_t size =
        utf8proc_iterate((const uint8_t *)text + at, (utf8proc_ssize_t)(length - at), &letter);
    if (size > 0)
      write_xml_text(out, text + at, (size_t)size);
    at += size > 0 ? (size_t)size : 1;
  }
  buffer_add_string(out, at < length ? "…</text>\n" : "</text>\n");
}

static void add_text(Buffer *out, double x, double y, const char *attributes, const char *text) {
  buffer_printf(out, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
  add_words(out, text, strlen(text), TITLE_LETTERS);
}

static void add_tick(Buffer *out, double pixel, bool is_across, const char *label) {
  if (is_across) {
    buffer_printf(out, "<path d=\"M%.1f %dV%d\" stroke=\"#ddd\"/>\n", pixel, TOP, BOTTOM);
    add_text(out, pixel, BOTTOM + 18, "text-anchor=\"middle\"", label);
  } else {
    buffer_printf(out, "<path d=\"M%d %.1fH%d\" stroke=\"#ddd\"/>\n", LEFT, pixel, RIGHT);
    add_text(out, LEFT - 6, pixel + 4, "text-anchor=\"end\"", label);
  }
}

static void format_time(double seconds, double step, double span, char label[TIME_TEXT_SIZE]) {
  char text[TIME_TEXT_SIZE] = "";
  double first = (double)TIME_MIN / WEIR_SECOND;
  double last = (double)TIME_MAX / WEIR_SECOND - 1;
  calendar_write_seconds((int64_t)fmin(fmax(seconds, first), last), text);
  text[10] = ' ';
  int from = step >= DAY ? 0 : span > DAY ? 5 : 11;
  int to = step >= DAY ? 10 : step >= 60 ? 16 : 19;
  (void)snprintf(label, TIME_TEXT_SIZE, "%.*s", to - from, text + from);
}

static void add_ticks(Buffer *out, const Scale *scale, bool is_across, bool is_time) {
  double span = scale->high - scale->low;
  double step = (is_time ? time_step : round_step)(span / TICKS);
  for (int i = 0; i <= TICKS; i++) {
    double value = (ceil(scale->low / step) + i) * step;
    if (value > scale->high)
      break;
    char label[TIME_TEXT_SIZE];
    if (is_time)
      format_time(value, step, span, label);
    else
      (void)snprintf(label, sizeof label, "%.13g", value);
    add_tick(out, pixel_of(scale, value), is_across, label);
  }
}

static void add_line(Buffer *out, const Series *series, const Scale *x, const Scale *y,
                     const char *colour) {
  const Point *points = series->points.items;
  buffer_printf(out, "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"1.5\" points=\"",
                colour);
  for (size_t at = 0; at < series->points.count;) {
    double pixel = pixel_of(x, points[at].x);
    size_t low = at;
    size_t high = at;
    for (; at < series->points.count && pixel_of(x, points[at].x) < pixel + 1; at++) {
      low = points[at].y < points[low].y ? at : low;
      high = points[at].y > points[high].y ? at : high;
    }
    buffer_printf(out, "%.1f,%.1f ", pixel, pixel_of(y, points[low < high ? low : high].y));
    if (low != high)
      buffer_printf(out, "%.1f,%.1f ", pixel, pixel_of(y, points[low < high ? high : low].y));
  }
  buffer_add_string(out, "\"/>\n");
  for (size_t i = 0; series->points.count <= DOTS_MAX && i < series->points.count; i++)
    buffer_printf(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.5\" fill=\"%s\"/>\n",
                  pixel_of(x, points[i].x), pixel_of(y, points[i].y), colour);
}

/* Values that share a place share a bar, which covers them all. */
static void add_bars(Buffer *out, const Chart *chart, size_t index, const Scale *y) {
  const Series *series = &chart->series.items[index];
  double place = (double)(RIGHT - LEFT) / (double)chart->names.count;
  double width = place * 0.8 / (double)chart->series.count;
  for (size_t at = 0; at < series->points.count;) {
    double x = series->points.items[at].x;
    Scale bar = {0};
    for (; at < series->points.count && series->points.items[at].x == x; at++)
      include(&bar, series->points.items[at].y);
    buffer_printf(out,
                  "<rect class=\"bar\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" "
                  "fill=\"%s\"/>\n",
                  LEFT + (x + 0.1) * place + (double)index * width, pixel_of(y, bar.high), width,
                  pixel_of(y, bar.low) - pixel_of(y, bar.high), colours[index]);
  }
}

/* An IRI with no label would be cut before the part that tells it from the others. */
static void add_name(Buffer *out, const Buffer *name, size_t letters) {
  size_t start = 0;
  bool is_iri = name->length > 4 &&
                (memcmp(name->bytes, "http", 4) == 0 || memcmp(name->bytes, "urn:", 4) == 0);
  for (size_t i = 0; is_iri && i + 1 < name->length && name->bytes[i + 1] != ' '; i++)
    start = strchr("/#:", name->bytes[i]) ? i + 1 : start;
  add_words(out, name->length ? name->bytes + start : "", name->length - start, letters);
}

static void add_names(Buffer *out, const Chart *chart) {
  bool is_crowded = chart->names.count > 4;
  for (size_t i = 0; i < chart->names.count; i++) {
    double x = LEFT + ((double)i + 0.5) * (RIGHT - LEFT) / (double)chart->names.count;
    buffer_printf(out, "<text transform=\"translate(%.1f %d) rotate(%d)\" text-anchor=\"%s\">", x,
                  BOTTOM + 16, is_crowded ? -30 : 0, is_crowded ? "end" : "middle");
    add_name(out, &chart->names.items[i], is_crowded ? NAME_LETTERS / 2 : NAME_LETTERS);
  }
}

static void add_axis_titles(Buffer *out, const Chart *chart, const Scale *x) {
  Buffer title = {0};
  buffer_add_string(&title, chart->x_title);
  if (chart->axis == AXIS_TIME) {
    char day[TIME_TEXT_SIZE];
    format_time(x->low, DAY, 0, day);
    buffer_printf(&title, " (UTC, from %s)", day);
  }
  add_text(out, (LEFT + RIGHT) / 2.0, HEIGHT - 10, "text-anchor=\"middle\"", buffer_string(&title));
  add_text(out, -(TOP + BOTTOM) / 2.0, 16, "text-anchor=\"middle\" transform=\"rotate(-90)\"",
           chart->y_title);
  buffer_free(&title);
}

static void add_plot(Buffer *out, const Chart *chart) {
  Scale x = {INFINITY, -INFINITY, LEFT, RIGHT};
  Scale y = {INFINITY, -INFINITY, BOTTOM, TOP};
  VEC_EACH (series, chart->series)
    VEC_EACH (point, series->points) {
      include(&x, point->x);
      include(&y, point->y);
    }
  bool has_bars = chart->axis == AXIS_NAMES;
  if (has_bars)
    include(&y, 0);
  widen(&x, 1);
  widen(&y, 1);
  add_ticks(out, &y, false, false);
  if (has_bars)
    add_names(out, chart);
  else
    add_ticks(out, &x, true, chart->axis == AXIS_TIME);
  add_axis_titles(out, chart, &x);
  for (size_t i = 0; i < chart->series.count; i++) {
    if (has_bars)
      add_bars(out, chart, i, &y);
    else
      add_line(out, &chart->series.items[i], &x, &y, colours[i]);
    size_t line = TOP + 20 * i;
    buffer_printf(out,
                  "<rect x=\"%d\" y=\"%zu\" width=\"10\" height=\"10\" fill=\"%s\"/>\n"
                  "<text class=\"series\" x=\"%d\" y=\"%zu\">",
                  RIGHT + 14, line, colours[i], RIGHT + 30, line + 10);
    add_name(out, &chart->series.items[i].name, NAME_LETTERS);
  }
}

void chart_write_svg(const Chart *chart, Buffer *out) {
  buffer_printf(out,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"12\" fill=\"#222\">\n"
                "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                WIDTH, HEIGHT, WIDTH, HEIGHT);
  add_text(out, LEFT, 24, "font-size=\"16\" font-weight=\"bold\"", chart->title);
  if (chart->series.count)
    add_plot(out, chart);
  else
    add_text(out, WIDTH / 2.0, HEIGHT / 2.0, "text-anchor=\"middle\"", "No numbers to show.");
  if (chart->left_out)
    buffer_printf(out, "<text x=\"%d\" y=\"%d\">Values left out: %zu</text>\n", RIGHT + 14, BOTTOM,
                  chart->left_out);
  buffer_add_string(out, "</svg>\n");
}
