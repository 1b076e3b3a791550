/* A variable is "tied" at an operator if, of that operator's solutions, only those in which it has
 * a value that leads to the key, or none, can change the statement's rows for that key. */
#include "cluster/keys.h"

#include "base/hash.h"
#include "engine/state.h"
#include "sparql/builtin.h"
#include "sparql/predicates.h"
#include "sparql/scope.h"

enum { CANDIDATES_MAX = 64 };

unsigned key_partition(Term value, unsigned count) {
  return (unsigned)((hash_mix(term_content_hash(value)) >> 32) * count >> 32);
}

static bool routes_equal(const KeyRoute *a, const KeyRoute *b) {
  bool equal = a->stream == b->stream && a->predicate == b->predicate && a->kind == b->kind &&
               a->hop_count == b->hop_count;
  for (size_t i = 0; equal && i < a->hop_count; i++)
    equal = a->hops[i].predicate == b->hops[i].predicate &&
            a->hops[i].is_forward == b->hops[i].is_forward;
  return equal;
}

bool routes_have(const KeyRoutes *routes, const KeyRoute *route) {
  VEC_EACH (each, *routes)
    if (routes_equal(each, route))
      return true;
  return false;
}

void routes_add_new(KeyRoutes *routes, const KeyRoute *route) {
  if (!routes_have(routes, route))
    VEC_PUSH(*routes, *route);
}

static bool is_sliced(const Op *select) {
  return select->skip || select->limit != NO_LIMIT;
}

static bool lists(const Op *op, Var var) {
  VarSet vars = varset_of(op->vars, op->var_count);
  return varset_has(&vars, var);
}

static Op **below_row_operators(Op **place) {
  while ((*place)->kind == OP_FILTER || (*place)->kind == OP_EXTEND)
    place = &(*place)->inputs[0];
  return place;
}

Op *query_top_group(const Statement *query) {
  if (query->kind != STATEMENT_SELECT)
    return NULL;
  Op *op = *below_row_operators(&query->where->inputs[0]);
  return op->kind == OP_GROUP ? op : NULL;
}

/* The part of the statement that partitions run unchanged. */
static Op **divided_part(Statement *statement, bool is_partial) {
  if (is_partial)
    return &query_top_group(statement)->inputs[0];
  return statement->kind == STATEMENT_SELECT ? &statement->where->inputs[0] : &statement->where;
}

Op **key_filter_place(Statement *statement, Var key, bool is_partial) {
  Op **place = divided_part(statement, is_partial);
  for (;;) {
    Op *op = *below_row_operators(place);
    bool keeps_keys_apart = op->kind == OP_GROUP || (op->kind == OP_SELECT && !is_sliced(op));
    if (!keeps_keys_apart || !lists(op, key))
      return place;
    place = &op->inputs[0];
  }
}

/* A variable whose value leads to the key. */
typedef struct {
  Var var;
  Hop hops[HOPS_MAX];
  size_t hop_count;
} Lead;

typedef struct {
  const Statement *statement;
  const QuadClasses *state;
  const Op *filtered;
  VEC(Lead) leads; /* the key is first, and the nearest next */
  KeyRoutes routes;
  VarSet subjects; /* in streams, with the names of events */
  bool has_failed;
} Search;

typedef struct {
  Search *search;
  VarSet tied;
  Atom graph;
  const StreamSource *source; /* of the block that it is in, or NULL */
} Place;

static void add_lead(Search *search, Atom from, Atom to, Hop hop, Lead known) {
  if (!atom_is_variable(from) || !atom_is_variable(to) || to.var != known.var)
    return;
  VEC_EACH (lead, search->leads)
    if (lead->var == from.var)
      return;
  Lead lead = {from.var, {hop}, known.hop_count + 1};
  for (size_t i = 0; i < known.hop_count; i++)
    lead.hops[i + 1] = known.hops[i];
  VEC_PUSH(search->leads, lead);
}

static void find_leads(Search *search) {
  const Dataset *dataset = &search->statement->dataset;
  if (dataset->has_default || dataset->stream_count)
    return;
  TriplePatterns required = {0};
  op_required_triples(search->filtered, false, &required);
  for (size_t i = 0; i < search->leads.count && search->leads.items[i].hop_count < HOPS_MAX; i++) {
    VEC_EACH (each, required) {
      const TriplePattern *triple = *each;
      if (!triple->p.term ||
          quad_classes_cover(search->state, quad_class_of(search->statement, ATOM_NONE, triple)))
        continue;
      add_lead(search, triple->s, triple->o, (Hop){triple->p.term, true}, search->leads.items[i]);
      add_lead(search, triple->o, triple->s, (Hop){triple->p.term, false}, search->leads.items[i]);
    }
  }
  VEC_FREE(required);
}

