/* A checkpoint is five parts, in the order in which they are needed: the store; all that comes
 * before the windows are refilled; their events; all that comes after; and provenance. The second
 * and the fourth are written at once, as their terms may not last. */
#include "engine/checkpoint.h"

#include "base/error.h"
#include "engine/checkpoint_statement.h"
#include "engine/clock.h"
#include "engine/program.h"
#include "engine/provenance/saving.h"
#include "engine/stream.h"
#include "engine/transaction.h"
#include "engine/view.h"
#include "rete/kept.h"

struct Checkpoint {
  Dict *dict;
  Store *store;
  Buffer before, after;
  KeptEvents events;
  ProvenanceSnapshot *provenance;
};

void engine_keep_events(WeirEngine *engine) {
  engine->network->keeps_events = true;
}

#define COUNTERS_OF(engine)                                                                        \
  {                                                                                                \
    &(engine)->statement_number, &(engine)->blank_scope, &(engine)->ticks_since_event,             \
        &(engine)->network->event_serial, &(engine)->network->every_stream.events,                 \
        &(engine)->stats.events, &(engine)->stats.triples, &(engine)->stats.emitted,               \
        &(engine)->stats.late, &(engine)->stats.ticks, &(engine)->stats.rounds,                    \
        &(engine)->stats.firings, &(engine)->stats.passed_over, &(engine)->stats.rolled_back,      \
        &(engine)->stats.reports                                                                   \
  }

static void put_counters(const WeirEngine *engine, RecordWriter *writer) {
  const uint64_t *counters[] = COUNTERS_OF(engine);
  for (size_t i = 0; i < COUNT_OF(counters); i++)
    put_count(writer, *counters[i]);
}

static void get_counters(WeirEngine *engine, RecordReader *reader) {
  uint64_t *counters[] = COUNTERS_OF(engine);
  for (size_t i = 0; i < COUNT_OF(counters); i++)
    *counters[i] = get_count(reader);
}

/* By its number from 1; 0 is none. */
static void put_clock(const WeirEngine *engine, const WeirClock *clock, RecordWriter *writer) {
  size_t number = engine->clocks.count;
  while (number && engine->clocks.items[number - 1] != clock)
    number--;
  put_count(writer, number);
}

static WeirClock *get_clock(const WeirEngine *engine, RecordReader *reader) {
  uint64_t number = get_count(reader);
  if (number > engine->clocks.count)
    number = record_damaged(reader);
  return number ? engine->clocks.items[number - 1] : NULL;
}

static void put_streams(const WeirEngine *engine, RecordWriter *writer) {
  put_count(writer, engine->streams.count);
  VEC_EACH (each, engine->streams) {
    const WeirStream *stream = *each;
    put_term(writer, stream->channel->stream);
    put_clock(engine, stream->clock, writer);
    put_count(writer, stream->channel->events);
    put_count(writer, (uint64_t)stream->channel->rank);
    put_count(writer, stream->late);
    put_count(writer, stream->timeless);
  }
}

static void get_streams(WeirEngine *engine, RecordReader *reader) {
  for (size_t left = get_length(reader); left; left--) {
    Term iri = get_term(reader);
    if (term_kind(iri) != WEIR_IRI) {
      record_damaged(reader);
      return;
    }
    WeirStream *stream = stream_of(engine, iri);
    WeirClock *clock = get_clock(engine, reader);
    if (clock)
      stream_set_clock(stream, clock);
    stream->channel->events = get_count(reader);
    stream->channel->rank = (int)get_count(reader);
    stream->late = get_count(reader);
    stream->timeless = get_count(reader);
  }
}

static void put_clocks(const WeirEngine *engine, RecordWriter *writer) {
  put_count(writer, engine->clocks.count);
  put_clock(engine, engine->last_moved, writer);
  VEC_EACH (each, engine->clocks) {
    const WeirClock *clock = *each;
    put_signed(writer, clock->latest);
    put_signed(writer, clock->timeline.now);
    put_signed(writer, clock->timeline.closed_time);
    put_count(writer, (uint64_t)clock->timeline.closed_rank);
    const Input *held = NULL;
    for (size_t i = 0; (held = clock_held_at(clock, i)); i++) {
      put_string(writer, held->file);
      put_count(writer, held->line);
      put_event(writer, &held->event);
    }
    put_string(writer, NULL);
  }
}

