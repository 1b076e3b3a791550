/* A scan that the caller steps, for joins too long to nest calls of store_scan. */
#ifndef WEIR_STORE_CURSOR_H
#define WEIR_STORE_CURSOR_H

#include "store/store.h"
#include "store/tree.h"

/* Holds nothing to free, and lasts until the store changes. */
typedef struct {
  const Tree *tree;        /* NULL once it has ended */
  const Store *restricted; /* NULL unless the store is */
  TreePlace place;
  Key pattern;
  uint8_t index, prefix;
  bool has_gap; /* the column after the prefix is free, and the next one is not */
} StoreCursor;

void store_open(const Store *store, const Quad *pattern, StoreCursor *cursor);

/* False at the end. */
bool store_next(StoreCursor *cursor, Quad *out);

#endif
