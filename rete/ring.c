#include "rete/ring.h"

#include "base/memory.h"

enum { SHRINKS_FROM = 1024 };

void ring_free(Ring *ring) {
  mem_free(ring->words);
  *ring = (Ring){.width = ring->width};
}

static void resize(Ring *ring, uint32_t capacity) {
  size_t entry_words = ring->width + 1;
  uint64_t *words = mem_resize(NULL, capacity, entry_words * sizeof *words);
  for (uint32_t i = 0; i < ring->count; i++)
    words_copy(words + i * entry_words, ring_entry(ring, i), entry_words);
  mem_free(ring->words);
  *ring = (Ring){words, 0, ring->count, capacity, ring->width};
}

static void make_room(Ring *ring) {
  if (UNLIKELY(ring->count == ring->capacity))
    resize(ring, ring->capacity ? ring->capacity * 2 : 2);
}

static void write_entry(Ring *ring, uint32_t index, int64_t stamp, const uint64_t *row) {
  uint64_t *entry = ring_entry(ring, index);
  *entry = (uint64_t)stamp;
  words_copy(entry + 1, row, ring->width);
}

static void move_entry(Ring *ring, uint32_t to, uint32_t from) {
  words_copy(ring_entry(ring, to), ring_entry(ring, from), ring->width + 1);
}

uint32_t ring_insert(Ring *ring, int64_t stamp, const uint64_t *row) {
  make_room(ring);
  uint32_t index = ring->count++;
  bool is_late = index && ring_stamp(ring, index - 1) > stamp;
  if (UNLIKELY(is_late) && ring_stamp(ring, index / 2) > stamp) {
    ring->head--;
    for (index = 0; ring_stamp(ring, index + 1) <= stamp; index++)
      move_entry(ring, index, index + 1);
  } else if (UNLIKELY(is_late)) {
    for (; ring_stamp(ring, index - 1) > stamp; index--)
      move_entry(ring, index, index - 1);
  }
  write_entry(ring, index, stamp, row);
  return index;
}

void ring_remove(Ring *ring, uint32_t index) {
  for (ring->count--; index < ring->count; index++)
    move_entry(ring, index, index + 1);
}

void ring_push_front(Ring *ring, int64_t stamp, const uint64_t *row) {
  make_room(ring);
  ring->head--;
  ring->count++;
  write_entry(ring, 0, stamp, row);
}

void ring_pop_front(Ring *ring) {
  ring->head++;
  ring->count--;
  if (UNLIKELY(ring->capacity >= SHRINKS_FROM && ring->count < ring->capacity / 8))
    resize(ring, ring->capacity / 2);
}
