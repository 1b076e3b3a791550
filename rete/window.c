#include "rete/window.h"

#include "rdf/calendar.h"
#include "rete/kept.h"

static bool only_tells_of_closes(const WindowNode *self) {
  return !self->star.arms && !self->match.first;
}

static void wake_consumers(WindowNode *self) {
  VEC_EACH (consumer, self->node.consumers)
    node_touch(*consumer);
}

static void allow_repeats(WindowNode *self) {
  self->node.network->windows_without_repeats -= self->has_no_repeats;
  self->has_no_repeats = false;
}

static const Rows *match_event(WindowNode *self) {
  Rows *rows = &self->matched;
  rows_clear(rows);
  if (self->star.arms) {
    star_split(&self->star, self->node.network->event, rows);
    if (self->has_no_repeats && (!self->node.network->subjects_are_new || !star_parts_differ(rows)))
      allow_repeats(self);
  } else if (self->match.first) {
    Run run = run_start(&self->node, rows);
    chain_run(&self->match, &run, 1);
    run_finish(&self->node, &run);
  }
  return rows;
}

static inline void claim_event(Lane *lane, int64_t stamp) {
  if (UNLIKELY(lane->window->node.network->keeps_events) && lane->window->spec.kind != WINDOW_NONE)
    lane_claim_event(lane, stamp);
}

static void add_matches(Lane *lane, Ring *ring, int64_t stamp) {
  const Rows *rows = match_event(lane->window);
  ROWS_EACH (row, rows)
    lane_add(lane, ring, stamp, row);
  if (rows->count)
    claim_event(lane, stamp);
}

static void slide(Timer *timer, WeirTime now) {
  Lane *lane = (Lane *)timer;
  WeirDuration size = lane->window->spec.size;
  lane_drop_before(lane, &lane->live, now - size + 1);
  timer_set(timer, lane->live.count ? ring_stamp(&lane->live, 0) + size : WEIR_NEVER);
}

static void enter_sliding(Lane *lane, WeirTime time) {
  WeirTime now = lane->channel->timeline->now;
  WeirDuration size = lane->window->spec.size;
  /* An event from before the clock had a time stays until it gets one. */
  WeirTime stamp = time == WEIR_NO_TIME ? TIME_MIN - size : time;
  if (stamp + size <= now)
    return;
  if (timer_due(&lane->timer) <= now)
    slide(&lane->timer, now);
  add_matches(lane, &lane->live, stamp);
  if (lane->live.count && stamp + size < timer_due(&lane->timer))
    timer_set(&lane->timer, ring_stamp(&lane->live, 0) + size);
}

/* The first close that no longer holds a row with this stamp. */
static WeirTime leaving_close(const Window *spec, WeirTime stamp) {
  return (floor_divide(stamp + spec->delay + spec->size, spec->step) + 1) * spec->step;
}

bool lane_will_hold(const Lane *lane, WeirTime time) {
  const Window *spec = &lane->window->spec;
  const Ring *live = &lane->live;
  return lane->pending.count ||
         (live->count &&
          leaving_close(spec, ring_stamp(live, live->count - 1)) - spec->step >= time);
}

bool windows_will_hold(const Timeline *timeline, WeirTime time) {
  VEC_EACH (timer, timeline->heaps[TIMER_CLOSE])
    if (!(*timer)->is_reading && lane_will_hold((const Lane *)*timer, time))
      return true;
  return false;
}

static WeirTime entering_close(const Lane *lane, WeirTime stamp) {
  const Window *spec = &lane->window->spec;
  return timeline_next_close(lane->channel->timeline, lane->channel->rank, spec->step,
                             stamp + spec->delay);
}

/* Only a close that changes the rows needs a timer, so a gap in the stream costs nothing. */
static void step(Timer *timer, WeirTime close) {
  Lane *lane = (Lane *)timer;
  const Window *spec = &lane->window->spec;
  lane_move(lane, close - spec->delay - spec->size, close - spec->delay);
  WeirTime due = WEIR_NEVER;
  if (lane->live.count)
    due = leaving_close(spec, ring_stamp(&lane->live, 0));
  if (lane->pending.count && entering_close(lane, ring_stamp(&lane->pending, 0)) < due)
    due = entering_close(lane, ring_stamp(&lane->pending, 0));
  timer_set(timer, due);
}

