#include "rete/plan/builder.h"

#include <string.h>

#include "base/hash.h"
#include "sparql/builtin.h"

Builder builder_start(Planner *planner, Node *node, Chain *chain, size_t width) {
  Builder builder = {.planner = planner, .node = node, .chain = chain, .tail = &chain->first};
  builder_new_slots(&builder, SLOT_FIRST + width);
  return builder;
}

static void finish(Builder *builder) {
  builder->chain->slots =
      arena_copy(&builder->node->arena, builder->slots.items, builder->slots.count * sizeof(Term));
  VEC_FREE(builder->slots);
}

Scope builder_emit(Builder *builder, Scope scope) {
  builder_add(builder, STEP_EMIT, (Step){.list = scope_places(builder->planner, scope)});
  builder->node->out.width = scope.count;
  finish(builder);
  return scope_packed(builder->planner, scope, 0);
}

void builder_found(Builder *builder) {
  builder_add(builder, STEP_FOUND, (Step){0});
  finish(builder);
}

Step *builder_add(Builder *builder, StepKind kind, Step step) {
  Node *node = builder->node;
  node_note(node, kind);
  for (size_t i = 0; i < COUNT_OF(step.in); i++)
    node_note(node, (uint64_t)step.in[i] << 32 | step.out[i]);
  step.function = step_function(kind);
  if (kind == STEP_QUAD)
    step.store = node_store(node, builder->slots.items[step.in[1]]);
  step.list = node_keep_columns(node, step.list);
  Step *added = *builder->tail = arena_copy(&node->arena, &step, sizeof step);
  builder->tail = &added->next;
  return added;
}

uint32_t builder_new_slots(Builder *builder, size_t count) {
  for (size_t i = 0; i < count; i++)
    VEC_PUSH(builder->slots, 0);
  return (uint32_t)(builder->slots.count - count);
}

uint32_t builder_constant(Builder *builder, Term term) {
  VEC_PUSH(builder->slots, node_keep_term(builder->node, term));
  return (uint32_t)builder->slots.count - 1;
}

Scope builder_merge(Builder *builder, Scope scope, Scope added) {
  for (size_t i = 0; i < added.count; i++) {
    Binding binding = added.items[i];
    const Binding *known = scope_find(scope, binding.var);
    if (known && known->place != binding.place) {
      Step merge = {.in = {known->place, binding.place}, .out = {SLOT_IGNORED}};
      if (known->is_certain)
        binding = *known;
      else if (!binding.is_certain)
        binding.place = merge.out[0] = builder_new_slots(builder, 1);
      builder_add(builder, STEP_MERGE, merge);
    }
    if (!known || !known->is_certain)
      scope = scope_with(builder->planner, scope, binding);
  }
  return scope;
}

void builder_overlap(Builder *builder, Scope left, Scope right, VarSet vars, Scope outer) {
  uint32_t *slots = ARENA_ARRAY(&builder->planner->arena, uint32_t, 3 * left.count);
  size_t count = 0;
  for (size_t i = 0; i < left.count; i++) {
    const Binding *own = &left.items[i], *other = scope_find(right, own->var);
    if (!other || !varset_has(&vars, own->var))
      continue;
    const Binding *substituted = scope_find(outer, own->var);
    if (own->is_certain && other->is_certain && !substituted)
      return;
    slots[count++] = own->place;
    slots[count++] = other->place;
    slots[count++] = substituted ? substituted->place : SLOT_UNBOUND;
  }
  builder_add(builder, STEP_OVERLAP, (Step){.list = {slots, count}});
}

const Expr *expr_for_node(Node *node, const Expr *expr, Scope scope) {
  Expr *copy = arena_copy(&node->arena, expr, sizeof *expr);
  node_note(node, (uint64_t)expr->arg_count << 8 | expr->kind);
  if (expr->kind == EXPR_VARIABLE) {
    const Binding *binding = scope_find(scope, expr->var);
    copy->var = binding ? binding->place : SLOT_UNBOUND;
    node_note(node, copy->var);
    return copy;
  }
  node_keep_term(node, expr->term);
  if (expr->kind != EXPR_CALL)
    return copy;
  node_note(node, hash_bytes(expr->builtin->name, strlen(expr->builtin->name), 0));
  if (expr->builtin->flags & BUILTIN_RANDOM)
    node_note(node, expr->offset);
  copy->args = ARENA_ARRAY(&node->arena, Expr *, expr->arg_count);
  for (size_t i = 0; i < expr->arg_count; i++)
    copy->args[i] = (Expr *)expr_for_node(node, expr->args[i], scope);
  return copy;
}

void builder_filter(Builder *builder, const Expr *expr, Scope scope) {
  builder_add(builder, STEP_FILTER, (Step){.expr = expr_for_node(builder->node, expr, scope)});
}

Scope builder_bind(Builder *builder, Var var, const Expr *expr, Scope scope) {
  const Binding *same = expr->kind == EXPR_VARIABLE ? scope_find(scope, expr->var) : NULL;
  Binding binding = {var, 0, expr->kind == EXPR_CONSTANT || (same && same->is_certain)};
  if (same) {
    binding.place = same->place;
  } else if (expr->kind == EXPR_CONSTANT) {
    binding.place = builder_constant(builder, expr->term);
  } else {
    binding.place = builder_new_slots(builder, 1);
    builder_add(builder, STEP_BIND,
                (Step){.out = {binding.place}, .expr = expr_for_node(builder->node, expr, scope)});
  }
  return scope_with(builder->planner, (Scope){0}, binding);
}

const Expr *expr_lift_exists(Planner *planner, const Expr *expr, Questions *out) {
  if (!expr_has_exists(expr))
    return expr;
  Expr *copy = arena_copy(&planner->arena, expr, sizeof *expr);
  if (expr->kind == EXPR_EXISTS) {
    *copy = (Expr){.kind = EXPR_VARIABLE, .var = planner_new_var(planner)};
    VEC_PUSH(*out, (Question){expr->pattern, copy->var});
    return copy;
  }
  copy->args = ARENA_ARRAY(&planner->arena, Expr *, expr->arg_count);
  for (size_t i = 0; i < expr->arg_count; i++)
    copy->args[i] = (Expr *)expr_lift_exists(planner, expr->args[i], out);
  return copy;
}
