#include "engine/clock.h"

#include <limits.h>
#include <string.h>

#include "base/error.h"
#include "engine/late.h"
#include "engine/provenance/hooks.h"
#include "engine/remote.h"
#include "engine/stream.h"
#include "engine/tick.h"
#include "engine/transaction.h"
#include "rdf/calendar.h"
#include "rete/window.h"

enum { HELD_TIME, HELD_NUMBER, HELD_INPUT, HELD_WORDS };

static int compare_held(const uint64_t *a, const uint64_t *b, void *context) {
  (void)context;
  if (a[HELD_TIME] != b[HELD_TIME])
    return (WeirTime)a[HELD_TIME] < (WeirTime)b[HELD_TIME] ? -1 : 1;
  return (a[HELD_NUMBER] > b[HELD_NUMBER]) - (a[HELD_NUMBER] < b[HELD_NUMBER]);
}

static const MultisetType held_type = {HELD_WORDS, compare_held, NULL};

static WeirTime later(WeirTime a, WeirTime b) {
  return a > b ? a : b;
}

static WeirTime earlier(WeirTime a, WeirTime b) {
  return a < b ? a : b;
}

WeirClock *clock_add(WeirEngine *engine) {
  WeirClock *clock = MEM_NEW(WeirClock);
  clock->engine = engine;
  clock->latest = WEIR_NO_TIME;
  clock->remote_due = WEIR_NEVER;
  timeline_init(&clock->timeline, &engine->network->undo);
  VEC_PUSH(engine->clocks, clock);
  return clock;
}

static WeirDuration within_bounds(WeirDuration duration) {
  return later(0, earlier(duration, DURATION_MAX));
}

WeirClock *weir_clock_new(WeirEngine *engine, const WeirClockOptions *options) {
  WeirClock *clock = engine->claimed_clocks++ ? clock_add(engine) : engine->clocks.items[0];
  if (options)
    clock->options = (WeirClockOptions){options->live, within_bounds(options->lateness),
                                        options->live ? within_bounds(options->grace) : 0};
  return clock;
}

WeirTime weir_clock_time(const WeirClock *clock) {
  return clock->timeline.now;
}

static WeirTime next_expiry(const Timeline *timeline) {
  return earlier(timeline_next(timeline, TIMER_EXPIRY),
                 timeline_next(timeline, TIMER_EARLY_EXPIRY));
}

/* The clock's time at which the next close is made. */
static WeirTime next_closing(const WeirClock *clock) {
  WeirTime close = timeline_next(&clock->timeline, TIMER_CLOSE);
  return close == WEIR_NEVER ? close : close + clock->options.grace;
}

static void expire(WeirEngine *engine, void *data) {
  Timeline *timeline = data;
  tick_start(engine, "events expire");
  timeline_expire(timeline, TIMER_EXPIRY, timeline->now);
  timeline_expire(timeline, TIMER_EARLY_EXPIRY, timeline->now);
  tick_settle(engine);
}

static void close_windows(WeirEngine *engine, void *data) {
  Timeline *timeline = data;
  const Timer *first = timeline->heaps[TIMER_CLOSE].items[0];
  engine->transaction.is_from_close = true;
  tick_start(engine, "windows close");
  if (!timeline->is_ending)
    timeline_expire(timeline, TIMER_EARLY_EXPIRY, timeline->now);
  timeline_close(timeline, first->due, *first->rank);
  tick_settle(engine);
}

static void run_close(WeirClock *clock) {
  Timeline *timeline = &clock->timeline;
  timeline->now = later(timeline->now, next_closing(clock));
  transaction_force(clock->engine, clock, timeline_next(timeline, TIMER_CLOSE), close_windows,
                    timeline);
}

typedef struct {
  WeirStatement *statement;
  const WeirClock *clock;
} Restart;

static void forget_last_time(void *data, const StreamSource *source, const Op *pattern) {
  (void)pattern;
  const Restart *restart = data;
  const Channel *channel = network_channel(restart->clock->engine->network, source->stream.term);
  if (!source->stream.term || !channel->timeline || channel->timeline == &restart->clock->timeline)
    restart->statement->last_time = WEIR_NO_TIME;
}

/* Reported times never go backwards, except where a recording begins or ends: what was reported
 * outside it, at the wall clock's time, must not stamp all its reports. */
static void forget_report_times(const WeirClock *clock) {
  STATEMENTS_EACH (statement, clock->engine) {
    statement_each_source((*statement)->algebra, forget_last_time, &(Restart){*statement, clock});
    if (!(*statement)->compiled.streaming.is_per_event &&
        !(*statement)->compiled.streaming.has_window)
      (*statement)->last_time = WEIR_NO_TIME;
  }
}

