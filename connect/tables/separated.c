/* CSV, TSV and TOA5. Lines wait in the queue until their layout is known, and while a row has two
 * readings. */
#include <math.h>

#include "base/keyed_hash.h"
#include "connect/tables/format.h"
#include "connect/tables/layout.h"
#include "connect/tables/values.h"

enum { QUOTED_LINES_MAX = 100, CAMPBELL_OUT_OF_RANGE = 7999 };
#define NO_COLUMN SIZE_MAX

typedef struct {
  Emitter *emitter;
  Values values;
  Layout layout;
  Row row;
  bool is_laid_out;
  size_t time, clock; /* columns, or NO_COLUMN */
  int zone;
  VEC(uint64_t) headings; /* hashes of the lines above the rows, which joined files repeat */
} Separated;

static void *open_table(Emitter *emitter) {
  Separated *table = MEM_NEW(Separated);
  table->emitter = emitter;
  table->values = (Values){.emitter = emitter, .spelling = emitter->options->spelling};
  emitter->spelling = &table->values.spelling;
  return table;
}

static void close_table(void *state) {
  Separated *table = state;
  layout_free(&table->layout);
  row_free(&table->row);
  VEC_FREE(table->headings);
  mem_free(table);
}

static bool is_toa5(const Separated *table) {
  return table->layout.station != NO_LINE;
}

static void survey(void *state, Span line) {
  Separated *table = state;
  if (line_is_aside(line) || !row_split(&table->row, line, table->layout.separator) ||
      row_width(&table->row) > table->layout.kinds.count)
    return;
  for (size_t i = 0; i < table->layout.kinds.count; i++)
    if (table->layout.kinds.items[i] != KIND_TEXT)
      values_survey(&table->values, row_text(&table->row, i), i == table->time);
}

static void add_columns(Separated *table, const Lines *lines, const Row *names) {
  Layout *layout = &table->layout;
  Emitter *emitter = table->emitter;
  table->row.cells.count = 0;
  if (layout->units != NO_LINE)
    layout_split_heading(layout, lines_text(lines, layout->units), &table->row);
  emitter_clear_columns(emitter);
  for (size_t i = 0; i < layout->kinds.count; i++) {
    Span name = row_text(names, i);
    Span unit = row_text(&table->row, i);
    Span before;
    Span inside;
    heading_split(unit, &before, &inside);
    unit = before.length ? unit : inside;
    heading_split(row_text(names, i), &before, &inside);
    bool is_same_unit =
        unit.length == inside.length && memcmp(unit.bytes, inside.bytes, unit.length) == 0;
    if (!is_toa5(table) && (!unit.length || is_same_unit)) {
      name = before;
      unit = inside;
    }
    Column *column = emitter_add_column(emitter, name, span_is(unit, "-") ? span_of("") : unit);
    Kind *kind = &layout->kinds.items[i];
    column->role = role_of_name(name);
    if (*kind == KIND_DATE_TIME || *kind == KIND_DATE || *kind == KIND_CLOCK)
      column->role = ROLE_TIME;
    if (column->role == ROLE_SENSOR)
      *kind = KIND_TEXT;
    VEC_EACH (wanted, emitter->options->text_columns) {
      if (span_is(name, *wanted)) {
        *kind = KIND_TEXT;
        column->role = ROLE_VALUE;
      }
    }
  }
}

static bool counts_time(Separated *table, const Lines *lines, size_t column) {
  Numeral numeral;
  WeirTime time = 0;
  for (size_t line = table->layout.body; line < table->layout.sampled; line++)
    if (row_split(&table->row, lines_text(lines, line), table->layout.separator) &&
        numeral_read(row_text(&table->row, column), '.', &numeral))
      return numeral_time(&numeral, 0, &time);
  return false;
}

