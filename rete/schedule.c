#include "rete/schedule.h"

#include "rete/window.h"

typedef struct Schedule Schedule;

/* The closes on one timeline. */
typedef struct {
  Timer timer;
  Schedule *schedule;
  int64_t was_holding; /* at the last close */
} Alarm;

struct Schedule {
  Node node;
  Outlet *outlet;
  VEC(Alarm *) alarms;
  VEC(const Lane *) lanes; /* for find_lanes */
  uint64_t closed_event;
};

/* Those of its time windows on the timeline or, if that is NULL, on any. */
static void find_lanes(Schedule *self, const Timeline *timeline) {
  self->lanes.count = 0;
  VEC_EACH (input, self->node.inputs) {
    const WindowNode *window = node_as_window(*input);
    TABLE_EACH (id, &window->lanes) {
      const Lane *lane = window_lane_at(window, id);
      if (window->spec.kind == WINDOW_RANGE && (!timeline || lane->channel->timeline == timeline))
        VEC_PUSH(self->lanes, lane);
    }
  }
}

static bool any_holds(const Schedule *self) {
  VEC_EACH (lane, self->lanes)
    if ((*lane)->live.count)
      return true;
  return false;
}

static bool any_will_hold(const Schedule *self, WeirTime time) {
  VEC_EACH (lane, self->lanes)
    if (lane_will_hold(*lane, time))
      return true;
  return false;
}

/* A stepped time window has its closes whether or not an event has come to it. NULL for any other
 * window, and for one whose stream is on another clock. */
static const Window *steps_of(Node *input, const Timeline *timeline) {
  const WindowNode *window = node_as_window(input);
  const Timeline *own = window->channel->timeline;
  return window->spec.kind == WINDOW_RANGE && (!own || own == timeline) ? &window->spec : NULL;
}

static void arm(Alarm *alarm) {
  Schedule *self = alarm->schedule;
  const Timeline *timeline = alarm->timer.timeline;
  find_lanes(self, timeline);
  bool reads_next = alarm->was_holding || any_holds(self);
  WeirTime due = WEIR_NEVER;
  VEC_EACH (lane, self->lanes) {
    WeirTime next = reads_next ? WEIR_NEVER : timer_due(&(*lane)->timer);
    due = next < due ? next : due;
  }
  VEC_EACH (input, self->node.inputs) {
    const Window *spec = steps_of(*input, timeline);
    if (!spec || !reads_next)
      continue;
    WeirTime next =
        timeline_next_close(timeline, self->outlet->rank, spec->step, timeline->closed_time - 1);
    due = next < due ? next : due;
  }
  timer_set(&alarm->timer, due);
}

static void fire(Timer *timer, WeirTime close) {
  Alarm *alarm = (Alarm *)timer;
  Schedule *self = alarm->schedule;
  find_lanes(self, timer->timeline);
  if (timer->timeline->is_ending && !any_will_hold(self, close)) {
    timer_set(timer, WEIR_NEVER);
    return;
  }
  WeirTime open = close;
  VEC_EACH (input, self->node.inputs) {
    const Window *spec = steps_of(*input, timer->timeline);
    if (spec && close % spec->step == 0 && close - spec->delay - spec->size < open)
      open = close - spec->delay - spec->size;
  }
  bool holds = any_holds(self);
  if (holds || alarm->was_holding)
    outlet_make_due(self->outlet, open, close);
  undo_set(&self->node.network->undo, &alarm->was_holding, holds);
  arm(alarm);
}

static Alarm *find_alarm(const Schedule *self, const Timeline *timeline) {
  VEC_EACH (alarm, self->alarms)
    if ((*alarm)->timer.timeline == timeline)
      return *alarm;
  return NULL;
}

static Alarm *alarm_on(Schedule *self, Timeline *timeline) {
  Alarm *alarm = find_alarm(self, timeline);
  if (alarm)
    return alarm;
  alarm = MEM_NEW(Alarm);
  alarm->schedule = self;
  alarm->timer = (Timer){fire, timeline, TIMER_CLOSE, &self->outlet->rank, .is_reading = true};
  VEC_PUSH(self->alarms, alarm);
  return alarm;
}

bool schedule_get_alarm(const Node *node, const Timeline *timeline, AlarmState *out) {
  const Alarm *alarm = find_alarm((const Schedule *)node, timeline);
  if (alarm)
    *out = (AlarmState){alarm->was_holding != 0, timer_due(&alarm->timer)};
  return alarm != NULL;
}

void schedule_set_alarm(Node *node, Timeline *timeline, AlarmState state) {
  Alarm *alarm = alarm_on((Schedule *)node, timeline);
  alarm->was_holding = state.was_holding;
  timer_set(&alarm->timer, state.due);
}

void schedule_arm(Node *node) {
  Schedule *self = (Schedule *)node;
  find_lanes(self, NULL);
  VEC_EACH (lane, self->lanes)
    alarm_on(self, (*lane)->channel->timeline);
  /* One that is set may be waiting for its turn among the closes of this very instant. */
  VEC_EACH (alarm, self->alarms)
    if (timer_due(&(*alarm)->timer) > (*alarm)->timer.timeline->closed_time)
      arm(*alarm);
}

static void run(Node *node) {
  Schedule *self = (Schedule *)node;
  Network *network = node->network;
  if (network->is_undoing || !network->event)
    return;
  VEC_EACH (input, node->inputs)
    if (node_as_window(*input)->closed_event == network->event_serial &&
        self->closed_event != network->event_serial) {
      self->closed_event = network->event_serial;
      outlet_make_due(self->outlet, WEIR_NO_TIME, WEIR_NO_TIME);
    }
  schedule_arm(node);
}

static void contents(Node *node, Rows *out) {
  (void)node;
  (void)out;
}

static void release(Node *node) {
  Schedule *self = (Schedule *)node;
  VEC_EACH (alarm, self->alarms) {
    timer_set(&(*alarm)->timer, WEIR_NEVER);
    mem_free(*alarm);
  }
  VEC_FREE(self->alarms);
  VEC_FREE(self->lanes);
}

static const NodeType schedule_type = {
    .name = "schedule", .run = run, .contents = contents, .free = release};

Node *schedule_new(Outlet *outlet, const NodeList *closers) {
  Schedule *self = node_new(outlet->node.network, &schedule_type, sizeof *self, 0);
  self->outlet = outlet;
  VEC_EACH (closer, *closers)
    node_add_input(&self->node, *closer);
  node_make_private(&self->node);
  return node_add(&self->node);
}

bool schedule_reset(Node *node, const Timeline *timeline) {
  Alarm *alarm = find_alarm((Schedule *)node, timeline);
  if (alarm) {
    alarm->was_holding = false;
    timer_set(&alarm->timer, WEIR_NEVER);
  }
  return alarm != NULL;
}
