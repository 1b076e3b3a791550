/* A partition's clock is moved only when it has a step to take. What falls due on the way runs just
 * as if it had been moved for every event, and each report says where it stands among all. */
#include "cluster/partition_state.h"
#include "engine/clock.h"
#include "engine/stream.h"
#include "engine/tick.h"
#include "engine/transaction.h"
#include "engine/view.h"

enum { CLOCKS_MAX = 1 << 16 };

/* Within a transaction: rules by their round, then queries; the same once the event has left; and
 * then the ticks of emitted events, which only one partition can have. */
enum { ROUND_OF_QUERIES = 1 << 20, ROUNDS_AFTER_EVENT = 1 << 21, ROUND_OF_EMITTED = 1 << 22 };

static TickMoment moment_of(const Partition *self, int64_t round, uint64_t statement) {
  const Timeline *timeline = &self->clock->timeline;
  TickMoment moment = {{[AT_TIME] = timeline->now,
                        [AT_PHASE] = PHASE_ARRIVAL,
                        [AT_ROUND] = round,
                        [AT_STATEMENT] = (int64_t)statement}};
  if (self->is_in_step && !self->moves_clock) {
    moment.words[AT_PHASE] = PHASE_LATER;
    moment.words[AT_SERIAL] = self->serial;
  } else if (!self->is_in_step && self->engine->transaction.is_from_close) {
    moment.words[AT_PHASE] = PHASE_CLOSE;
    moment.words[AT_SERIAL] = timeline->closed_time;
    moment.words[AT_RANK] = timeline->closed_rank;
  }
  return moment;
}

static void start_entry(Partition *self, EntryKind kind, int64_t round, uint64_t statement) {
  TickMoment moment = moment_of(self, round, statement);
  put_count(&self->output.record, kind);
  put_moment(&self->output.record, &moment, &self->last_moment);
}

static int64_t round_of(const Partition *self, const HeldReport *held) {
  if (held->is_of_emitted)
    return ROUND_OF_EMITTED;
  bool is_query = held->statement->compiled.outlet->kind.reader == READER_QUERY;
  bool is_after_event = self->is_in_step && self->has_event && !held->has_event;
  return (is_query ? ROUND_OF_QUERIES : (int64_t)held->round) +
         (is_after_event ? ROUNDS_AFTER_EVENT : 0);
}

void partition_on_report(void *data, const WeirReport *report) {
  Partition *self = data;
  RecordWriter *writer = &self->output.record;
  const HeldReport *held = self->engine->transaction.outbox.publishing;
  start_entry(self, ENTRY_REPORT, round_of(self, held), report->statement->number);
  put_difference(writer, held->time, self->clock->timeline.now);
  put_difference(writer, report->open, WEIR_NO_TIME);
  put_difference(writer, report->close, WEIR_NO_TIME);
  put_count(writer, report->added_count);
  put_count(writer, report->removed_count);
  put_terms(writer, report->added, report->added_count * report->width);
  put_terms(writer, report->removed, report->removed_count * report->width);
  writer_hold(&self->output);
}

/* Returns the number of the last statement that has newly passed a limit, or -1. */
static int64_t note_breaks(Partition *self) {
  int64_t last = -1;
  STATEMENTS_EACH (each, self->engine) {
    const WeirStatement *statement = *each;
    bool is_new = statement->is_broken &&
                  (statement->is_known_broken || !statement->program->options.outlasts_limits);
    VEC_EACH (known, self->breaks)
      is_new &= known->words[AT_STATEMENT] != (int64_t)statement->number;
    if (!is_new)
      continue;
    VEC_PUSH(self->breaks, moment_of(self, -1, statement->number));
    last = (int64_t)statement->number;
  }
  return last;
}

