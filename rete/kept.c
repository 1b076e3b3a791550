#include "rete/kept.h"

#include <limits.h>

#include "base/sort.h"
#include "rdf/calendar.h"
#include "rete/lens.h"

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
  return network->kept = kept_new(network->whole_event ? network->whole_event : network->event,
                                  &(Arrival){.serial = network->event_serial,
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

bool window_claim_by_time(WindowNode *window) {
  const Window *spec = &window->spec;
  const Network *network = window->node.network;
  WeirTime time = network->event->time;
  if (spec->kind != WINDOW_RANGE && spec->kind != WINDOW_ALL && spec->kind != WINDOW_FIXED)
    return false;
  if (window->node.is_broken ||
      (spec->kind == WINDOW_FIXED && (time < spec->from || time >= spec->to)))
    return true;
  if (!window->last_lane || window->last_lane->channel != network->channel)
    window->last_lane = window_lane(window, network->channel, &(Term){0});
  lane_claim_event(window->last_lane, time == WEIR_NO_TIME ? TIME_MIN - spec->size : time);
  return true;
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

/* The least time of an event that a time window holds, or will, if it is visible. */
static int64_t first_covered(const Lane *lane) {
  const Window *spec = &lane->window->spec;
  WeirTime now = spec->step ? closed_for(lane->channel) : lane->channel->timeline->now;
  return now < TIME_MIN ? INT64_MIN : now - spec->step - spec->delay - spec->size + 1;
}

/* In a count window, an event with no row still pushes older ones out. */
static int64_t first_needed(const Lane *lane) {
  const Window *spec = &lane->window->spec;
  if (spec->kind == WINDOW_ALL || spec->kind == WINDOW_FIXED)
    return INT64_MIN;
  if (spec->kind != WINDOW_RANGE)
    return lane->counted - (spec->step ? lane->counted % spec->step : 0) - spec->size + 1;
  int64_t live = first_stamp(&lane->live), pending = first_stamp(&lane->pending);
  int64_t first = live < pending ? live : pending;
  int64_t covered = lane->window->node.lens ? first_covered(lane) : INT64_MAX;
  return covered < first ? covered : first;
}

static void each_lane_of(Node *node, void (*visit)(Lane *lane, void *data), void *data) {
  const WindowNode *window = node_as_window(node);
  if (window)
    TABLE_EACH (id, &window->lanes)
      visit(window_lane_at(window, id), data);
}

static void each_lane(Network *network, void (*visit)(Lane *lane, void *data), void *data) {
  TABLE_EACH (id, &network->nodes)
    each_lane_of(*(Node **)table_payload(&network->nodes, id), visit, data);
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
  int64_t first = first_needed(lane);
  VEC_EACH (claim, lane->claims) {
    if (claim->event->visit == walk || claim->stamp < first)
      continue;
    claim->event->visit = walk;
    claim->event->references++;
    VEC_PUSH(*(KeptEvents *)out, claim->event);
  }
}

void network_needed_events(Network *network, KeptEvents *out) {
  network->walk++;
  each_lane(network, gather_lane, out);
}

void nodes_needed_events(Network *network, const NodeList *nodes, KeptEvents *out) {
  network->walk++;
  VEC_EACH (node, *nodes)
    each_lane_of(*node, gather_lane, out);
}

void network_kept_events(Network *network, KeptEvents *out) {
  network_sweep_claims(network);
  network_needed_events(network, out);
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
  Lens *lens = window->node.lens;
  if (window->spec.kind != WINDOW_EVENTS || !window->spec.step || (lens && !lens_look(lens)))
    return;
  if (window_counts_event(window)) {
    Lane *lane = window_lane(window, window->node.network->channel, &(Term){0});
    undo_set(&window->node.network->undo, &lane->counted, lane->counted - 1);
  }
  if (lens)
    lens_look_away(lens);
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

/* To the windows of one lens or, if that is NULL, to all. */
static void present_again(Network *network, KeptEvent *kept, const Lens *only,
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
    if (listener->woken_by == network->walk + REFILL_MARKS || !window ||
        !was_for(window, arrival) || (only && window->node.lens != only))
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
    present_again(network, *kept, NULL, set_count_back);
  for (size_t i = 0; i < events->count; i++) {
    present_again(network, events->items[i], NULL, enter_again);
    if (i % EVENTS_PER_PASS == 0)
      network_pass(network);
  }
  each_lane(network, catch_up, &past);
  network->event_serial = serial;
  network->kept_serial = 0;
  network_start_tick(network, now, entropy);
  network_pass(network);
}

static void undo_release(void *lane, const uint64_t *words) {
  KeptEvent *kept = (KeptEvent *)(uintptr_t)words[1];
  kept->references++;
  VEC_PUSH(((Lane *)lane)->claims, (Claim){(int64_t)words[0], kept});
}

typedef struct {
  const Lens *lens;
  KeptEvents *events;
} Refill;

/* Its count stands, so a stepped window goes on closing in step. */
static void empty_lane(Lane *lane, void *data) {
  const Refill *refill = data;
  Undo *undo = &refill->lens->network->undo;
  if (lane->window->node.lens != refill->lens)
    return;
  lane_move(lane, INT64_MAX, INT64_MAX);
  timer_set(&lane->timer, WEIR_NEVER);
  lane->counted_event = lane->window->gated_event = 0;
  while (lane->claims.count) {
    Claim claim = VEC_POP(lane->claims);
    VEC_PUSH(*refill->events, claim.event);
    if (undo->is_on)
      words_copy(undo_add(undo, undo_release, lane, 2),
                 (const uint64_t[]){(uint64_t)claim.stamp, (uintptr_t)claim.event}, 2);
  }
}

static void catch_up_in_lens(Lane *lane, void *lens) {
  if (lane->window->node.lens == lens)
    catch_up(lane, &(uint64_t){0});
}

void network_refill_lens(Network *network, Lens *lens, KeptEvents *events) {
  uint64_t serial = network->event_serial, entropy = network->entropy;
  WeirTime now = network->now;
  Table draws = network->draws;
  table_init(&network->draws, 1, sizeof(uint64_t));
  size_t count = events->count;
  sort_items((void *)events->items, count, sizeof(KeptEvent *), compare_serials, NULL);
  each_lane(network, empty_lane, &(Refill){lens, events});
  for (size_t i = 0; i < count; i++)
    present_again(network, events->items[i], lens, set_count_back);
  for (size_t i = 0; i < count; i++)
    present_again(network, events->items[i], lens, enter_again);
  each_lane(network, catch_up_in_lens, lens);
  TABLE_EACH (id, &network->nodes) {
    Node *node = *(Node **)table_payload(&network->nodes, id);
    if (node->lens == lens && node_as_window(node))
      rows_consolidate(&node->out);
  }
  network->event_serial = serial;
  network->kept_serial = 0;
  network_start_tick(network, now, entropy);
  table_free(&network->draws);
  network->draws = draws;
}
