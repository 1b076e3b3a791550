#include "connect/tables/emitter.h"

#include <strings.h>

#include "base/error.h"
#include "base/hash.h"
#include "connect/tables/mapping.h"
#include "rdf/chars.h"
#include "rdf/framer.h"
#include "rdf/iri.h"
#include "rdf/vocab.h"

enum { TRIPLES_IN_OBSERVATION = 7, IDLE_BYTES = 16 << 20 };

static void start_batch(Emitter *emitter) {
  static const char *const iris[WORD_COUNT] = {NS_RDF "type",
                                               NS_SOSA "Observation",
                                               NS_SOSA "madeBySensor",
                                               NS_SOSA "observedProperty",
                                               NS_SOSA "hasSimpleResult",
                                               NS_SOSA "resultTime",
                                               NS_WEIR "unit",
                                               NS_WEIR "position"};
  emitter->batch = batch_new(emitter->reading->name);
  for (size_t i = 0; i < WORD_COUNT; i++)
    emitter->words[i] = dict_iri_string(emitter_terms(emitter), iris[i]);
  emitter->sensor_term = 0;
  VEC_EACH (column, emitter->columns)
    column->value = column->property = column->unit_term = 0;
}

static Span file_stem(const char *path) {
  const char *slash = strrchr(path, '/');
  Span stem = span_of(slash ? slash + 1 : path);
  if (stem.length > 3 && strcasecmp(stem.bytes + stem.length - 3, ".gz") == 0)
    stem.length -= 3;
  for (size_t i = stem.length; i > 1; i--)
    if (stem.bytes[i - 1] == '.')
      return (Span){stem.bytes, i - 1};
  return stem;
}

void emitter_init(Emitter *emitter, const WeirReaderOptions *reading, const TableOptions *options) {
  *emitter = (Emitter){.options = options, .reading = reading, .column_names = dict_new_private()};
  emitter->mapping = options->mapping.text ? mapping_new(&options->mapping, reading) : NULL;
  emitter_name_sensor(emitter, options->default_sensor ? span_of(options->default_sensor)
                                                       : file_stem(reading->name));
  start_batch(emitter);
}

static void free_columns(Emitter *emitter) {
  VEC_EACH (column, emitter->columns) {
    mem_free(column->name);
    mem_free(column->unit);
  }
  VEC_FREE(emitter->columns);
  dict_free(emitter->column_names);
}

void emitter_free(Emitter *emitter) {
  mapping_free(emitter->mapping);
  free_columns(emitter);
  weir_batch_free(emitter->batch);
  mem_free(emitter->sensor);
  buffer_free(&emitter->scratch);
}

WeirBatch *emitter_take(Emitter *emitter) {
  WeirBatch *batch = emitter->batch;
  if (!batch->items.count && dict_bytes(batch->terms) < IDLE_BYTES)
    return NULL;
  mapping_forget(emitter->mapping);
  start_batch(emitter);
  if (batch->items.count)
    return batch;
  weir_batch_free(batch);
  return NULL;
}

Column *emitter_find_column(const Emitter *emitter, Span name) {
  Term known = dict_find_iri(emitter->column_names, name.bytes, name.length);
  return known ? &emitter->columns.items[term_entry(known)->imported - 1] : NULL;
}

Column *emitter_add_column(Emitter *emitter, Span name, Span unit) {
  Buffer own = {0};
  buffer_add(&own, name.bytes, name.length);
  if (!name.length)
    buffer_printf(&own, "column%zu", emitter->columns.count + 1);
  while (emitter_find_column(emitter, (Span){own.bytes, own.length}))
    buffer_printf(&own, "_%zu", emitter->columns.count + 1);
  buffer_string(&own);
  VEC_PUSH(
      emitter->columns,
      (Column){.name = own.bytes, .unit = unit.length ? mem_text(unit.bytes, unit.length) : NULL});
  term_entry(dict_iri(emitter->column_names, own.bytes, own.length))->imported =
      emitter->columns.count;
  mapping_forget(emitter->mapping);
  return &VEC_LAST(emitter->columns);
}