/* Expiries at the very time of an event are left for that event's tick. */
static void move_to(WeirClock *clock, WeirTime time, bool is_for_event) {
  Timeline *timeline = &clock->timeline;
  if (time > timeline->now)
    clock->engine->last_moved = clock;
  if (timeline->now == WEIR_NO_TIME && !clock->options.live)
    forget_report_times(clock);
  /* What came before the clock had a time expires as soon as it has one. */
  if (timeline->now == WEIR_NO_TIME)
    timeline->now = time;
  for (;;) {
    WeirTime closing = next_closing(clock), expiry = later(next_expiry(timeline), timeline->now);
    if (closing <= time && closing <= expiry) {
      run_close(clock);
    } else if (expiry < time || (expiry == time && !is_for_event)) {
      timeline->now = expiry;
      transaction_force(clock->engine, clock, expiry, expire, timeline);
    } else {
      break;
    }
  }
  timeline->now = later(timeline->now, time);
  timeline->closed_time = later(timeline->closed_time, timeline->now - clock->options.grace);
  timeline->closed_rank = INT_MAX;
}

void clock_move_for_event(WeirClock *clock, WeirTime time) {
  move_to(clock, time, true);
}

static WeirStatus refuse(WeirClock *clock, const Input *input, WeirError *error) {
  error_place(error, input->file, input->line, 1);
  engine_tell(clock->engine, WEIR_NOTICE_FAILURE, error);
  return error->status;
}

static WeirStatus run_input(WeirClock *clock, const Input *input, bool moves_clock) {
  WeirEngine *engine = clock->engine;
  const Timeline *timeline = &clock->timeline;
  WeirTime time = input->event.time;
  if (moves_clock && time - input->is_from_close > timeline->now)
    move_to(clock, time - input->is_from_close, true);
  engine->stats.events++;
  engine->ticks_since_event = 0;
  transaction_begin(engine, clock, later(time, timeline->now), false);
  engine->transaction.is_from_close = input->is_from_close;
  if (UNLIKELY(time < timeline->closed_time) && time < timeline->now - clock->options.grace)
    late_announce(clock, input);
  if (UNLIKELY(engine->tap != NULL))
    engine->tap->event(engine->tap, input);
  tick_event(engine, input->stream, &input->event);
  if (LIKELY(transaction_end(engine, NULL) == WEIR_OK))
    return WEIR_OK;
  WeirError error = engine->transaction.error;
  refuse(clock, input, &error);
  if (timeline->now != WEIR_NO_TIME)
    move_to(clock, timeline->now, false);
  return error.status;
}

/* The copy is one block: the input, its triples, its metadata and its file's name. */
void clock_hold(WeirClock *clock, const Input *input) {
  const Event *event = &input->event;
  size_t count = event->count + event->meta_count, name_size = strlen(input->file) + 1;
  Input *copy = mem_alloc(sizeof *copy + count * sizeof(Triple) + name_size);
  Triple *triples = (Triple *)(copy + 1);
  *copy = *input;
  copy->event = event_copy(event, triples);
  copy->file = memcpy(triples + count, input->file, name_size);
  event_retain(&copy->event);
  multiset_add(&clock->held, &held_type,
               (const uint64_t[]){(uint64_t)event->time, clock->held_number++, (uintptr_t)copy}, 1);
}

Input *clock_held_at(const WeirClock *clock, size_t index) {
  const uint64_t *item = multiset_select(&clock->held, &held_type, (int64_t)index, NULL);
  return item ? (Input *)(uintptr_t)item[HELD_INPUT] : NULL;
}

static Input *first_held(const WeirClock *clock) {
  return clock_held_at(clock, 0);
}

static void drop_first_held(WeirClock *clock) {
  Input *input = first_held(clock);
  uint64_t item[HELD_WORDS];
  words_copy(item, multiset_select(&clock->held, &held_type, 0, NULL), HELD_WORDS);
  multiset_add(&clock->held, &held_type, item, -1);
  event_release(clock->engine->dict, &input->event);
  mem_free(input);
}

static WeirStatus release_held(WeirClock *clock, WeirTime until) {
  WeirStatus first_failure = WEIR_OK;
  for (Input *input = first_held(clock); input && input->event.time <= until;
       input = first_held(clock)) {
    WeirStatus status = run_input(clock, input, true);
    first_failure = first_failure ? first_failure : status;
    drop_first_held(clock);
  }
  return first_failure;
}

static WeirStatus take_live(WeirClock *clock, Input *input) {
  Event *event = &input->event;
  if (event->time == WEIR_NO_TIME)
    event->time = clock->timeline.now;
  if (clock->latest != WEIR_NO_TIME && event->time - clock->latest > LIVE_LEAD_MAX) {
    WeirError error;
    char time[TIME_TEXT_SIZE];
    time_format(event->time, time);
    error_set(&error, WEIR_BAD_INPUT,
              "the event's time, %s, is more than five minutes ahead of the live clock", time);
    return refuse(clock, input, &error);
  }
  if (!clock->options.lateness || event->time <= clock->timeline.now)
    return run_input(clock, input, false);
  clock_hold(clock, input);
  return WEIR_OK;
}

