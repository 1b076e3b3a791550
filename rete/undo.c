#include "rete/undo.h"

enum { ENTRIES_KEPT = 1 << 16 };

static void restore_number(void *place, const uint64_t *words) {
  *(int64_t *)place = (int64_t)words[0];
}

void undo_set(Undo *undo, int64_t *place, int64_t value) {
  if (undo->is_on)
    *undo_add(undo, restore_number, place, 1) = (uint64_t)*place;
  *place = value;
}

void undo_all(Undo *undo) {
  undo->is_on = false;
  for (size_t i = undo->entries.count; i--;) {
    const UndoEntry *entry = &undo->entries.items[i];
    entry->step(entry->object, undo->words.items + entry->first_word);
  }
  undo_forget(undo);
}

void undo_forget(Undo *undo) {
  undo->is_on = false;
  undo->entries.count = undo->words.count = 0;
  if (UNLIKELY(undo->entries.capacity > ENTRIES_KEPT))
    undo_free(undo);
}

void undo_free(Undo *undo) {
  VEC_FREE(undo->entries);
  VEC_FREE(undo->words);
}
