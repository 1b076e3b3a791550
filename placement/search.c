/* Giving each copy a node.
 *
 * First, from the sources on, each copy gets the least cost of all that feeds it, for each node
 * that it might be on. Then the copies are placed from the results backwards, cheapest node first.
 * If they form a tree and no node fills up, that first placement is the best. Otherwise the search
 * goes on by branch and bound, for a fixed number of steps. */
#include <math.h>

#include "base/error.h"
#include "base/sort.h"
#include "placement/layout.h"

enum { STEPS_TO_IMPROVE = 200000, STEPS_TO_FIND = 3000000, SITES_EXPLAINED = 12 };

/* Among placements that cost the same, fewer hops win, and then work nearer to the results. */
#define HOP_COST 1e-7
#define MOVED_REPORT_COST 1e-9

typedef struct {
  double load, memory;
} Room;

typedef struct {
  const Site *gate_site;
  double cost; /* infinite if there is no way */
  double arriving;
} Route;

typedef struct {
  Copy *consumer;
  Feed *feed;
  const Site *gate_pin, *gate_site;
} Edge;

typedef struct {
  VEC(Edge *) inputs, outputs;
  const Site *pin, *site;
  double *least; /* by node */
} Slot;

typedef struct {
  Layout *layout;
  const Catalogue *catalogue;
  Slot *slots; /* by copy */
  Room *free;  /* by node */
  double best;
  size_t steps, steps_max;
} Search;

/* Only a weir passes events on, and generated C takes none from outside. */
const Way *layout_ways(Layout *layout, const Site *from) {
  const Catalogue *catalogue = layout->query.catalogue;
  size_t count = catalogue->sites.count;
  layout->ways = layout->ways ? layout->ways : ARENA_ARRAY(layout->arena, Way *, count);
  if (layout->ways[from->index])
    return layout->ways[from->index];
  Way *ways = layout->ways[from->index] = ARENA_ARRAY(layout->arena, Way, count);
  for (size_t i = 0; i < count; i++)
    ways[i].cost = i == from->index ? 0 : INFINITY;
  for (bool has_improved = true; has_improved;) {
    has_improved = false;
    VEC_EACH (link, catalogue->links) {
      double cost = ways[link->from->index].cost + link->cost + HOP_COST;
      if (cost >= ways[link->to->index].cost || link->to->kind == SITE_C ||
          (link->from != from && link->from->kind != SITE_WEIR))
        continue;
      ways[link->to->index] = (Way){cost, link->from};
      has_improved = true;
    }
  }
  return ways;
}

static bool can_gate(const Search *self, const Edge *edge, const Site *site, const Site *next) {
  const Feed *feed = edge->feed;
  const Room *room = &self->free[site->index];
  /* A node that is no weir subscribes to the stream itself, and would get all of it. */
  if (site->kind == SITE_WEIR && next->kind != SITE_WEIR)
    return false;
  return site == edge->gate_pin ||
         (site->operators & CAN_FILTER && !feed->gate_portability.obstacles[site->kind] &&
          feed->rate <= room->load &&
          (site->kind != SITE_C || feed->gate_portability.memory <= room->memory));
}

/* The gate goes where it is running already, or else on the first node that can take it. */
static Route route_of(const Search *self, const Edge *edge, const Site *from, const Site *to) {
  const Feed *feed = edge->feed;
  const Copy *consumer = edge->consumer;
  const Way *ways = layout_ways(self->layout, from);
  Route route = {NULL, ways[to->index].cost, feed->rate};
  bool is_gathering = consumer->role != ROLE_UNIT;
  if (from != to && (consumer->stays || (is_gathering && to->kind != SITE_WEIR)))
    route.cost = INFINITY;
  if (isinf(route.cost))
    return route;
  for (const Site *next = to; feed->gate && next != from; next = ways[next->index].previous)
    if ((!route.gate_site || route.gate_site != edge->gate_pin) &&
        can_gate(self, edge, ways[next->index].previous, next))
      route.gate_site = ways[next->index].previous;
  double before = route.gate_site ? ways[route.gate_site->index].cost : route.cost;
  route.arriving = route.gate_site ? feed->gated_rate : feed->rate;
  route.cost = feed->rate * before + route.arriving * (route.cost - before) +
               (route.gate_site ? feed->rate * route.gate_site->event_cost : 0) +
               (is_gathering ? 0 : route.arriving * to->event_cost) +
               (is_gathering && from != to ? MOVED_REPORT_COST * (1 + feed->rate) : 0);
  return route;
}

