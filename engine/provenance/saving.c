#include "engine/provenance/saving.h"

#include "engine/provenance/lineage.h"

enum { FORMAT = 1 };

static void put_origin(RecordWriter *writer, const Origin *origin) {
  put_term(writer, origin->name);
  put_count(writer, origin->number);
  put_signed(writer, origin->time);
}

static Origin get_origin(RecordReader *reader) {
  Origin origin = {.name = get_term(reader)};
  origin.number = get_count(reader);
  origin.time = get_signed(reader);
  return origin;
}

static void put_members(RecordWriter *writer, const Member *member) {
  for (; member; member = member->next) {
    put_count(writer, 1U + member->is_live);
    put_origin(writer, &member->origin);
    put_signed(writer, member->stamp);
    put_signed(writer, member->enters);
    put_signed(writer, member->leaves);
    if (member->lane->shadow->window.kind == WINDOW_TRIPLES)
      put_terms(writer, (const Term *)&member->facts[0].triple, 3);
    put_event(writer, &member->event);
  }
}

static void get_members(RecordReader *reader, ShadowLane *lane) {
  bool counts_triples = lane->shadow->window.kind == WINDOW_TRIPLES;
  for (uint64_t state = get_count(reader); state; state = get_count(reader)) {
    Member stored = {.origin = get_origin(reader)};
    Triple only = {0};
    stored.stamp = get_signed(reader);
    stored.enters = get_signed(reader);
    stored.leaves = get_signed(reader);
    get_terms(reader, (Term *)&only, counts_triples ? 3 : 0);
    stored.event = get_event(reader);
    if (reader->is_damaged)
      return;
    Member *member = member_add(lane, &stored, stored.stamp, counts_triples ? &only : NULL);
    member->enters = stored.enters;
    member->leaves = stored.leaves;
    if (state > 1)
      member_show(member);
  }
}

static void put_shadow(RecordWriter *writer, const Shadow *shadow) {
  put_count(writer, shadow->first_number);
  put_count(writer, shadow->misses_events);
  put_count(writer, shadow->lanes.count);
  SHADOW_LANES_EACH (lane, shadow) {
    put_terms(writer, table_key(&shadow->lanes, lane->id), shadow->lanes.key_words);
    put_signed(writer, lane->counted);
    put_members(writer, lane->live.first);
    put_members(writer, lane->pending.first);
    put_count(writer, 0);
  }
}

static void get_shadow(RecordReader *reader, Shadow *shadow) {
  ROW_BUFFER(key);
  shadow->first_number = get_count(reader);
  shadow->misses_events = get_count(reader);
  for (size_t left = get_length(reader); left; left--) {
    get_terms(reader, key, shadow->lanes.key_words);
    Channel *channel = network_channel(shadow->engine->network, key[0]);
    if (!channel->timeline) {
      record_damaged(reader);
      return;
    }
    ShadowLane *lane = shadow_lane(shadow, channel, key);
    lane->counted = get_signed(reader);
    get_members(reader, lane);
  }
}

/* For a table whose keys and payloads are numbers. */
static void put_numbers(RecordWriter *writer, const Table *table) {
  put_count(writer, table->count);
  TABLE_EACH (id, table)
    for (size_t i = 0; i < table->entry_words; i++)
      put_count(writer, table_key(table, id)[i]);
}

static void get_numbers(RecordReader *reader, Table *table) {
  uint64_t words[ROW_WIDTH_MAX] = {0};
  for (size_t left = get_length(reader); left; left--) {
    for (size_t i = 0; i < table->entry_words; i++)
      words[i] = get_count(reader);
    uint32_t id = table_insert(table, words, &(bool){false});
    words_copy(table_key(table, id), words, table->entry_words);
  }
}

static void put_list(RecordWriter *writer, const Numbers *list) {
  put_count(writer, list->count);
  VEC_EACH (number, *list)
    put_count(writer, *number);
}

static void get_list(RecordReader *reader, Numbers *list) {
  list->count = 0;
  for (size_t left = get_length(reader); left; left--)
    VEC_PUSH(*list, get_count(reader));
}

/* One list holds both kinds: the named ones follow a 0, which no statement has. */
static void put_ended(RecordWriter *writer, const Provenance *provenance) {
  Numbers all = {0};
  VEC_EACH (number, provenance->ended)
    VEC_PUSH(all, *number);
  if (provenance->ended_named.count)
    VEC_PUSH(all, 0);
  VEC_EACH (number, provenance->ended_named)
    VEC_PUSH(all, *number);
  put_list(writer, &all);
  VEC_FREE(all);
}