static bool is_tied(const Place *place, Atom atom, Var var) {
  return atom_is_variable(atom) && atom.var == var && varset_has(&place->tied, var);
}

static void add_route(Search *search, KeyRoute route, const Lead *lead) {
  for (; lead && route.hop_count < lead->hop_count; route.hop_count++)
    route.hops[route.hop_count] = lead->hops[route.hop_count];
  routes_add_new(&search->routes, &route);
}

/* For triple patterns that must all match in one event, whose name may be a variable. */
static void route_event(const Place *place, Term stream, Atom name,
                        const TriplePattern *const *triples, size_t count) {
  Search *search = place->search;
  varset_add_atom(&search->subjects, atom_is_variable(name) ? name : triples[0]->s);
  VEC_EACH (lead, search->leads) {
    if (is_tied(place, name, lead->var)) {
      add_route(search, (KeyRoute){stream, .kind = BY_NAME}, lead);
      return;
    }
    for (RouteKind kind = BY_SUBJECT; kind <= BY_OBJECT; kind++) {
      for (size_t i = 0; i < count; i++) {
        if (is_tied(place, kind == BY_SUBJECT ? triples[i]->s : triples[i]->o, lead->var)) {
          add_route(search, (KeyRoute){stream, triples[i]->p.term, .kind = kind}, lead);
          return;
        }
      }
    }
  }
  add_route(search, (KeyRoute){stream, triples[0]->p.term, .kind = TO_ALL}, NULL);
}

static void visit_event_pattern(const Place *place, Atom name, const Op *pattern) {
  TriplePatterns required = {0};
  op_required_triples(pattern, true, &required);
  if (!required.count || op_any(pattern, op_is_stream, NULL))
    place->search->has_failed = true;
  else
    route_event(place, place->source->stream.term, name, required.items, required.count);
  VEC_FREE(required);
}

/* `triple` is NULL for what may read any triple. */
static void visit_triple(const Place *place, const TriplePattern *triple) {
  Search *search = place->search;
  const Dataset *dataset = &search->statement->dataset;
  const StreamSource *sources = place->source ? place->source : dataset->streams;
  size_t count = place->source ? 1 : atom_is_present(place->graph) ? 0 : dataset->stream_count;
  for (size_t i = 0; i < count; i++) {
    if (triple)
      route_event(place, sources[i].stream.term, ATOM_NONE, &triple, 1);
    else
      add_route(search, (KeyRoute){sources[i].stream.term, .kind = TO_ALL}, NULL);
  }
  if (!place->source &&
      quad_classes_cover(search->state, quad_class_of(search->statement, place->graph, triple)))
    search->has_failed |= !triple || !is_tied(place, triple->s, search->leads.items[0].var);
}

static void visit(void *data, const Op *op);

static void visit_block(Place *place, const Op *block) {
  const Window *window = &block->source.window;
  place->source = &block->source;
  /* Which matches a key keeps depends on all the events that have one for it. */
  if (window->kind == WINDOW_PARTITION)
    place->tied = varset_intersection(place->tied, varset_of(window->keys, window->key_count));
  if (window->kind == WINDOW_NONE || window->kind == WINDOW_PARTITION)
    visit_event_pattern(place, ATOM_NONE, block->inputs[0]);
  else
    visit(place, block->inputs[0]);
}

static void visit(void *data, const Op *op) {
  Place place = *(const Place *)data;
  if (op == place.search->filtered)
    VEC_EACH (lead, place.search->leads)
      varset_add(&place.tied, lead->var);
  if (op->kind == OP_STREAM) {
    visit_block(&place, op);
    return;
  }
  if (op->kind == OP_GRAPH && place.source) {
    visit_event_pattern(&place, op->name, op->inputs[0]);
    return;
  }
  if (op->kind == OP_GRAPH) {
    TriplePatterns required = {0};
    op_required_triples(op->inputs[0], false, &required);
    place.graph = op->name;
    if (!required.count)
      visit_triple(&place, NULL);
    VEC_FREE(required);
  }
  if (op->kind == OP_PATH)
    visit_triple(&place, NULL);
  for (size_t i = 0; op->kind == OP_BGP && i < op->pattern_count; i++)
    visit_triple(&place, &op->patterns[i]);
  if (op->kind == OP_GROUP || op->kind == OP_SELECT)
    place.tied = op->kind == OP_SELECT && is_sliced(op)
                     ? (VarSet){0}
                     : varset_intersection(place.tied, varset_of(op->vars, op->var_count));

  /* What only tests or extends a solution counts for all keys, unless that solution binds one. */
  Place dependent = place;
  if (op->kind == OP_LEFT_JOIN || op->kind == OP_MINUS || (op->expr && expr_has_exists(op->expr)))
    dependent.tied = varset_intersection(place.tied, op_bindings(op->inputs[0]).certain);
  for (size_t i = 0; i < op->input_count; i++)
    visit(i && (op->kind == OP_LEFT_JOIN || op->kind == OP_MINUS) ? &dependent : &place,
          op->inputs[i]);
  expr_each_exists(op->expr, visit, &dependent);
}

