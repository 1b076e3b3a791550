/* The log that takes a transaction back.
 *
 * Only the sources of the network are logged: the store, windows, timers and stamps. Undoing them
 * sends the inverse changes through every other node. Logged terms need no reference, because the
 * dictionary is swept only between transactions. */
#ifndef WEIR_RETE_UNDO_H
#define WEIR_RETE_UNDO_H

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

typedef void (*UndoStep)(void *object, const uint64_t *words);

typedef struct {
  UndoStep step;
  void *object;
  size_t first_word;
} UndoEntry;

typedef struct {
  bool is_on;
  VEC(UndoEntry) entries;
  VEC(uint64_t) words;
} Undo;

/* Returns room for the words that `step` will be given. The log must be on. */
static inline uint64_t *undo_add(Undo *undo, UndoStep step, void *object, size_t count) {
  VEC_PUSH(undo->entries, (UndoEntry){step, object, undo->words.count});
  VEC_RESERVE(undo->words, count + 1);
  undo->words.count += count;
  return undo->words.items + undo->words.count - count;
}

/* Changes a number that will not move, and logs its old value. */
void undo_set(Undo *undo, int64_t *place, int64_t value);

/* Both turn the log off and empty it. undo_all first runs its steps, the latest first. */
void undo_all(Undo *undo);
void undo_forget(Undo *undo);

void undo_free(Undo *undo);

#endif
