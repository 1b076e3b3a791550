/* The memory that a listener will touch when it is woken.
 *
 * With thousands of statements, an event finds its own out of the cache, and would wait for a dozen
 * blocks in turn. A footprint lets all be fetched together, while the event before is at work. It
 * is only a hint: a block that has moved or been freed costs time, and does no harm. */
#ifndef WEIR_RETE_FOOTPRINT_H
#define WEIR_RETE_FOOTPRINT_H

#include <stddef.h>
#include <stdint.h>

enum { CACHE_LINE = 64, FOOTPRINT_BLOCKS = 5, FOOTPRINT_BLOCK_MAX = 1024 };

typedef struct {
  const char *starts[FOOTPRINT_BLOCKS];
  uint8_t lines[FOOTPRINT_BLOCKS];
  uint8_t count;
} Footprint;

/* What does not fit is left out. */
static inline void footprint_add(Footprint *footprint, const void *start, size_t size) {
  if (footprint->count == FOOTPRINT_BLOCKS || !size)
    return;
  size = (size < FOOTPRINT_BLOCK_MAX ? size : FOOTPRINT_BLOCK_MAX) + (uintptr_t)start % CACHE_LINE;
  footprint->starts[footprint->count] = start;
  footprint->lines[footprint->count++] = (uint8_t)((size + CACHE_LINE - 1) / CACHE_LINE);
}

static inline void footprint_fetch(const Footprint *footprint) {
  for (size_t block = 0; block < footprint->count; block++)
    for (size_t line = 0; line < footprint->lines[block]; line++)
      __builtin_prefetch(footprint->starts[block] + line * CACHE_LINE);
}

#endif
