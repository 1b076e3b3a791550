/* A queue of rows in order of their stamps; rows with equal stamps keep their order of arrival.
 * It does not retain terms. Set `width` and leave the rest zero. */
#ifndef WEIR_RETE_RING_H
#define WEIR_RETE_RING_H

#include "base/table.h"

typedef struct {
  uint64_t *words; /* each entry is a stamp and then a row */
  uint32_t head, count;
  uint32_t capacity; /* 0 or a power of two */
  uint32_t width;
} Ring;

static inline uint64_t *ring_entry(const Ring *ring, uint32_t index) {
  return ring->words + (size_t)((ring->head + index) & (ring->capacity - 1)) * (ring->width + 1);
}

static inline int64_t ring_stamp(const Ring *ring, uint32_t index) {
  return (int64_t)*ring_entry(ring, index);
}

static inline const uint64_t *ring_row(const Ring *ring, uint32_t index) {
  return ring_entry(ring, index) + 1;
}

void ring_free(Ring *ring);

/* Returns the row's index. Costs the number of rows between it and the nearer end. */
uint32_t ring_insert(Ring *ring, int64_t stamp, const uint64_t *row);
void ring_remove(Ring *ring, uint32_t index);

void ring_push_front(Ring *ring, int64_t stamp, const uint64_t *row);
void ring_pop_front(Ring *ring);

#endif