static void get_ended(RecordReader *reader, Provenance *provenance) {
  Numbers all = {0};
  get_list(reader, &all);
  Numbers *list = &provenance->ended;
  VEC_EACH (number, all) {
    if (*number)
      VEC_PUSH(*list, *number);
    else
      list = &provenance->ended_named;
  }
  VEC_FREE(all);
}

/* A record of its own, which a statement that is no longer traced can pass over. A shadow that
 * several share is written for the first. */
static void put_trace(RecordWriter *outer, const Trace *trace, Table *written) {
  RecordWriter writer = record_writer();
  for (size_t i = 0; trace && i < trace->blocks.count; i++) {
    const Shadow *shadow = trace->blocks.items[i].shadow;
    bool is_first = false;
    table_insert(written, &shadow->signature, &is_first);
    put_count(&writer, is_first);
    if (is_first)
      put_shadow(&writer, shadow);
  }
  if (trace) {
    put_numbers(&writer, &trace->standing);
    put_list(&writer, &trace->last_entities);
  }
  put_bytes(outer, writer.out.bytes, writer.out.length);
  record_writer_free(&writer);
}

static void get_trace(RecordReader *outer, Trace *trace) {
  RecordReader reader = get_record(outer);
  if (trace && record_has_more(&reader)) {
    VEC_EACH (block, trace->blocks)
      if (get_count(&reader))
        get_shadow(&reader, block->shadow);
    get_numbers(&reader, &trace->standing);
    get_list(&reader, &trace->last_entities);
  }
  if (reader.is_damaged)
    record_damaged(outer);
  record_reader_free(&reader);
}

void provenance_put_state(WeirEngine *engine, WeirProgram *const *programs, size_t count,
                          RecordWriter *writer) {
  const Provenance *provenance = engine->provenance;
  const Lineage *lineage = provenance->lineage;
  put_count(writer, FORMAT);
  put_count(writer, provenance->statements);
  put_count(writer, provenance->ends);
  put_signed(writer, provenance->wall);
  put_numbers(writer, &provenance->described);
  put_list(writer, &provenance->sources);
  put_ended(writer, provenance);
  put_numbers(writer, &provenance->fed);
  put_count(writer, lineage ? lineage->next_number : 0);
  Table written;
  table_init(&written, 1, 0);
  for (size_t i = 0; i < count; i++) {
    VEC_EACH (statement, programs[i]->statements) {
      put_count(writer, (*statement)->record_number);
      put_count(writer, (*statement)->has_subscribers);
      put_trace(writer, (*statement)->trace, &written);
    }
  }
  table_free(&written);
  put_count(writer, lineage ? lineage->writers.count : 0);
  if (!lineage)
    return;
  TABLE_EACH (id, &lineage->writers) {
    put_terms(writer, table_key(&lineage->writers, id), 4);
    put_origin(writer, table_payload(&lineage->writers, id));
  }
}

void provenance_get_state(WeirEngine *engine, RecordReader *reader) {
  Provenance *provenance = engine->provenance;
  if (get_count(reader) != FORMAT)
    record_damaged(reader);
  provenance->statements = get_count(reader);
  provenance->ends = get_count(reader);
  provenance->wall = get_signed(reader);
  get_numbers(reader, &provenance->described);
  get_list(reader, &provenance->sources);
  get_ended(reader, provenance);
  get_numbers(reader, &provenance->fed);
  uint64_t next_number = get_count(reader);
  if (next_number)
    lineage_of(engine)->first_number = lineage_of(engine)->next_number = next_number;
  VEC_EACH (program, engine->programs)
    lineage_trace_program(*program, false);
  STATEMENTS_EACH (statement, engine) {
    (*statement)->record_number = get_count(reader);
    (*statement)->has_subscribers = get_count(reader);
    (*statement)->is_on_record = true;
    get_trace(reader, (*statement)->trace);
  }
  for (size_t left = get_length(reader); left; left--) {
    Quad quad;
    get_terms(reader, (Term *)&quad, 4);
    Origin origin = get_origin(reader);
    if (engine->lineage && store_contains(engine->store, &quad))
      lineage_set_writer(engine->lineage, &quad, origin);
  }
  news_find_readers(engine);
}

static void put_record(RecordWriter *writer, const Record *record) {
  const uint64_t head[] = {record->number,      record->firing,       record->statement,
                           record->kind,        record->is_named,     record->is_approximate,
                           record->value_count, record->source_count, record->graph_count,
                           record->span_count};
  for (size_t i = 0; i < COUNT_OF(head); i++)
    put_count(writer, head[i]);
  put_signed(writer, record->time);
  put_term(writer, record->stream);
  put_term(writer, record->name);
  put_terms(writer, record->terms, record_term_count(record));
  const Span *spans = (const Span *)(record->terms + record_term_count(record));
  for (size_t i = 0; i < record->span_count; i++) {
    put_term(writer, spans[i].stream);
    put_signed(writer, spans[i].from);
    put_signed(writer, spans[i].to);
    put_count(writer, spans[i].first);
    put_count(writer, spans[i].last);
  }
}

