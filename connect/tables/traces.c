/* Fibre-optic temperature traces: AP Sensing's .tra and Sensornet's .ddf.
 *
 * A trace is one event, so its lines wait in the queue until it is whole. Neither instrument parts
 * thousands: a comma is a decimal mark. */
#include "connect/tables/format.h"
#include "connect/tables/layout.h"
#include "connect/tables/values.h"
#include "rdf/chars.h"

#define ABSOLUTE_ZERO (-273.15)

typedef struct {
  Emitter *emitter;
  Values values;
  Row row;
  size_t scanned;    /* lines of the queue that do not end the trace */
  unsigned has_time; /* a bit for each of `tra_time_keys` among them */
} Trace;

static const char *const tra_time_keys[] = {"Date.Year", "Date.Month",  "Date.Day",
                                            "Time.Hour", "Time.Minute", "Time.Second"};
enum { TIME_KEYS = COUNT_OF(tra_time_keys), ALL_TIME_KEYS = (1 << TIME_KEYS) - 1 };

static const Separator semicolon = {';', ';'};
static const Separator tab = {'\t', '\t'};

static void *open_trace(Emitter *emitter) {
  Trace *trace = MEM_NEW(Trace);
  trace->emitter = emitter;
  trace->values = (Values){.emitter = emitter, .spelling = emitter->options->spelling};
  return trace;
}

static void close_trace(void *state) {
  row_free(&((Trace *)state)->row);
  mem_free(state);
}

static bool read_number(Span text, Numeral *out) {
  return numeral_read(text, memchr(text.bytes, ',', text.length) ? ',' : '.', out);
}

static bool read_point(Trace *trace, unsigned line) {
  Emitter *emitter = trace->emitter;
  const Row *row = &trace->row;
  if (row->cells.count < emitter->columns.count || row_width(row) > emitter->columns.count)
    return emitter_refuse(emitter, line, "the point has %zu fields, and the trace %zu columns",
                          row->cells.count, emitter->columns.count);
  for (size_t i = 0; i < emitter->columns.count; i++) {
    Column *column = &emitter->columns.items[i];
    Span text = row_text(row, i);
    Numeral numeral;
    column->value = 0;
    if (!read_number(text, &numeral)) {
      if (column->role == ROLE_VALUE && text_is_missing(text, true))
        continue;
      return emitter_refuse(emitter, line, "'%.*s' in the column '%s' is not a number", SHOWN(text),
                            column->name);
    }
    bool is_mark = span_starts(text, "-273") && strcmp(column->name, "temperature") == 0 &&
                   numeral_value(&numeral) == ABSOLUTE_ZERO;
    if (column->role != ROLE_VALUE || !(emitter_is_missing(emitter, text, &numeral) ||
                                        (is_mark && emitter_drops_mark(emitter, line, text))))
      column->value = numeral_term(&numeral, emitter_terms(emitter));
  }
  return true;
}

static void read_points(Trace *trace, const Lines *lines, size_t first, size_t end,
                        Separator separator, WeirTime time) {
  emitter_begin(trace->emitter, lines_at(lines, first - 1)->number, time);
  for (size_t i = first; i < end; i++) {
    row_split(&trace->row, lines_text(lines, i), separator);
    if (row_width(&trace->row) && !span_starts(lines_text(lines, i), "```") &&
        read_point(trace, lines_at(lines, i)->number))
      emitter_add_row(trace->emitter);
  }
  emitter_end(trace->emitter);
}

/* Leaves the line's cells in the row. Returns its index, or `end`. */
static size_t find_key(Trace *trace, const Lines *lines, size_t end, Separator separator,
                       const char *key) {
  for (size_t i = 0; i < end; i++) {
    Span text = span_trim(lines_text(lines, i));
    if (text.length && !char_is_digit((unsigned char)text.bytes[0]) &&
        row_split(&trace->row, text, separator) && span_is(row_text(&trace->row, 0), key))
      return i;
  }
  trace->row.cells.count = 0;
  return end;
}

/* An instrument measures several fibres, so the sensor is its serial number and its channel. */
static void name_sensor(Trace *trace, const Lines *lines, size_t end, Separator separator,
                        const char *serial_key, const char *channel_key) {
  Buffer name = {0};
  find_key(trace, lines, end, separator, serial_key);
  Span serial = row_text(&trace->row, 1);
  buffer_add(&name, serial.bytes, serial.length);
  find_key(trace, lines, end, separator, channel_key);
  Span channel = row_text(&trace->row, 1);
  if (span_starts(channel, "channel "))
    channel = (Span){channel.bytes + strlen("channel "), channel.length - strlen("channel ")};
  if (name.length && channel.length)
    buffer_printf(&name, "-%.*s", SHOWN(channel));
  emitter_name_sensor(trace->emitter, (Span){name.bytes, name.length});
  buffer_free(&name);
}

static bool tra_time(Trace *trace, const Lines *lines, size_t end, WeirTime *time) {
  Buffer text = {0};
  size_t line = 0;
  for (size_t i = 0; i < TIME_KEYS && line < end; i++) {
    line = find_key(trace, lines, end, semicolon, tra_time_keys[i]);
    buffer_printf(&text, "%.*s%c", SHOWN(row_text(&trace->row, 1)), "-- :: "[i]);
  }
  trace->values.line = lines_at(lines, line < end ? line : end - 1)->number;
  bool is_read =
      line < end ? values_time(&trace->values, (Span){text.bytes, text.length - 1}, (Span){0},
                               trace->emitter->reading->zone_minutes, time) == READ_DONE
                 : emitter_refuse(trace->emitter, trace->values.line,
                                  "the trace is cut short: its Date and Time lines are missing");
  buffer_free(&text);
  return is_read;
}

