/* Property paths, walked from one start at a time.
 *
 * Sequences and alternatives count each route; a repetition reaches each node once (SPARQL 1.1
 * section 18.4). The walk starts from the subject, or from the object if only that is known. */
#include "sparql/exec/automaton.h"
#include "sparql/exec/steps.h"

typedef VEC(Term) Terms;

typedef struct {
  Step step;
  const Source *source;
  const Op *op;
  bool may_be_empty; /* the path matches a route of no steps */
  Table automata;    /* by repetition and direction */
  Table visited;     /* pairs of node and state; their ids are the search's queue */
  Table starts;
  uint32_t current_start;
  bool backwards;
  Term goal;  /* the far end, if it is known */
  Terms ends; /* of the routes from the current start; also a stack while they are found */
  size_t next_end;
} Walk;

static bool keep_walking(Walk *walk, Run *run) {
  return run_tick(run) && run_hold(run, &walk->step,
                                   table_bytes(&walk->visited) + table_bytes(&walk->starts) +
                                       walk->ends.count * sizeof(Term));
}

/* The edges of a link that leave one node, or any if that is 0. */
typedef struct {
  const Path *link;
  bool backwards;
  SourceCursor cursor;
  Term from, to;
} Edges;

static void edges_open(Edges *edges, const Walk *walk, const Path *link, bool backwards,
                       Term from) {
  edges->link = link;
  edges->backwards = backwards;
  Term predicate = link->kind == PATH_LINK ? link->iris[0] : 0;
  source_open(walk->source, (Triple){backwards ? 0 : from, predicate, backwards ? from : 0},
              &edges->cursor);
}

static bool is_excluded(const Path *link, Term predicate) {
  for (size_t i = 0; link->kind == PATH_NEGATED && i < link->iri_count; i++)
    if (link->iris[i] == predicate)
      return true;
  return false;
}

static bool edges_next(Edges *edges, Walk *walk, Run *run) {
  for (Quad quad; source_next(&edges->cursor, &quad) && keep_walking(walk, run);) {
    if (!is_excluded(edges->link, quad.p)) {
      edges->from = edges->backwards ? quad.o : quad.s;
      edges->to = edges->backwards ? quad.s : quad.o;
      return true;
    }
  }
  return false;
}

static Automaton automaton_of(Walk *walk, Run *run, const Path *path, bool backwards) {
  bool is_new;
  uint32_t id = table_insert(&walk->automata, (uint64_t[]){(uintptr_t)path, backwards}, &is_new);
  Automaton *automaton = table_payload(&walk->automata, id);
  if (is_new)
    *automaton = automaton_build(&run->arena, path, backwards);
  return *automaton;
}

static void reach(Walk *walk, Term node, const State *state) {
  bool is_new;
  table_insert(&walk->visited, (uint64_t[]){node, (uintptr_t)state}, &is_new);
}

static void follow_repetition(Walk *walk, Run *run, const Path *path, bool backwards, Term from,
                              Term goal) {
  Automaton automaton = automaton_of(walk, run, path, backwards);
  table_clear(&walk->visited);
  reach(walk, from, automaton.start);
  for (uint32_t id = 1; id <= walk->visited.count && keep_walking(walk, run); id++) {
    Term node = table_key(&walk->visited, id)[0];
    const State *state = (const State *)(uintptr_t)table_key(&walk->visited, id)[1];
    if (state == automaton.accepting && (!goal || node == goal)) {
      VEC_PUSH(walk->ends, node);
      if (goal)
        return;
    }
    for (const Transition *move = state->transitions; move; move = move->next) {
      if (!move->link) {
        reach(walk, node, move->target);
        continue;
      }
      Edges edges;
      for (edges_open(&edges, walk, move->link, move->backwards, node);
           edges_next(&edges, walk, run);)
        reach(walk, edges.to, move->target);
    }
  }
}

static void follow_link(Walk *walk, Run *run, const Path *link, bool backwards, Term from) {
  Edges edges;
  for (edges_open(&edges, walk, link, backwards, from); edges_next(&edges, walk, run);)
    VEC_PUSH(walk->ends, edges.to);
}

/* Pushes the end of each route on `ends`. With a goal, it may leave out the other ends. */
static void follow(Walk *walk, Run *run, const Path *path, bool backwards, Term from, Term goal) {
  switch (path->kind) {
  case PATH_LINK:
  case PATH_NEGATED:
    follow_link(walk, run, path, backwards, from);
    break;
  case PATH_INVERSE:
    follow(walk, run, path->left, !backwards, from, goal);
    break;
  case PATH_ALTERNATIVE:
    follow(walk, run, path->left, backwards, from, goal);
    follow(walk, run, path->right, backwards, from, goal);
    break;
  case PATH_SEQUENCE: {
    Terms *ends = &walk->ends;
    size_t first = ends->count;
    follow(walk, run, backwards ? path->right : path->left, backwards, from, 0);
    size_t middles = ends->count - first;
    for (size_t i = 0; i < middles && run_tick(run); i++)
      follow(walk, run, backwards ? path->left : path->right, backwards, ends->items[first + i],
             goal);
    ends->count -= middles;
    if (middles)
      memmove(ends->items + first, ends->items + first + middles,
              (ends->count - first) * sizeof(Term));
    break;
  }
  default:
    follow_repetition(walk, run, path, backwards, from, goal);
  }
}

/* The number of empty routes from a term to itself, when the term is no node of the graph. Only a
 * constant can stand for such a term: a variable ranges over the graph's nodes. */
