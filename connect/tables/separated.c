/* CSV, TSV and TOA5. Lines wait in the queue until their layout is known, and while a row has two
 * readings. */
#include <math.h>

#include "base/keyed_hash.h"
#include "connect/tables/format.h"
#include "connect/tables/layout.h"
#include "connect/tables/timing.h"

enum { QUOTED_LINES_MAX = 100, CAMPBELL_OUT_OF_RANGE = 7999 };

typedef struct {
  Emitter *emitter;
  Values values;
  Layout layout;
  Row row;
  bool is_laid_out, has_time;
  size_t time; /* the column that is given the row's time, or NO_COLUMN */
  TimeColumns parts;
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
    emitter_name_sensor(emitter, heading_serial(row_text(names, i)));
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

static TimeCount first_count(Separated *table, const Lines *lines, size_t column) {
  Numeral numeral;
  for (size_t line = table->layout.body; line < table->layout.sampled; line++)
    if (row_split(&table->row, lines_text(lines, line), table->layout.separator) &&
        numeral_read(row_text(&table->row, column), '.', &numeral))
      return values_count(&table->values, row_text(&table->row, column));
  return COUNT_NONE;
}

typedef enum {
  RANK_NONE,
  RANK_HINTED, /* numbers that would do, under a name that may mean them so */
  RANK_TEXT,
  RANK_COUNT,
  RANK_DATE, /* and one more if it is named so, as for the next */
  RANK_DATE_TIME = RANK_DATE + 2
} Rank;

/* How well the column would do as the events' time. */
static Rank rank_time(Separated *table, const Lines *lines, size_t index, Span heading) {
  const char *wanted = table->emitter->options->time_column;
  Column *column = &table->emitter->columns.items[index];
  Span name = span_of(column->name);
  Kind kind = table->layout.kinds.items[index];
  if (wanted)
    return span_is(name, wanted) || span_is(heading, wanted) ? RANK_DATE_TIME : RANK_NONE;
  if (column->role == ROLE_VALUE && kind == KIND_NUMBER && name_hints_at_time(name)) {
    TimeCount count = first_count(table, lines, index);
    return count && count != COUNT_SPREADSHEET ? RANK_HINTED : RANK_NONE;
  }
  if (column->role != ROLE_TIME || kind == KIND_CLOCK)
    return RANK_NONE;
  if (kind == KIND_NUMBER && !first_count(table, lines, index)) {
    column->role = ROLE_VALUE;
    return RANK_NONE;
  }
  bool is_named = role_of_name(name) == ROLE_TIME;
  return kind == KIND_DATE_TIME ? RANK_DATE_TIME + is_named
         : kind == KIND_DATE    ? RANK_DATE + is_named
         : kind == KIND_NUMBER  ? RANK_COUNT
                                : RANK_TEXT;
}

/* Finds the columns that hold the time, given the one with dates if there is any. */
static bool find_parts(Separated *table, const Lines *lines, size_t date) {
  Columns *columns = &table->emitter->columns;
  TimeSample *samples = mem_zalloc(columns->count, sizeof *samples);
  VEC(size_t) sampled = {0};
  for (size_t i = 0; i < columns->count; i++) {
    samples[i].name = span_of(columns->items[i].name);
    bool is_text = false;
    VEC_EACH (wanted, table->emitter->options->text_columns)
      is_text |= span_is(samples[i].name, *wanted);
    if (i == date || (!is_text && (table->layout.kinds.items[i] == KIND_CLOCK ||
                                   name_may_be_time_part(samples[i].name))))
      VEC_PUSH(sampled, i);
  }
  for (size_t line = table->layout.body; line < table->layout.sampled && sampled.count; line++)
    if (!line_is_aside(lines_text(lines, line)) &&
        row_split(&table->row, lines_text(lines, line), table->layout.separator))
      VEC_EACH (i, sampled)
        time_sample_add(&samples[*i], row_text(&table->row, *i));
  bool has_time = time_columns_find(&table->parts, date, samples, columns->count, &table->values);
  for (size_t i = 0; i < columns->count; i++)
    if (samples[i].is_part)
      columns->items[i].role = ROLE_TIME;
  VEC_FREE(sampled);
  mem_free(samples);
  return has_time;
}

static void choose_zone(Separated *table) {
  Buffer heading = {0};
  for (TimePart part = PART_DATE; part <= PART_SECOND; part++) {
    if (table->parts.columns[part] == NO_COLUMN)
      continue;
    const Column *column = &table->emitter->columns.items[table->parts.columns[part]];
    buffer_printf(&heading, "%s%s %s", heading.length ? ", " : "", column->name,
                  column->unit ? column->unit : "");
  }
  Span text = span_trim((Span){heading.bytes, heading.length});
  table->values.is_unix |= name_has_word(text, "unix unixtime epoch");
  table->zone =
      table->parts.columns[PART_ZONE] == NO_COLUMN ? values_zone(&table->values, text) : 0;
  buffer_free(&heading);
}

static void choose_time(Separated *table, const Lines *lines, const Row *names) {
  Emitter *emitter = table->emitter;
  const Column *columns = emitter->columns.items;
  const char *wanted = emitter->options->time_column;
  unsigned line = table->values.line;
  size_t rival = table->time = NO_COLUMN;
  Rank best = RANK_NONE;
  for (size_t i = 0; i < emitter->columns.count; i++) {
    Rank rank = rank_time(table, lines, i, row_text(names, i));
    rival = rank > best ? NO_COLUMN : rank && rank == best ? i : rival;
    table->time = rank > best ? i : table->time;
    best = rank > best ? rank : best;
  }
  if (!best && wanted) {
    emitter_refuse(emitter, line, "there is no column '%s'", wanted);
    emitter->has_given_up = true;
    return;
  }
  bool names_part = wanted && name_may_be_time_part(span_of(wanted)) &&
                    table->layout.kinds.items[table->time] == KIND_NUMBER &&
                    !first_count(table, lines, table->time);
  if ((best <= RANK_TEXT || names_part) && find_parts(table, lines, NO_COLUMN)) {
    table->time = NO_COLUMN;
  } else if (!best) {
    if (!emitter->mapping)
      emitter_warn(emitter, WARNED_TIMELESS, line,
                   "no column holds dates, so the events take their clock's time; see "
                   "--time-column, and --date-order for dates like 310126");
    return;
  } else {
    find_parts(table, lines, table->time);
    if (rival != NO_COLUMN && rival != table->parts.columns[PART_CLOCK])
      emitter_warn(emitter, 0, line,
                   "the time is taken from '%s', not from '%s'; see --time-column",
                   columns[table->time].name, columns[rival].name);
    else if (best == RANK_HINTED)
      emitter_warn(emitter, 0, line, "the numbers in '%s' are read as times; see --time-column",
                   columns[table->time].name);
  }
  table->has_time = true;
  choose_zone(table);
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
  table->has_time = false;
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

static Reading read_time(Separated *table, WeirTime *out) {
  Span cells[PART_COUNT];
  for (TimePart part = PART_DATE; part < PART_COUNT; part++)
    cells[part] = row_text(&table->row, table->parts.columns[part]);
  return time_columns_read(&table->parts, cells, &table->values, table->zone, out);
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
  Reading reading = table->has_time ? read_time(table, &time) : READ_DONE;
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