/* How well the column would do as the events' time; 0 if not at all. */
static int rank_time(Separated *table, const Lines *lines, size_t index, Span heading) {
  const char *wanted = table->emitter->options->time_column;
  Column *column = &table->emitter->columns.items[index];
  Kind kind = table->layout.kinds.items[index];
  if (wanted)
    return span_is(span_of(column->name), wanted) || span_is(heading, wanted);
  if (column->role != ROLE_TIME || kind == KIND_CLOCK)
    return 0;
  if (kind == KIND_NUMBER && !counts_time(table, lines, index)) {
    column->role = ROLE_VALUE;
    return 0;
  }
  bool is_named = role_of_name(span_of(column->name)) == ROLE_TIME;
  return kind == KIND_DATE_TIME ? 5 + is_named
         : kind == KIND_DATE    ? 3 + is_named
                                : 1 + (kind == KIND_NUMBER);
}

/* Times would be wrong in silence if such a column holds a part of them. */
static void warn_of_unused_parts(Separated *table) {
  Emitter *emitter = table->emitter;
  bool lacks_clock =
      table->layout.kinds.items[table->time] == KIND_DATE && table->clock == NO_COLUMN;
  VEC_EACH (column, emitter->columns) {
    Span name = span_of(column->name);
    if (column->role != ROLE_VALUE)
      continue;
    if (lacks_clock && span_is_among(name, "time zeit hour hhmm"))
      emitter_warn(emitter, 0, table->values.line,
                   "the column '%s' is read as values, so each row is at the start of its day; "
                   "a time of day is written like 08:30",
                   column->name);
    else if (!emitter->reading->zone_minutes &&
             span_is_among(name, "tz tz_cd timezone time_zone utc_offset"))
      emitter_warn(emitter, 0, table->values.line,
                   "the column '%s' is read as values, and gives the times no zone; see --timezone",
                   column->name);
  }
}

static void choose_time(Separated *table, const Lines *lines, const Row *names) {
  Emitter *emitter = table->emitter;
  const Kind *kinds = table->layout.kinds.items;
  unsigned line = table->values.line;
  size_t rival = table->time = table->clock = NO_COLUMN;
  int best = 0;
  for (size_t i = 0; i < emitter->columns.count; i++) {
    int rank = rank_time(table, lines, i, row_text(names, i));
    rival = rank > best ? NO_COLUMN : rank && rank == best ? i : rival;
    table->time = rank > best ? i : table->time;
    best = rank > best ? rank : best;
    table->clock = table->clock == NO_COLUMN && kinds[i] == KIND_CLOCK ? i : table->clock;
  }
  Column *columns = emitter->columns.items;
  if (!best && emitter->options->time_column) {
    emitter_refuse(emitter, line, "there is no column '%s'", emitter->options->time_column);
    emitter->has_given_up = true;
  } else if (!best && !emitter->mapping) {
    emitter_warn(emitter, WARNED_TIMELESS, line,
                 "no column holds dates, so the events take their clock's time; see --time-column");
  } else if (rival != NO_COLUMN) {
    emitter_warn(emitter, 0, line, "the time is taken from '%s', not from '%s'; see --time-column",
                 columns[table->time].name, columns[rival].name);
  }
  if (!best || kinds[table->time] == KIND_DATE_TIME || table->time == table->clock)
    table->clock = NO_COLUMN;
  if (!best)
    return;
  columns[table->time].role = ROLE_TIME;
  warn_of_unused_parts(table);
  Buffer heading = {0};
  for (size_t i = 0; i < emitter->columns.count; i++)
    if (i == table->time || i == table->clock)
      buffer_printf(&heading, "%s%s %s", heading.length ? ", " : "", columns[i].name,
                    columns[i].unit ? columns[i].unit : "");
  table->zone = values_zone(&table->values, span_trim((Span){heading.bytes, heading.length}));
  buffer_free(&heading);
}