/* The coordinator has given the warnings itself, and knows which events are late. */
void partition_on_notice(void *data, WeirNoticeKind kind, const WeirError *notice) {
  Partition *self = data;
  if (kind != WEIR_NOTICE_FAILURE || !self->clock)
    return;
  int64_t broken = note_breaks(self);
  if (broken < 0)
    start_entry(self, ENTRY_FAILURE, 0, 0);
  else
    start_entry(self, ENTRY_BROKEN, ROUND_OF_EMITTED, (uint64_t)broken);
  put_error(&self->output.record, notice);
}

void partition_on_removed(void *data, const WeirError *why) {
  Partition *self = data;
  note_breaks(self);
  start_entry(self, ENTRY_REMOVED, ROUND_OF_EMITTED, self->program->statements.items[0]->number);
  put_error(&self->output.record, why);
  self->program = NULL;
}

/* One reference to each, as a batch has. */
static void retain_terms(Partition *self, const RecordReader *reader) {
  for (; self->retained < reader->terms.count; self->retained++)
    term_retain(reader->terms.items[self->retained]);
}

static void change_store(WeirEngine *engine, const Quads *deletes, const Quads *inserts) {
  VEC_EACH (quad, *deletes)
    views_retract(engine, quad);
  VEC_EACH (quad, *inserts)
    views_assert(engine, quad);
}

/* Only queries are sent changes, and they are not read until the tick settles. So the changes may
 * come before the event, whichever came first for the coordinator. */
static void run_tick(Partition *self, const Quads *deletes, const Quads *inserts, Input *input) {
  WeirEngine *engine = self->engine;
  self->is_in_step = true;
  self->has_event = input != NULL;
  if (deletes->count || inserts->count) {
    transaction_begin(engine, self->clock, self->clock->timeline.now, false);
    tick_start(engine, "the store changes");
    change_store(engine, deletes, inserts);
    network_pass(engine->network);
  }
  if (input) {
    engine->network->counted_event = &input->event;
    clock_take(self->clock, input);
    engine->network->counted_event = NULL;
  } else if (deletes->count || inserts->count) {
    Timeline *timeline = &self->clock->timeline;
    timeline_expire(timeline, TIMER_EXPIRY, timeline->now);
    tick_settle(engine);
    transaction_end(engine, NULL);
  }
  self->is_in_step = false;
}

static void take_tick(Partition *self, RecordReader *reader, WeirTime now, uint64_t *events) {
  WeirEngine *engine = self->engine;
  uint64_t flags = get_count(reader);
  Quads deletes = {0}, inserts = {0};
  Input input = {.is_from_close = flags & TICK_IS_FROM_CLOSE};
  if (flags & TICK_HAS_CHANGES) {
    get_quads(reader, &deletes);
    get_quads(reader, &inserts);
  }
  if (flags & TICK_HAS_EVENT) {
    *events += get_count(reader);
    char *file = get_string(reader);
    if (file) {
      mem_free(self->file);
      self->file = file;
    }
    input.file = self->file ? self->file : "";
    input.line = (unsigned)get_count(reader);
    input.event = get_wire_event(reader, now);
    if (term_kind(input.event.stream) != WEIR_IRI)
      record_damaged(reader);
  }
  retain_terms(self, reader);
  if (!reader->is_damaged) {
    self->moves_clock = flags & TICK_MOVES_CLOCK;
    if (self->moves_clock)
      clock_move_for_event(self->clock, now);
    else if (now != WEIR_NO_TIME)
      weir_clock_advance(self->clock, now - input.is_from_close);
    if (flags & TICK_HAS_EVENT) {
      input.stream = stream_of(engine, input.event.stream);
      if (!input.stream->clock)
        stream_set_clock(input.stream, self->clock);
      /* Random values follow from the event's number among all. */
      engine->stats.events = *events - 1;
      self->clock->latest = self->clock->options.live ? WEIR_NO_TIME : now;
    }
    run_tick(self, &deletes, &inserts, flags & TICK_HAS_EVENT ? &input : NULL);
  }
  VEC_FREE(deletes);
  VEC_FREE(inserts);
}