static const char *missing_operators(Arena *arena, unsigned missing) {
  Buffer text = {0};
  for (unsigned bit = 0; operator_names[bit]; bit++)
    if (missing >> bit & 1)
      buffer_printf(&text, "%s%s", text.length ? ", " : "the node lacks ", operator_names[bit]);
  return arena_keep(arena, &text);
}

/* Whether the copy fits the node, whatever feeds it. If `why` is not NULL, it is told why not. */
static bool fits(const Search *self, const Copy *copy, const Site *site, const char **why) {
  Arena *arena = self->layout->arena;
  const Site *pin = self->slots[copy->index].pin, *wanted = pin ? pin : copy->wanted;
  unsigned missing = copy->unit ? copy->unit->operators & ~site->operators : 0;
  const char *obstacle = copy->portability.obstacles[site->kind];
  Term absent = 0;
  for (size_t i = 0; copy->unit && i < copy->unit->graphs.count; i++) {
    Term graph = copy->unit->graphs.items[i];
    if (catalogue_holds(self->catalogue, graph) && !terms_have(&site->graphs, graph))
      absent = graph;
  }
  double room = self->free[site->index].memory;
  bool is_too_large = site->kind == SITE_C && !pin && copy->portability.memory > room;
  bool does_fit = (!wanted || wanted == site) && !missing && !obstacle && !absent && !is_too_large;
  if (does_fit || !why)
    return does_fit;
  if (wanted && wanted != site)
    *why = arena_printf(arena, "it is wanted at '%s'", wanted->name);
  else if (missing || obstacle)
    *why = missing ? missing_operators(arena, missing) : arena_printf(arena, "it %s", obstacle);
  else if (absent)
    *why =
        arena_printf(arena, "the node does not hold %s",
                     absent == TERM_DEFAULT_GRAPH ? "the default graph" : term_entry(absent)->text);
  else
    *why = arena_printf(arena, "it needs %.0f bytes, and the node has room for %.0f",
                        copy->portability.memory, room);
  return false;
}

/* The cheapest way to bring one feed to the node. */
static Route least_route(const Search *self, const Edge *edge, const Site *to) {
  if (edge->feed->origin)
    return route_of(self, edge, edge->feed->origin->site, to);
  const double *least = self->slots[edge->feed->producer->index].least;
  Route best = {.cost = INFINITY, .arriving = INFINITY};
  VEC_EACH (from, self->catalogue->sites) {
    if (isinf(least[(*from)->index]))
      continue;
    Route route = route_of(self, edge, *from, to);
    best.cost = fmin(best.cost, route.cost + least[(*from)->index]);
    best.arriving = isinf(route.cost) ? best.arriving : fmin(best.arriving, route.arriving);
  }
  return best;
}

static bool adds_load(const Search *self, const Copy *copy) {
  return copy->role == ROLE_UNIT && !self->slots[copy->index].pin;
}

