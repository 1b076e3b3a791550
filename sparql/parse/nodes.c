/* Constructors of operators and expressions. Each node carries its height, so a tree that would be
 * too deep is refused before anything walks it. Unused atoms and variables are absent. */
#include <assert.h>

#include "sparql/parse/state.h"

typedef struct {
  Op op;
  size_t height;
} TallOp;

typedef struct {
  Expr expr;
  size_t height;
} TallExpr;

static size_t *op_height(Op *op) {
  return &((TallOp *)op)->height;
}

static size_t *expr_height(Expr *expr) {
  return &((TallExpr *)expr)->height;
}

static void stand_on(Parser *parser, size_t *height, size_t below, size_t offset) {
  if (below >= limit_of(LIMIT_EXPRESSION_LENGTH))
    parser_refuse(parser, offset, WEIR_LIMIT, "too many operators are chained or nested (%s)",
                  LIMIT_LABEL(LIMIT_EXPRESSION_LENGTH));
  *height = *height > below ? *height : below + 1;
}

void parser_check_memory(Parser *parser) {
  if (!breach_is_possible(parser->memory_mark))
    return;
  WeirError cause;
  if (breach_of_memory(parser->memory_mark, &cause) != WEIR_OK)
    parser_refuse(parser, parser->token.start, WEIR_LIMIT, "%s", cause.message);
}

void parser_count_node(Parser *parser, size_t offset) {
  if (++parser->node_count > limit_of(LIMIT_QUERY_PARTS))
    parser_refuse(parser, offset, WEIR_LIMIT,
                  "the text has too many patterns, operators and operands (%s)",
                  LIMIT_LABEL(LIMIT_QUERY_PARTS));
  parser_check_memory(parser);
}

void parser_count_pattern(Parser *parser, size_t offset) {
  parser_count_node(parser, offset);
  if (++parser->now.pattern_count > limit_of(LIMIT_QUERY_PATTERNS))
    parser_refuse(parser, offset, WEIR_LIMIT,
                  "a statement has too many triple patterns and operators (%s)",
                  LIMIT_LABEL(LIMIT_QUERY_PATTERNS));
}

Op *make_op(Parser *parser, OpKind kind, size_t offset, Op *const *inputs, size_t count) {
  parser_count_pattern(parser, offset);
  Op *op = &ARENA_NEW(&parser->script->arena, TallOp)->op;
  *op = (Op){.kind = kind,
             .offset = offset,
             .inputs = ARENA_ARRAY(&parser->script->arena, Op *, count),
             .input_count = count,
             .subject = ATOM_NONE,
             .object = ATOM_NONE,
             .var = VAR_NONE,
             .name = ATOM_NONE,
             .source.stream = ATOM_NONE,
             .limit = NO_LIMIT};
  *op_height(op) = 1;
  for (size_t i = 0; i < count; i++) {
    op->inputs[i] = inputs[i];
    stand_on(parser, op_height(op), *op_height(inputs[i]), offset);
  }
  return op;
}

Op *make_unary(Parser *parser, OpKind kind, size_t offset, Op *input) {
  return make_op(parser, kind, offset, &input, 1);
}

Op *make_binary(Parser *parser, OpKind kind, size_t offset, Op *left, Op *right) {
  return make_op(parser, kind, offset, (Op *[]){left, right}, 2);
}

void make_condition(Parser *parser, Op *op, Expr *expr) {
  op->expr = expr;
  if (expr)
    stand_on(parser, op_height(op), *expr_height(expr), expr->offset);
}

Op *make_filter(Parser *parser, Op *input, Expr *condition) {
  if (!condition)
    return input;
  Op *op = make_unary(parser, OP_FILTER, condition->offset, input);
  make_condition(parser, op, condition);
  return op;
}

Op *make_extend(Parser *parser, Op *input, Var var, Expr *expr) {
  Op *op = make_unary(parser, OP_EXTEND, expr->offset, input);
  op->var = var;
  make_condition(parser, op, expr);
  return op;
}

Op *make_union(Parser *parser, size_t offset, OpList branches) {
  return branches.count == 1 ? branches.items[0]
                             : make_op(parser, OP_UNION, offset, branches.items, branches.count);
}

Op *make_select(Parser *parser, size_t offset, Op *input, VarList projection) {
  Op *op = make_unary(parser, OP_SELECT, offset, input);
  op->vars = projection.items;
  op->var_count = projection.count;
  return op;
}

static size_t path_height(const Path *path) {
  if (!path)
    return 0;
  size_t left = path_height(path->left);
  size_t right = path_height(path->right);
  return 1 + (left > right ? left : right);
}

Op *make_path(Parser *parser, size_t offset, Atom subject, const Path *path, Atom object) {
  Op *op = make_op(parser, OP_PATH, offset, NULL, 0);
  op->subject = subject;
  op->path = path;
  op->object = object;
  stand_on(parser, op_height(op), path_height(path), offset);
  return op;
}