static void put_contents(Partition *self, uint64_t number) {
  RecordWriter *writer = &self->output.record;
  Rows rows = {0};
  STATEMENTS_EACH (statement, self->engine) {
    if ((*statement)->number != number)
      continue;
    rows.width = (*statement)->compiled.outlet->news.width;
    node_contents(&(*statement)->compiled.outlet->node, &rows);
  }
  rows_consolidate(&rows);
  put_count(writer, rows.count);
  ROWS_EACH (row, &rows) {
    put_signed(writer, row_weight(&rows, row));
    put_terms(writer, row, rows.width);
  }
  rows_free(&rows);
}

static void put_state(Partition *self, bool with_store) {
  RecordWriter *writer = &self->output.record;
  const WeirStats *stats = &self->engine->stats;
  put_count(writer, stats->emitted);
  put_count(writer, stats->rolled_back);
  STATEMENTS_EACH (statement, self->engine) {
    put_count(writer, (*statement)->firings);
    put_count(writer, (*statement)->passed_over);
  }
  if (with_store)
    put_store(writer, self->engine->store);
}

static void take_step(Partition *self, RecordReader *reader, uint64_t kind, WeirTime now) {
  switch (kind) {
  case WIRE_ADVANCE:
    weir_clock_advance(self->clock, now);
    break;
  case WIRE_FINISH:
    weir_clock_finish(self->clock);
    break;
  case WIRE_RESET:
    /* Another partition's last windows may have closed later than this one's. */
    self->clock->timeline.now = now;
    self->is_in_step = true;
    self->moves_clock = self->has_event = false;
    weir_clock_reset(self->clock);
    self->is_in_step = false;
    break;
  case WIRE_CONTENTS:
    put_contents(self, get_count(reader));
    break;
  case WIRE_STATE:
    put_state(self, get_count(reader));
    break;
  default:
    record_damaged(reader);
  }
}

static WeirClock *get_clock(WeirEngine *engine, RecordReader *reader) {
  uint64_t number = get_count(reader);
  WeirClockOptions options = get_clock_options(reader);
  if (number >= CLOCKS_MAX)
    number = record_damaged(reader);
  while (engine->clocks.count <= number)
    weir_clock_new(engine, NULL);
  engine->clocks.items[number]->options = options;
  return engine->clocks.items[number];
}

bool partition_run(Partition *partition, RecordBytes round, RecordWriter *answer) {
  WeirEngine *engine = partition->engine;
  RecordReader reader = record_reader(round.bytes, round.length, engine->dict);
  size_t known_breaks = partition->breaks.count;
  partition_take_limits(partition);
  partition->clock = get_clock(engine, &reader);
  partition->last_moment = (TickMoment){0};
  partition->serial = 0;
  uint64_t events = 0;
  for (WeirTime now = 0; record_has_more(&reader);) {
    uint64_t kind = get_count(&reader);
    partition->serial += (int64_t)get_count(&reader);
    now = get_difference(&reader, now);
    if (kind == WIRE_TICK)
      take_tick(partition, &reader, now, &events);
    else
      take_step(partition, &reader, kind, now);
  }
  Buffer output = writer_take(&partition->output, engine->dict);
  put_signed(answer, weir_clock_time(partition->clock));
  put_signed(answer, weir_clock_next_due(partition->clock));
  put_count(answer, partition->breaks.count - known_breaks);
  for (size_t i = known_breaks; i < partition->breaks.count; i++)
    put_moment(answer, &partition->breaks.items[i], &(TickMoment){0});
  buffer_add(&answer->out, output.bytes, output.length);
  buffer_free(&output);
  terms_release(engine->dict, reader.terms.items, partition->retained);
  partition->retained = 0;
  dict_sweep(engine->dict);
  bool is_whole = !reader.is_damaged;
  record_reader_free(&reader);
  return is_whole;
}
