#include "server/results.h"

#include "connect/graphviz.h"
#include "engine/inspect.h"
#include "server/policy.h"
#include "server/programs.h"
#include "server/sheet.h"
#include "server/sparql.h"
#include "server/topic.h"

enum { PAGE_ROWS = 100 };
enum { AS_HTML = -1, AS_WIKI = -2, AS_SPREADSHEET = -3, AS_CHART = -4, AS_GRAPH = -5 };

static const Offer offers[] = {RESULT_OFFERS,
                               {"text/html", "html", AS_HTML},
                               {"text/x-wiki", "wiki", AS_WIKI},
                               {"text/csv", "spreadsheet", AS_SPREADSHEET},
                               {"image/svg+xml", "svg", AS_CHART},
                               {0}};

/* What a show may ask for, by DisplayFormat. */
static const Offer shown_offers[DISPLAY_FORMATS] = {
    [DISPLAY_CSV] = {"text/csv", "spreadsheet", AS_SPREADSHEET},
    [DISPLAY_HTML] = {"text/html", "html", AS_HTML},
    [DISPLAY_TEXT] = {"text/plain", "text", AS_GRAPH},
    [DISPLAY_PNG] = {"image/png", "png image", AS_GRAPH},
    [DISPLAY_SVG] = {"image/svg+xml", "svg", AS_GRAPH},
    [DISPLAY_DOT] = {"text/vnd.graphviz", "dot", AS_GRAPH}};

static bool is_acceptable(const Reading *reading, DisplayFormat format) {
  const Offer alone[] = {shown_offers[format], {0}};
  return media_choose(alone, form_get(&reading->request->query, "format"), reading->accept);
}

/* A show's own format comes first, if the client will take it. */
static bool choose_offer(Reading *reading) {
  const Display *display = &reading->display;
  DisplayFormat chosen =
      display->format && is_acceptable(reading, display->format) ? display->format : DISPLAY_ANY;
  bool is_named = form_get(&reading->request->query, "format");
  for (DisplayFormat each = DISPLAY_TEXT; display->is_graph && is_named && each < DISPLAY_FORMATS;
       each++)
    chosen = is_acceptable(reading, each) ? each : chosen;
  reading->offer = &shown_offers[chosen];
  return chosen || reading_choose(reading, offers);
}

static bool write_graph(Reading *reading) {
  DisplayFormat format = (DisplayFormat)(reading->offer - shown_offers);
  if (format == DISPLAY_TEXT || format == DISPLAY_DOT) {
    (format == DISPLAY_TEXT ? display_graph_text : display_graph_dot)(
        &reading->out, reading->rows.items, reading->row_count);
    return true;
  }
  Buffer dot = {0};
  display_graph_dot(&dot, reading->rows.items, reading->row_count);
  WeirStatus status =
      graphviz_draw(&dot, display_format_names[format], &reading->out, &reading->problem.error);
  buffer_free(&dot);
  return problem_check(&reading->problem, status);
}

static void keep_rows(void *data, const WeirReport *report) {
  Reading *reading = data;
  size_t count = report->added_count * report->width;
  VEC_RESERVE(reading->rows, count);
  words_copy(reading->rows.items, report->added, count);
  terms_retain(reading->rows.items, count);
  reading->rows.count = count;
  reading->row_count = report->added_count;
  for (size_t i = 0; i < report->width; i++)
    VEC_PUSH(reading->columns, mem_string(report->columns[i]));
}

static bool gather_results(Reading *reading, State *state) {
  const Topic *topic =
      programs_find_topic(state, reading->subject, form_get(&reading->request->query, "statement"),
                          reading_restricted(reading), &reading->problem);
  if (topic)
    reading->display = display_of(statement_algebra(topic->statement));
  if (!topic || !choose_offer(reading))
    return false;
  weir_statement_result(topic->statement, keep_rows, reading);
  reading->is_boolean = statement_algebra(topic->statement)->kind == STATEMENT_ASK;
  return true;
}

static bool write_for_programs(const Sheet *sheet, ResultFormat format) {
  Reading *reading = sheet->reading;
  if (reading->is_boolean) {
    results_boolean(&reading->out, format, reading->row_count);
    return true;
  }
  ResultWriter *writer =
      results_begin(&reading->out, format, (const char *const *)reading->columns.items,
                    reading->columns.count, NULL);
  WeirStatus status = WEIR_OK;
  for (size_t i = 0; status == WEIR_OK && i < sheet->count; i++) {
    results_row(writer, sheet_row(sheet, i));
    status = reading_spill(reading);
  }
  (status == WEIR_OK ? results_end : results_abandon)(writer);
  return reading_check(reading, status);
}

static bool write_for_people(Sheet *sheet, int format) {
  return sheet_make_columns(sheet) && (format == AS_HTML    ? sheet_write_html
                                       : format == AS_WIKI  ? sheet_write_wiki
                                       : format == AS_CHART ? sheet_write_chart
                                                            : sheet_write_spreadsheet)(sheet);
}

static bool write_results(Reading *reading) {
  int format = reading->offer->format;
  if (format == AS_GRAPH)
    return write_graph(reading);
  if (format < 0 && reading->is_boolean) {
    VEC_PUSH(reading->columns, mem_string("answer"));
    VEC_PUSH(reading->rows, term_boolean(reading->row_count));
    reading->row_count = 1;
  }
  Sheet sheet;
  bool is_written =
      sheet_open(&sheet, reading, format == AS_HTML || format == AS_WIKI ? PAGE_ROWS : 0) &&
      (format < 0 ? write_for_people(&sheet, format)
                  : write_for_programs(&sheet, (ResultFormat)format));
  sheet_free(&sheet);
  return is_written;
}

const ReadingKind results_reading = {gather_results, write_results};
