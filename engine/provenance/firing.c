/* The records of events, rows and state, made as the engine's ticks produce them. */
#include "base/hash.h"
#include "engine/provenance/hooks.h"
#include "engine/provenance/lineage.h"
#include "sparql/template.h"

enum { SENSORS_MAX = 64 };
#define NO_CAUSE SIZE_MAX

static uint64_t firing_of(Lineage *lineage, Cause *cause) {
  if (!cause->firing)
    cause->firing = lineage->next_number;
  return cause->firing;
}

/* It lasts until the next record is made. The caller fills in its values. Nothing is dated before
 * its sources, though clocks differ and events may be ahead of theirs. */
static Record *add_record(Lineage *lineage, RecordKind kind, size_t value_count, size_t index) {
  Cause none = {0}, *cause = index == NO_CAUSE ? &none : &lineage->causes.items[index];
  Record head = {.number = lineage->next_number,
                 .time = lineage->engine->transaction.time,
                 .value_count = (uint32_t)value_count,
                 .source_count = (uint32_t)cause->source_count,
                 .graph_count = (uint32_t)cause->graph_count,
                 .span_count = (uint32_t)cause->span_count,
                 .kind = (uint8_t)kind,
                 .is_approximate = cause->is_approximate};
  if (cause->statement) {
    head.firing = firing_of(lineage, cause);
    head.statement = cause->statement->record_number;
    head.is_quiet = cause->statement->is_fed_by_provenance;
  }
  lineage->next_number++;
  size_t words = record_words(&head);
  VEC_RESERVE(lineage->records, words);
  Record *record = (Record *)(lineage->records.items + lineage->records.count);
  lineage->records.count += words;
  *record = head;
  Term *next = record->terms + value_count;
  for (size_t i = 0; i < cause->source_count; i++) {
    const Origin *source = &lineage->sources.items[cause->first_source + i];
    record->time = source->time > record->time ? source->time : record->time;
    *next++ = source->name;
  }
  for (size_t i = 0; i < cause->graph_count; i++)
    *next++ = lineage->graphs.items[cause->first_graph + i];
  for (size_t i = 0; i < cause->span_count; i++)
    ((Span *)next)[i] = lineage->spans.items[cause->first_span + i];
  return record;
}

static Origin origin_of(const Record *record) {
  return (Origin){record->is_named ? record->name : term_inline_integer((int64_t)record->number),
                  record->number, record->time};
}

static void expect_quad(Lineage *lineage, const Quad *quad, Origin origin) {
  const Term key[] = {quad->s, quad->p, quad->o, quad->g};
  uint32_t id = table_insert(&lineage->authors, key, &(bool){false});
  *(Origin *)table_payload(&lineage->authors, id) = origin;
  lineage->has_fired = true;
}

static size_t add_sensors(const Triple *triples, size_t count, Term property, Term *sensors,
                          size_t known) {
  for (size_t i = 0; i < count && known < SENSORS_MAX; i++) {
    if (triples[i].p != property || term_kind(triples[i].o) != WEIR_IRI)
      continue;
    size_t place = 0;
    sensors[known] = triples[i].o;
    while (sensors[place] != triples[i].o)
      place++;
    known += place == known;
  }
  return known;
}

static Origin record_event(Lineage *lineage, const WeirStream *stream, const Event *event) {
  bool is_emitted = lineage->engine->transaction.generation;
  Term sensors[SENSORS_MAX];
  size_t count = 0, cause = NO_CAUSE;
  if (is_emitted) {
    uint32_t id = table_find(&lineage->queued, &(uint64_t){(uintptr_t)event->triples});
    cause = id ? *(size_t *)table_payload(&lineage->queued, id) : NO_CAUSE;
  } else {
    count = add_sensors(event->triples, event->count, lineage->sensor_property, sensors, count);
    count = add_sensors(event->meta, event->meta_count, lineage->source_property, sensors, count);
  }
  Record *record = add_record(lineage, RECORD_EVENT, count, cause);
  words_copy(record->terms, sensors, count);
  record->name = event->name;
  record->stream = event->stream;
  record->time = is_emitted ? record->time : event->time;
  record->is_quiet |= is_emitted && stream->is_fed_by_provenance;
  if (term_kind(event->name) == WEIR_IRI) {
    const char *prefix = lineage->engine->provenance->prefix;
    record->is_named = archive_claim_name(&lineage->archive, event->name) && !is_emitted &&
                       strncmp(term_entry(event->name)->text, prefix, strlen(prefix)) != 0;
  }
  return origin_of(record);
}

