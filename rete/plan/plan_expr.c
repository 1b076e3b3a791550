/* FILTER and BIND as nodes. Each EXISTS becomes a column first, and so does a stamp, so that the
 * expression itself is a function of the row. */
#include "rete/plan/builder.h"
#include "sparql/builtin.h"

static Builder start_map(Planner *planner, Plan plan, Scope *scope) {
  Map *map = map_new(plan_source(planner, plan));
  *scope = scope_packed(planner, plan.scope, SLOT_FIRST);
  return builder_start(planner, &map->node, &map->chain, plan.scope.count);
}

static Plan finish_map(Builder *builder, Scope scope) {
  Scope columns = builder_emit(builder, scope);
  return (Plan){node_add(builder->node), columns};
}

static Plan add_stamp(Planner *planner, Plan plan, unsigned flags, size_t offset,
                      Var stamp[STAMP_WIDTH]) {
  plan.scope = scope_sorted(planner, plan.scope);
  Var *vars = ARENA_ARRAY(&planner->arena, Var, plan.scope.count);
  for (size_t i = 0; i < plan.scope.count; i++)
    vars[i] = plan.scope.items[i].var;
  Node *node = stamp_new(plan_source(planner, plan), flags & BUILTIN_RANDOM ? planner->salt : 0,
                         (StampPlace){offset, vars});
  Scope scope = scope_packed(planner, plan.scope, 0);
  for (uint32_t i = 0; i < STAMP_WIDTH; i++) {
    stamp[i] = planner_new_var(planner);
    scope = scope_with(planner, scope, (Binding){stamp[i], (uint32_t)plan.scope.count + i, false});
  }
  return (Plan){label_node(node, "the time and random values of each row"), scope};
}

/* A filter if `target` is VAR_NONE. */
static Plan map_expr(Planner *planner, Plan plan, const Expr *expr, Var target, const Site *site,
                     const Var *stamp, VarSet needed) {
  const char *text = text_of_expr(planner, expr);
  Questions questions = {0};
  expr = expr_lift_exists(planner, expr, &questions);
  VEC_EACH (question, questions)
    plan = plan_exists(planner, plan, question->pattern, site, question->answer);
  VEC_FREE(questions);

  const Binding *same = expr->kind == EXPR_VARIABLE ? scope_find(plan.scope, expr->var) : NULL;
  if (same && target != VAR_NONE && !scope_find(plan.scope, target)) {
    plan.scope = scope_with(planner, plan.scope, (Binding){target, same->place, same->is_certain});
    return plan_restrict(planner, plan, needed);
  }
  Scope scope;
  Builder builder = start_map(planner, plan, &scope);
  if (expr_flags(expr) & BUILTIN_VOLATILE) {
    Step step = {0};
    for (size_t i = 0; i < STAMP_WIDTH; i++) {
      const Binding *part = scope_find(scope, stamp[i]);
      step.in[i] = part ? part->place : SLOT_UNBOUND;
    }
    builder_add(&builder, STEP_USE_STAMP, step);
  }
  if (target == VAR_NONE) {
    builder_filter(&builder, expr, scope);
    label_node(builder.node, "FILTER %s", text);
  } else {
    Scope bound = builder_bind(&builder, target, expr, scope);
    scope = builder_merge(&builder, scope, bound);
    label_node(builder.node, "BIND %s AS %s", text, text_of_scope(planner, bound));
  }
  return finish_map(&builder, scope_restrict(planner, scope, needed));
}

Plan plan_filter(Planner *planner, Plan plan, const Expr *expr, const Site *site, VarSet needed) {
  Var stamp[STAMP_WIDTH] = {0};
  unsigned flags = expr_flags(expr);
  if (flags & BUILTIN_VOLATILE)
    plan = add_stamp(planner, plan, flags, expr->offset, stamp);
  return map_expr(planner, plan, expr, VAR_NONE, site, stamp, needed);
}

/* A run of BINDs shares one stamp, so that BNODE("x") is one node throughout a solution. */
Plan plan_extend(Planner *planner, const Op *op, Context context, VarSet needed) {
  typedef struct {
    const Op *op;
    VarSet needed; /* after it */
  } Extension;
  VEC(Extension) extensions = {0};
  unsigned flags = 0;
  const Op *input = op;
  for (; input->kind == OP_EXTEND; input = input->inputs[0]) {
    if (!varset_has(&needed, input->var))
      continue;
    VEC_PUSH(extensions, (Extension){input, needed});
    needed = varset_union(needed, expr_mentions(input->expr));
    flags |= expr_flags(input->expr);
  }
  Var stamp[STAMP_WIDTH] = {0};
  bool is_stamped = flags & BUILTIN_VOLATILE;
  /* A stamp lasts as long as its whole row, whatever part of that is shown. */
  Plan plan = plan_pattern(planner, input, context,
                           is_stamped ? varset_union(needed, op_bindings(input).possible) : needed);
  if (is_stamped)
    plan = add_stamp(planner, plan, flags, op->offset, stamp);
  while (extensions.count) {
    Extension next = VEC_POP(extensions);
    if (is_stamped && extensions.count)
      next.needed = varset_union(next.needed, varset_of(stamp, STAMP_WIDTH));
    plan = map_expr(planner, plan, next.op->expr, next.op->var, context.site, stamp, next.needed);
  }
  VEC_FREE(extensions);
  return plan;
}

Plan plan_unify(Planner *planner, Plan plan, Var key, Atom atom) {
  const Binding *binding = scope_find(plan.scope, key);
  if (!binding || (!atom.term && atom.var == key))
    return plan;
  VarSet kept = scope_vars(plan.scope);
  varset_remove(&kept, key);
  if (atom.term)
    return plan_filter(planner, plan, planner_same_term(planner, key, atom.term), NULL, kept);
  varset_add(&kept, atom.var);
  return map_expr(planner, plan, &(Expr){.kind = EXPR_VARIABLE, .var = key}, atom.var, NULL,
                  (const Var[STAMP_WIDTH]){0}, kept);
}

Seed plan_seed(Planner *planner, Plan *plan, VarSet vars) {
  Seed seed = {0};
  Scope outer = scope_restrict(planner, plan->scope, vars), scope;
  Builder builder = start_map(planner, *plan, &scope);
  for (size_t i = 0; i < outer.count; i++) {
    Binding key = {planner_new_var(planner), builder_new_slots(&builder, 1), true};
    builder_add(&builder, STEP_KEY,
                (Step){.in = {scope_place(scope, outer.items[i].var)}, .out = {key.place}});
    scope = scope_with(planner, scope, key);
    varset_add(&seed.keys, key.var);
    seed.key_of = scope_with(planner, seed.key_of, (Binding){outer.items[i].var, key.var, false});
  }
  label_node(builder.node, "keys for %s", text_of_scope(planner, outer));
  *plan = finish_map(&builder, scope);
  seed.plan = plan_distinct(planner, plan_restrict(planner, *plan, varset_union(vars, seed.keys)));
  return seed;
}