Op *make_stream(Parser *parser, StreamSource source, Op *input) {
  Op *op = make_unary(parser, OP_STREAM, source.offset, input);
  op->source = source;
  parser->now.reads_streams = true;
  return op;
}

Op *make_graph(Parser *parser, size_t offset, Atom name, Op *input) {
  Op *op = make_unary(parser, OP_GRAPH, offset, input);
  op->name = name;
  return op;
}

void join_add_triple(Parser *parser, Join *join, TriplePattern triple) {
  if (!join->patterns.count) {
    join->patterns_at = join->inputs.count;
    LIST_PUSH(parser, join->inputs, NULL);
  }
  LIST_PUSH(parser, join->patterns, triple);
}

void join_add(Parser *parser, Join *join, Op *op) {
  if (op->kind == OP_BGP)
    for (size_t i = 0; i < op->pattern_count; i++)
      join_add_triple(parser, join, op->patterns[i]);
  else if (op->kind == OP_JOIN)
    for (size_t i = 0; i < op->input_count; i++)
      join_add(parser, join, op->inputs[i]);
  else
    LIST_PUSH(parser, join->inputs, op);
}

Op *join_finish(Parser *parser, Join *join) {
  Join parts = *join;
  *join = (Join){.offset = parts.offset};
  if (!parts.inputs.count)
    return make_op(parser, OP_BGP, parts.offset, NULL, 0);
  if (parts.patterns.count) {
    Op *bgp = make_op(parser, OP_BGP, parts.offset, NULL, 0);
    bgp->patterns = parts.patterns.items;
    bgp->pattern_count = parts.patterns.count;
    parts.inputs.items[parts.patterns_at] = bgp;
  }
  return parts.inputs.count == 1
             ? parts.inputs.items[0]
             : make_op(parser, OP_JOIN, parts.offset, parts.inputs.items, parts.inputs.count);
}

Op *make_join(Parser *parser, Op *left, Op *right) {
  Join join = {.offset = left->offset};
  join_add(parser, &join, left);
  join_add(parser, &join, right);
  return join_finish(parser, &join);
}

static Expr *make_expr(Parser *parser, ExprKind kind, size_t offset) {
  parser_count_node(parser, offset);
  Expr *expr = &ARENA_NEW(&parser->script->arena, TallExpr)->expr;
  *expr = (Expr){.kind = kind, .var = VAR_NONE, .offset = offset};
  *expr_height(expr) = 1;
  return expr;
}

Expr *make_constant(Parser *parser, Term term, size_t offset) {
  Expr *expr = make_expr(parser, EXPR_CONSTANT, offset);
  expr->term = term;
  return expr;
}

Expr *make_variable(Parser *parser, Var var, size_t offset) {
  Expr *expr = make_expr(parser, EXPR_VARIABLE, offset);
  expr->var = var;
  return expr;
}

Expr *make_call(Parser *parser, const Builtin *builtin, size_t offset, Expr *const *args,
                size_t count) {
  Expr *expr = make_expr(parser, EXPR_CALL, offset);
  expr->builtin = builtin;
  expr->args = ARENA_ARRAY(&parser->script->arena, Expr *, count);
  expr->arg_count = count;
  for (size_t i = 0; i < count; i++) {
    expr->args[i] = args[i];
    stand_on(parser, expr_height(expr), *expr_height(args[i]), offset);
  }
  return expr;
}

Expr *make_operator(Parser *parser, const char *name, size_t offset, Expr *const *args,
                    size_t count) {
  const Builtin *builtin = builtin_by_keyword(name, strlen(name));
  assert(builtin);
  return make_call(parser, builtin, offset, args, count);
}

Expr *make_chain(Parser *parser, const char *name, Operands operands) {
  if (operands.count < 2)
    return operands.count ? operands.items[0] : NULL;
  return make_operator(parser, name, operands.items[0]->offset, operands.items, operands.count);
}

Expr *make_exists(Parser *parser, Op *pattern, size_t offset) {
  Expr *expr = make_expr(parser, EXPR_EXISTS, offset);
  expr->pattern = pattern;
  stand_on(parser, expr_height(expr), *op_height(pattern), offset);
  return expr;
}

static void remeasure_expr(Parser *parser, Expr *expr) {
  for (size_t i = 0; i < expr->arg_count; i++) {
    remeasure_expr(parser, expr->args[i]);
    stand_on(parser, expr_height(expr), *expr_height(expr->args[i]), expr->offset);
  }
  if (expr->pattern) {
    parser_remeasure(parser, expr->pattern);
    stand_on(parser, expr_height(expr), *op_height(expr->pattern), expr->offset);
  }
}

void parser_remeasure(Parser *parser, Op *op) {
  for (size_t i = 0; i < op->input_count; i++) {
    parser_remeasure(parser, op->inputs[i]);
    stand_on(parser, op_height(op), *op_height(op->inputs[i]), op->offset);
  }
  if (op->expr)
    remeasure_expr(parser, op->expr);
  make_condition(parser, op, op->expr);
}
