#include "engine/look_ahead.h"

/* Fetching more for one event would push out what the present one needs. */
enum { TRIPLES_MAX = 16, LISTENERS_MAX = 4 };

enum { TERMS_AHEAD = 3, LISTENERS_AHEAD = 2 };

typedef struct {
  const Triple *first, *end;
} TripleRun;

static TripleRun triples_of(const WeirBatch *batch, size_t item) {
  size_t count = item < batch->items.count ? batch->items.items[item].count : 0;
  if (!count)
    return (TripleRun){0};
  const Triple *first = batch->triples.items + batch->items.items[item].first;
  return (TripleRun){first, first + (count < TRIPLES_MAX ? count : TRIPLES_MAX)};
}

static void fetch_term(const WeirBatch *batch, Term term) {
  if (term_has_entry(term) && !term_entry(term)->imported)
    dict_prefetch(batch->importer, term_entry(term));
}

static void fetch_terms(const WeirBatch *batch, TripleRun run) {
  for (const Triple *triple = run.first; triple != run.end; triple++) {
    if (triple == run.first || triple->s != triple[-1].s)
      fetch_term(batch, triple->s);
    fetch_term(batch, triple->o);
  }
}

static void fetch_listeners(Channel *channel, WeirBatch *batch, TripleRun run) {
  Targets *expected = &channel->expected;
  expected->count = 0;
  for (const Triple *triple = run.first; triple != run.end; triple++) {
    Route *route = channel_route(channel, batch_import(batch, triple->p));
    if (route && selector_is_choosy(&route->by_object))
      selector_find_choosy(&route->by_object, batch_import(batch, triple->o), expected);
    if (route && selector_is_choosy(&route->by_subject))
      selector_find_choosy(&route->by_subject, batch_import(batch, triple->s), expected);
  }
  expected->count = expected->count < LISTENERS_MAX ? expected->count : LISTENERS_MAX;
  VEC_EACH (target, *expected) {
    const Listener *listener = *target;
    __builtin_prefetch(&listener->footprint);
    __builtin_prefetch(&listener->footprint.count);
  }
}

void look_ahead(Foresight foresight, Channel *channel, WeirBatch *batch, size_t item) {
  if (foresight.terms)
    fetch_terms(batch, triples_of(batch, item + TERMS_AHEAD));
  if (!foresight.listeners)
    return;
  VEC_EACH (target, channel->expected)
    footprint_fetch(&((const Listener *)*target)->footprint);
  fetch_listeners(channel, batch, triples_of(batch, item + LISTENERS_AHEAD));
}