void emitter_clear_columns(Emitter *emitter) {
  free_columns(emitter);
  emitter->column_names = dict_new_private();
}

void emitter_name_sensor(Emitter *emitter, Span name) {
  if (emitter->options->sensor)
    name = span_of(emitter->options->sensor);
  if (!name.length && emitter->sensor)
    return;
  mem_free(emitter->sensor);
  emitter->sensor = mem_text(name.bytes, name.length);
  emitter->sensor_term = 0;
}

bool emitter_is_missing(const Emitter *emitter, Span text, const Numeral *number) {
  VEC_EACH (mark, emitter->options->missing) {
    Numeral other;
    if (span_is(text, *mark) || (number && numeral_read(span_of(*mark), '.', &other) &&
                                 numeral_value(number) == numeral_value(&other)))
      return true;
  }
  return false;
}

bool emitter_drops_mark(Emitter *emitter, unsigned line, Span mark) {
  if (!emitter->options->keeps_marks)
    emitter_warn(emitter, WARNED_MARKS, line,
                 "%.*s is the instrument's mark for no measurement, and makes no observation here "
                 "or below; --keep-marks keeps such values",
                 SHOWN(mark));
  return !emitter->options->keeps_marks;
}

/* Different names give different IRIs. */
static Term named_iri(Emitter *emitter, const char *start, Span name) {
  Buffer *iri = &emitter->scratch;
  iri->length = 0;
  buffer_add_string(iri, start);
  for (size_t at = 0, size = 0; at < name.length; at += size) {
    uint32_t code = 0;
    size = utf8_decode(name.bytes + at, name.length - at, &code);
    if (size && (char_is_pn(code) || code == '.'))
      buffer_add(iri, name.bytes + at, size);
    else
      for (size_t i = 0; i < (size = size ? size : 1); i++)
        buffer_printf(iri, "%%%02X", (unsigned char)name.bytes[at + i]);
  }
  return dict_iri(emitter_terms(emitter), iri->bytes, iri->length);
}

static Term sensor_iri(Emitter *emitter, Span name) {
  bool is_iri =
      span_starts(name, "http://") || span_starts(name, "https://") || span_starts(name, "urn:");
  if (is_iri && iri_has_valid_characters(name.bytes, name.length) &&
      utf8_valid_length(name.bytes, name.length) == name.length)
    return dict_iri(emitter_terms(emitter), name.bytes, name.length);
  return named_iri(emitter, NS_WEIR "sensor:", name);
}

static Term sensor_of_row(Emitter *emitter, Term named) {
  if (named && !emitter->options->sensor) {
    WeirTermText text;
    weir_term_text(named, &text);
    return sensor_iri(emitter, (Span){text.text, text.length});
  }
  if (!emitter->sensor_term)
    emitter->sensor_term = sensor_iri(emitter, span_of(emitter->sensor));
  return emitter->sensor_term;
}

static Term new_node(Emitter *emitter) {

  return dict_fresh_blank(emitter_terms(emitter), emitter->reading->scope, emitter->nodes++);
}

void emitter_begin(Emitter *emitter, unsigned line, WeirTime time) {
  emitter->event = (BatchItem){.name = new_node(emitter),
                               .time = time,
                               .first = (uint32_t)emitter->batch->triples.count,
                               .line = line};
  emitter->time = time == WEIR_NO_TIME ? 0 : dict_date_time(emitter_terms(emitter), time);
}