static double least_cost(const Search *self, const Copy *copy, const Site *site, const char **why) {
  if (!fits(self, copy, site, why))
    return INFINITY;
  Arena *arena = self->layout->arena;
  double cost = 0, load = 0, room = self->free[site->index].load;
  VEC_EACH (edge, self->slots[copy->index].inputs) {
    const Feed *feed = (*edge)->feed;
    Route route = least_route(self, *edge, site);
    if (isinf(route.cost) && why)
      *why = feed->origin ? arena_printf(arena, "no links bring %s here from '%s'",
                                         local_name(feed->stream), feed->origin->site->name)
             : copy->stays || (copy->role != ROLE_UNIT && site->kind != SITE_WEIR)
                 ? arena_printf(arena, "'%s' would have to run here, and cannot",
                                feed->producer->label)
                 : arena_printf(arena, "no links lead here from a node that can run '%s'",
                                feed->producer->label);
    if (isinf(route.cost))
      return INFINITY;
    cost += route.cost;
    load += route.arriving;
  }
  if (!adds_load(self, copy) || load <= room)
    return cost;
  if (why)
    *why = arena_printf(arena, "it takes %g events a second, and the node has room for %g", load,
                        fmax(0, room));
  return INFINITY;
}

static WeirStatus explain(const Search *self, const Copy *copy, Buffer *details, WeirError *error) {
  size_t shown = 0;
  VEC_EACH (site, self->catalogue->sites) {
    const char *why = "";
    if (copy->wanted && copy->wanted != *site)
      continue;
    least_cost(self, copy, *site, &why);
    if (shown++ < SITES_EXPLAINED)
      buffer_printf(details, "  %s: %s\n", (*site)->name, why);
  }
  if (shown > SITES_EXPLAINED)
    buffer_printf(details, "  and %zu more nodes\n", shown - SITES_EXPLAINED);
  return error_set(error, WEIR_UNSUPPORTED, "there is no placement: no node can %s '%.200s'",
                   copy->role == ROLE_UNIT ? "run" : "take the", copy->label);
}

/* Takes the room that an edge needs, or with a sign of -1 gives it back. False if one overflows. */
static bool charge(Search *self, const Edge *edge, double sign) {
  const Feed *feed = edge->feed;
  if (!adds_load(self, edge->consumer))
    return true;
  Room *room = &self->free[self->slots[edge->consumer->index].site->index];
  room->load -= sign * (edge->gate_site ? feed->gated_rate : feed->rate);
  if (edge->gate_site && edge->gate_site != edge->gate_pin) {
    self->free[edge->gate_site->index].load -= sign * feed->rate;
    self->free[edge->gate_site->index].memory -=
        edge->gate_site->kind == SITE_C ? sign * feed->gate_portability.memory : 0;
  }
  return room->load >= -1e-9;
}

/* Settles the edges whose ends both have nodes now, and returns their cost. */
static double settle(Search *self, const Copy *copy, double sign) {
  const Slot *slot = &self->slots[copy->index];
  double cost = 0;
  for (size_t i = 0; i < slot->inputs.count + slot->outputs.count; i++) {
    bool is_input = i < slot->inputs.count;
    Edge *edge = is_input ? slot->inputs.items[i] : slot->outputs.items[i - slot->inputs.count];
    if (is_input && !edge->feed->origin)
      continue;
    if (sign > 0) {
      Route route = route_of(self, edge, is_input ? edge->feed->origin->site : slot->site,
                             self->slots[edge->consumer->index].site);
      edge->gate_site = route.gate_site;
      cost += route.cost;
    }
    cost += charge(self, edge, sign) ? 0 : INFINITY;
  }
  Room *room = &self->free[slot->site->index];
  bool takes_memory = slot->site->kind == SITE_C && !slot->pin;
  room->memory -= takes_memory ? sign * copy->portability.memory : 0;
  return takes_memory && room->memory < 0 ? INFINITY : cost;
}

static void keep_placement(Search *self, double cost) {
  if (isinf(self->best))
    self->steps_max = self->steps + STEPS_TO_IMPROVE;
  self->best = cost;
  VEC_EACH (copy, self->layout->copies) {
    (*copy)->site = self->slots[(*copy)->index].site;
    VEC_EACH (edge, self->slots[(*copy)->index].inputs)
      (*edge)->feed->gate_site = (*edge)->gate_site;
  }
}

typedef struct {
  const Site *site;
  double cost;
} Choice;

static int compare_choices(const void *a, const void *b, void *context) {
  (void)context;
  double one = ((const Choice *)a)->cost, other = ((const Choice *)b)->cost;
  return (one > other) - (one < other);
}

