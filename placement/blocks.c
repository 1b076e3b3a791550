/* Which events a statement can do without.
 *
 * A gate only keeps events from travelling. The statement behind it stays whole and tests them
 * again, so a gate may let too much pass, but never too little. */
#include "placement/query.h"
#include "placement/sparql_text.h"
#include "sparql/predicates.h"
#include "sparql/scope.h"

static bool is_star(const Op *op, Var *subject) {
  for (size_t i = 0; i < op->pattern_count; i++) {
    Atom atom = op->patterns[i].s;
    if (atom.term || (*subject != VAR_NONE && atom.var != *subject))
      return false;
    *subject = atom.var;
  }
  if (op->kind == OP_LEFT_JOIN)
    return !op->expr && is_star(op->inputs[0], subject) && is_star(op->inputs[1], subject);
  return op->pattern_count != 0;
}

static const Op *below_expressions(const Op *op) {
  while ((op->kind == OP_FILTER || op->kind == OP_EXTEND) && !expr_has_exists(op->expr))
    op = op->inputs[0];
  return op;
}

bool block_is_local(const GlobalQuery *query, const Op *block) {
  WindowKind kind = block->source.window.kind;
  const Op *inner = below_expressions(block->inputs[0]);
  if (kind == WINDOW_TRIPLES || op_any(block->inputs[0], op_is_stream, NULL))
    return false;
  if (kind == WINDOW_NONE || kind == WINDOW_PARTITION ||
      (inner->kind == OP_GRAPH && !inner->name.term))
    return true;
  const StreamFacts *facts = catalogue_stream(query->catalogue, block->source.stream.term);
  return facts && facts->attributes.count && is_star(inner, &(Var){VAR_NONE});
}

/* With `block` NULL, any block with no window will do. */
bool op_needs_block(const Op *op, const Op *block) {
  switch (op->kind) {
  case OP_STREAM:
    return block ? op == block : op->source.window.kind == WINDOW_NONE;
  case OP_JOIN:
  case OP_UNION:
    for (size_t i = 0; i < op->input_count; i++)
      if (op_needs_block(op->inputs[i], block) == (op->kind == OP_JOIN))
        return op->kind == OP_JOIN;
    return op->kind == OP_UNION;
  case OP_GROUP:
    return op->var_count && op_needs_block(op->inputs[0], block);
  case OP_FILTER:
    if (op->inputs[0]->kind == OP_GROUP && group_is_guarded(op, op->inputs[0]))
      return op_needs_block(op->inputs[0]->inputs[0], block);
    return op_needs_block(op->inputs[0], block);
  default:
    return op->input_count && op_needs_block(op->inputs[0], block);
  }
}

static bool demands_rows(const Expr *test, const Op *group) {
  double least = 0;
  if (test->kind != EXPR_CALL)
    return false;
  CallKind kind = test->builtin->kind;
  for (size_t i = 0; kind == CALL_AND && i < test->arg_count; i++)
    if (demands_rows(test->args[i], group))
      return true;
  if ((kind != CALL_GREATER && kind != CALL_GREATER_EQUAL) ||
      test->args[0]->kind != EXPR_VARIABLE || test->args[1]->kind != EXPR_CONSTANT ||
      !term_finite(test->args[1]->term, &least) || least < 0 ||
      (least == 0 && kind == CALL_GREATER_EQUAL))
    return false;
  for (size_t i = 0; i < group->aggregate_count; i++)
    if (group->aggregates[i].result == test->args[0]->var)
      return group->aggregates[i].kind == AGGREGATE_COUNT;
  return false;
}

bool group_is_guarded(const Op *op, const Op *group) {
  if (op->kind == OP_FILTER && op->inputs[0] == group)
    return demands_rows(op->expr, group);
  for (size_t i = 0; i < op->input_count; i++)
    if (group_is_guarded(op->inputs[i], group))
      return true;
  return false;
}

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
      below_expressions(inner)->pattern_count == 1 && window->kind != WINDOW_TRIPLES;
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
