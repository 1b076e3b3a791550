/* JSON objects, each a row: one a line, spread over lines, or in an array. A member is a column,
 * and a nested one is named by its path, as "wind.speed". */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "connect/tables/format.h"
#include "connect/tables/layout.h"
#include "connect/tables/timing.h"

enum { PATH_BYTES_MAX = 1024, KNOWN_KEYS = 256 };

/* What a member's name says, which is the same in each row. */
typedef struct {
  uint64_t hash;
  Role role;
  bool hints_at_time, may_be_time_part;
} KeyFacts;

typedef struct {
  Emitter *emitter;
  Values values;
  size_t done;  /* bytes of the first line */
  size_t tried; /* lines that were too few to hold the first object */
  bool is_recovering;
  Buffer path;
  char *time_key; /* of the last row */
  bool has_date;  /* that key holds it whole */
  int zone;
  VEC(void *) members; /* of the object at hand, one for each of the next */
  VEC(TimeSample) samples;
  KeyFacts known[KNOWN_KEYS]; /* by hash; a later key takes the place of an earlier */
} JsonRows;

static void *open_rows(Emitter *emitter) {
  JsonRows *rows = MEM_NEW(JsonRows);
  rows->emitter = emitter;
  rows->values = (Values){.emitter = emitter, .spelling = emitter->options->spelling};
  emitter->spelling = &rows->values.spelling;
  return rows;
}

static void close_rows(void *state) {
  JsonRows *rows = state;
  buffer_free(&rows->path);
  mem_free(rows->time_key);
  VEC_FREE(rows->members);
  VEC_FREE(rows->samples);
  mem_free(rows);
}

/* A number is written in `room`, with the fewest digits that give it back. */
static Span text_of(const json_t *value, char room[NUMERAL_BYTES_MAX]) {
  room[0] = 0;
  if (json_is_string(value))
    return (Span){json_string_value(value), json_string_length(value)};
  if (json_is_integer(value))
    (void)snprintf(room, NUMERAL_BYTES_MAX, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
  for (int digits = 15; json_is_real(value) && digits <= 17; digits++) {
    int length = snprintf(room, NUMERAL_BYTES_MAX, "%.*g", digits, json_real_value(value));
    if (!strpbrk(room, ".e"))
      memcpy(room + length, ".0", sizeof ".0");
    if (strtod(room, NULL) == json_real_value(value))
      break;
  }
  return span_of(room);
}

static bool holds_date(Span text) {
  Stamp stamp;
  return stamp_read(text, &stamp) && stamp.has_date;
}

static KeyFacts facts_of(JsonRows *rows, Span key) {
  uint64_t hash = hash_bytes(key.bytes, key.length, 0);
  KeyFacts *facts = &rows->known[hash % KNOWN_KEYS];
  if (facts->hash == hash)
    return *facts;
  Span name;
  Span unit;
  heading_split(span_trim(key), &name, &unit);
  /* A "max" shows that a "min" beside it is no minute. */
  return *facts = (KeyFacts){hash, role_of_name(name), name_hints_at_time(name),
                             name_may_be_time_part(key) || span_is(key, "max")};
}

enum { RANK_NAMED = 1, RANK_HINTED, RANK_COUNT, RANK_DATE };

static int rank_time(const JsonRows *rows, Span key, KeyFacts facts, const json_t *value) {
  const char *wanted = rows->emitter->options->time_column;
  if (wanted)
    return span_is(key, wanted) ? RANK_DATE : 0;
  bool is_named = facts.role == ROLE_TIME;
  if (!json_is_string(value) && !is_named && !facts.hints_at_time)
    return 0;
  char room[NUMERAL_BYTES_MAX];
  Span text = text_of(value, room);
  Numeral numeral;
  if (holds_date(text))
    return RANK_DATE + is_named;
  if (!numeral_read(text, '.', &numeral))
    return is_named ? RANK_NAMED : 0;
  if (is_named)
    return values_count(&rows->values, text) ? RANK_COUNT : 0;
  TimeCount count = facts.hints_at_time ? values_count(&rows->values, text) : COUNT_NONE;
  return count && count != COUNT_SPREADSHEET ? RANK_HINTED : 0;
}

/* Lists the members that may hold the time or a part of it. Returns the place of the best among
 * them, or NO_COLUMN. */
static size_t sample_members(JsonRows *rows, json_t *object, int *best) {
  size_t date = NO_COLUMN;
  rows->members.count = rows->samples.count = 0;
  for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
    Span key = span_of(json_object_iter_key(at));
    KeyFacts facts = facts_of(rows, key);
    int rank = rank_time(rows, key, facts, json_object_iter_value(at));
    if (rank <= *best && !facts.may_be_time_part)
      continue;
    date = rank > *best ? rows->members.count : date;
    *best = rank > *best ? rank : *best;
    VEC_PUSH(rows->members, at);
    VEC_PUSH(rows->samples, (TimeSample){.name = key});
  }
  return date;
}

