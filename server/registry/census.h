/* The shape of a server's own data. All of this is for the tick thread. */
#ifndef WEIR_SERVER_REGISTRY_CENSUS_H
#define WEIR_SERVER_REGISTRY_CENSUS_H

#include "connect/registry/shape.h"
#include "server/state.h"

/* What published events have had, since events pass and leave nothing to look at. */
struct SeenTerms {
  Shape shape;
};

void census_note_events(struct SeenTerms *seen, const char *stream, const WeirBatch *batch);

/* Adds what the store holds now, and the streams that rules feed with what their templates name.
 * The cost follows the number of distinct terms, not of quads. */
void census_take(State *state, Shape *shape);

#endif
