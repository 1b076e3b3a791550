/* Growable arrays. All zero is an empty one. Growing moves the items. The macros read their
 * first argument more than once. */
#ifndef WEIR_BASE_VEC_H
#define WEIR_BASE_VEC_H

#include <stddef.h>

#include "base/memory.h"

#define VEC(Type)                                                                                  \
  struct {                                                                                         \
    Type *items;                                                                                   \
    size_t count, capacity;                                                                        \
  }

RETURNS_NONNULL void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* Makes room for `extra` more items. */
#define VEC_RESERVE(vec, extra)                                                                    \
  ((void)(UNLIKELY((vec).count + (extra) > (vec).capacity) &&                                      \
          ((vec).items = vec_grow((vec).items, &(vec).capacity, (vec).count + (extra),             \
                                  sizeof(__typeof__(*(vec).items))))))

/* The item must not mention `vec.count` or lie in `vec`. */
#define VEC_PUSH(vec, ...) (VEC_RESERVE(vec, 1), (void)((vec).items[(vec).count++] = (__VA_ARGS__)))
#define VEC_LAST(vec) ((vec).items[(vec).count - 1])
#define VEC_POP(vec) ((vec).items[--(vec).count])
#define VEC_FREE(vec)                                                                              \
  (mem_free((vec).items), (vec).items = NULL, (void)((vec).count = (vec).capacity = 0))

/* `each` points at the items in turn. The array must not grow meanwhile. */
#define VEC_EACH(each, vec)                                                                        \
  for (__typeof__(*(vec).items) *each = (vec).items; (each) && (each) < (vec).items + (vec).count; \
       (each)++)

/* Removes every item equal to `value`, keeping the order of the others. */
#define VEC_REMOVE(vec, value)                                                                     \
  do {                                                                                             \
    size_t kept_ = 0;                                                                              \
    for (size_t at_ = 0; at_ < (vec).count; at_++)                                                 \
      if ((vec).items[at_] != (value))                                                             \
        (vec).items[kept_++] = (vec).items[at_];                                                   \
    (vec).count = kept_;                                                                           \
  } while (0)

#endif