static Span text_at(const JsonRows *rows, size_t member, char room[NUMERAL_BYTES_MAX]) {
  return text_of(member == NO_COLUMN ? NULL : json_object_iter_value(rows->members.items[member]),
                 room);
}

static void note_time_key(JsonRows *rows, Span key, int rank) {
  if (rows->time_key && span_is(key, rows->time_key))
    return;
  mem_free(rows->time_key);
  rows->time_key = mem_text(key.bytes, key.length);
  rows->zone = values_zone(&rows->values, key);
  rows->values.is_unix |= name_has_word(key, "unix unixtime epoch");
  if (rank == RANK_HINTED)
    emitter_warn(rows->emitter, WARNED_TIMELESS, rows->values.line,
                 "the numbers in '%.*s' are read as times; see --time-column", SHOWN(key));
}

static Reading read_time(JsonRows *rows, json_t *object, WeirTime *time) {
  Emitter *emitter = rows->emitter;
  char rooms[PART_COUNT][NUMERAL_BYTES_MAX];
  int best = 0;
  size_t date = sample_members(rows, object, &best);
  TimeSample *samples = rows->samples.items;
  size_t count = rows->samples.count;
  for (size_t i = 0; i < count && count > 1; i++)
    time_sample_add(&samples[i], text_at(rows, i, rooms[0]));
  TimeColumns parts;
  bool has_parts = best <= RANK_HINTED && !emitter->options->time_column &&
                   time_columns_find(&parts, NO_COLUMN, samples, count, &rows->values);
  if (!has_parts && !best && (rows->time_key || emitter->options->time_column))
    return values_refuse_time(&rows->values, span_of(""), NULL);
  if (!has_parts && !best) {
    if (!emitter->mapping)
      emitter_warn(
          emitter, WARNED_TIMELESS, rows->values.line,
          "no member holds a date, so the event takes its clock's time; see --time-column");
    return READ_DONE;
  }
  rows->has_date = !has_parts;
  note_time_key(rows, samples[has_parts ? parts.columns[PART_YEAR] : date].name,
                has_parts ? 0 : best);
  if (count == 1)
    return values_time_at(&rows->values, text_at(rows, date, rooms[0]), NULL, rows->zone, time);
  if (!has_parts)
    time_columns_find(&parts, date, samples, count, &rows->values);
  Span cells[PART_COUNT];
  for (TimePart part = PART_DATE; part < PART_COUNT; part++)
    cells[part] = text_at(rows, parts.columns[part], rooms[part]);
  return time_columns_read(&parts, cells, &rows->values, rows->zone, time);
}

static bool is_time_part(const JsonRows *rows, Span path) {
  VEC_EACH (sample, rows->samples)
    if (sample->is_part && span_is(path, sample->name.bytes))
      return true;
  return false;
}

