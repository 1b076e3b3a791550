/* A binary heap in a VEC. `precedes(a, b)` compares two items, and the first is at index 0. */
#ifndef WEIR_BASE_HEAP_H
#define WEIR_BASE_HEAP_H

#include "base/vec.h"

/* The item is read more than once. */
#define HEAP_PUSH(heap, item, precedes)                                                            \
  do {                                                                                             \
    VEC_PUSH(heap, item);                                                                          \
    size_t at_ = (heap).count - 1;                                                                 \
    for (; at_ && precedes(item, (heap).items[(at_ - 1) / 2]); at_ = (at_ - 1) / 2)                \
      (heap).items[at_] = (heap).items[(at_ - 1) / 2];                                             \
    (heap).items[at_] = (item);                                                                    \
  } while (0)

/* The heap must not be empty. */
#define HEAP_DROP_FIRST(heap, precedes)                                                            \
  do {                                                                                             \
    __typeof__(*(heap).items) *items_ = (heap).items, last_ = VEC_POP(heap);                       \
    size_t at_ = 0;                                                                                \
    for (size_t child_ = 1; child_ < (heap).count; at_ = child_, child_ = 2 * at_ + 1) {           \
      child_ += child_ + 1 < (heap).count && precedes(items_[child_ + 1], items_[child_]);         \
      if (!precedes(items_[child_], last_))                                                        \
        break;                                                                                     \
      items_[at_] = items_[child_];                                                                \
    }                                                                                              \
    items_[at_] = last_;                                                                           \
  } while (0)

#endif
