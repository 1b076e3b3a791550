#include "rete/kept.h"

#include <limits.h>

#include "base/sort.h"

enum { CLAIMS_PER_SWEEP_MIN = 1024, EVENTS_PER_PASS = 64 };

/* A refill marks the listeners that it has woken with numbers that no event has. */
#define REFILL_MARKS (UINT64_C(1) << 63)

KeptEvent *kept_new(const Event *event, const Arrival *arrival) {
  size_t count = event->count + event->meta_count;
  KeptEvent *kept = mem_alloc(sizeof *kept + count * sizeof(Triple));
  *kept = (KeptEvent){.references = 1, .arrival = *arrival};
  kept->event = event_copy(event, kept->triples);
  event_retain(&kept->event);
  return kept;
}

static void kept_release(Dict *dict, KeptEvent *kept) {
  if (--kept->references)
    return;
  event_release(dict, &kept->event);
  mem_free(kept);
}

void kept_events_free(Dict *dict, KeptEvents *events) {
  VEC_EACH (kept, *events)
    kept_release(dict, *kept);
  VEC_FREE(*events);
}

static WeirTime closed_for(const Channel *channel) {
  const Timeline *timeline = channel->timeline;
  return timeline->closed_time -
         (timeline->closed_time != WEIR_NO_TIME && channel->rank > timeline->closed_rank);
}

/* With a reference for the caller. */
static KeptEvent *keep_present_event(Network *network) {
  if (network->kept_serial == network->event_serial) {
    network->kept->references++;
    return network->kept;
  }
  network->kept_serial = network->event_serial;
  return network->kept =
             kept_new(network->event, &(Arrival){.serial = network->event_serial,
                                                 .number = network->channel->events,
                                                 .number_of_all = network->every_stream.events,
                                                 .entropy = network->entropy,
                                                 .now = network->now,
                                                 .closed = closed_for(network->channel),
                                                 .is_from_close = network->event_is_from_close});
}

static void undo_claim(void *object, const uint64_t *words) {
  (void)words;
  Lane *lane = object;
  kept_release(lane->window->node.network->dict, VEC_POP(lane->claims).event);
}

void lane_claim_event(Lane *lane, int64_t stamp) {
  Network *network = lane->window->node.network;
  if (network->kept_serial == network->event_serial && lane->claims.count &&
      VEC_LAST(lane->claims).event == network->kept) {
    VEC_LAST(lane->claims).stamp = stamp;
    return;
  }
  VEC_PUSH(lane->claims, (Claim){stamp, keep_present_event(network)});
  network->claims_until_sweep--;
  if (network->undo.is_on)
    undo_add(&network->undo, undo_claim, lane, 0);
}

static void drop_claims_before(Lane *lane, int64_t first) {
  size_t kept = 0;
  VEC_EACH (claim, lane->claims) {
    if (claim->stamp >= first)
      lane->claims.items[kept++] = *claim;
    else
      kept_release(lane->window->node.network->dict, claim->event);
  }
  lane->claims.count = kept;
  if (!kept)
    VEC_FREE(lane->claims);
}

void lane_drop_claims(Lane *lane) {
  drop_claims_before(lane, INT64_MAX);
}

static int64_t first_stamp(const Ring *ring) {
  return ring->count ? ring_stamp(ring, 0) : INT64_MAX;
}

/* In a count window, an event with no row still pushes older ones out. */
static int64_t first_needed(const Lane *lane) {
  const Window *spec = &lane->window->spec;
  if (spec->kind == WINDOW_ALL || spec->kind == WINDOW_FIXED)
    return INT64_MIN;
  if (spec->kind != WINDOW_RANGE)
    return lane->counted - (spec->step ? lane->counted % spec->step : 0) - spec->size + 1;
  int64_t live = first_stamp(&lane->live), pending = first_stamp(&lane->pending);
  return live < pending ? live : pending;
}

static void each_lane(Network *network, void (*visit)(Lane *lane, void *data), void *data) {
  TABLE_EACH (node, &network->nodes) {
    WindowNode *window = node_as_window(*(Node **)table_payload(&network->nodes, node));
    if (window)
      TABLE_EACH (id, &window->lanes)
        visit(window_lane_at(window, id), data);
  }
}

static void sweep_lane(Lane *lane, void *network) {
  drop_claims_before(lane, first_needed(lane));
  ((Network *)network)->claims_until_sweep += 1 + (int64_t)lane->claims.count / 4;
}

