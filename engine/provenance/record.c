/* From a record to its triples. */
#include "engine/provenance/record.h"

#include "rdf/write.h"

static Term entity_named(Scribe *scribe, Term name) {
  if (term_tag(name) == TAG_INTEGER)
    return scribe_mint(scribe, "entity", (uint64_t)term_integer_value(name), 0);
  return dict_import(scribe->dict, name);
}

static void add_row(Buffer *text, const Record *record) {
  const char *column = term_entry(record->name)->text;
  for (size_t i = 0; i < record->value_count; i++) {
    size_t length = strcspn(column, " ");
    if (record->terms[i]) {
      buffer_add_string(text, text->length ? " ?" : "?");
      buffer_add(text, column, length);
      buffer_add_char(text, '=');
      write_term_short(text, record->terms[i]);
    }
    column += length + 1;
  }
}

static void add_quads(Buffer *text, const Record *record) {
  for (size_t i = 0; i < record->value_count; i++) {
    if (term_kind(record->terms[i]) != WEIR_UNBOUND) {
      buffer_add_string(text, i ? " " : "");
      write_term_short(text, record->terms[i]);
    }
    buffer_add_string(text, i % 4 == 3 ? " ." : "");
  }
}

static void describe_value(const Record *record, Scribe *scribe, Term entity) {
  Buffer *text = &scribe->text;
  text->length = 0;
  (record->name ? add_row : add_quads)(text, record);
  const char *bytes = buffer_string(text);
  say(scribe, entity, W_VALUE, dict_literal(scribe->dict, bytes, text->length, TYPE_STRING));
}

static void describe_event(const Record *record, Scribe *scribe, Term entity) {
  say(scribe, entity, W_STREAM, dict_import(scribe->dict, record->stream));
  say(scribe, entity, W_SEQUENCE, dict_integer(scribe->dict, (int64_t)record->number));
  if (!record->is_named && term_kind(record->name) == WEIR_IRI)
    say(scribe, entity, W_NAME, dict_import(scribe->dict, record->name));
  for (size_t i = 0; i < record->value_count; i++) {
    Term sensor = dict_import(scribe->dict, record->terms[i]);
    say(scribe, entity, W_SENSOR, sensor);
    say(scribe, entity, W_ATTRIBUTED_TO, sensor);
  }
}

static void describe_span(Scribe *scribe, Term node, const Span *span) {
  say_type(scribe, node, W_ENTITY);
  say_type(scribe, node, W_COLLECTION);
  say_type(scribe, node, W_A_SPAN);
  say(scribe, node, W_STREAM, dict_import(scribe->dict, span->stream));
  say_time(scribe, node, W_FROM, span->from);
  say_time(scribe, node, W_TO, span->to);
  say(scribe, node, W_FIRST, dict_integer(scribe->dict, (int64_t)span->first));
  say(scribe, node, W_LAST, dict_integer(scribe->dict, (int64_t)span->last));
}

static void say_sources(const Record *record, Scribe *scribe, Term subject, Word relation) {
  const Term *sources = record->terms + record->value_count;
  for (size_t i = 0; i < record->source_count; i++)
    say(scribe, subject, relation, entity_named(scribe, sources[i]));
  for (size_t i = 0; i < record->span_count; i++)
    say(scribe, subject, relation, scribe_mint(scribe, "span", record->number, i + 1));
}

static void describe_firing(const Record *record, Scribe *scribe, Term firing) {
  const Term *graphs = record->terms + record->value_count + record->source_count;
  say_type(scribe, firing, W_ACTIVITY);
  say_type(scribe, firing, W_A_FIRING);
  say(scribe, firing, W_STATEMENT, scribe_mint(scribe, "statement", record->statement, 0));
  say(scribe, firing, W_USED, scribe_mint(scribe, "plan", record->statement, 0));
  say_sources(record, scribe, firing, W_USED);
  for (size_t i = 0; i < record->graph_count; i++)
    say(scribe, firing, W_USED,
        graphs[i] == TERM_DEFAULT_GRAPH ? scribe_word(scribe, W_DEFAULT_GRAPH)
                                        : dict_import(scribe->dict, graphs[i]));
  say_time(scribe, firing, W_STARTED_AT, record->time);
  say_time(scribe, firing, W_ENDED_AT, record->time);
}

void record_describe(const Record *record, Scribe *scribe) {
  static const Word types[] = {W_A_EVENT, W_A_ROW, W_A_STATE};
  Term entity = entity_named(
      scribe, record->is_named ? record->name : term_inline_integer((int64_t)record->number));
  Term firing = record->firing ? scribe_mint(scribe, "firing", record->firing, 0) : 0;
  say_type(scribe, entity, W_ENTITY);
  say_type(scribe, entity, types[record->kind]);
  (record->kind == RECORD_EVENT ? describe_event : describe_value)(record, scribe, entity);
  say(scribe, entity, W_GENERATED_BY, firing);
  say_sources(record, scribe, entity, W_DERIVED_FROM);
  if (record->is_approximate)
    say(scribe, entity, W_IS_APPROXIMATE, TERM_TRUE);
  say_time(scribe, entity, W_GENERATED_AT, record->time);
  if (firing)
    describe_firing(record, scribe, firing);
  const Span *spans = (const Span *)(record->terms + record_term_count(record));
  for (size_t i = 0; i < record->span_count; i++)
    describe_span(scribe, scribe_mint(scribe, "span", record->number, i + 1), &spans[i]);
}