static Term term_of(Emitter *emitter, const Column *column, const json_t *value) {
  if (json_is_boolean(value))
    return term_boolean(json_is_true(value));
  char room[NUMERAL_BYTES_MAX];
  Span text = text_of(value, room);
  bool is_text = column->role == ROLE_SENSOR || memchr(text.bytes, ',', text.length);
  VEC_EACH (wanted, emitter->options->text_columns)
    is_text |= span_is(span_of(column->name), *wanted);
  Numeral numeral;
  bool is_number = !is_text && numeral_read(text, '.', &numeral);
  if (text_is_missing(text, false) ||
      emitter_is_missing(emitter, text, is_number ? &numeral : NULL))
    return 0;
  return is_number ? numeral_term(&numeral, emitter_terms(emitter))
                   : dict_literal(emitter_terms(emitter), text.bytes, text.length, TYPE_STRING);
}

static bool set_column(JsonRows *rows, const json_t *value, WeirTime time) {
  Emitter *emitter = rows->emitter;
  Span path = {rows->path.bytes, rows->path.length};
  Span name = span_trim(path);
  Span unit;
  heading_split(name, &name, &unit);
  name = name.length ? name : span_of("value");
  Column *column = emitter_find_column(emitter, name);
  if (!column && emitter->columns.count == COLUMNS_MAX)
    return emitter_refuse(emitter, rows->values.line,
                          "more than %d different members (fixed limit columns)", COLUMNS_MAX);
  if (!column)
    column = emitter_add_column(emitter, name, unit);
  char room[NUMERAL_BYTES_MAX];
  bool is_the_time = rows->has_date && span_is(path, rows->time_key);
  Role role = facts_of(rows, path).role;
  column->role = is_the_time || is_time_part(rows, path) || holds_date(text_of(value, room))
                     ? ROLE_TIME
                 : role == ROLE_TIME && json_is_number(value) ? ROLE_VALUE
                                                              : role;
  column->value =
      is_the_time ? dict_date_time(emitter_terms(emitter), time) : term_of(emitter, column, value);
  return true;
}

static bool set_columns(JsonRows *rows, json_t *value, WeirTime time) {
  Buffer *path = &rows->path;
  size_t length = path->length;
  if (length > PATH_BYTES_MAX)
    return emitter_refuse(rows->emitter, rows->values.line,
                          "a member's path is longer than %d bytes (fixed limit member-path)",
                          PATH_BYTES_MAX);
  if (!json_is_object(value) && !json_is_array(value))
    return set_column(rows, value, time);
  bool is_set = true;
  for (void *at = json_object_iter(value); at && is_set; at = json_object_iter_next(value, at)) {
    buffer_printf(path, "%s%s", length ? "." : "", json_object_iter_key(at));
    is_set = set_columns(rows, json_object_iter_value(at), time);
    path->length = length;
  }
  for (size_t i = 0; i < json_array_size(value) && is_set; i++) {
    buffer_printf(path, ".%zu", i);
    is_set = set_columns(rows, json_array_get(value, i), time);
    path->length = length;
  }
  return is_set;
}

static Reading read_object(JsonRows *rows, json_t *object) {
  Emitter *emitter = rows->emitter;
  if (json_object_get(object, "@context") || json_object_get(object, "@graph")) {
    emitter_refuse(emitter, rows->values.line, "this is JSON-LD, which weir does not read");
    return READ_REFUSED;
  }
  WeirTime time = WEIR_NO_TIME;
  Reading reading = read_time(rows, object, &time);
  VEC_EACH (column, emitter->columns)
    column->value = 0;
  if (reading == READ_DONE && set_columns(rows, object, time)) {
    emitter_begin(emitter, rows->values.line, time);
    emitter_add_row(emitter);
    emitter_end(emitter);
  }
  return reading;
}

/* Dates are strings, so the text between any two quotes will do. */
static void survey(void *values, Span line) {
  for (size_t start = 0, at = 0; at < line.length; at++) {
    if (line.bytes[at] == '"') {
      values_survey(values, (Span){line.bytes + start, at - start}, true);
      start = at + 1;
    }
  }
}

static void advance(JsonRows *rows, Lines *lines, size_t bytes) {
  rows->done += bytes;
  rows->tried = 0;
  while (lines_count(lines) && rows->done > lines_at(lines, 0)->length) {
    rows->done -= lines_at(lines, 0)->length + 1;
    lines_drop(lines, 1);
  }
}