/* NULL, and the record is damaged, unless the event's stream has a clock. */
static WeirStream *stream_of_stored(WeirEngine *engine, const Event *event, RecordReader *reader) {
  WeirStream *stream = network_channel(engine->network, event->stream)->owner;
  if (!stream || !stream->clock)
    record_damaged(reader);
  return reader->is_damaged ? NULL : stream;
}

static void get_clocks(WeirEngine *engine, RecordReader *reader) {
  WeirClock *last_moved =
      get_count(reader) == engine->clocks.count ? get_clock(engine, reader) : NULL;
  if (!last_moved) {
    record_damaged(reader);
    return;
  }
  engine->last_moved = last_moved;
  VEC_EACH (each, engine->clocks) {
    WeirClock *clock = *each;
    clock->latest = get_time(reader);
    clock->timeline.now = get_time(reader);
    clock->timeline.closed_time = get_time(reader);
    clock->timeline.closed_rank = (int)get_count(reader);
    for (char *file = get_string(reader); file; file = get_string(reader)) {
      Input input = {.file = file, .line = (unsigned)get_count(reader)};
      input.event = get_event(reader);
      input.stream = stream_of_stored(engine, &input.event, reader);
      if (input.stream)
        clock_hold(clock, &input);
      mem_free(file);
    }
  }
}

static void put_kept(const KeptEvent *kept, RecordWriter *writer) {
  const Arrival *arrival = &kept->arrival;
  put_count(writer, arrival->serial);
  put_count(writer, arrival->number);
  put_count(writer, arrival->number_of_all);
  put_count(writer, arrival->past);
  put_count(writer, arrival->entropy);
  put_signed(writer, arrival->now);
  put_signed(writer, arrival->closed);
  put_count(writer, arrival->is_from_close);
  put_event(writer, &kept->event);
}

static void refill(WeirEngine *engine, RecordReader *reader) {
  KeptEvents events = {0};
  for (size_t left = get_length(reader); left; left--) {
    Arrival arrival = {.serial = get_count(reader)};
    arrival.number = get_count(reader);
    arrival.number_of_all = get_count(reader);
    arrival.past = get_count(reader);
    arrival.entropy = get_count(reader);
    arrival.now = get_time(reader);
    arrival.closed = get_time(reader);
    arrival.is_from_close = get_count(reader);
    Event event = get_event(reader);
    if (!stream_of_stored(engine, &event, reader))
      break;
    /* No statement read its name, though another plan may. */
    if (!event.name)
      event.name = dict_fresh_blank(engine->dict, arrival.entropy, arrival.serial);
    VEC_PUSH(events, kept_new(&event, &arrival));
  }
  network_refill(engine->network, &events, 0);
  kept_events_free(engine->dict, &events);
}

static Checkpoint *take_all_but_events(WeirEngine *engine, WeirProgram *const *programs,
                                       size_t count) {
  RecordWriter before = record_writer(), after = record_writer();
  put_streams(engine, &before);
  put_clocks(engine, &before);
  for (size_t i = 0; i < count; i++) {
    put_count(&before, programs[i]->statements.count);
    VEC_EACH (statement, programs[i]->statements)
      statement_put_births(*statement, &before);
  }
  put_counters(engine, &before);
  for (size_t i = 0; i < count; i++) {
    VEC_EACH (statement, programs[i]->statements) {
      put_count(&before, (uint64_t)(*statement)->compiled.outlet->rank);
      statement_put_lanes(*statement, &before);
      statement_put_memory(*statement, &after);
    }
  }
  Quads asserted = {0};
  views_list_asserted(engine, &asserted);
  put_quads(&after, asserted.items, asserted.count);
  VEC_FREE(asserted);
  provenance_put_state(engine, programs, count, &after);

  Checkpoint *checkpoint = MEM_NEW(Checkpoint);
  checkpoint->dict = engine->dict;
  checkpoint->store = store_snapshot(engine->store);
  checkpoint->before = record_take(&before);
  checkpoint->after = record_take(&after);
  checkpoint->provenance = provenance_snapshot(engine);
  return checkpoint;
}

Checkpoint *checkpoint_take(WeirEngine *engine, WeirProgram *const *programs, size_t count) {
  Checkpoint *checkpoint = take_all_but_events(engine, programs, count);
  network_kept_events(engine->network, &checkpoint->events);
  return checkpoint;
}