/* Whether it has no solution unless a triple is in a STREAM block: any, or one with no window. */
static bool needs_event(const Op *op, bool of_this_tick) {
  if (op->kind == OP_STREAM) {
    TriplePatterns required = {0};
    op_required_triples(op->inputs[0], true, &required);
    bool needs = required.count && (!of_this_tick || op->source.window.kind == WINDOW_NONE);
    VEC_FREE(required);
    return needs;
  }
  if (op->kind == OP_JOIN || op->kind == OP_UNION) {
    size_t needing = 0;
    for (size_t i = 0; i < op->input_count; i++)
      needing += needs_event(op->inputs[i], of_this_tick);
    return op->kind == OP_JOIN ? needing != 0 : needing == op->input_count;
  }
  return op->input_count && (op->kind != OP_GROUP || op->var_count) &&
         needs_event(op->inputs[0], of_this_tick);
}

static bool writes_only_its_own(const Template *template, Var key) {
  for (size_t i = 0; i < template->count; i++)
    if (!atom_is_variable(template->quads[i].s) || template->quads[i].s.var != key)
      return false;
  return true;
}

/* The lower the better; 0 if the routes would send everything everywhere to no purpose. */
static unsigned cost_of(const Search *search, bool is_partial) {
  unsigned kinds = 0;
  VEC_EACH (route, search->routes)
    kinds |= 1U << route->kind;
  /* Where events are copied, only a join between them is divided. */
  if (kinds == 1U << TO_ALL || (kinds >> TO_ALL && varset_count(search->subjects) < 2))
    return 0;
  /* A value, unlike a name or a subject, may be one of very few. */
  return 1 + 16 * (kinds >> TO_ALL) + 8 * is_partial + 2 * (kinds >> BY_OBJECT & 1) +
         (kinds >> BY_SUBJECT & 1);
}

typedef struct {
  const WeirStatement *statement;
  const QuadClasses *state;
  bool may_hop;
  Key best;
  unsigned cost;
} Choice;

static void try_key(Choice *choice, Var key, bool is_partial) {
  Statement *algebra = (Statement *)choice->statement->algebra;
  Search search = {algebra, choice->state, *key_filter_place(algebra, key, is_partial),
                   .has_failed = !writes_only_its_own(&algebra->deletes, key) ||
                                 !writes_only_its_own(&algebra->inserts, key)};
  VarSet certain = op_bindings(search.filtered).certain;
  if (search.has_failed || !varset_has(&certain, key))
    return;
  VEC_PUSH(search.leads, (Lead){.var = key});
  if (choice->may_hop)
    find_leads(&search);
  visit(&(Place){&search, varset_of(&key, 1), ATOM_NONE, NULL}, *divided_part(algebra, is_partial));
  unsigned cost = search.has_failed ? 0 : cost_of(&search, is_partial);
  if (cost && (!choice->cost || cost < choice->cost)) {
    VEC_FREE(choice->best.routes);
    choice->best = (Key){key, is_partial, search.routes};
    choice->cost = cost;
  } else {
    VEC_FREE(search.routes);
  }
  VEC_FREE(search.leads);
}

static void try_keys(Choice *choice, VarSet candidates, bool is_partial) {
  size_t tried = 0;
  VARSET_EACH (var, candidates)
    if (tried++ < CANDIDATES_MAX)
      try_key(choice, var, is_partial);
}

typedef struct {
  const WeirStatement *statement;
  size_t block;
  bool has_had_events;
} BirthCheck;

static void check_birth(void *data, const StreamSource *source, const Op *pattern) {
  (void)pattern;
  BirthCheck *check = data;
  const Channel *channel =
      network_channel(check->statement->program->engine->network, source->stream.term);
  check->has_had_events |=
      source->window.kind != WINDOW_NONE &&
      check->statement->compiled.births.items[check->block].events != channel->events;
  check->block++;
}

