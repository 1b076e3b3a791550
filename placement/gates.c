/* Which events a statement can do without.
 *
 * A gate only keeps events from travelling. The statement behind it stays whole and tests them
 * again, so a gate may let too much pass, but never too little. */
#include "placement/query.h"
#include "placement/sparql_text.h"
#include "sparql/predicates.h"
#include "sparql/scope.h"

/* A condition that every row of a block must meet to matter. */
typedef struct Condition {
  Expr *expr;
  const struct Condition *next;
} Condition;

typedef struct {
  const GlobalQuery *query;
  const Job *job;
  Term stream;
  Gate *gate;
  VEC(const char *) texts; /* of its tests */
  bool needs_all;
} GateSearch;

static Op *new_op(Arena *arena, Op model, Op *input) {
  model.inputs = arena_copy(arena, (void *)&input, sizeof(Op *));
  model.input_count = 1;
  return arena_copy(arena, &model, sizeof model);
}

static void add_test(GateSearch *search, Op *where) {
  Arena *arena = search->query->arena;
  const Statement *model = search->job->statement;
  Statement *test = ARENA_NEW(arena, Statement);
  *test = (Statement){STATEMENT_ASK,
                      model->script,
                      model->name,
                      .variables = model->variables,
                      .variable_count = model->variable_count,
                      .where = where};
  Buffer buffer = {0};
  write_pattern(&buffer, test, where);
  const char *text = arena_keep(arena, &buffer);
  VEC_EACH (known, search->texts)
    if (strcmp(*known, text) == 0)
      return;
  Job *job = NULL;
  job_new(arena, test, &job, &(WeirError){0});
  ARENA_PUSH(arena, search->texts, text);
  ARENA_PUSH(arena, search->gate->tests, job);
}

/* A single triple is in one event or another, so the events without it add nothing. */
static bool can_be_gated(const GateSearch *search, const Op *block, bool is_in_exists) {
  const Op *inner = block->inputs[0], *where = search->job->statement->where;
  const Window *window = &block->source.window;
  bool is_one_triple =
      op_below_expressions(inner)->pattern_count == 1 && window->kind != WINDOW_TRIPLES;
  if ((!block_is_local(search->query, block) && !is_one_triple) ||
      op_flags(inner) & BUILTIN_VOLATILE)
    return false;
  if (is_in_exists && !varset_is_subset(op_mentions(inner), op_bindings(inner).certain))
    return false;
  /* Any event makes such a statement run, or its window close. */
  if (window->kind == WINDOW_NONE)
    return op_needs_block(where, NULL);
  return window->kind != WINDOW_RANGE || !window->step || op_needs_block(where, block);
}

static void gate_block(GateSearch *search, const Op *block, const Condition *conditions,
                       bool is_in_exists) {
  if (!can_be_gated(search, block, is_in_exists)) {
    search->needs_all = true;
    return;
  }
  Arena *arena = search->query->arena;
  Op *test =
      new_op(arena, (Op){OP_STREAM, .source.stream = block->source.stream}, block->inputs[0]);
  /* In a count window, an event that fails a later test still pushes another out. */
  WindowKind kind = block->source.window.kind;
  bool counts = kind == WINDOW_NOW || kind == WINDOW_EVENTS || kind == WINDOW_PARTITION;
  VarSet certain = op_bindings(block).certain;
  for (; conditions && !counts; conditions = conditions->next)
    if (varset_is_subset(expr_mentions(conditions->expr), certain))
      test = new_op(arena, (Op){OP_FILTER, .expr = conditions->expr}, test);
  add_test(search, test);
}

static const Condition *with_conjuncts(Arena *arena, Expr *expr, const Condition *rest) {
  if (expr->kind == EXPR_CALL && expr->builtin->kind == CALL_AND) {
    for (size_t i = 0; i < expr->arg_count; i++)
      rest = with_conjuncts(arena, expr->args[i], rest);
    return rest;
  }
  if (expr_has_exists(expr) || expr_flags(expr) & BUILTIN_VOLATILE)
    return rest;
  return arena_copy(arena, &(Condition){expr, rest}, sizeof(Condition));
}

static void search_op(GateSearch *search, const Op *op, const Condition *conditions,
                      bool is_in_exists);

static void search_expr(GateSearch *search, const Expr *expr) {
  for (size_t i = 0; i < expr->arg_count; i++)
    search_expr(search, expr->args[i]);
  if (expr->pattern)
    search_op(search, expr->pattern, NULL, true);
}

static void search_op(GateSearch *search, const Op *op, const Condition *conditions,
                      bool is_in_exists) {
  if (op->kind == OP_STREAM && op->source.stream.term == search->stream)
    gate_block(search, op, conditions, is_in_exists);
  if (op->expr)
    search_expr(search, op->expr);
  if (op->expr && op->kind == OP_FILTER)
    conditions = with_conjuncts(search->query->arena, op->expr, conditions);
  /* Above a grouping, a block's variable is a key, and the test drops whole groups. */
  if (op->kind == OP_STREAM || (op->kind == OP_SELECT && (op->skip || op->limit != NO_LIMIT)) ||
      (op->kind == OP_GROUP && !op->var_count))
    conditions = NULL;
  if (op->kind == OP_GROUP || op->kind == OP_SELECT) {
    const Condition *kept = NULL;
    for (; conditions; conditions = conditions->next)
      if (varset_is_subset(expr_mentions(conditions->expr), varset_of(op->vars, op->var_count)))
        kept = with_conjuncts(search->query->arena, conditions->expr, kept);
    conditions = kept;
  }
  for (size_t i = 0; i < op->input_count; i++) {
    bool is_right_side = i && (op->kind == OP_LEFT_JOIN || op->kind == OP_MINUS);
    search_op(search, op->inputs[i], is_right_side ? NULL : conditions, is_in_exists);
  }
}

Gate *gate_new(const GlobalQuery *query, const Unit *unit, Term stream) {
  GateSearch search = {query, .stream = stream, .gate = ARENA_NEW(query->arena, Gate)};
  VEC_EACH (job, unit->jobs) {
    const Dataset *dataset = &(*job)->statement->dataset;
    for (size_t i = 0; i < dataset->stream_count; i++)
      search.needs_all |= dataset->streams[i].stream.term == stream;
    search.job = *job;
    search_op(&search, (*job)->statement->where, NULL, false);
  }
  return search.needs_all || gate_selectivity(query, search.gate) >= 1 ? NULL : search.gate;
}