/* Python and some loggers write NaN and Infinity, which JSON lacks. Each becomes an empty string of
 * the same length. Returns whether the line had one. */
static bool blank_non_numbers(char *line) {
  static const char *const words[] = {"NaN", "nan", "Infinity", "-Infinity"};
  bool is_quoted = false;
  bool has_any = false;
  for (char *at = line; *at != '\n'; at++) {
    is_quoted ^= *at == '"';
    at += is_quoted && *at == '\\' && at[1] != '\n';
    for (size_t i = 0; i < COUNT_OF(words) && !is_quoted; i++) {
      if (strncmp(at, words[i], strlen(words[i])) != 0)
        continue;
      memset(at, ' ', strlen(words[i]));
      memset(at++, '"', 2);
      has_any = true;
    }
  }
  return has_any;
}

/* jansson refuses some JSON that is valid. */
static void refuse_object(Emitter *emitter, unsigned line, const json_error_t *cause) {
  enum json_error_code code = json_error_code(cause);
  if (code == json_error_stack_overflow)
    emitter_refuse(emitter, line, "values nest too deep (fixed limit json-nesting)");
  else if (code == json_error_numeric_overflow)
    emitter_refuse(emitter, line, "%s; put it in quotes (fixed limit json-value)", cause->text);
  else if (code == json_error_null_character || code == json_error_null_byte_in_key)
    emitter_refuse(emitter, line, "a string holds \\u0000 (fixed limit json-value)");
  else
    emitter_refuse(emitter, line, "the JSON object is not valid: %s", cause->text);
}

/* Returns false if it must wait for more lines. */
static bool read_first(JsonRows *rows, Lines *lines, Flow flow) {
  const Line *line = lines_at(lines, 0);
  Span text = lines_text(lines, 0);
  size_t rest = line->length + 1 - rows->done;
  const char *start = text.bytes + rows->done;
  rows->values.line = line->number;
  if (line->is_too_long)
    emitter_refuse(rows->emitter, line->number, "the line is too long (%s)",
                   LIMIT_LABEL(LIMIT_LINE_SIZE));
  if (!rows->done && (line_is_aside(text) || (rows->is_recovering && strchr(" \t}", *start) &&
                                              !span_starts(span_trim(text), "{")))) {
    advance(rows, lines, rest);
    return true;
  }
  size_t between = strspn(start, " \t[],");
  if (between || *start == '\n') {
    advance(rows, lines, between ? between : 1);
    return true;
  }
  if (flow == FLOW_GOING && lines_count(lines) < 2 * rows->tried)
    return false;
  size_t available = (size_t)(lines->text.bytes + lines->text.length - start);
  json_error_t cause = {0}; /* jansson sets no code if it has no memory */
  json_t *object = json_loadb(start, available, JSON_DISABLE_EOF_CHECK, &cause);
  if (!object && blank_non_numbers(lines->text.bytes + line->offset + rows->done))
    object = json_loadb(start, available, JSON_DISABLE_EOF_CHECK, &cause);
  if (!object && json_error_code(&cause) == json_error_premature_end_of_input &&
      flow != FLOW_ENDED && available <= limit_of(LIMIT_LINE_SIZE)) {
    rows->tried = lines_count(lines);
    return false;
  }
  rows->is_recovering = !object;
  if (object && !rows->emitter->first_row_line && !rows->done &&
      (size_t)cause.position <= text.length)
    rows->emitter->first_row_line = line->number;
  if (!object)
    refuse_object(rows->emitter, line->number, &cause);
  if (!object || read_object(rows, object) != READ_IN_DOUBT)
    advance(rows, lines, object ? (size_t)cause.position : rest);
  json_decref(object);
  return true;
}

static void read_rows(void *state, Lines *lines, Flow flow) {
  JsonRows *rows = state;
  while (lines_count(lines) && !rows->emitter->has_given_up &&
         values_settle(&rows->values, lines, flow, survey, &rows->values) &&
         read_first(rows, lines, flow))
    ;
}

const Format json_format = {open_rows, read_rows, close_rows};