bool windows_have_had_events(const WeirStatement *statement) {
  BirthCheck check = {.statement = statement};
  statement_each_source(statement->algebra, check_birth, &check);
  return check.has_had_events;
}

static bool may_be_partial(const WeirStatement *statement) {
  const Statement *algebra = statement->algebra;
  const Compiled *compiled = &statement->compiled;
  const Op *group = query_top_group(algebra);
  if (!group || compiled->streaming.is_per_event ||
      algebra->variable_count + 2 * group->aggregate_count + 1 > STATEMENT_VARIABLES_MAX)
    return false;
  for (const Op *op = algebra->where->inputs[0]; op != group; op = op->inputs[0])
    if (expr_has_exists(op->expr))
      return false;
  for (size_t i = 0; i < group->aggregate_count; i++)
    if (group->aggregates[i].distinct && group->aggregates[i].argument == VAR_NONE)
      return false;
  /* Changes are added up from what the windows hold, so there must be nothing without them. */
  return compiled->outlet->kind.is_whole ||
         (!compiled->streaming.is_stepped && !algebra->where->distinct &&
          needs_event(group->inputs[0], false));
}

static void check_window(void *refusal, const StreamSource *source, const Op *pattern) {
  WindowKind kind = source->window.kind;
  if (kind == WINDOW_NOW || kind == WINDOW_EVENTS || kind == WINDOW_TRIPLES ||
      (!pattern && (kind == WINDOW_PARTITION || kind == WINDOW_NONE)))
    *(const char **)refusal = "has a window that counts the events of a whole stream";
}

static const char *refuse_shape(const WeirStatement *statement, const Uses *uses) {
  const Statement *algebra = statement->algebra;
  const Compiled *compiled = &statement->compiled;
  OutletKind kind = compiled->outlet->kind;
  bool is_per_event = compiled->streaming.is_per_event;
  const char *refusal = NULL;
  statement_each_source(algebra, check_window, (void *)&refusal);
  if (algebra->kind == STATEMENT_VIEW)
    return "is a view";
  if (algebra->kind == STATEMENT_ASK)
    return "asks about all events at once";
  if (uses->emits.count)
    return "emits events, whose order depends on all keys";
  if (refusal)
    return refusal;
  if (uses->sees_every_stream)
    return "sees the events of every stream";
  if (uses->flags & (is_per_event ? BUILTIN_RANDOM : BUILTIN_VOLATILE))
    return "keeps values of NOW(), RAND(), BNODE() or UUID()";
  if (is_per_event ? compiled->mode != WEIR_PER_EVENT : kind.is_whole && !kind.is_gated)
    return "reports its whole result at each change";
  if (kind.is_gated && !kind.is_whole && compiled->outlet->kept.rows.count)
    return "has changes from its registration still to report";
  if (is_per_event && !needs_event(algebra->where, true))
    return "may report on an event that has no key";
  if (algebra->kind == STATEMENT_SELECT)
    return !kind.is_whole && is_sliced(algebra->where) ? "keeps a LIMIT or OFFSET over all rows"
                                                       : NULL;
  if (compiled->mode == WEIR_DSTREAM || compiled->mode == WEIR_CHANGES)
    return "acts on the matches that it loses";
  if (algebra->deletes.is_present && !kind.is_gated && compiled->streaming.has_window)
    return "deletes from a window's matches, which it may do in only one round of a tick";
  return NULL;
}

const char *key_find(const WeirStatement *statement, const Uses *uses, const QuadClasses *state,
                     bool may_hop, Key *out) {
  const char *refusal = refuse_shape(statement, uses);
  if (refusal)
    return refusal;
  Statement *algebra = (Statement *)statement->algebra;
  const Compiled *compiled = &statement->compiled;
  Choice choice = {statement, state, .may_hop = may_hop};
  VarSet candidates = op_bindings(*divided_part(algebra, false)).possible;
  /* Only a whole result can be made distinct afterwards. */
  if (algebra->kind == STATEMENT_SELECT && algebra->where->distinct &&
      !compiled->outlet->kind.is_whole)
    candidates = varset_of(compiled->vars,
                           compiled->visible == compiled->order.width ? compiled->visible : 0);
  try_keys(&choice, candidates, false);
  if (may_be_partial(statement))
    try_keys(&choice, op_bindings(*divided_part(algebra, true)).possible, true);
  *out = choice.best;
  if (choice.cost)
    return NULL;
  return uses->writes.count || quad_classes_overlap(&uses->reads, state)
             ? "has no variable that both divides its events and is the subject of all its state"
             : "has no variable that divides its events and that all its rows and groups keep";
}
