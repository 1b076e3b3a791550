/* Fetches into the cache what the next events of a batch will need, while this one is at work.
 *
 * Each thing fetched tells where the next one lies, so an event is prepared in stages, one for each
 * event before it: its terms' places in the dictionary, then its listeners, then their footprints.
 * No result depends on any of it. */
#ifndef WEIR_ENGINE_LOOK_AHEAD_H
#define WEIR_ENGINE_LOOK_AHEAD_H

#include "rdf/batch.h"
#include "rete/router.h"

/* With fewer, all stay in the cache anyway. */
enum { MANY_LISTENERS = 256 };

/* Which stages are worth their cost. */
typedef struct {
  bool terms, listeners;
} Foresight;

static inline Foresight foresight_for(const Channel *channel, const Dict *dict) {
  return (Foresight){dict_is_large(dict), channel->listeners >= MANY_LISTENERS};
}

/* Call it before each item is fed. The batch has its importer. */
void look_ahead(Foresight foresight, Channel *channel, WeirBatch *batch, size_t item);

#endif