/* The copies from `left` on have their nodes. */
static void place(Search *self, size_t left, double cost) {
  if (!left) {
    keep_placement(self, cost);
    return;
  }
  const Copy *copy = self->layout->copies.items[left - 1];
  Slot *slot = &self->slots[copy->index];
  VEC(Choice) choices = {0};
  VEC_EACH (site, self->catalogue->sites) {
    double total = slot->least[(*site)->index];
    for (size_t i = 0; !isinf(total) && i < slot->outputs.count; i++, self->steps++) {
      const Edge *edge = slot->outputs.items[i];
      total += route_of(self, edge, *site, self->slots[edge->consumer->index].site).cost;
    }
    if (!isinf(total))
      VEC_PUSH(choices, (Choice){*site, total});
  }
  sort_items(choices.items, choices.count, sizeof(Choice), compare_choices, NULL);
  for (size_t i = 0; i < choices.count && self->steps++ < self->steps_max; i++) {
    slot->site = choices.items[i].site;
    double total = cost + settle(self, copy, 1);
    if (total < self->best * (1 - 1e-12))
      place(self, left - 1, total);
    settle(self, copy, -1);
  }
  VEC_FREE(choices);
}

static const Site *running_site(const Search *self, const char *signature) {
  VEC_EACH (part, self->catalogue->parts)
    if (signature && strcmp((*part)->signature, signature) == 0 &&
        ledger_uses(self->catalogue, (*part)->id, self->layout->request->name))
      return (*part)->site;
  return NULL;
}

static void prepare(Search *self, bool reuses) {
  Arena *arena = self->layout->arena;
  self->free = ARENA_ARRAY(arena, Room, self->catalogue->sites.count + 1);
  VEC_EACH (site, self->catalogue->sites)
    self->free[(*site)->index] = (Room){(*site)->capacity, (*site)->memory};
  VEC_EACH (part, self->catalogue->parts) {
    if (!ledger_uses(self->catalogue, (*part)->id, self->layout->request->name))
      continue;
    self->free[(*part)->site->index].load -= (*part)->load;
    self->free[(*part)->site->index].memory -= (*part)->memory;
  }
  self->slots = ARENA_ARRAY(arena, Slot, self->layout->copies.count + 1);
  VEC_EACH (each, self->layout->copies) {
    Copy *copy = *each;
    Slot *slot = &self->slots[copy->index];
    slot->pin = reuses && copy->role == ROLE_UNIT ? running_site(self, copy->signature) : NULL;
    slot->least = ARENA_ARRAY(arena, double, self->catalogue->sites.count + 1);
    VEC_EACH (feed, copy->feeds) {
      Edge *edge = ARENA_NEW(arena, Edge);
      *edge =
          (Edge){copy, feed, .gate_pin = reuses ? running_site(self, feed->gate_signature) : NULL};
      ARENA_PUSH(arena, slot->inputs, edge);
      if (feed->producer)
        ARENA_PUSH(arena, self->slots[feed->producer->index].outputs, edge);
    }
  }
}

WeirStatus layout_search(Layout *layout, bool reuses, Buffer *details, WeirError *error) {
  Search self = {layout, layout->query.catalogue, .best = INFINITY, .steps_max = STEPS_TO_FIND};
  prepare(&self, reuses);
  VEC_EACH (copy, layout->copies) {
    double *least = self.slots[(*copy)->index].least, best = INFINITY;
    VEC_EACH (site, self.catalogue->sites)
      best = fmin(best, least[(*site)->index] = least_cost(&self, *copy, *site, NULL));
    if (isinf(best))
      return explain(&self, *copy, details, error);
  }
  place(&self, layout->copies.count, 0);
  if (!isinf(self.best))
    return WEIR_OK;
  return error_set(error, WEIR_UNSUPPORTED,
                   "%s: each part fits some node, but the nodes' capacities and links do not take "
                   "them all at once",
                   self.steps < self.steps_max ? "there is no placement"
                                               : "no placement was found");
}
