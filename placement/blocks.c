/* What a statement's STREAM blocks and groups demand of the events. */
#include "placement/query.h"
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

const Op *op_below_expressions(const Op *op) {
  while ((op->kind == OP_FILTER || op->kind == OP_EXTEND) && !expr_has_exists(op->expr))
    op = op->inputs[0];
  return op;
}

bool block_is_local(const GlobalQuery *query, const Op *block) {
  WindowKind kind = block->source.window.kind;
  const Op *inner = op_below_expressions(block->inputs[0]);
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
