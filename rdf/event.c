#include "rdf/event.h"

Event event_copy(const Event *event, Triple *room) {
  Event copy = *event;
  copy.triples = room;
  copy.meta = room + event->count;
  for (size_t i = 0; i < event->count; i++)
    room[i] = event->triples[i];
  for (size_t i = 0; i < event->meta_count; i++)
    room[event->count + i] = event->meta[i];
  return copy;
}

static void retain_triples(const Triple *triples, size_t count) {
  for (size_t i = 0; i < count; i++)
    terms_retain((const Term[]){triples[i].s, triples[i].p, triples[i].o}, 3);
}

static void release_triples(Dict *dict, const Triple *triples, size_t count) {
  for (size_t i = 0; i < count; i++)
    terms_release(dict, (const Term[]){triples[i].s, triples[i].p, triples[i].o}, 3);
}

void event_retain(const Event *event) {
  term_retain(event->name);
  retain_triples(event->triples, event->count);
  retain_triples(event->meta, event->meta_count);
}

void event_release(Dict *dict, const Event *event) {
  term_release(dict, event->name);
  release_triples(dict, event->triples, event->count);
  release_triples(dict, event->meta, event->meta_count);
}