static bool lay_out(Separated *table, Lines *lines, Flow flow) {
  Emitter *emitter = table->emitter;
  Layout *layout = &table->layout;
  bool is_final = flow == FLOW_ENDED || layout_sample_is_full(lines);
  if (!is_final && flow != FLOW_PAUSED)
    return false;
  layout_find(layout, lines, &table->row);
  if (!is_final && (!layout->has_data || (layout->names == NO_LINE && lines_count(lines) < 2)))
    return false;
  size_t top = layout->names != NO_LINE ? layout->names : layout->body;
  table->values.line = lines_at(lines, top < lines_count(lines) ? top : 0)->number;
  if (layout->kinds.count > COLUMNS_MAX) {
    emitter->has_given_up = true;
    return emitter_refuse(emitter, table->values.line, "more than %d columns (fixed limit columns)",
                          COLUMNS_MAX);
  }
  if (is_toa5(table)) {
    row_split(&table->row, lines_text(lines, layout->station), layout->separator);
    emitter_name_sensor(emitter, row_text(&table->row, 1));
  }
  Row names = {0};
  if (layout->names != NO_LINE)
    layout_split_heading(layout, lines_text(lines, layout->names), &names);
  else if (layout->kinds.count && !emitter->mapping)
    emitter_warn(emitter, 0, table->values.line,
                 "there is no header, so the columns are named column1, column2 and so on");
  add_columns(table, lines, &names);
  if (layout->kinds.count)
    choose_time(table, lines, &names);
  row_free(&names);
  if (flow == FLOW_ENDED && layout->body == lines_count(lines))
    emitter_warn(emitter, 0, table->values.line, "the table has no rows");
  table->headings.count = 0;
  for (size_t line = 0; line < layout->sampled; line++) {
    Span text = lines_text(lines, line);
    if (line >= layout->body)
      survey(table, text);
    else if (text.length)
      VEC_PUSH(table->headings, keyed_hash_bytes(text.bytes, text.length));
  }
  if (!emitter->first_row_line && layout->body < lines_count(lines))
    emitter->first_row_line = lines_at(lines, layout->body)->number;
  lines_drop(lines, layout->body);
  table->is_laid_out = layout->kinds.count;
  return true;
}

static bool is_mark(const Numeral *numeral) {
  return numeral->length >= 4 &&
         memcmp(numeral->text + (numeral->text[0] == '-'), "7999", 4) == 0 &&
         fabs(numeral_value(numeral)) == CAMPBELL_OUT_OF_RANGE;
}

static Reading read_value(Separated *table, Column *column, Kind kind, Cell cell) {
  Emitter *emitter = table->emitter;
  Numeral numeral;
  Reading reading =
      kind == KIND_TEXT ? READ_REFUSED : values_number(&table->values, cell.text, &numeral);
  if (reading == READ_DONE) {
    bool is_missing = emitter_is_missing(emitter, cell.text, &numeral) ||
                      (is_toa5(table) && column->role == ROLE_VALUE && is_mark(&numeral) &&
                       emitter_drops_mark(emitter, table->values.line, cell.text));
    column->value = is_missing ? 0 : numeral_term(&numeral, emitter_terms(emitter));
  }
  if (reading != READ_REFUSED)
    return reading;
  if (text_is_missing(cell.text, kind != KIND_TEXT) || emitter_is_missing(emitter, cell.text, NULL))
    return READ_DONE;
  if (kind == KIND_NUMBER && !(is_toa5(table) && cell.is_quoted)) {
    emitter_refuse(emitter, table->values.line,
                   "'%.*s' in the column '%s' is not a number; see --missing and --text-column",
                   SHOWN(cell.text), column->name);
    return READ_REFUSED;
  }
  column->value =
      dict_literal(emitter_terms(emitter), cell.text.bytes, cell.text.length, TYPE_STRING);
  return READ_DONE;
}

static bool has_right_width(const Separated *table) {
  size_t width = table->layout.kinds.count;
  return table->row.cells.count >= width && row_width(&table->row) <= width;
}

