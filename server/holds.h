/* How far each output has its notes on disk. Later ones are kept past the usual limits of history,
 * in checkpoints and through a recovery, so that a crash cannot cut any off. */
#ifndef WEIR_SERVER_HOLDS_H
#define WEIR_SERVER_HOLDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One thread at a time moves it, and any may read it. */
typedef struct {
  _Atomic uint64_t topic, position;
} Hold;

/* All zero holds nothing. */
typedef struct {
  Hold *items;
  size_t count;
  uint64_t bytes_max; /* of one topic's notes, should a spool not get on */
} Holds;

static inline void hold_move(Hold *hold, uint64_t topic, uint64_t position) {
  if (hold->topic != topic) {
    hold->position = 0;
    hold->topic = topic;
  }
  hold->position = position;
}

/* Whether the topic's note at that position is needed, with `bytes` of notes from there on. */
static inline bool holds_need(const Holds *holds, uint64_t topic, uint64_t position,
                              uint64_t bytes) {
  for (size_t i = 0; i < holds->count; i++)
    if (holds->items[i].topic == topic && holds->items[i].position < position)
      return bytes <= holds->bytes_max;
  return false;
}

#endif