void lineage_event(WeirEngine *engine, const WeirStream *stream, const Event *event) {
  Lineage *lineage = engine->lineage;
  Member *present = lineage->present;
  lineage->read = NULL;
  lineage->is_event_traced = !stream->channel->is_apart;
  if (!lineage->is_event_traced)
    return;
  present->origin = record_event(lineage, stream, event);
  present->event = *event;
  VEC_EACH (shadow, lineage->shadows)
    if (!(*shadow)->stream || (*shadow)->stream == event->stream)
      shadow_enter(*shadow, stream->channel, present);
  for (size_t i = 0; engine->options.retain_events && i < event->count; i++) {
    const Triple *triple = &event->triples[i];
    expect_quad(lineage, &(Quad){triple->s, triple->p, triple->o, event->name}, present->origin);
  }
}

static Origin record_state(Lineage *lineage, const Quad *quads, size_t count, size_t cause) {
  Record *record = add_record(lineage, RECORD_STATE, 4 * count, cause);
  memcpy(record->terms, quads, count * sizeof *quads);
  return origin_of(record);
}

static void note_constructed(Lineage *lineage, size_t first, size_t cause) {
  const Rows *quads = &lineage->engine->round.constructed;
  if (!first && lineage->constructed.count)
    table_clear(&lineage->constructed);
  for (size_t i = first; i < quads->count; i++) {
    bool is_new = false;
    uint32_t id = table_insert(&lineage->constructed, rows_at(quads, i), &is_new);
    if (is_new)
      *(size_t *)table_payload(&lineage->constructed, id) = cause;
  }
}

/* Each event has a list of the matches that gave it triples, linked from the last. */
static void note_emitted(Lineage *lineage, const EmittedTriple *triple, size_t cause) {
  const uint64_t key[] = {triple->group, triple->stream, triple->name};
  size_t *last =
      table_payload(&lineage->emitting, table_insert(&lineage->emitting, key, &(bool){false}));
  if (*last && lineage->contributions.items[*last - 1].cause == cause)
    return;
  VEC_PUSH(lineage->contributions, (Contribution){cause, *last});
  *last = lineage->contributions.count;
}

void lineage_match(WeirEngine *engine, WeirStatement *rule, const Term *row, RoundMark before) {
  Lineage *lineage = engine->lineage;
  const Round *round = &engine->round;
  size_t inserted = round->inserts.count - before.inserts;
  if (!inserted && round->emitted.count == before.emitted &&
      round->constructed.count == before.constructed)
    return;
  const Rows *news = &rule->compiled.outlet->news;
  size_t cause = lineage_explain(lineage, rule, row, rule->compiled.visible,
                                 news->count > 1 || row_weight(news, row) > 1);
  lineage->has_fired = true;
  note_constructed(lineage, before.constructed, cause);
  for (size_t i = before.emitted; i < round->emitted.count; i++)
    note_emitted(lineage, &round->emitted.items[i], cause);
  if (!inserted)
    return;
  const Quad *quads = round->inserts.items + before.inserts;
  Origin state = record_state(lineage, quads, inserted, cause);
  for (size_t i = 0; i < inserted; i++)
    expect_quad(lineage, &quads[i], state);
}

/* A quad with several derivations names the latest, which in a window is the last to leave. */
void lineage_view_row(WeirEngine *engine, WeirStatement *view, const Term *row) {
  Lineage *lineage = engine->lineage;
  const Template *template = &view->algebra->construct;
  lineage->read = NULL;
  lineage->search.budget = -1;
  size_t cause = lineage_explain(lineage, view, row, view->compiled.visible, false);
  /* A view's news may hold a row that came and went in one pass. */
  const Cause *found = &lineage->causes.items[cause];
  if (found->is_approximate && !found->source_count && lineage->search.budget >= 0)
    return;
  Quads quads = {0};
  Quad quad;
  for (size_t i = 0; i < template->count; i++)
    if (template_quad(&template->quads[i], view->solution, &quad))
      VEC_PUSH(quads, quad);
  Origin state = quads.count ? record_state(lineage, quads.items, quads.count, cause) : (Origin){0};
  VEC_EACH (each, quads) {
    expect_quad(lineage, each, state);
    if (table_find(&lineage->writers, (const Term[]){each->s, each->p, each->o, each->g}))
      lineage_set_writer(lineage, each, state);
  }
  VEC_FREE(quads);
}