/* Records do not retain their streams, which last as long as their channels. */
static Term get_stream(WeirEngine *engine, RecordReader *reader) {
  Term stream = get_term(reader);
  return term_kind(stream) == WEIR_IRI ? network_channel(engine->network, stream)->stream : 0;
}

static void restore_record(WeirEngine *engine, RecordReader *reader, uint64_t number) {
  Record head = {.number = number, .firing = get_count(reader)};
  head.statement = get_count(reader);
  head.kind = (uint8_t)get_count(reader);
  head.is_named = get_count(reader);
  head.is_approximate = get_count(reader);
  uint32_t *counts[] = {&head.value_count, &head.source_count, &head.graph_count, &head.span_count};
  for (size_t i = 0; i < COUNT_OF(counts); i++)
    *counts[i] = (uint32_t)get_length(reader);
  head.time = get_signed(reader);
  head.stream = get_stream(engine, reader);
  head.name = get_term(reader);
  Record *record = mem_alloc(record_words(&head) * sizeof(uint64_t));
  *record = head;
  get_terms(reader, record->terms, record_term_count(record));
  Span *spans = (Span *)(record->terms + record_term_count(record));
  for (size_t i = 0; i < record->span_count; i++) {
    spans[i].stream = get_stream(engine, reader);
    spans[i].from = get_signed(reader);
    spans[i].to = get_signed(reader);
    spans[i].first = get_count(reader);
    spans[i].last = get_count(reader);
  }
  Archive *archive = &lineage_of(engine)->archive;
  if (record->kind > RECORD_STATE || (record->name && !term_has_entry(record->name)))
    record_damaged(reader);
  if (!reader->is_damaged && record->kind == RECORD_EVENT && term_kind(record->name) == WEIR_IRI)
    archive_claim_name(archive, record->name);
  if (!reader->is_damaged)
    archive_add(archive, record);
  mem_free(record);
}

void provenance_put_snapshot(const ProvenanceSnapshot *snapshot, RecordWriter *writer) {
  put_count(writer, snapshot->entries.count);
  VEC_EACH (entry, snapshot->entries) {
    put_count(writer, (*entry)->transient);
    put_count(writer, (*entry)->count);
    for (size_t i = 0; i < (*entry)->count && record_spill(writer); i++) {
      put_terms(writer, (const Term *)&(*entry)->quads[i].quad, 4);
      put_signed(writer, (*entry)->quads[i].since);
    }
  }
  VEC_EACH (page, snapshot->pages) {
    RECORDS_EACH (record, (*page)->words, snapshot_page_words(snapshot, page))
      if (record_spill(writer))
        put_record(writer, record);
  }
  put_count(writer, 0);
}

static void restore_entry(WeirEngine *engine, RecordReader *reader, Scribe *scribe) {
  Provenance *provenance = engine->provenance;
  uint64_t transient = get_count(reader);
  for (size_t left = get_length(reader); left; left--) {
    Term terms[4];
    get_terms(reader, terms, 4);
    for (size_t i = 0; i < COUNT_OF(terms); i++)
      terms[i] = terms[i] ? dict_import(provenance->dict, terms[i]) : record_damaged(reader);
    Quad quad = {terms[0], terms[1], terms[2], terms[3]};
    VEC_PUSH(provenance->draft, (DatedQuad){quad, get_signed(reader)});
    if (quad.g != scribe_account(scribe))
      table_insert(&provenance->posted, terms, &(bool){false});
    else if (quad.p == scribe_word(scribe, W_OWNER))
      *(Term *)table_payload(&provenance->owners,
                             table_insert(&provenance->owners, &quad.s, &(bool){false})) = quad.o;
  }
  journal_add_draft(engine, transient);
}

void provenance_get_snapshot(WeirEngine *engine, RecordReader *reader) {
  Scribe scribe = {.dict = engine->provenance->dict};
  engine->provenance->is_announcing = true;
  for (size_t left = get_length(reader); left; left--)
    restore_entry(engine, reader, &scribe);
  engine->provenance->is_announcing = false;
  for (uint64_t number = get_count(reader); number; number = get_count(reader))
    restore_record(engine, reader, number);
  scribe_free(&scribe);
}
