/* The allocator that all of weir's memory comes from. */
#ifndef WEIR_MEMORY_H
#define WEIR_MEMORY_H

#include <stddef.h>

typedef struct {
  void *(*reallocate)(void *block, size_t size); /* as realloc; the size is never 0 */
  void (*release)(void *block);                  /* as free */
  void (*exhausted)(size_t size); /* called when `reallocate` fails; must not return */
} WeirAllocator;

/* For the whole process, before any other call. A NULL member keeps its default: realloc, free
 * and abort. */
void weir_set_allocator(const WeirAllocator *allocator);

#endif
