/* The allocator that all of weir's memory comes from. */
#ifndef WEIR_MEMORY_H
#define WEIR_MEMORY_H

#include <stddef.h>

typedef struct {
  void *(*reallocate)(void *block, size_t size); /* as realloc; the size is never 0 */
  void (*release)(void *block);                  /* as free */
  void (*exhausted)(size_t size); /* called when even the reserve is too little; must not return */
  size_t (*size_of)(void *block); /* as malloc_usable_size. The limit "memory" needs it */
  /* Bytes that are held back. When `reallocate` fails they are released, and the call that is under
   * way uses them to finish, or to undo its work and return WEIR_LIMIT. Inputs are then refused
   * until the reserve can be had again. */
  size_t reserve;
} WeirAllocator;

/* For the whole process, before any other call. A NULL member keeps its default: realloc, free,
 * abort, and with the C library's realloc, its malloc_usable_size if it is GNU's. */
void weir_set_allocator(const WeirAllocator *allocator);

#endif