WeirStatus clock_take(WeirClock *clock, Input *input) {
  Event *event = &input->event;
  if (clock->options.live)
    return take_live(clock, input);
  clock->latest = later(clock->latest, event->time);
  if (event->time == WEIR_NO_TIME)
    event->time = later(clock->latest, clock->timeline.now);
  if (LIKELY(!clock->options.lateness) || clock->latest == WEIR_NO_TIME)
    return run_input(clock, input, true);
  clock_hold(clock, input);
  return release_held(clock, clock->latest - clock->options.lateness);
}

WeirTime weir_clock_next_due(const WeirClock *clock) {
  const Input *held = first_held(clock);
  WeirTime due = earlier(earlier(next_closing(clock), next_expiry(&clock->timeline)),
                         earlier(held ? held->event.time : WEIR_NEVER, clock->remote_due));
  return due == WEIR_NEVER || !clock->options.live ? due : due + clock->options.lateness;
}

void weir_clock_advance(WeirClock *clock, WeirTime time) {
  if (time == WEIR_NO_TIME)
    return;
  time = later(TIME_MIN, earlier(time, TIME_MAX));
  if (clock->options.live) {
    clock->latest = later(clock->latest, time);
    time = later(TIME_MIN, time - clock->options.lateness);
  }
  release_held(clock, time);
  if (time >= clock->timeline.now)
    move_to(clock, time, false);
}

void engine_approach_time(WeirClock *clock, WeirTime time) {
  if (time != WEIR_NO_TIME && time >= clock->timeline.now)
    move_to(clock, time, true);
}

/* At a close the clock shows the close's time, while windows further down have yet to close. */
void engine_relay_event(WeirStream *stream, WeirClock *clock, const Event *event,
                        bool is_from_close) {
  if (!stream->clock)
    stream_set_clock(stream, clock);
  Input input = {stream, *event, "link", 0, is_from_close};
  input.event.stream = stream->channel->stream;
  event_retain(event);
  if (stream->clock != clock) {
    clock_take(stream->clock, &input);
  } else {
    if (event->time == WEIR_NO_TIME)
      input.event.time = clock->timeline.now;
    if (is_from_close)
      clock->timeline.now = later(clock->timeline.now, event->time);
    run_input(clock, &input, false);
  }
  event_release(clock->engine->dict, event);
}

bool engine_follow_clock(WeirClock *clock) {
  bool is_change = clock->engine->last_moved != clock;
  clock->engine->last_moved = clock;
  return is_change;
}

void engine_set_clock_delays(WeirClock *clock, WeirDuration lateness, WeirDuration grace) {
  clock->options.lateness = within_bounds(lateness);
  clock->options.grace = clock->options.live ? within_bounds(grace) : 0;
  if (clock->latest != WEIR_NO_TIME)
    release_held(clock,
                 clock->options.lateness ? clock->latest - clock->options.lateness : WEIR_NEVER);
}

void weir_clock_finish(WeirClock *clock) {
  Timeline *timeline = &clock->timeline;
  release_held(clock, WEIR_NEVER);
  if (clock->engine->lineage)
    lineage_clock_ends(clock->engine);
  timeline->is_ending = true;
  while (windows_will_hold(timeline, timeline_next(timeline, TIMER_CLOSE)))
    run_close(clock);
  timeline->is_ending = false;
}

static void empty_windows(WeirEngine *engine, void *timeline) {
  const Table *nodes = &engine->network->nodes;
  engine->transaction.mutes_rules = engine->transaction.is_silent = true;
  engine->network->undo.is_on = false;
  tick_start(engine, "the clock is reset");
  if (engine->lineage)
    lineage_clock_resets(engine, timeline);
  TABLE_EACH (id, nodes) {
    WindowNode *window = node_as_window(*(Node **)table_payload(nodes, id));
    if (window)
      window_reset(window, timeline);
  }
  tick_settle(engine);
  STATEMENTS_EACH (statement, engine)
    outlet_restart((*statement)->compiled.outlet, timeline);
}

void weir_clock_reset(WeirClock *clock) {
  WeirEngine *engine = clock->engine;
  Timeline *timeline = &clock->timeline;
  while (first_held(clock))
    drop_first_held(clock);
  transaction_begin(engine, clock, timeline->now, false);
  empty_windows(engine, timeline);
  transaction_commit(engine);
  forget_report_times(clock);
  clock->latest = timeline->now = timeline->closed_time = WEIR_NO_TIME;
}

void clock_free(WeirClock *clock) {
  while (first_held(clock))
    drop_first_held(clock);
  multiset_free(&clock->held);
  timeline_free(&clock->timeline);
  mem_free(clock);
}
