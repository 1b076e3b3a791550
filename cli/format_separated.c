/* CSV and TSV: one rectangle for all statements. After the columns query, time and change come the
 * variables of every statement, each once, in order of first appearance. */
#include "base/vec.h"
#include "cli/printer.h"
#include "rdf/calendar.h"
#include "rdf/vocab.h"
#include "rdf/write.h"
#include "sparql/results.h"

enum { ABSENT = -1 };

typedef struct {
  bool is_csv;
  VEC(const char *) columns; /* borrowed from the statements */
  VEC(int) places;           /* for each column, its place in the rows of `placed`, or ABSENT */
  const WeirStatement *placed;
  Buffer lead; /* the fields that all rows of a report share */
} Separated;

static int place_of(const char *const *columns, size_t width, const char *name) {
  for (size_t i = 0; i < width; i++)
    if (strcmp(columns[i], name) == 0)
      return (int)i;
  return ABSENT;
}

static char separator(const Separated *self) {
  return self->is_csv ? ',' : '\t';
}

static void end_line(const Separated *self, Buffer *out) {
  buffer_add_string(out, self->is_csv ? "\r\n" : "\n");
}

/* A column of our own gives way to a variable of its name, by taking underscores. */
static void add_own_heading(const Separated *self, Buffer *out, const char *name) {
  Buffer heading = {0};
  buffer_add_string(&heading, name);
  while (place_of(self->columns.items, self->columns.count, buffer_string(&heading)) != ABSENT)
    buffer_add_char(&heading, '_');
  buffer_printf(out, "%s%s", self->is_csv ? "" : "?", buffer_string(&heading));
  buffer_free(&heading);
}

static bool start(void **state, Buffer *out, const WeirProgram *program, bool is_csv) {
  Separated *self = *state = MEM_NEW(Separated);
  self->is_csv = is_csv;
  for (size_t i = 0; i < weir_program_count(program); i++) {
    WeirStatementInfo info;
    weir_statement_info(weir_program_statement(program, i), &info);
    for (size_t column = 0; info.has_reports && column < info.width; column++)
      if (place_of(self->columns.items, self->columns.count, info.columns[column]) == ABSENT)
        VEC_PUSH(self->columns, info.columns[column]);
  }
  static const char *const own[] = {"query", "time", "change"};
  for (size_t i = 0; i < COUNT_OF(own); i++) {
    if (i)
      buffer_add_char(out, separator(self));
    add_own_heading(self, out, own[i]);
  }
  VEC_EACH (name, self->columns)
    buffer_printf(out, "%s%s", is_csv ? "," : "\t?", *name);
  end_line(self, out);
  return true;
}

static bool start_csv(void **state, Buffer *out, const WeirProgram *program) {
  return start(state, out, program, true);
}

static bool start_tsv(void **state, Buffer *out, const WeirProgram *program) {
  return start(state, out, program, false);
}

static void prepare(Separated *self, const WeirReport *report) {
  if (self->placed != report->statement) {
    self->placed = report->statement;
    self->places.count = 0;
    VEC_EACH (name, self->columns)
      VEC_PUSH(self->places, place_of(report->columns, report->width, *name));
  }
  Buffer *lead = &self->lead;
  lead->length = 0;
  /* A JSON string is also one in Turtle, which TSV uses. */
  (self->is_csv ? results_csv_text : write_json_string)(lead, report->name, strlen(report->name));
  buffer_add_char(lead, separator(self));
  if (report->time != WEIR_NO_TIME) {
    buffer_add_string(lead, self->is_csv ? "" : "\"");
    char *text = buffer_reserve(lead, TIME_TEXT_SIZE);
    lead->length += time_format(report->time, text);
    buffer_add_string(lead, self->is_csv ? "" : "\"^^<" NS_XSD "dateTime>");
  }
  buffer_add_char(lead, separator(self));
}

static void print(void *state, const ReportOut *to, const WeirReport *report) {
  Buffer *out = to->text;
  Separated *self = state;
  prepare(self, report);
  for (size_t i = 0; i < report->removed_count + report->added_count && report_out_has_room(to);
       i++) {
    ReportRow row = report_row(report, i);
    buffer_add(out, self->lead.bytes, self->lead.length);
    if (self->is_csv)
      buffer_add_string(out, row.is_removed ? "removed" : "added");
    else
      buffer_add_string(out, row.is_removed ? "\"removed\"" : "\"added\"");
    VEC_EACH (place, self->places) {
      buffer_add_char(out, separator(self));
      if (*place != ABSENT)
        (self->is_csv ? results_spreadsheet_term : results_tsv_term)(out, row.terms[*place]);
    }
    end_line(self, out);
  }
}

static void finish(void *state, Buffer *out, const WeirProgram *program) {
  (void)out;
  (void)program;
  Separated *self = state;
  VEC_FREE(self->columns);
  VEC_FREE(self->places);
  buffer_free(&self->lead);
  mem_free(self);
}

const Format format_csv = {"csv", start_csv, print, finish};
const Format format_tsv = {"tsv", start_tsv, print, finish};
