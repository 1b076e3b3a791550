/* Sorting quads by their terms' ids, for bulk loading. */
#ifndef WEIR_STORE_QUAD_SORT_H
#define WEIR_STORE_QUAD_SORT_H

#include "store/key.h"

/* A stable sort by the terms at `positions`, the first being the most significant. `scratch` has
 * room for `count` quads. */
void quads_sort(Quad *quads, Quad *scratch, size_t count, const uint8_t *positions,
                unsigned position_count);

#endif
