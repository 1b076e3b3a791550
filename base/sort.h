/* Sorting with a context, which C11's qsort lacks. */
#ifndef WEIR_BASE_SORT_H
#define WEIR_BASE_SORT_H

#include <stddef.h>

typedef int (*SortCompare)(const void *a, const void *b, void *context);

/* Stable. Allocates nothing for a few small items. */
void sort_items(void *items, size_t count, size_t size, SortCompare compare, void *context);

#endif