static void observe(Emitter *emitter, Column *column, Term sensor, Term position) {
  if (!column->property) {
    const char *start = emitter->options->vocabulary;
    column->property =
        named_iri(emitter, start ? start : NS_WEIR "property:", span_of(column->name));
    if (column->unit)
      column->unit_term =
          dict_literal(emitter_terms(emitter), column->unit, strlen(column->unit), TYPE_STRING);
  }
  const Term *words = emitter->words;
  WeirBatch *batch = emitter->batch;
  Term node = new_node(emitter);
  VEC_RESERVE(batch->triples, TRIPLES_IN_OBSERVATION);
  Triple *out = batch->triples.items + batch->triples.count;
  *out++ = (Triple){node, words[WORD_TYPE], words[WORD_OBSERVATION]};
  *out++ = (Triple){node, words[WORD_SENSOR], sensor};
  *out++ = (Triple){node, words[WORD_PROPERTY], column->property};
  *out++ = (Triple){node, words[WORD_RESULT], column->value};
  if (emitter->time)
    *out++ = (Triple){node, words[WORD_TIME], emitter->time};
  if (column->unit_term)
    *out++ = (Triple){node, words[WORD_UNIT], column->unit_term};
  if (position)
    *out++ = (Triple){node, words[WORD_POSITION], position};
  batch->triples.count = (size_t)(out - batch->triples.items);
}

static bool event_is_too_large(const Emitter *emitter) {
  return emitter->batch->triples.count - emitter->event.first > limit_of(LIMIT_EVENT_TRIPLES);
}

void emitter_add_row(Emitter *emitter) {
  if (event_is_too_large(emitter) || emitter->event.line <= emitter->options->old_lines)
    return;
  Term by_role[ROLE_POSITION + 1] = {0};
  VEC_EACH (column, emitter->columns)
    by_role[column->role] = column->value ? column->value : by_role[column->role];
  Term sensor = sensor_of_row(emitter, by_role[ROLE_SENSOR]);
  if (emitter->mapping) {
    mapping_add_row(emitter->mapping, emitter, sensor);
    return;
  }
  VEC_EACH (column, emitter->columns)
    if (column->value && column->role == ROLE_VALUE)
      observe(emitter, column, sensor, by_role[ROLE_POSITION]);
}

void emitter_end(Emitter *emitter) {
  WeirBatch *batch = emitter->batch;
  BatchItem *event = &emitter->event;
  event->count = (uint32_t)(batch->triples.count - event->first);
  WeirError error = {0};
  if (event_is_too_large(emitter))
    framer_describe_overflow(limit_of(LIMIT_EVENT_TRIPLES), &error);
  if (emitter->mapping)
    mapping_end_event(emitter->mapping, emitter, &error);
  if (error.status != WEIR_OK) {
    batch->triples.count = event->first;
    emitter_refuse(emitter, event->line, "%s", error.message);
    return;
  }
  emitter->errors_in_a_row = 0;
  if (event->count ||
      (emitter->time && !emitter->mapping && event->line > emitter->options->old_lines))
    VEC_PUSH(batch->items, *event);
}

bool emitter_refuse(Emitter *emitter, unsigned line, const char *format, ...) {
  if (line <= emitter->options->old_lines || ++emitter->errors_in_a_row > ERROR_RUN_MAX + 1)
    return false;
  WeirError error;
  va_list arguments;
  va_start(arguments, format);
  error_vset(&error, WEIR_BAD_INPUT, format, arguments);
  va_end(arguments);
  if (emitter->errors_in_a_row > ERROR_RUN_MAX)
    error_set(&error, WEIR_BAD_INPUT,
              "%d bad rows in a row; from here to the next good one they are skipped unreported",
              ERROR_RUN_MAX);
  WeirBatch *batch = emitter->batch;
  error_place(&error, batch->source, line, 0);
  VEC_PUSH(batch->errors, error);
  VEC_PUSH(batch->items,
           (BatchItem){.time = WEIR_NO_TIME, .line = line, .error = (uint32_t)batch->errors.count});
  return false;
}

void emitter_warn(Emitter *emitter, Warned once, unsigned line, const char *format, ...) {
  if (emitter->warned & once)
    return;
  emitter->warned |= once;
  if (line <= emitter->options->old_lines || !emitter->options->on_warning)
    return;
  WeirError warning;
  va_list arguments;
  va_start(arguments, format);
  error_vset(&warning, WEIR_BAD_INPUT, format, arguments);
  va_end(arguments);
  error_place(&warning, emitter->batch->source, line, 0);
  emitter->options->on_warning(emitter->options->data, &warning);
}
