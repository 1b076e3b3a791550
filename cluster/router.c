#include "cluster/router.h"

#include "base/divisor.h"
#include "base/hash.h"
#include "engine/state.h"
#include "rdf/calendar.h"

/* The same closes hold all the events of one cell of time, so one of them can stand for all. */
typedef struct {
  WeirDuration cell_size;
  int64_t cell;
  bool has_cell;
} Presence;

struct EventRouter {
  const Part *part;
  const Store *store;
  unsigned count;
  Partitions all;
  Table first_route;  /* from a stream and a predicate, to 1 + an index in the part's routes */
  size_t *next_route; /* likewise */
  Table presences;    /* by stream */
};

static void add_steps(void *data, const StreamSource *source, const Op *pattern) {
  (void)pattern;
  EventRouter *self = data;
  const Window *window = &source->window;
  if (window->kind != WINDOW_RANGE || !window->step)
    return;
  uint32_t id = table_insert(&self->presences, &source->stream.term, &(bool){false});
  Presence *presence = table_payload(&self->presences, id);
  const WeirDuration spans[] = {window->size, window->step, window->delay};
  for (size_t i = 0; i < COUNT_OF(spans); i++)
    presence->cell_size = common_divisor(presence->cell_size, spans[i]);
}

EventRouter *event_router_new(const Part *part, unsigned count, const Store *store) {
  EventRouter *self = MEM_NEW(EventRouter);
  *self = (EventRouter){part, store, count, .all = UINT64_MAX >> (64 - count)};
  table_init(&self->first_route, 2, sizeof(size_t));
  table_init(&self->presences, 1, sizeof(Presence));
  self->next_route = mem_zalloc(part->routes.count + 1, sizeof(size_t));
  for (size_t i = 0; i < part->routes.count; i++) {
    const Term key[] = {part->routes.items[i].stream, part->routes.items[i].predicate};
    uint32_t id = table_insert(&self->first_route, key, &(bool){false});
    size_t *first = table_payload(&self->first_route, id);
    self->next_route[i] = *first;
    *first = i + 1;
  }
  for (size_t i = 0; part->split == SPLIT_BY_KEY && i < part->members.count; i++)
    statement_each_source(part->members.items[i]->statement->algebra, add_steps, self);
  return self;
}

void event_router_free(EventRouter *router) {
  if (!router)
    return;
  table_free(&router->first_route);
  table_free(&router->presences);
  mem_free(router->next_route);
  mem_free(router);
}

typedef struct {
  const EventRouter *router;
  const KeyRoute *route;
  size_t hop;
  Partitions found;
} Walk;

static Partitions follow(const EventRouter *self, const KeyRoute *route, size_t hop, Term value);

static bool follow_quad(void *data, const Quad *quad) {
  Walk *walk = data;
  Term next = walk->route->hops[walk->hop].is_forward ? quad->o : quad->s;
  walk->found |= follow(walk->router, walk->route, walk->hop + 1, next);
  return walk->found != walk->router->all;
}

static Partitions follow(const EventRouter *self, const KeyRoute *route, size_t hop, Term value) {
  if (route->kind == TO_ALL)
    return self->all;
  if (hop == route->hop_count)
    return (Partitions)1 << key_partition(value, self->count);
  Hop step = route->hops[hop];
  Quad pattern = {step.is_forward ? value : 0, step.predicate, step.is_forward ? 0 : value,
                  TERM_DEFAULT_GRAPH};
  Walk walk = {self, route, hop, 0};
  store_scan(self->store, &pattern, follow_quad, &walk);
  return walk.found;
}

static size_t first_route(const EventRouter *self, Term stream, Term predicate) {
  uint32_t id = table_find(&self->first_route, (const Term[]){stream, predicate});
  return id ? *(const size_t *)table_payload(&self->first_route, id) : 0;
}

/* Most events have one subject, which every route by subject would hash again. */
static Partitions route_triple(const EventRouter *self, size_t first, const Triple *triple,
                               Term *routed_subject) {
  Partitions found = 0;
  for (size_t at = first; at; at = self->next_route[at - 1]) {
    const KeyRoute *route = &self->part->routes.items[at - 1];
    bool is_plain = route->kind == BY_SUBJECT && !route->hop_count;
    if (route->kind == BY_NAME || (is_plain && triple->s == *routed_subject))
      continue;
    *routed_subject = is_plain ? triple->s : *routed_subject;
    found |= follow(self, route, 0, route->kind == BY_SUBJECT ? triple->s : triple->o);
  }
  return found;
}

Partitions event_router_targets(const EventRouter *router, const Event *event, uint64_t number) {
  if (!terms_cover(&router->part->streams, event->stream))
    return 0;
  if (router->part->split != SPLIT_BY_KEY)
    return (Partitions)1 << hash_mix(number) % router->count;
  Partitions found = 0;
  size_t of_any = first_route(router, event->stream, 0);
  for (size_t at = of_any; at; at = router->next_route[at - 1])
    if (router->part->routes.items[at - 1].kind == BY_NAME)
      found |= follow(router, &router->part->routes.items[at - 1], 0, event->name);
  Term routed_subject = 0;
  for (const Triple *triple = event->triples; triple < event->triples + event->count; triple++) {
    found |= route_triple(router, of_any, triple, &routed_subject);
    found |= route_triple(router, first_route(router, event->stream, triple->p), triple,
                          &routed_subject);
  }
  return found;
}

Partitions event_router_bystanders(EventRouter *router, const Event *event, bool is_from_close,
                                   Partitions targets) {
  uint32_t id = router->presences.count ? table_find(&router->presences, &event->stream) : 0;
  if (!id || event->time == WEIR_NO_TIME)
    return 0;
  Presence *presence = table_payload(&router->presences, id);
  int64_t cell = floor_divide(event->time - is_from_close, presence->cell_size);
  Partitions untold = presence->has_cell && cell == presence->cell ? 0 : router->all & ~targets;
  presence->cell = cell;
  presence->has_cell = true;
  return untold;
}

void event_router_restart(EventRouter *router) {
  TABLE_EACH (id, &router->presences)
    ((Presence *)table_payload(&router->presences, id))->has_cell = false;
}
