/* Which views feed themselves. One view feeds another if a quad of its template could match a
 * pattern of the other, going by their constants. */
#include "engine/view.h"
#include "sparql/builtin.h"
#include "sparql/predicates.h"

typedef struct {
  Quad pattern;        /* 0 for anything; as a graph, for any named one */
  const char *barrier; /* what it is read through, if a gain there can be a loss here */
} Reading;

typedef struct {
  size_t to;
  const char *barrier;
} Feed;

typedef struct {
  WeirStatement *statement;
  VEC(Reading) readings;
  VEC(Feed) feeds;
} View;

typedef struct {
  View *view;
  Term graph;
  const char *barrier;
} Place;

static void read_op(Place place, const Op *op);

static Place behind(Place place, const char *barrier) {
  place.barrier = place.barrier ? place.barrier : barrier;
  return place;
}

static void read_triple(Place place, Term s, Term p, Term o) {
  const Dataset *dataset = &place.view->statement->algebra->dataset;
  bool is_merged = place.graph == TERM_DEFAULT_GRAPH && dataset->has_default;
  for (size_t i = 0; i < (is_merged ? dataset->default_count : 1); i++)
    VEC_PUSH(place.view->readings,
             (Reading){{s, p, o, is_merged ? dataset->defaults[i] : place.graph}, place.barrier});
}

static void read_path(Place place, const Path *path) {
  if (path->kind == PATH_LINK)
    read_triple(place, 0, path->iris[0], 0);
  else if (path->kind == PATH_NEGATED)
    read_triple(place, 0, 0, 0);
  if (path->left)
    read_path(place, path->left);
  if (path->right)
    read_path(place, path->right);
}

static void read_expr(Place place, const Expr *expr, bool must_hold) {
  if (expr->kind == EXPR_EXISTS)
    read_op(must_hold ? place : behind(place, "negation"), expr->pattern);
  for (size_t i = 0; expr->kind == EXPR_CALL && i < expr->arg_count; i++)
    read_expr(place, expr->args[i], must_hold && expr->builtin->kind == CALL_AND);
}

static void read_op(Place place, const Op *op) {
  if (op->kind == OP_STREAM)
    return;
  for (size_t i = 0; i < op->pattern_count; i++)
    read_triple(place, op->patterns[i].s.term, op->patterns[i].p.term, op->patterns[i].o.term);
  if (op->kind == OP_PATH) {
    read_path(place, op->path);
    /* A path of no steps between variables matches every node. */
    if (!op->subject.term && !op->object.term && path_has_empty_step(op->path) &&
        !path_is_anchored(place.view->statement->algebra, op))
      read_triple(place, 0, 0, 0);
  } else if (op->kind == OP_GRAPH) {
    place.graph = op->name.term;
  } else if (op->kind == OP_GROUP) {
    place = behind(place, "an aggregate");
  } else if (select_is_sliced(op)) {
    place = behind(place, "LIMIT or OFFSET");
  }
  if (op->expr)
    read_expr(place, op->expr, op->kind == OP_FILTER);
  const char *right = op->kind == OP_MINUS       ? "negation (MINUS)"
                      : op->kind == OP_LEFT_JOIN ? "negation (OPTIONAL)"
                                                 : NULL;
  for (size_t i = 0; i < op->input_count; i++)
    read_op(i ? behind(place, right) : place, op->inputs[i]);
}

static bool may_match(const QuadPattern *head, const Quad *pattern) {
  const Term written[] = {head->s.term, head->p.term, head->o.term};
  const Term read[] = {pattern->s, pattern->p, pattern->o};
  for (size_t i = 0; i < COUNT_OF(written); i++)
    if (written[i] && read[i] && written[i] != read[i])
      return false;
  Term graph = atom_is_present(head->graph) ? head->graph.term : TERM_DEFAULT_GRAPH;
  return pattern->g ? graph == pattern->g : graph != TERM_DEFAULT_GRAPH;
}

static void find_feed(View *from, const View *to, size_t to_index) {
  const Template *heads = &from->statement->algebra->construct;
  Feed feed = {SIZE_MAX, NULL};
  VEC_EACH (reading, to->readings)
    for (size_t i = 0; i < heads->count; i++)
      if (may_match(&heads->quads[i], &reading->pattern))
        feed = (Feed){to_index, feed.barrier ? feed.barrier : reading->barrier};
  if (feed.to != SIZE_MAX)
    VEC_PUSH(from->feeds, feed);
}

/* Sets `reached` for the views that `start` feeds, through any number of others. */
static void find_reached(const View *views, size_t start, bool *reached) {
  VEC(size_t) stack = {0};
  VEC_PUSH(stack, start);
  while (stack.count) {
    const View *view = &views[VEC_POP(stack)];
    VEC_EACH (feed, view->feeds) {
      if (!reached[feed->to])
        VEC_PUSH(stack, feed->to);
      reached[feed->to] = true;
    }
  }
  VEC_FREE(stack);
}

static WeirStatus check_barriers(const View *views, size_t count, const bool *reaches,
                                 const WeirProgram *added, WeirError *error) {
  for (size_t from = 0; from < count; from++) {
    VEC_EACH (feed, views[from].feeds) {
      if (!feed->barrier || !reaches[feed->to * count + from])
        continue;
      size_t blamed = feed->to;
      for (size_t i = 0; i < count && views[blamed].statement->program != added; i++)
        if (reaches[from * count + i] && reaches[i * count + from])
          blamed = i;
      const Statement *statement = views[blamed].statement->algebra;
      return script_error(statement->script, statement->offset, error, WEIR_BAD_INPUT,
                          "recursion through %s has no one answer: the view '%s' reads in that way "
                          "what '%s' derives, and feeds it",
                          feed->barrier, views[feed->to].statement->algebra->name,
                          views[from].statement->algebra->name);
    }
  }
  return WEIR_OK;
}

/* A view that is already running moves its counts from the one kind to the other. */
static void make_recursive(WeirEngine *engine, WeirStatement *view) {
  if (view->compiled.outlet)
    view_count_all(engine, view, -1);
  undo_set(&engine->network->undo, &view->is_recursive, true);
  if (view->compiled.outlet)
    view_count_all(engine, view, 1);
}

WeirStatus views_find_cycles(WeirEngine *engine, const WeirProgram *added, WeirError *error) {
  VEC(View) views = {0};
  STATEMENTS_EACH (statement, engine)
    if ((*statement)->algebra->kind == STATEMENT_VIEW && !(*statement)->is_muted)
      VEC_PUSH(views, (View){.statement = *statement});
  size_t count = views.count;
  VEC_EACH (view, views)
    read_op((Place){.view = view, .graph = TERM_DEFAULT_GRAPH}, view->statement->algebra->where);
  for (size_t i = 0; i < count * count; i++)
    find_feed(&views.items[i / count], &views.items[i % count], i % count);
  bool *reaches = mem_zalloc(count * count + 1, sizeof *reaches);
  for (size_t i = 0; i < count; i++)
    find_reached(views.items, i, reaches + i * count);
  WeirStatus status = check_barriers(views.items, count, reaches, added, error);
  for (size_t i = 0; i < count; i++) {
    if (status == WEIR_OK && reaches[i * count + i] && !views.items[i].statement->is_recursive)
      make_recursive(engine, views.items[i].statement);
    VEC_FREE(views.items[i].readings);
    VEC_FREE(views.items[i].feeds);
  }
  mem_free(reaches);
  VEC_FREE(views);
  return status;
}