static size_t empty_routes(const Path *path, bool starts_at_constant, bool ends_at_constant) {
  switch (path->kind) {
  case PATH_LINK:
  case PATH_NEGATED:
    return 0;
  case PATH_SEQUENCE:
    return starts_at_constant && ends_at_constant
               ? empty_routes(path->left, true, false) * empty_routes(path->right, false, true)
               : 0;
  case PATH_INVERSE:
    return empty_routes(path->left, ends_at_constant, starts_at_constant);
  case PATH_ALTERNATIVE:
    return empty_routes(path->left, starts_at_constant, ends_at_constant) +
           empty_routes(path->right, starts_at_constant, ends_at_constant);
  case PATH_ONE_OR_MORE:
    return (starts_at_constant || ends_at_constant) && empty_routes(path->left, true, false);
  default:
    return starts_at_constant || ends_at_constant;
  }
}

static bool may_be_empty(const Path *path) {
  switch (path->kind) {
  case PATH_LINK:
  case PATH_NEGATED:
    return false;
  case PATH_SEQUENCE:
    return may_be_empty(path->left) && may_be_empty(path->right);
  case PATH_ALTERNATIVE:
    return may_be_empty(path->left) || may_be_empty(path->right);
  case PATH_INVERSE:
  case PATH_ONE_OR_MORE:
    return may_be_empty(path->left);
  default:
    return true;
  }
}

static void add_start(Walk *walk, Term node) {
  bool is_new;
  table_insert(&walk->starts, &node, &is_new);
}

static void add_starts_of_link(Walk *walk, Run *run, const Path *link, bool backwards) {
  Edges edges;
  for (edges_open(&edges, walk, link, backwards, 0); edges_next(&edges, walk, run);)
    add_start(walk, edges.from);
}

/* Adds every node from which the path can take a first step. */
static void add_starts(Walk *walk, Run *run, const Path *path, bool backwards) {
  if (path->kind == PATH_LINK || path->kind == PATH_NEGATED) {
    add_starts_of_link(walk, run, path, backwards);
  } else if (path->kind == PATH_SEQUENCE || path->kind == PATH_ALTERNATIVE) {
    const Path *first = backwards ? path->right : path->left;
    add_starts(walk, run, first, backwards);
    if (path->kind == PATH_ALTERNATIVE || may_be_empty(first))
      add_starts(walk, run, backwards ? path->left : path->right, backwards);
  } else {
    add_starts(walk, run, path->left, backwards != (path->kind == PATH_INVERSE));
  }
}

static bool is_constant(const Run *run, Atom atom) {
  return atom.term || run->is_substituted[atom.var];
}

static void path_open(Step *step, Run *run) {
  static const Path any_link = {.kind = PATH_NEGATED};
  Walk *walk = (Walk *)step;
  const Op *op = walk->op;
  Term subject = run_value(run, op->subject), object = run_value(run, op->object);
  Term start = subject ? subject : object;
  walk->backwards = !subject && object;
  walk->goal = subject ? object : 0;
  walk->current_start = 0;
  walk->ends.count = walk->next_end = 0;
  table_clear(&walk->starts);
  if (start) {
    add_start(walk, start);
    if (!walk->may_be_empty || source_has(walk->source, (Triple){.s = start}) ||
        source_has(walk->source, (Triple){.o = start}))
      return;
    walk->current_start = 1;
    size_t routes =
        empty_routes(op->path, is_constant(run, op->subject), is_constant(run, op->object));
    while (routes-- && keep_walking(walk, run))
      VEC_PUSH(walk->ends, start);
  } else if (walk->may_be_empty) {
    add_starts_of_link(walk, run, &any_link, false);
    add_starts_of_link(walk, run, &any_link, true);
  } else {
    add_starts(walk, run, op->path, false);
  }
}

static bool path_next(Step *step, Run *run) {
  Walk *walk = (Walk *)step;
  const Op *op = walk->op;
  bool is_cycle = atom_is_variable(op->subject) && op->subject.var == op->object.var;
  while (run_tick(run)) {
    if (walk->next_end < walk->ends.count) {
      Term start = *table_key(&walk->starts, walk->current_start);
      Term end = walk->ends.items[walk->next_end++];
      run_undo(run, step->mark);
      if (run_bind_atom(run, op->subject, walk->backwards ? end : start) &&
          run_bind_atom(run, op->object, walk->backwards ? start : end))
        return true;
    } else if (walk->current_start < walk->starts.count) {
      Term start = *table_key(&walk->starts, ++walk->current_start);
      walk->ends.count = walk->next_end = 0;
      follow(walk, run, op->path, walk->backwards, start, is_cycle ? start : walk->goal);
    } else {
      break;
    }
  }
  return false;
}

static void path_free(Step *step) {
  Walk *walk = (Walk *)step;
  table_free(&walk->automata);
  table_free(&walk->visited);
  table_free(&walk->starts);
  VEC_FREE(walk->ends);
}

Step *step_path(Run *run, const Source *source, const Op *path) {
  static const StepType type = {path_open, path_next, path_free};
  Walk *walk = NEW_STEP(run, Walk, &type);
  walk->source = source;
  walk->op = path;
  walk->may_be_empty = may_be_empty(path->path);
  table_init(&walk->automata, 2, sizeof(Automaton));
  table_init(&walk->visited, 2, 0);
  table_init(&walk->starts, 1, 0);
  return &walk->step;
}