static bool starts_points(Span line) {
  return span_starts(line, "[Trace.") && line.length > strlen("[Trace.") &&
         char_is_digit((unsigned char)line.bytes[strlen("[Trace.")]);
}

/* Lines such as "Date.Year;2024" follow the points. */
static bool is_tra_key(Span line) {
  return span_starts(line, "Ref.") || span_starts(line, "Date.") || span_starts(line, "Time.") ||
         span_starts(line, "[");
}

static void read_tra(Trace *trace, const Lines *lines, size_t end) {
  static const char *const names[][2] = {
      {"index", ""}, {"position", "m"}, {"temperature", "°C"}, {"log_ratio", ""}, {"loss", ""}};
  Emitter *emitter = trace->emitter;
  size_t first = 0;
  while (first < end && !starts_points(lines_text(lines, first)))
    first++;
  if (first++ == end) {
    if (!emitter->nodes && !emitter->errors_in_a_row)
      emitter_refuse(emitter, lines_at(lines, end - 1)->number, "there is no [Trace.N] section");
    return;
  }
  WeirTime time = 0;
  if (!tra_time(trace, lines, end, &time))
    return;
  name_sensor(trace, lines, first, semicolon, "InstrumentSerial", "ChannelNumber");
  size_t last = end;
  while (last > first &&
         (is_tra_key(lines_text(lines, last - 1)) || line_is_aside(lines_text(lines, last - 1))))
    last--;
  /* No line names the columns. Of three points, one may be bad. */
  size_t widths[3] = {0};
  for (size_t i = 0; i < COUNT_OF(widths) && first < last; i++) {
    row_split(&trace->row, lines_text(lines, first + i * (last - first - 1) / 2), semicolon);
    widths[i] = trace->row.cells.count;
  }
  emitter_clear_columns(emitter);
  for (size_t i = 0; i < (widths[1] == widths[2] ? widths[1] : widths[0]); i++) {
    bool is_known = i < COUNT_OF(names);
    emitter_add_column(emitter, span_of(is_known ? names[i][0] : ""),
                       span_of(is_known ? names[i][1] : ""))
        ->role = i == 0   ? ROLE_RECORD
                 : i == 1 ? ROLE_POSITION
                          : ROLE_VALUE;
  }
  read_points(trace, lines, first, last, semicolon, time);
}

static void read_ddf(Trace *trace, const Lines *lines, size_t end) {
  Emitter *emitter = trace->emitter;
  size_t heading = find_key(trace, lines, end, tab, "length (m)");
  if (heading == end) {
    emitter_refuse(emitter, lines_at(lines, end - 1)->number,
                   "the trace has no line of column names that starts with 'length (m)'");
    return;
  }
  emitter_clear_columns(emitter);
  emitter_add_column(emitter, span_of("position"), span_of("m"))->role = ROLE_POSITION;
  for (size_t i = 1; i < row_width(&trace->row); i++) {
    Span name;
    Span unit;
    heading_split(row_text(&trace->row, i), &name, &unit);
    emitter_add_column(emitter, name, unit);
  }
  name_sensor(trace, lines, heading, tab,
              DDF_FIRST_WORDS " unit serial number:", "forward channel");
  find_key(trace, lines, heading, tab, "time");
  char *clock = mem_text(row_text(&trace->row, 1).bytes, row_text(&trace->row, 1).length);
  trace->values.line = lines_at(lines, find_key(trace, lines, heading, tab, "date"))->number;
  WeirTime time = 0;
  Reading reading = values_time(&trace->values, row_text(&trace->row, 1), span_of(clock),
                                emitter->reading->zone_minutes, &time);
  mem_free(clock);
  if (reading == READ_IN_DOUBT)
    values_give_up(&trace->values);
  if (reading == READ_DONE)
    read_points(trace, lines, heading + 1, end, tab, time);
}

static void finish(Trace *trace, Lines *lines, void (*read)(Trace *, const Lines *, size_t)) {
  read(trace, lines, trace->scanned);
  lines_drop(lines, trace->scanned);
  trace->scanned = trace->has_time = 0;
}

static void check_size(Trace *trace, const Lines *lines) {
  if (lines_bytes(lines) <= HELD_BYTES_MAX)
    return;
  emitter_refuse(trace->emitter, lines_at(lines, 0)->number,
                 "the trace is larger than %d bytes (fixed limit trace-size)", HELD_BYTES_MAX);
  trace->emitter->has_given_up = true;
}

static void read_tra_lines(void *state, Lines *lines, Flow flow) {
  Trace *trace = state;
  while (trace->scanned < lines_count(lines)) {
    Span text = lines_text(lines, trace->scanned++);
    for (size_t i = 0; i < TIME_KEYS; i++)
      trace->has_time |= (unsigned)span_starts(text, tra_time_keys[i]) << i;
    if (trace->has_time == ALL_TIME_KEYS)
      finish(trace, lines, read_tra);
  }
  if (flow == FLOW_ENDED && trace->scanned)
    finish(trace, lines, read_tra);
  check_size(trace, lines);
}

static void read_ddf_lines(void *state, Lines *lines, Flow flow) {
  Trace *trace = state;
  while (!trace->scanned && lines_count(lines) && line_is_aside(lines_text(lines, 0)))
    lines_drop(lines, 1);
  for (; trace->scanned < lines_count(lines); trace->scanned++)
    if (trace->scanned && span_starts(lines_text(lines, trace->scanned), DDF_FIRST_WORDS))
      finish(trace, lines, read_ddf);
  if (flow == FLOW_ENDED && trace->scanned)
    finish(trace, lines, read_ddf);
  check_size(trace, lines);
}

const Format tra_format = {open_trace, read_tra_lines, close_trace};
const Format ddf_format = {open_trace, read_ddf_lines, close_trace};
