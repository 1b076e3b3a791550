/* When events enter and leave each kind of window. rete/window.c has the same rules for rows. */
#include "base/hash.h"
#include "engine/provenance/lineage.h"
#include "rdf/calendar.h"
#include "sparql/scope.h"

static const Op *scope_of(Block block) {
  return block.pattern ? block.pattern : block.statement->where;
}

static void want(Shadow *shadow, Term predicate) {
  VEC_REMOVE(shadow->predicates, predicate);
  VEC_PUSH(shadow->predicates, predicate);
}

static void want_path(Shadow *shadow, const Path *path) {
  if (!path)
    return;
  /* A path of length zero matches every node. */
  shadow->keeps_all_triples |= path->kind == PATH_NEGATED || path->kind == PATH_ZERO_OR_ONE ||
                               path->kind == PATH_ZERO_OR_MORE;
  if (path->kind == PATH_LINK)
    want(shadow, path->iris[0]);
  want_path(shadow, path->left);
  want_path(shadow, path->right);
}

static bool note_needs(const Op *op, void *data) {
  Shadow *shadow = data;
  shadow->indexes_names |= op->kind == OP_GRAPH;
  want_path(shadow, op->path);
  for (size_t i = 0; i < op->pattern_count; i++) {
    if (op->patterns[i].p.term)
      want(shadow, op->patterns[i].p.term);
    else
      shadow->keeps_all_triples = true;
  }
  return false;
}

uint64_t shadow_signature(Block block) {
  Shadow needs = {0};
  op_any_local(scope_of(block), note_needs, &needs);
  uint64_t signature = needs.keeps_all_triples * 2U + needs.indexes_names;
  VEC_EACH (predicate, needs.predicates)
    signature = hash_combine(signature, *predicate);
  VEC_FREE(needs.predicates);
  return signature;
}

Shadow *shadow_new(WeirEngine *engine, Block block, uint64_t first_number) {
  Shadow *shadow = MEM_NEW(Shadow);
  shadow->engine = engine;
  shadow->window = block.source->window;
  shadow->stream = block.source->stream.term;
  shadow->first_number = first_number;
  if (shadow->window.kind == WINDOW_NOW)
    shadow->window.size = 1;
  VEC_PUSH(shadow->users, block);
  op_any_local(scope_of(block), note_needs, shadow);
  table_init(&shadow->lanes, 1 + shadow->window.key_count + (shadow->window.kind == WINDOW_TRIPLES),
             sizeof(ShadowLane *));
  /* These windows may hold one event, or one name, several times. */
  shadow->has_no_repeats = !shadow->indexes_names && shadow->window.kind != WINDOW_TRIPLES &&
                           shadow->window.kind != WINDOW_PARTITION;
  engine->network->windows_without_repeats += shadow->has_no_repeats;
  for (int index = 0; index < FACT_INDEXES; index++) {
    table_init(&shadow->buckets[index], 2, sizeof(Bucket));
    shadow->has_index[index] = !shadow->has_no_repeats;
  }
  return shadow;
}

static void free_members(Dict *dict, const MemberList *list) {
  for (Member *member = list->first, *next = NULL; member; member = next) {
    next = member->next;
    member_free(dict, member);
  }
}

void shadow_free(Shadow *shadow) {
  Dict *dict = shadow->engine->dict;
  for (uint32_t id = 1; id <= shadow->lanes.count; id++) {
    ShadowLane *lane = shadow_lane_at(shadow, id);
    free_members(dict, &lane->live);
    free_members(dict, &lane->pending);
    terms_release(dict, table_key(&shadow->lanes, id), shadow->lanes.key_words);
    mem_free(lane);
  }
  table_free(&shadow->lanes);
  for (int index = 0; index < FACT_INDEXES; index++)
    table_free(&shadow->buckets[index]);
  shadow->engine->network->windows_without_repeats -= shadow->has_no_repeats;
  rosters_free(&shadow->rosters);
  VEC_FREE(shadow->predicates);
  VEC_FREE(shadow->users);
  mem_free(shadow);
}

ShadowLane *shadow_lane(Shadow *shadow, Channel *channel, const Term *key) {
  bool is_new = false;
  uint32_t id = table_insert(&shadow->lanes, key, &is_new);
  ShadowLane **lane = table_payload(&shadow->lanes, id);
  if (is_new) {
    terms_retain(table_key(&shadow->lanes, id), shadow->lanes.key_words);
    *lane = MEM_NEW(ShadowLane);
    **lane = (ShadowLane){shadow, channel, .id = id};
  }
  return *lane;
}

static void drop_before(const MemberList *list, int64_t first) {
  while (list->first && list->first->stamp < first)
    member_drop(list->first);
}

static bool has_closed(const Channel *channel, WeirTime close) {
  const Timeline *timeline = channel->timeline;
  return close < timeline->closed_time ||
         (close == timeline->closed_time && channel->rank <= timeline->closed_rank);
}

