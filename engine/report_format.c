#include "engine/report_format.h"

#include "rdf/calendar.h"
#include "rdf/write.h"

static void write_time(Buffer *out, WeirTime time) {
  if (time == WEIR_NO_TIME) {
    buffer_add_string(out, "null");
    return;
  }
  char *text = buffer_reserve(out, TIME_TEXT_SIZE + 2);
  size_t length = time_format(time, text + 1);
  text[0] = text[length + 1] = '"';
  out->length += length + 2;
}

void report_write_times_json(Buffer *out, const WeirReport *report) {
  buffer_add_string(out, "\"time\":");
  write_time(out, report->time);
  if (report->close == WEIR_NO_TIME)
    return;
  buffer_add_string(out, ",\"window\":{\"open\":");
  write_time(out, report->open);
  buffer_add_string(out, ",\"close\":");
  write_time(out, report->close);
  buffer_add_char(out, '}');
}

static void write_row(Buffer *out, const WeirReport *report, const WeirTerm *rows, size_t row) {
  char separator = '{';
  for (size_t column = 0; column < report->width; column++) {
    Term term = rows[row * report->width + column];
    if (term_kind(term) == WEIR_UNBOUND)
      continue;
    buffer_add(out, (char[]){separator, '"'}, 2);
    /* The name of a variable holds nothing to escape. */
    buffer_add_string(out, report->columns[column]);
    buffer_add_string(out, "\":");
    write_term_json(out, term);
    separator = ',';
  }
  if (separator == '{')
    buffer_add_char(out, '{');
  buffer_add_char(out, '}');
}

void report_write_rows_json(const ReportOut *to, const WeirReport *report, const WeirTerm *rows,
                            size_t count) {
  Buffer *out = to->text;
  buffer_add_char(out, '[');
  for (size_t row = 0; row < count && report_out_has_room(to); row++) {
    if (row)
      buffer_add_char(out, ',');
    write_row(out, report, rows, row);
  }
  buffer_add_char(out, ']');
}

static void write_entities(Buffer *out, const WeirReport *report, size_t first, size_t count) {
  buffer_add_char(out, '[');
  for (size_t i = first; i < first + count; i++) {
    buffer_add_string(out, i > first ? "," : "");
    if (!report->entities[i]) {
      buffer_add_string(out, "null");
      continue;
    }
    buffer_add_char(out, '"');
    buffer_add_string(out, report->entity_prefix);
    out->length += term_inline_text(term_inline_integer((int64_t)report->entities[i]),
                                    buffer_reserve(out, INLINE_TEXT_SIZE));
    buffer_add_char(out, '"');
  }
  buffer_add_char(out, ']');
}

void report_write_entities_json(Buffer *out, const WeirReport *report) {
  if (!report->entities)
    return;
  buffer_add_string(out, ",\"entities\":{\"added\":");
  write_entities(out, report, 0, report->added_count);
  buffer_add_string(out, ",\"removed\":");
  write_entities(out, report, report->added_count, report->removed_count);
  buffer_add_char(out, '}');
}

void report_write_json(const ReportOut *to, const WeirReport *report) {
  Buffer *out = to->text;
  buffer_add_string(out, "{\"query\":");
  write_json_string(out, report->name, strlen(report->name));
  buffer_add_char(out, ',');
  report_write_times_json(out, report);
  buffer_add_string(out, ",\"added\":");
  report_write_rows_json(to, report, report->added, report->added_count);
  buffer_add_string(out, ",\"removed\":");
  report_write_rows_json(to, report, report->removed, report->removed_count);
  report_write_entities_json(out, report);
  buffer_add_char(out, '}');
}
