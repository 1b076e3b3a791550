/* A table for people, written as the reports come.
 *
 * A statement's columns only ever widen. Its heading, which starts with its name, is repeated when
 * they do, and after rows of another statement. */
#include "base/error.h"
#include "base/table.h"
#include "base/vec.h"
#include "cli/printer.h"
#include "engine/inspect.h"
#include "rdf/calendar.h"
#include "sparql/results.h"

enum { GAP = 2, WIDTH_MAX = 60, PAGE_BYTES = 1 << 20 };

typedef struct {
  size_t start, length, width;
} Cell;

typedef struct {
  Table widths; /* from a statement's address to its size_t *: the time, then each column */
  const WeirStatement *last;
  Buffer text;     /* of the cells */
  VEC(Cell) cells; /* of one page of a report, line by line: the heading, then the rows */
} TableFormat;

static bool start(void **state, Buffer *out, const WeirProgram *program) {
  (void)out;
  (void)program;
  TableFormat *self = *state = MEM_NEW(TableFormat);
  table_init(&self->widths, 1, sizeof(size_t *));
  return true;
}

/* Makes a cell of the text that was added since the last. */
static void end_cell(TableFormat *self) {
  size_t from = self->cells.count ? VEC_LAST(self->cells).start + VEC_LAST(self->cells).length : 0;
  size_t length = self->text.length - from;
  size_t width = results_text_width(buffer_string(&self->text) + from, length);
  VEC_PUSH(self->cells, (Cell){from, length, width});
}

/* The graph of CONSTRUCT output is shown only when there is one. */
static size_t shown_width(const WeirReport *report) {
  if (!report->is_graph)
    return report->width;
  for (size_t i = 0; i < report->removed_count + report->added_count; i++)
    if (term_kind(report_row(report, i).terms[report->width - 1]) != WEIR_UNBOUND)
      return report->width;
  return report->width - 1;
}

/* Of the rows from `first` on that fill a page. Returns the first of the next page. */
static size_t make_cells(TableFormat *self, const WeirReport *report, size_t width, size_t first) {
  self->text.length = self->cells.count = 0;
  add_printable(&self->text, report->name);
  end_cell(self);
  for (size_t column = 0; column < width; column++) {
    add_printable(&self->text, report->columns[column]);
    end_cell(self);
  }
  char time[TIME_TEXT_SIZE] = "start";
  if (report->time != WEIR_NO_TIME)
    time_format(report->time, time);
  const Script *script = statement_algebra(report->statement)->script;
  size_t rows = report->removed_count + report->added_count, next = first;
  while (next < rows && (next == first || self->text.length < PAGE_BYTES)) {
    ReportRow row = report_row(report, next++);
    buffer_printf(&self->text, "%s %c", time, row.is_removed ? '-' : '+');
    end_cell(self);
    for (size_t column = 0; column < width; column++) {
      results_table_term(&self->text, row.terms[column], script);
      end_cell(self);
    }
  }
  if (!rows) {
    buffer_printf(&self->text, "%s no rows", time);
    for (size_t column = 0; column <= width; column++)
      end_cell(self);
  }
  return next;
}

static size_t *widths_of(TableFormat *self, const WeirReport *report) {
  bool is_new = false;
  uint64_t key = (uintptr_t)report->statement;
  size_t **widths = table_payload(&self->widths, table_insert(&self->widths, &key, &is_new));
  if (is_new)
    *widths = mem_zalloc(report->width + 1, sizeof(size_t));
  return *widths;
}

static void add_line(const TableFormat *self, Buffer *out, const Cell *cells, size_t count,
                     const size_t *widths) {
  size_t owed = 0; /* spaces, left unwritten at the end of a line */
  for (size_t i = 0; i < count; i++) {
    if (cells[i].length) {
      buffer_printf(out, "%*s", (int)owed, "");
      buffer_add(out, self->text.bytes + cells[i].start, cells[i].length);
      owed = 0;
    }
    owed += GAP + (widths[i] > cells[i].width ? widths[i] - cells[i].width : 0);
  }
  buffer_add_char(out, '\n');
}

static void add_page(TableFormat *self, Buffer *out, const WeirReport *report, size_t count) {
  size_t *widths = widths_of(self, report);
  bool needs_heading = self->last != report->statement;
  for (size_t i = 0; i < self->cells.count; i++) {
    size_t width = self->cells.items[i].width < WIDTH_MAX ? self->cells.items[i].width : WIDTH_MAX;
    if (width > widths[i % count]) {
      needs_heading |= i % count + 1 < count || !widths[i % count];
      widths[i % count] = width;
    }
  }
  if (needs_heading && self->last)
    buffer_add_char(out, '\n');
  for (size_t i = needs_heading ? 0 : count; i < self->cells.count; i += count)
    add_line(self, out, self->cells.items + i, count, widths);
  self->last = report->statement;
}

static void print(void *state, const ReportOut *to, const WeirReport *report) {
  size_t width = shown_width(report), next = 0;
  do {
    next = make_cells(state, report, width, next);
    add_page(state, to->text, report, width + 1);
  } while (next < report->removed_count + report->added_count && report_out_has_room(to));
}

static void finish(void *state, Buffer *out, const WeirProgram *program) {
  (void)out;
  (void)program;
  TableFormat *self = state;
  TABLE_EACH (id, &self->widths)
    mem_free(*(size_t **)table_payload(&self->widths, id));
  table_free(&self->widths);
  buffer_free(&self->text);
  VEC_FREE(self->cells);
  mem_free(self);
}

const Format format_table = {"table", start, print, finish};