static Reading read_row(Separated *table) {
  Emitter *emitter = table->emitter;
  const Row *row = &table->row;
  if (!has_right_width(table)) {
    emitter_refuse(emitter, table->values.line,
                   "the row has %zu field%s, and the table %zu columns", row->cells.count,
                   row->cells.count == 1 ? "" : "s", emitter->columns.count);
    return READ_REFUSED;
  }
  WeirTime time = WEIR_NO_TIME;
  Reading reading = READ_DONE;
  if (table->time != NO_COLUMN)
    reading = values_time(&table->values, row_text(row, table->time),
                          table->clock != NO_COLUMN ? row_text(row, table->clock) : (Span){0},
                          table->zone, &time);
  for (size_t i = 0; i < emitter->columns.count && reading == READ_DONE; i++) {
    Column *column = &emitter->columns.items[i];
    column->value = 0;
    if (i == table->time)
      column->value = dict_date_time(emitter_terms(emitter), time);
    else if (column->role == ROLE_VALUE || column->role == ROLE_SENSOR || emitter->mapping)
      reading = read_value(table, column, table->layout.kinds.items[i], row->cells.items[i]);
  }
  if (reading == READ_DONE) {
    emitter_begin(emitter, table->values.line, time);
    emitter_add_row(emitter);
    emitter_end(emitter);
  }
  return reading;
}

static bool repeats_heading(const Separated *table, Span line) {
  uint64_t hash = keyed_hash_bytes(line.bytes, line.length);
  VEC_EACH (heading, table->headings)
    if (*heading == hash)
      return true;
  return false;
}

/* Splits the first row, which goes on while a quote is open. Returns its number of lines: 0 if
 * more must come, and NO_LINE if the quote is a stray one. */
static size_t split_first(Separated *table, const Lines *lines, Flow flow) {
  Span text = lines_text(lines, 0);
  for (size_t count = 1; count <= QUOTED_LINES_MAX && text.length <= limit_of(LIMIT_LINE_SIZE);
       count++) {
    if (row_split(&table->row, text, table->layout.separator))
      return count == 1 || (has_right_width(table) && table->row.is_well_quoted) ? count : NO_LINE;
    if (count == lines_count(lines))
      return flow == FLOW_ENDED ? NO_LINE : 0;
    text.length += 1 + lines_at(lines, count)->length;
  }
  return NO_LINE;
}

/* Returns the number of lines that it is done with. */
static size_t read_first(Separated *table, const Lines *lines, Flow flow) {
  Span text = lines_text(lines, 0);
  unsigned line = table->values.line = lines_at(lines, 0)->number;
  if (lines_at(lines, 0)->is_too_long)
    emitter_refuse(table->emitter, line, "the line is too long (%s)", LIMIT_LABEL(LIMIT_LINE_SIZE));
  if (line_is_aside(text) || repeats_heading(table, text))
    return 1;
  size_t count = split_first(table, lines, flow);
  if (count == NO_LINE) {
    emitter_refuse(table->emitter, line, "a quote is opened and not closed");
    return 1;
  }
  return count && row_width(&table->row) && read_row(table) == READ_IN_DOUBT ? 0 : count;
}

static void read_table(void *state, Lines *lines, Flow flow) {
  Separated *table = state;
  while (lines_count(lines) && !table->emitter->has_given_up) {
    if (table->is_laid_out && is_toa5(table) && line_starts_toa5(lines_text(lines, 0)))
      table->is_laid_out = false;
    if (!table->is_laid_out) {
      if (!lay_out(table, lines, flow))
        return;
      continue;
    }
    if (!values_settle(&table->values, lines, flow, survey, table))
      return;
    size_t count = read_first(table, lines, flow);
    if (!count && !table->values.doubt)
      return;
    lines_drop(lines, count);
  }
}

const Format separated_format = {open_table, read_table, close_table};