/* One row stands for all the events that the same closes hold. */
static void note_presence(Lane *lane, WeirTime stamp, WeirTime enters, WeirTime leaves) {
  Ring *pending = &lane->pending;
  if (pending->count) {
    WeirTime last = ring_stamp(pending, pending->count - 1);
    if (entering_close(lane, last) == enters && leaving_close(&lane->window->spec, last) == leaves)
      return;
  }
  lane_add(lane, pending, stamp, &(Term){0});
  claim_event(lane, stamp);
  wake_consumers(lane->window);
}

static void enter_stepped(Lane *lane, WeirTime time) {
  if (time == WEIR_NO_TIME)
    return;
  WeirTime stamp = time - lane->window->node.network->event_is_from_close;
  WeirTime enters = entering_close(lane, stamp);
  WeirTime leaves = leaving_close(&lane->window->spec, stamp);
  if (leaves <= enters)
    return;
  if (only_tells_of_closes(lane->window))
    note_presence(lane, stamp, enters, leaves);
  else
    add_matches(lane, &lane->pending, stamp);
  if (lane->pending.count && enters < timer_due(&lane->timer))
    timer_set(&lane->timer, enters);
}

bool window_counts_event(WindowNode *self) {
  Network *network = self->node.network;
  if (self->gated_event != network->event_serial) {
    Run run = run_start(&self->node, NULL);
    self->gated_event = network->event_serial;
    self->event_counts = !self->gate.first || !chain_run(&self->gate, &run, 1);
    run_finish(&self->node, &run);
  }
  return self->event_counts;
}

static void count_one(Lane *lane) {
  const Window *spec = &lane->window->spec;
  undo_set(&lane->window->node.network->undo, &lane->counted, lane->counted + 1);
  claim_event(lane, lane->counted);
  if (!spec->step)
    lane_drop_before(lane, &lane->live, lane->counted - spec->size + 1);
}

static void enter_counted(Lane *lane) {
  WindowNode *self = lane->window;
  if (!window_counts_event(self))
    return;
  count_one(lane);
  add_matches(lane, self->spec.step ? &lane->pending : &lane->live, lane->counted);
  if (!self->spec.step || lane->counted % self->spec.step)
    return;
  lane_move(lane, lane->counted - self->spec.size + 1, lane->counted + 1);
  self->closed_event = self->node.network->event_serial;
  if (only_tells_of_closes(self))
    wake_consumers(self);
}

static void enter_triples(Lane *lane) {
  const Rows *rows = match_event(lane->window);
  ROWS_EACH (row, rows) {
    count_one(lane);
    lane_add(lane, &lane->live, lane->counted, row);
  }
}

static void enter_partitioned(WindowNode *self) {
  Network *network = self->node.network;
  const Rows *rows = match_event(self);
  ROW_BUFFER(key);
  ROWS_EACH (row, rows) {
    row_gather(key, row, self->partition);
    Lane *lane = window_lane(self, network->channel, key);
    if (lane->counted_event != network->event_serial)
      count_one(lane);
    lane->counted_event = network->event_serial;
    lane_add(lane, &lane->live, lane->counted, row);
  }
}

static void leave(void *object) {
  Lane *lane = object;
  lane_drop_before(lane, &lane->live, INT64_MAX);
}

static Lane *lane_of_event(WindowNode *self) {
  Channel *channel = self->node.network->channel;
  if (!self->last_lane || self->last_lane->channel != channel)
    self->last_lane = window_lane(self, channel, &(Term){0});
  return self->last_lane;
}

static bool make_room(Listener *listener) {
  WindowNode *self = listener->owner;
  Lane *lane = lane_of_event(self);
  if (self->node.is_broken || !lane->live.count || !window_counts_event(self))
    return false;
  leave(lane);
  return true;
}

static void enter(Listener *listener) {
  WindowNode *self = listener->owner;
  Network *network = self->node.network;
  WeirTime time = network->event->time;
  if (UNLIKELY(self->node.is_broken))
    return;
  Lane *lane = self->spec.kind == WINDOW_PARTITION ? NULL : lane_of_event(self);
  switch (self->spec.kind) {
  case WINDOW_NONE:
    add_matches(lane, &lane->live, 0);
    if (lane->live.count)
      VEC_PUSH(network->tenants, (Tenant){leave, lane});
    break;
  case WINDOW_RANGE:
    (self->spec.step ? enter_stepped : enter_sliding)(lane, time);
    break;
  case WINDOW_NOW:
  case WINDOW_EVENTS:
    enter_counted(lane);
    break;
  case WINDOW_TRIPLES:
    enter_triples(lane);
    break;
  case WINDOW_PARTITION:
    enter_partitioned(self);
    break;
  default:
    if (self->spec.kind == WINDOW_ALL || (time >= self->spec.from && time < self->spec.to))
      add_matches(lane, &lane->live, 0);
  }
}