void lineage_queued(WeirEngine *engine, const EmittedTriple *first, const Triple *triples) {
  Lineage *lineage = engine->lineage;
  uint32_t id =
      table_find(&lineage->emitting, (const uint64_t[]){first->group, first->stream, first->name});
  if (!id)
    return;
  VEC(size_t) parts = {0};
  for (size_t at = *(size_t *)table_payload(&lineage->emitting, id); at;
       at = lineage->contributions.items[at - 1].previous)
    VEC_PUSH(parts, lineage->contributions.items[at - 1].cause);
  size_t cause = lineage_merge_causes(lineage, parts.items, parts.count);
  id = table_insert(&lineage->queued, &(uint64_t){(uintptr_t)triples}, &(bool){false});
  *(size_t *)table_payload(&lineage->queued, id) = cause;
  VEC_FREE(parts);
}

static uint64_t record_row(Lineage *lineage, WeirStatement *statement, const Rows *rows,
                           const Term *row) {
  bool is_graph = statement->algebra->construct.is_present;
  size_t width = is_graph ? rows->width : statement->compiled.visible, cause = NO_CAUSE;
  uint32_t id = is_graph ? table_find(&lineage->constructed, row) : 0;
  if (id)
    cause = *(size_t *)table_payload(&lineage->constructed, id);
  else if (!is_graph)
    cause = lineage_explain(lineage, statement, row, rows->width,
                            rows->count > 1 || row_weight(rows, row) > 1);
  Record *record = add_record(lineage, RECORD_ROW, width, cause);
  words_copy(record->terms, row, width);
  record->name = is_graph ? 0 : statement->trace->columns;
  return record->number;
}

/* Appends an entity for each gain, or a place for that of each loss. */
static void add_entities(Lineage *lineage, WeirStatement *statement, const Rows *rows, bool is_gain,
                         bool stands) {
  size_t width =
      statement->algebra->construct.is_present ? rows->width : statement->compiled.visible;
  ROWS_EACH (row, rows) {
    for (int64_t copies = is_gain ? row_weight(rows, row) : -row_weight(rows, row); copies > 0;
         copies--) {
      uint64_t entity = is_gain ? record_row(lineage, statement, rows, row) : 0;
      if (stands)
        VEC_PUSH(lineage->changes, (StandingChange){statement, row_content_hash(row, width),
                                                    lineage->entities.count, is_gain});
      VEC_PUSH(lineage->entities, entity);
    }
  }
}

void lineage_report(WeirEngine *engine, HeldReport *report, const Rows *rows, int64_t added_sign,
                    int64_t removed_sign) {
  Lineage *lineage = engine->lineage;
  WeirStatement *statement = report->statement;
  if (statement->compiled.outlet->node.is_broken)
    return;
  /* The rows of an event are reported again as it leaves, straight after. */
  if (removed_sign > 0) {
    report->first_entity = lineage->last_gains;
    return;
  }
  bool stands = removed_sign && !statement->compiled.streaming.is_per_event;
  report->first_entity = lineage->last_gains = lineage->entities.count;
  add_entities(lineage, statement, rows, true, stands);
  if (!added_sign)
    report->first_entity = lineage->entities.count;
  if (removed_sign)
    add_entities(lineage, statement, rows, false, stands);
}

void lineage_publish(WeirEngine *engine, const HeldReport *held, WeirReport *report) {
  VEC_RESERVE(engine->lineage->entities, 1);
  report->entities = engine->lineage->entities.items + held->first_entity;
  report->entity_prefix = engine->provenance->entity_prefix;
  Numbers *last = &held->statement->trace->last_entities;
  last->count = 0;
  for (size_t i = 0; report->mode == WEIR_RSTREAM && i < report->added_count; i++)
    VEC_PUSH(*last, report->entities[i]);
}

void lineage_recall(WeirEngine *engine, const WeirStatement *statement, WeirReport *report) {
  const Trace *trace = statement->trace;
  Numbers *entities = &engine->lineage->recalled;
  entities->count = 0;
  VEC_RESERVE(*entities, 1);
  uint64_t key[] = {0, 0};
  for (size_t i = 0; i < report->added_count; i++) {
    uint64_t hash = row_content_hash(report->added + i * report->width, report->width);
    key[1] = hash == key[0] ? key[1] + 1 : 1;
    key[0] = hash;
    uint32_t id = table_find(&trace->standing, key);
    VEC_PUSH(*entities, id ? *(uint64_t *)table_payload(&trace->standing, id)
                        : i < trace->last_entities.count ? trace->last_entities.items[i]
                                                         : 0);
  }
  report->entities = entities->items;
  report->entity_prefix = engine->provenance->entity_prefix;
}