void network_sweep_claims(Network *network) {
  network->claims_until_sweep = CLAIMS_PER_SWEEP_MIN + (int64_t)network->nodes.count;
  each_lane(network, sweep_lane, network);
}

static void gather_lane(Lane *lane, void *out) {
  uint64_t walk = lane->window->node.network->walk;
  VEC_EACH (claim, lane->claims) {
    if (claim->event->visit == walk)
      continue;
    claim->event->visit = walk;
    claim->event->references++;
    VEC_PUSH(*(KeptEvents *)out, claim->event);
  }
}

void network_kept_events(Network *network, KeptEvents *out) {
  network_sweep_claims(network);
  network->walk++;
  each_lane(network, gather_lane, out);
}

static bool was_for(const WindowNode *window, const Arrival *arrival) {
  if (window->spec.kind == WINDOW_NONE || window->node.is_broken)
    return false;
  if (arrival->past)
    return arrival->past == window->birth.past;
  return (window->channel->stream ? arrival->number : arrival->number_of_all) >
         window->birth.events;
}

/* Makes the closes of one lane up to `closed`, and leaves its timeline there. */
static void close_lane(Lane *lane, WeirTime closed) {
  Timeline *timeline = lane->channel->timeline;
  timeline->closed_rank = INT_MAX;
  while (timer_due(&lane->timer) <= closed) {
    timeline->closed_time = timer_due(&lane->timer);
    lane->timer.fire(&lane->timer, timeline->closed_time);
  }
  timeline->closed_time = closed;
}

static bool closes_by_time(const WindowNode *window) {
  return window->spec.kind == WINDOW_RANGE && window->spec.step;
}

static void set_count_back(WindowNode *window, const Arrival *arrival) {
  (void)arrival;
  if (window->spec.kind == WINDOW_EVENTS && window->spec.step && window_counts_event(window))
    window_lane(window, window->node.network->channel, &(Term){0})->counted--;
}

static void enter_again(WindowNode *window, const Arrival *arrival) {
  Channel *channel = window->node.network->channel;
  Timeline present = *channel->timeline;
  if (closes_by_time(window))
    close_lane(window_lane(window, channel, &(Term){0}), arrival->closed);
  window->listener.enter(&window->listener);
  channel->timeline->closed_time = present.closed_time;
  channel->timeline->closed_rank = present.closed_rank;
}

static void present_again(Network *network, KeptEvent *kept,
                          void (*take)(WindowNode *window, const Arrival *arrival)) {
  const Arrival *arrival = &kept->arrival;
  network_start_tick(network, arrival->now, arrival->entropy);
  network->kept = kept;
  network->kept_serial = network->event_serial = arrival->serial;
  network_present(network, network_channel(network, kept->event.stream), &kept->event,
                  arrival->is_from_close);
  VEC_EACH (target, network->woken) {
    Listener *listener = *target;
    WindowNode *window = node_as_window(listener->owner);
    if (listener->woken_by == network->walk + REFILL_MARKS || !window || !was_for(window, arrival))
      continue;
    listener->woken_by = network->walk + REFILL_MARKS;
    take(window, arrival);
  }
  network->walk++;
  network->event = NULL;
}

static void catch_up(Lane *lane, void *past) {
  Timeline present = *lane->channel->timeline;
  if (!closes_by_time(lane->window) ||
      (*(uint64_t *)past && *(uint64_t *)past != lane->window->birth.past))
    return;
  close_lane(lane, closed_for(lane->channel));
  lane->channel->timeline->closed_time = present.closed_time;
  lane->channel->timeline->closed_rank = present.closed_rank;
}

static int compare_serials(const void *a, const void *b, void *context) {
  (void)context;
  return (*(KeptEvent *const *)a)->arrival.serial < (*(KeptEvent *const *)b)->arrival.serial ? -1
                                                                                             : 1;
}

void network_refill(Network *network, KeptEvents *events, uint64_t past) {
  uint64_t serial = network->event_serial, entropy = network->entropy;
  WeirTime now = network->now;
  sort_items((void *)events->items, events->count, sizeof(KeptEvent *), compare_serials, NULL);
  VEC_EACH (kept, *events)
    present_again(network, *kept, set_count_back);
  for (size_t i = 0; i < events->count; i++) {
    present_again(network, events->items[i], enter_again);
    if (i % EVENTS_PER_PASS == 0)
      network_pass(network);
  }
  each_lane(network, catch_up, &past);
  network->event_serial = serial;
  network->kept_serial = 0;
  network_start_tick(network, now, entropy);
  network_pass(network);
}
