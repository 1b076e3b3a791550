/* From the engine's transactions to rounds.
 *
 * A round is a run of ticks on one clock. Each partition has its share of them, which ends with the
 * clock's move to where the round ends. So the answers to a round hold all the reports up to then.
 */
#include "cluster/cluster_state.h"
#include "cluster/partition.h"

/* For each partition. Large enough that what a message costs does not count. */
enum { SHARE_BYTES = 48 << 10, SHARE_STEPS = 2048 };

static size_t index_of(const Cluster *self, const WeirClock *clock) {
  size_t index = 0;
  while (self->engine->clocks.items[index] != clock)
    index++;
  return index;
}

static WeirTime *told_time(Cluster *self, const WeirClock *clock) {
  size_t index = index_of(self, clock);
  while (self->told.count <= index)
    VEC_PUSH(self->told, WEIR_NO_TIME);
  return &self->told.items[index];
}

void rounds_note_time(Cluster *cluster, const WeirClock *clock) {
  *told_time(cluster, clock) = clock->timeline.now;
}

static void start_step(const Cluster *self, Share *share, WireStep kind, WeirTime now) {
  RecordWriter *writer = &share->writer.record;
  if (!writer->out.length) {
    put_count(writer, index_of(self, self->round_clock));
    put_clock_options(writer, self->round_clock);
  }
  put_count(writer, kind);
  put_count(writer, self->serial - share->serial);
  put_difference(writer, now, share->now);
  share->serial = self->serial;
  share->now = now;
}

static void send_round(Cluster *self, WireStep last, WeirTime now, uint64_t argument) {
  self->serial++;
  VEC_EACH (each, self->crews) {
    Crew *crew = *each;
    for (unsigned i = 0; i < crew->shares.count; i++) {
      Share *share = &crew->shares.items[i];
      start_step(self, share, last, now);
      if (last == WIRE_CONTENTS || last == WIRE_STATE)
        put_count(&share->writer.record, last == WIRE_STATE && !crew->part->writes ? 0 : argument);
      dispatch_round(self->dispatch, crew->team, i,
                     writer_take(&share->writer, self->engine->dict));
      *share = (Share){.writer = share->writer};
    }
  }
  VEC_PUSH(self->unanswered, self->round_clock);
  self->round_clock = NULL;
  self->round_bytes = self->round_steps = 0;
}

static void end_round(Cluster *self) {
  if (self->round_clock)
    send_round(self, WIRE_ADVANCE, *told_time(self, self->round_clock), 0);
}

void rounds_send_step(Cluster *cluster, WeirClock *clock, WireStep kind, WeirTime now,
                      uint64_t argument) {
  end_round(cluster);
  cluster->round_clock = clock;
  send_round(cluster, kind, now, argument);
}

void rounds_flush(Cluster *cluster) {
  bool may_be_due = cluster->round_clock || cluster->unanswered.count;
  end_round(cluster);
  VEC_EACH (each, cluster->engine->clocks) {
    WeirClock *clock = *each;
    WeirTime now = clock->timeline.now, told = *told_time(cluster, clock);
    rounds_note_time(cluster, clock);
    if (now != told && cluster->crews.count &&
        (may_be_due || told == WEIR_NO_TIME || clock->remote_due <= now))
      rounds_send_step(cluster, clock, WIRE_ADVANCE, now, 0);
  }
}

typedef struct {
  const Input *input; /* may be NULL */
  const StoreDelta *changes;
  size_t change_count;
  WeirTime now;
  unsigned flags;
} Tick;

/* A quad may have come and gone within the tick. */
static void find_changes(const Tick *tick, const Part *part, Quads *deletes, Quads *inserts) {
  Rows rows = {.width = 4};
  for (const StoreDelta *each = tick->changes; each < tick->changes + tick->change_count; each++) {
    const Quad *quad = &each->quad;
    if (quad_classes_cover(&part->reads, (QuadClass){quad->g, quad->p, quad->o}))
      rows_add_copy(&rows, (const Term[]){quad->s, quad->p, quad->o, quad->g}, each->weight);
  }
  rows_consolidate(&rows);
  ROWS_EACH (row, &rows) {
    Quads *list = row_weight(&rows, row) < 0 ? deletes : inserts;
    VEC_PUSH(*list, (Quad){row[0], row[1], row[2], row[3]});
  }
  rows_free(&rows);
}

static void put_input(const Cluster *self, Share *share, const Tick *tick, bool has_triples) {
  RecordWriter *writer = &share->writer.record;
  const Input *input = tick->input;
  Event event = input->event;
  if (!has_triples)
    event.count = event.meta_count = 0;
  put_count(writer, self->engine->stats.events - share->events);
  put_string(writer, share->file_number == self->file_number ? NULL : self->file);
  put_count(writer, input->line);
  put_wire_event(writer, &event, tick->now);
  share->events = self->engine->stats.events;
  share->file_number = self->file_number;
}

