#include "base/vec.h"

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size) {
  size_t doubled = *capacity ? *capacity * 2 : 4;
  *capacity = doubled > wanted ? doubled : wanted;
  return mem_grow(items, capacity, wanted, item_size);
}
