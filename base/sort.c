#include "base/sort.h"

#include <string.h>

#include "base/memory.h"

typedef struct {
  size_t size;
  SortCompare compare;
  void *context;
  char *spare; /* room for half the items */
} Sorter;

static void merge_sort(const Sorter *sorter, char *items, size_t count) {
  if (count < 2)
    return;
  size_t size = sorter->size;
  char *right = items + count / 2 * size;
  const char *end = items + count * size;
  merge_sort(sorter, items, count / 2);
  merge_sort(sorter, right, count - count / 2);
  if (sorter->compare(right - size, right, sorter->context) <= 0)
    return;
  const char *left = memcpy(sorter->spare, items, (size_t)(right - items));
  const char *left_end = left + (right - items);
  for (; left < left_end && right < end; items += size) {
    if (sorter->compare(left, right, sorter->context) <= 0) {
      memcpy(items, left, size);
      left += size;
    } else {
      memcpy(items, right, size);
      right += size;
    }
  }
  memcpy(items, left, (size_t)(left_end - left));
}

void sort_items(void *items, size_t count, size_t size, SortCompare compare, void *context) {
  _Alignas(16) char small[1024];
  size_t spare_size = count / 2 * size;
  Sorter sorter = {size, compare, context,
                   spare_size <= sizeof small ? small : mem_alloc(spare_size)};
  merge_sort(&sorter, items, count);
  if (sorter.spare != small)
    mem_free(sorter.spare);
}