Checkpoint *checkpoint_take_alone(WeirProgram *program) {
  Network *network = program->engine->network;
  Checkpoint *checkpoint = take_all_but_events(program->engine, &program, 1);
  NodeList nodes = {0};
  network->walk++;
  VEC_EACH (statement, program->statements)
    node_collect(&(*statement)->compiled.outlet->node, &nodes);
  nodes_needed_events(network, &nodes, &checkpoint->events);
  VEC_FREE(nodes);
  return checkpoint;
}

void checkpoint_write(const Checkpoint *checkpoint, RecordWriter *writer) {
  put_store(writer, checkpoint->store);
  put_bytes(writer, checkpoint->before.bytes, checkpoint->before.length);
  put_count(writer, checkpoint->events.count);
  for (size_t i = 0; i < checkpoint->events.count && record_spill(writer); i++)
    put_kept(checkpoint->events.items[i], writer);
  put_bytes(writer, checkpoint->after.bytes, checkpoint->after.length);
  provenance_put_snapshot(checkpoint->provenance, writer);
}

void checkpoint_free(Checkpoint *checkpoint) {
  if (!checkpoint)
    return;
  store_free(checkpoint->store);
  provenance_snapshot_free(checkpoint->provenance);
  kept_events_free(checkpoint->dict, &checkpoint->events);
  buffer_free(&checkpoint->before);
  buffer_free(&checkpoint->after);
  mem_free(checkpoint);
}

static WeirStatus check(const RecordReader *reader, WeirError *error) {
  return reader->is_damaged ? error_set(error, WEIR_BAD_INPUT, "the checkpoint is malformed")
                            : WEIR_OK;
}

static WeirStatus rebuild_network(WeirEngine *engine, const RestoredProgram *programs, size_t count,
                                  RecordReader *reader, WeirError *error) {
  get_streams(engine, reader);
  get_clocks(engine, reader);
  for (size_t i = 0; i < count; i++) {
    WeirProgram *program = *programs[i].out =
        program_new(engine, programs[i].scripts, programs[i].script_count,
                    &(RegisterOptions){.agent = programs[i].options.agent});
    if (get_count(reader) != program->statements.count)
      record_damaged(reader);
    VEC_EACH (statement, program->statements)
      statement_get_births(*statement, reader);
  }
  get_counters(engine, reader);
  WeirStatus status = check(reader, error);
  VEC_EACH (program, engine->programs)
    if (status == WEIR_OK && program_has_view(*program))
      status = views_find_cycles(engine, *program, error);
  VEC_EACH (program, engine->programs)
    if (status == WEIR_OK)
      status = program_compile(*program, NULL, false, error);
  if (status != WEIR_OK)
    return status;
  STATEMENTS_EACH (statement, engine) {
    (*statement)->compiled.outlet->rank = (int)get_count(reader);
    statement_get_lanes(*statement, reader);
  }
  return check(reader, error);
}

/* The store holds what the views derive already, so counting their support changes nothing. */
static WeirStatus settle_quietly(WeirEngine *engine, RecordReader *reader, WeirError *error) {
  Network *network = engine->network;
  STATEMENTS_EACH (statement, engine)
    statement_get_memory(*statement, reader);
  transaction_begin(engine, engine->last_moved, engine_now(engine), false);
  network->undo.is_on = false;
  Quads asserted = {0};
  get_quads(reader, &asserted);
  views_recount(engine, &asserted);
  VEC_FREE(asserted);
  network_discard_news(network);
  provenance_get_state(engine, reader);
  return check(reader, error);
}

WeirStatus checkpoint_restore(WeirEngine *engine, RecordReader *reader,
                              const RestoredProgram *programs, size_t count, WeirError *error) {
  BreachMark mark = breach_mark();
  Quads quads = {0};
  get_quads(reader, &quads);
  store_insert_all(engine->store, quads.items, quads.count);
  VEC_FREE(quads);

  RecordReader before = get_record(reader);
  WeirStatus status = rebuild_network(engine, programs, count, &before, error);
  record_reader_free(&before);
  if (status != WEIR_OK)
    return status;
  refill(engine, reader);
  RecordReader after = get_record(reader);
  status = settle_quietly(engine, &after, error);
  record_reader_free(&after);
  provenance_get_snapshot(engine, reader);
  status = status == WEIR_OK ? check(reader, error) : status;
  for (size_t i = 0; i < count; i++)
    (*programs[i].out)->options = programs[i].options;
  engine_apply_limits(engine);
  return status == WEIR_OK ? breach_of_memory(mark, error) : status;
}