static void sync_lane(ShadowLane *lane) {
  const Window *window = &lane->shadow->window;
  const Timeline *timeline = lane->channel->timeline;
  if (!window->step) {
    if (timeline->now != WEIR_NO_TIME && !timeline->is_ending)
      drop_before(&lane->live, timeline->now - window->size + 1);
    return;
  }
  while (lane->pending.first && has_closed(lane->channel, lane->pending.first->enters))
    member_show(lane->pending.first);
  while (lane->live.first && has_closed(lane->channel, lane->live.first->leaves))
    member_drop(lane->live.first);
}

void shadow_sync(Shadow *shadow) {
  if (shadow->window.kind == WINDOW_RANGE)
    SHADOW_LANES_EACH (lane, shadow)
      sync_lane(lane);
}

void shadow_reset(Shadow *shadow, const Timeline *timeline) {
  SHADOW_LANES_EACH (lane, shadow) {
    if (lane->channel->timeline != timeline)
      continue;
    drop_before(&lane->live, INT64_MAX);
    drop_before(&lane->pending, INT64_MAX);
    lane->counted = 0;
    shadow->first_number =
        shadow->stream ? shadow->engine->lineage->next_number : shadow->first_number;
  }
}

static void enter_timed(ShadowLane *lane, const Member *present) {
  const Window *window = &lane->shadow->window;
  const Channel *channel = lane->channel;
  WeirTime time = present->event.time;
  sync_lane(lane);
  if (!window->step) {
    WeirTime stamp = time == WEIR_NO_TIME ? TIME_MIN - window->size : time;
    if (stamp + window->size > channel->timeline->now)
      member_show(member_add(lane, present, stamp, NULL));
    return;
  }
  if (time == WEIR_NO_TIME)
    return;
  WeirTime stamp = time - lane->shadow->engine->transaction.is_from_close;
  WeirTime enters =
      timeline_next_close(channel->timeline, channel->rank, window->step, stamp + window->delay);
  WeirTime leaves =
      (floor_divide(stamp + window->delay + window->size, window->step) + 1) * window->step;
  if (leaves <= enters)
    return;
  Member *member = member_add(lane, present, stamp, NULL);
  member->enters = enters;
  member->leaves = leaves;
}

static void enter_counted(ShadowLane *lane, const Member *present, const Triple *only) {
  const Window *window = &lane->shadow->window;
  undo_set(&lane->shadow->engine->network->undo, &lane->counted, lane->counted + 1);
  member_add(lane, present, lane->counted, only);
  if (window->step && lane->counted % window->step)
    return;
  drop_before(&lane->live, lane->counted - window->size + 1);
  drop_before(&lane->pending, lane->counted - window->size + 1);
  while (lane->pending.first)
    member_show(lane->pending.first);
}

static void enter_partitioned(Shadow *shadow, Channel *channel, const Member *present) {
  Block block = shadow->users.items[0];
  const Window *window = &block.source->window;
  uint64_t serial = ++shadow->engine->lineage->search.visit;
  ROW_BUFFER(key);
  key[0] = channel->stream;
  for (const Solution *match = solve_block(&shadow->engine->lineage->search, block, present); match;
       match = match->next) {
    for (size_t i = 0; i < window->key_count; i++)
      key[i + 1] = match->row[window->keys[i]];
    ShadowLane *lane = shadow_lane(shadow, channel, key);
    if (lane->counted_event != serial)
      enter_counted(lane, present, NULL);
    lane->counted_event = serial;
  }
}

typedef struct {
  Shadow *shadow;
  Channel *channel;
  const Member *present;
  int64_t patterns;
} Arrival;

static bool enter_triples(const Op *op, void *data) {
  Arrival *arrival = data;
  const Event *event = &arrival->present->event;
  for (size_t i = 0; i < op->pattern_count; i++) {
    const Term key[] = {event->stream, term_inline_integer(arrival->patterns++)};
    for (size_t at = 0; at < event->count; at++)
      if (pattern_admits(&op->patterns[i], &event->triples[at]))
        enter_counted(shadow_lane(arrival->shadow, arrival->channel, key), arrival->present,
                      &event->triples[at]);
  }
  return false;
}

void shadow_enter(Shadow *shadow, Channel *channel, const Member *present) {
  const Window *window = &shadow->window;
  Block block = shadow->users.items[0];
  WeirTime time = present->event.time;
  if (window->kind == WINDOW_PARTITION) {
    enter_partitioned(shadow, channel, present);
    return;
  }
  if (window->kind == WINDOW_TRIPLES) {
    op_any_local(scope_of(block), enter_triples, &(Arrival){shadow, channel, present, 0});
    return;
  }
  if (!shadow->last_lane || shadow->last_lane->channel != channel)
    shadow->last_lane = shadow_lane(shadow, channel, &channel->stream);
  ShadowLane *lane = shadow->last_lane;
  if (window->kind == WINDOW_RANGE) {
    enter_timed(lane, present);
  } else if (window->kind == WINDOW_NOW || window->kind == WINDOW_EVENTS) {
    if (!block.pattern || solve_block(&shadow->engine->lineage->search, block, present))
      enter_counted(lane, present, NULL);
  } else if (window->kind == WINDOW_ALL || (time >= window->from && time < window->to)) {
    member_show(member_add(lane, present, 0, NULL));
  }
}