Lane *window_lane(WindowNode *window, Channel *channel, const Term *key) {
  ROW_BUFFER(lane_key);
  lane_key[0] = channel->stream;
  words_copy(lane_key + 1, key, window->partition.count);
  bool created = false;
  uint32_t id = table_insert(&window->lanes, lane_key, &created);
  Lane **known = table_payload(&window->lanes, id);
  if (!created)
    return *known;
  terms_retain(table_key(&window->lanes, id) + 1, window->partition.count);
  Lane *lane = *known = MEM_NEW(Lane);
  lane->window = window;
  lane->channel = channel;
  lane->live.width = lane->pending.width = (uint32_t)window->node.out.width;
  lane->timer = (Timer){.fire = step, channel->timeline, TIMER_CLOSE, &channel->rank};
  if (!window->spec.step) {
    lane->timer.fire = slide;
    lane->timer.class = window->expires_early ? TIMER_EARLY_EXPIRY : TIMER_EXPIRY;
  }
  return lane;
}

void window_reset(WindowNode *window, const Timeline *timeline) {
  TABLE_EACH (id, &window->lanes) {
    Lane *lane = window_lane_at(window, id);
    if (lane->channel->timeline != timeline)
      continue;
    lane_move(lane, INT64_MAX, INT64_MAX);
    lane_drop_claims(lane);
    lane->counted = 0;
    timer_set(&lane->timer, WEIR_NEVER);
  }
}

static void contents(Node *node, Rows *out) {
  const WindowNode *self = (WindowNode *)node;
  TABLE_EACH (id, &self->lanes) {
    const Ring *live = &window_lane_at(self, id)->live;
    for (uint32_t i = 0; i < live->count; i++)
      rows_add_copy(out, ring_row(live, i), 1);
  }
}

static void prime(Node *node) {
  WindowNode *self = (WindowNode *)node;
  self->matched.width = node->out.width;
  self->has_no_repeats = self->star.arms != NULL;
  node->network->windows_without_repeats += self->has_no_repeats;
  table_init(&self->lanes, 1 + self->partition.count, sizeof(Lane *));
  listener_attach(&self->listener, self->channel);
}

static size_t size(const Node *node) {
  return ((const WindowNode *)node)->held;
}

static void release(Node *node) {
  WindowNode *self = (WindowNode *)node;
  TABLE_EACH (id, &self->lanes) {
    lane_free(window_lane_at(self, id));
    terms_release(node->network->dict, table_key(&self->lanes, id) + 1, self->partition.count);
  }
  allow_repeats(self);
  table_free(&self->lanes);
  rows_free(&self->matched);
  listener_free(&self->listener);
}

static const NodeType window_type = {"window", NULL, contents, prime, size, release};

WindowNode *window_new(Network *network, Channel *channel, const Window *spec, Birth birth,
                       bool expires_early) {
  WindowNode *self = node_new(network, &window_type, sizeof *self, 0);
  self->spec = *spec;
  self->spec.keys = NULL;
  if (spec->kind == WINDOW_NOW)
    self->spec.size = 1;
  self->channel = channel;
  self->birth = birth;
  self->expires_early = expires_early && spec->kind == WINDOW_RANGE && !spec->step;
  self->listener = (Listener){spec->kind == WINDOW_NOW ? make_room : NULL, enter, .owner = self};
  node_keep_term(&self->node, channel->stream);
  const int64_t traits[] = {spec->kind, spec->size, spec->step,         spec->delay,
                            spec->from, spec->to,   self->expires_early};
  for (size_t i = 0; i < COUNT_OF(traits); i++)
    node_note(&self->node, (uint64_t)traits[i]);
  node_note(&self->node, spec->kind == WINDOW_NONE ? 0 : birth.events);
  if (birth.past && spec->kind != WINDOW_NONE)
    node_note(&self->node, birth.past);
  return self;
}

WindowNode *node_as_window(Node *node) {
  return node->type == &window_type ? (WindowNode *)node : NULL;
}