static void share_tick(Cluster *self, Crew *crew, const Tick *tick) {
  Partitions targets = 0, told = 0;
  if (tick->input) {
    const Event *event = &tick->input->event;
    targets = event_router_targets(crew->router, event, self->serial);
    told =
        targets | event_router_bystanders(crew->router, event, tick->input->is_from_close, targets);
  }
  Quads deletes = {0}, inserts = {0};
  if (tick->change_count)
    find_changes(tick, crew->part, &deletes, &inserts);
  bool has_changes = deletes.count || inserts.count;
  for (Partitions left = has_changes ? UINT64_MAX >> (64 - crew->shares.count) : told; left;
       left &= left - 1) {
    int index = __builtin_ctzll(left);
    Share *share = &crew->shares.items[index];
    RecordWriter *writer = &share->writer.record;
    size_t length = writer->out.length;
    bool has_event = tick->input && told >> index & 1;
    start_step(self, share, WIRE_TICK, tick->now);
    put_count(writer, tick->flags | (has_event ? TICK_HAS_EVENT : 0) |
                          (has_changes ? TICK_HAS_CHANGES : 0));
    if (has_changes) {
      put_quads(writer, deletes.items, deletes.count);
      put_quads(writer, inserts.items, inserts.count);
    }
    if (has_event)
      put_input(self, share, tick, targets >> index & 1);
    writer_hold(&share->writer);
    self->round_bytes += writer->out.length - length;
  }
  if (has_changes) {
    VEC_FREE(deletes);
    VEC_FREE(inserts);
  }
}

static void add_tick(Cluster *self, Tick tick) {
  WeirClock *clock = self->engine->transaction.clock;
  if (self->round_clock != clock)
    end_round(self);
  self->round_clock = clock;
  self->serial++;
  WeirTime *told = told_time(self, clock);
  bool is_first_time = *told == WEIR_NO_TIME && clock->timeline.now != WEIR_NO_TIME;
  const Input *input = tick.input;
  /* The last closes of a recording move its clock, but let nothing expire. */
  tick.now = clock->timeline.is_ending ? *told : clock->timeline.now;
  if (input && input->is_from_close)
    tick.flags = TICK_IS_FROM_CLOSE;
  else if (input && *told < tick.now && input->event.time == tick.now &&
           (!clock->options.live || clock->options.lateness))
    tick.flags = TICK_MOVES_CLOCK;
  if (tick.flags != TICK_IS_FROM_CLOSE)
    *told = tick.now;
  if (input && (!self->file || strcmp(self->file, input->file) != 0)) {
    mem_free(self->file);
    self->file = mem_string(input->file);
    self->file_number++;
  }
  VEC_EACH (crew, self->crews)
    if ((*crew)->adoption->program)
      share_tick(self, *crew, &tick);
  /* What came before a clock had a time expires at its first one, which all must therefore know. */
  if (is_first_time || self->round_bytes > SHARE_BYTES * self->partitions ||
      ++self->round_steps > SHARE_STEPS * self->partitions)
    end_round(self);
}

/* Where rules run on workers, all that the engine here emits is what they emit too. */
void rounds_tap_event(EngineTap *tap, const Input *input) {
  Cluster *self = (Cluster *)tap;
  if (self->is_open || !self->engine->transaction.generation)
    VEC_PUSH(self->events, (PendingEvent){*input, self->changes.count});
}

void rounds_watch_store(QuadWatch *watch, const Quad *quad, int64_t weight) {
  Cluster *self = ((StoreWatch *)watch)->cluster;
  if (self->crews.count)
    VEC_PUSH(self->changes, (StoreDelta){*quad, weight});
}

void rounds_tap_end(EngineTap *tap, bool is_committed) {
  Cluster *self = (Cluster *)tap;
  if (is_committed && self->crews.count && !dispatch_failure(self->dispatch)->status) {
    size_t before = self->events.count ? self->events.items[0].first_change : self->changes.count;
    if (before)
      add_tick(self, (Tick){.changes = self->changes.items, .change_count = before});
    for (size_t i = 0; i < self->events.count; i++) {
      const PendingEvent *event = &self->events.items[i];
      size_t end = i + 1 < self->events.count ? event[1].first_change : self->changes.count;
      add_tick(self, (Tick){&event->input, end ? self->changes.items + event->first_change : NULL,
                            .change_count = end - event->first_change});
    }
  }
  self->events.count = self->changes.count = 0;
}
