/* Changes to the two queues of a lane, and how each is taken back. */
#include "rete/kept.h"

/* The logged words: which queue, an index or a stamp, and for a dropped row its terms. */
enum { WORD_IS_LIVE, WORD_PLACE, WORD_ROW };

enum { PREFETCHES_FROM = 1024, PREFETCH_DISTANCE = 2 };

static void account(Lane *lane, const Ring *ring, const Term *row, int64_t weight) {
  Node *node = &lane->window->node;
  lane->window->held += (size_t)weight;
  if (weight > 0)
    terms_retain(row, ring->width);
  else
    terms_release(node->network->dict, row, ring->width);
  if (ring == &lane->live)
    rows_add_copy(&node->out, row, weight);
  node_touch(node);
}

static Ring *logged_ring(Lane *lane, const uint64_t *words) {
  return words[WORD_IS_LIVE] ? &lane->live : &lane->pending;
}

static void undo_lane_add(void *lane, const uint64_t *words) {
  Ring *ring = logged_ring(lane, words);
  account(lane, ring, ring_row(ring, (uint32_t)words[WORD_PLACE]), -1);
  ring_remove(ring, (uint32_t)words[WORD_PLACE]);
}

static void undo_lane_drop(void *lane, const uint64_t *words) {
  Ring *ring = logged_ring(lane, words);
  ring_push_front(ring, (int64_t)words[WORD_PLACE], words + WORD_ROW);
  account(lane, ring, words + WORD_ROW, 1);
}

void lane_add(Lane *lane, Ring *ring, int64_t stamp, const Term *row) {
  uint32_t index = ring_insert(ring, stamp, row);
  account(lane, ring, row, 1);
  Undo *undo = &lane->window->node.network->undo;
  if (undo->is_on) {
    uint64_t *words = undo_add(undo, undo_lane_add, lane, WORD_ROW);
    words[WORD_IS_LIVE] = ring == &lane->live;
    words[WORD_PLACE] = index;
  }
}

/* In a long window, a row's terms have left the cache by the time it expires. */
static void prefetch_later_row(const Ring *ring) {
  if (ring->count < PREFETCHES_FROM)
    return;
  const Term *row = ring_row(ring, PREFETCH_DISTANCE);
  for (size_t i = 0; i < ring->width; i++)
    if (term_tag(row[i]) == TAG_ENTRY)
      __builtin_prefetch(term_entry(row[i]), 1);
}

static void drop_first(Lane *lane, Ring *ring) {
  prefetch_later_row(ring);
  account(lane, ring, ring_row(ring, 0), -1);
  Undo *undo = &lane->window->node.network->undo;
  if (undo->is_on) {
    uint64_t *words = undo_add(undo, undo_lane_drop, lane, WORD_ROW + ring->width);
    words[WORD_IS_LIVE] = ring == &lane->live;
    words_copy(words + WORD_PLACE, ring_entry(ring, 0), ring->width + 1);
  }
  ring_pop_front(ring);
}

void lane_drop_before(Lane *lane, Ring *ring, int64_t first) {
  while (ring->count && ring_stamp(ring, 0) < first)
    drop_first(lane, ring);
}

void lane_move(Lane *lane, int64_t first, int64_t end) {
  Ring *pending = &lane->pending;
  lane_drop_before(lane, &lane->live, first);
  lane_drop_before(lane, pending, first);
  while (pending->count && ring_stamp(pending, 0) < end) {
    lane_add(lane, &lane->live, ring_stamp(pending, 0), ring_row(pending, 0));
    drop_first(lane, pending);
  }
}

static void free_ring(Dict *dict, Ring *ring) {
  for (uint32_t i = 0; i < ring->count; i++)
    terms_release(dict, ring_row(ring, i), ring->width);
  ring_free(ring);
}

void lane_free(Lane *lane) {
  timer_set(&lane->timer, WEIR_NEVER);
  lane_drop_claims(lane);
  free_ring(lane->window->node.network->dict, &lane->live);
  free_ring(lane->window->node.network->dict, &lane->pending);
  mem_free(lane);
}
