/* The operators that combine and test solutions. */
#include "engine/provenance/search.h"

#include "sparql/builtin.h"
#include "sparql/scope.h"

enum { UNKNOWN_SIZE = 1 << 20 };

void search_free(Search *search) {
  arena_free(&search->arena);
  expr_context_free(&search->expr);
  VEC_FREE(search->found);
}

static void copy_row(const Search *search, Term *to, const Term *from) {
  size_t size = search->statement->variable_count * sizeof(Term);
  if (from)
    memcpy(to, from, size);
  else
    memset(to, 0, size);
}

Term *search_row(Search *search, const Term *row) {
  Term *copy = arena_alloc(&search->arena, search->statement->variable_count * sizeof(Term));
  copy_row(search, copy, row);
  return copy;
}

Solution *search_solution(Search *search, const Term *row, const Clue *clue) {
  Solution *solution = arena_alloc(
      &search->arena, sizeof *solution + search->statement->variable_count * sizeof *row);
  solution->next = NULL;
  solution->clue = clue;
  copy_row(search, solution->row, row);
  return solution;
}

bool search_agree(const Search *search, const Term *a, const Term *b) {
  for (size_t var = 0; var < search->statement->variable_count; var++)
    if (a[var] && b[var] && a[var] != b[var])
      return false;
  return true;
}

const Clue *clue_both(Search *search, const Clue *a, const Clue *b) {
  if (!a || !b)
    return a ? a : b;
  Clue *both = arena_alloc(&search->arena, sizeof *both);
  both->kind = CLUE_BOTH;
  both->newest = a->newest > b->newest ? a->newest : b->newest;
  both->parts[0] = a;
  both->parts[1] = b;
  return both;
}

const Clue *clue_of_event(Search *search, const Member *event) {
  Clue *clue = arena_alloc(&search->arena, sizeof *clue);
  *clue = (Clue){CLUE_EVENT, event->origin.number, .event = event};
  return clue;
}

Shadow *search_shadow(const Search *search, const StreamSource *source) {
  for (size_t i = 0; i < search->block_count; i++)
    if (search->blocks[i].source == source)
      return search->blocks[i].shadow;
  return NULL;
}

static void overlay(const Search *search, Term *to, const Term *from) {
  for (size_t var = 0; var < search->statement->variable_count; var++)
    to[var] = from[var] ? from[var] : to[var];
}

static void absorb(Search *search, Solution *into, const Solution *other) {
  overlay(search, into->row, other->row);
  into->clue = clue_both(search, into->clue, other->clue);
}

typedef struct {
  Search *search;
  const Site *site;
  const Clue *clue;
} Evaluating;

static const Solution *newest_of(const Solution *solutions) {
  const Solution *newest = solutions;
  for (; solutions; solutions = solutions->next)
    if (solutions->clue && newest->clue && solutions->clue->newest > newest->clue->newest)
      newest = solutions;
  return newest;
}

/* One match is reason enough. */
static bool exists(void *data, const Expr *expr, const Term *row) {
  Evaluating *evaluating = data;
  Site site = *evaluating->site;
  site.outer = row;
  const Solution *match = newest_of(search_solve(evaluating->search, expr->pattern, &site, row));
  if (match)
    evaluating->clue = clue_both(evaluating->search, evaluating->clue, match->clue);
  return match;
}

/* The solution gains the clues of each EXISTS that holds. */
static Term evaluate(Search *search, const Expr *expr, const Site *site, Solution *solution,
                     bool as_test) {
  Evaluating evaluating = {search, site, solution->clue};
  ExprContext *context = &search->expr;
  void *enclosing = context->exists_data;
  context->dict = search->engine->dict;
  context->now = search->engine->transaction.time;
  context->exists = exists;
  context->exists_data = &evaluating;
  Term value = as_test ? term_boolean(expr_test(expr, solution->row, context))
                       : expr_evaluate(expr, solution->row, context);
  context->exists_data = enclosing;
  solution->clue = evaluating.clue;
  return value;
}

/* A random draw cannot be repeated, so it is taken to have passed. */
static bool passes(Search *search, const Expr *expr, const Site *site, Solution *solution) {
  return !expr || evaluate(search, expr, site, solution, true) == TERM_TRUE ||
         expr_flags(expr) & BUILTIN_RANDOM;
}

/* About how many triples the first scan of the operator will find. */
static size_t search_estimate(Search *search, const Op *op, const Site *site, const Term *hints) {
  size_t least = UNKNOWN_SIZE;
  Site inside = *site;
  switch (op->kind) {
  case OP_BGP:
    search_guide(search, op, site, hints, &least);
    return op->pattern_count ? least : 1;
  case OP_VALUES:
    return op->row_count;
  case OP_PATH:
    return atom_value(op->subject, hints) || atom_value(op->object, hints) ? least >> 10 : least;
  case OP_STREAM:
    inside = (Site){.is_in_stream = true, .shadow = search_shadow(search, &op->source)};
    break;
  case OP_GRAPH:
    if (site->is_in_stream && atom_value(op->name, hints))
      return 1;
    break;
  default:
    break;
  }
  for (size_t i = 0; i < (op->kind == OP_JOIN ? op->input_count : op->input_count != 0); i++) {
    size_t estimate = search_estimate(search, op->inputs[i], &inside, hints);
    least = estimate < least ? estimate : least;
  }
  return least;
}

/* Joins the first `count` of the inputs, which it reorders, the cheapest first. */
static Solution *join(Search *search, Op **inputs, size_t count, const Site *site,
                      const Term *hints) {
  if (count == 1)
    return search_solve(search, inputs[0], site, hints);
  size_t best = 0, least = SIZE_MAX;
  for (size_t i = 0; i < count && least > 1; i++) {
    size_t estimate = search_estimate(search, inputs[i], site, hints);
    best = estimate < least ? i : best;
    least = estimate < least ? estimate : least;
  }
  Op *first = inputs[best];
  inputs[best] = inputs[count - 1];
  inputs[count - 1] = first;
  Solutions out = {0};
  SOLUTIONS_EACH (left, search_solve(search, first, site, hints)) {
    Term *narrowed = search_row(search, hints);
    overlay(search, narrowed, left->row);
    SOLUTIONS_EACH (right, join(search, inputs, count - 1, site, narrowed)) {
      absorb(search, right, left);
      solutions_add(&out, right);
    }
  }
  return out.first;
}

/* The hints must not reach the right side, where they could hide a match. */
static void extend_optionally(Search *search, const Op *op, const Site *site, const Term *hints,
                              Solution *left, Solutions *out) {
  bool is_matched = false;
  SOLUTIONS_EACH (right, search_solve(search, op->inputs[1], site, left->row)) {
    absorb(search, right, left);
    if (!passes(search, op->expr, site, right))
      continue;
    is_matched = true;
    if (search_agree(search, right->row, hints))
      solutions_add(out, right);
  }
  if (!is_matched)
    solutions_add(out, left);
}

static bool is_subtracted(Search *search, const Op *op, const Site *site, const Solution *left) {
  SOLUTIONS_EACH (right, search_solve(search, op->inputs[1], site, left->row))
    for (size_t var = 0; var < search->statement->variable_count; var++)
      if (left->row[var] && right->row[var] && !(site->outer && site->outer[var]))
        return true;
  return false;
}

static bool bind(Search *search, const Op *op, const Site *site, const Term *hints,
                 Solution *solution) {
  Term hint = hints[op->var];
  Term value = evaluate(search, op->expr, site, solution, false);
  if (hint && value != hint && expr_flags(op->expr) & BUILTIN_VOLATILE)
    value = hint;
  if (value)
    solution->row[op->var] = value;
  return !hint || !value || value == hint;
}

static Solution *solve_each(Search *search, const Op *op, const Site *site, const Term *hints) {
  const Term *inner = hints;
  if (op->kind == OP_EXTEND && op->expr->kind == EXPR_VARIABLE && !hints[op->expr->var]) {
    Term *renamed = search_row(search, hints);
    renamed[op->expr->var] = hints[op->var];
    inner = renamed;
  }
  Solutions out = {0};
  SOLUTIONS_EACH (solution, search_solve(search, op->inputs[0], site, inner)) {
    if (op->kind == OP_LEFT_JOIN)
      extend_optionally(search, op, site, hints, solution, &out);
    else if (op->kind == OP_MINUS    ? !is_subtracted(search, op, site, solution)
             : op->kind == OP_FILTER ? passes(search, op->expr, site, solution)
                                     : bind(search, op, site, hints, solution))
      solutions_add(&out, solution);
  }
  return out.first;
}

static Solution *solve_union(Search *search, const Op *op, const Site *site, const Term *hints) {
  Solutions out = {0};
  for (size_t i = 0; i < op->input_count; i++)
    SOLUTIONS_EACH (solution, search_solve(search, op->inputs[i], site, hints))
      solutions_add(&out, solution);
  return out.first;
}

static Solution *solve_values(Search *search, const Op *op, const Site *site, const Term *hints) {
  Solutions out = {0};
  for (size_t at = 0; at < op->row_count; at++) {
    const Term *row = op->rows + at * op->var_count;
    bool agrees = true;
    for (size_t i = 0; i < op->var_count; i++)
      agrees &= !row[i] || !hints[op->vars[i]] || row[i] == hints[op->vars[i]];
    if (!agrees || --search->budget < 0)
      continue;
    solutions_add(&out, search_solution(search, site->outer, NULL));
    for (size_t i = 0; i < op->var_count; i++)
      out.last->row[op->vars[i]] = row[i] ? row[i] : out.last->row[op->vars[i]];
  }
  return out.first;
}

static Solution *solve_join(Search *search, const Op *op, const Site *site, const Term *hints) {
  Op **inputs = arena_copy(&search->arena, (void *)op->inputs, op->input_count * sizeof(Op *));
  return join(search, inputs, op->input_count, site, hints);
}

/* Only SERVICE SILENT gets this far. */
static Solution *solve_service(Search *search, const Op *op, const Site *site, const Term *hints) {
  (void)op;
  (void)hints;
  return search_solution(search, site->outer, NULL);
}

Solution *search_solve(Search *search, const Op *op, const Site *site, const Term *hints) {
  static Solution *(*const solvers[])(Search *, const Op *, const Site *, const Term *) = {
      [OP_BGP] = solve_triples,   [OP_PATH] = solve_path,      [OP_JOIN] = solve_join,
      [OP_UNION] = solve_union,   [OP_LEFT_JOIN] = solve_each, [OP_MINUS] = solve_each,
      [OP_FILTER] = solve_each,   [OP_EXTEND] = solve_each,    [OP_VALUES] = solve_values,
      [OP_GRAPH] = solve_graph,   [OP_STREAM] = solve_stream,  [OP_GROUP] = solve_group,
      [OP_SELECT] = solve_select, [OP_SERVICE] = solve_service};
  if (--search->budget < 0)
    return NULL;
  Solution *solutions = solvers[op->kind](search, op, site, hints);
  return search->budget < 0 ? NULL : solutions;
}

Solution *solve_block(Search *search, Block block, const Member *event) {
  arena_reset(&search->arena);
  search->statement = block.statement;
  search->block_count = 0;
  search->budget = UNKNOWN_SIZE;
  return search_solve(search, block.pattern, &(Site){event, .is_in_stream = true},
                      search_row(search, NULL));
}
