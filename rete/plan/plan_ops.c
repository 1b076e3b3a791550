/* UNION, VALUES, GROUP BY and subqueries as nodes. */
#include "rete/plan/plan_service.h"
#include "sparql/builtin.h"
#include "sparql/predicates.h"

Plan plan_empty(Planner *planner) {
  return (Plan){values_new(planner->network, NULL, 0, 0), {0}};
}

Plan plan_distinct(Planner *planner, Plan plan) {
  Node *node = distinct_new(plan_source(planner, plan), planner->echoes);
  label_node(node, "%s", text_of_scope(planner, plan.scope));
  return (Plan){node, scope_packed(planner, plan.scope, 0)};
}

Plan plan_union(Planner *planner, const Plan *plans, size_t count, VarSet kept) {
  if (count <= 1)
    return count ? plan_restrict(planner, *plans, kept) : plan_empty(planner);
  VarSet certain = kept, seen = {0};
  for (size_t i = 0; i < count; i++)
    certain = varset_intersection(certain, scope_certain(plans[i].scope));
  Scope scope = {0};
  for (size_t i = 0; i < count; i++) {
    for (size_t b = 0; b < plans[i].scope.count; b++) {
      Var var = plans[i].scope.items[b].var;
      if (varset_has(&kept, var) && !varset_has(&seen, var))
        scope = scope_with(planner, scope,
                           (Binding){var, (uint32_t)scope.count, varset_has(&certain, var)});
      varset_add(&seen, var);
    }
  }
  Source *sources = ARENA_ARRAY(&planner->arena, Source, count);
  for (size_t i = 0; i < count; i++) {
    uint32_t *at = ARENA_ARRAY(&planner->arena, uint32_t, scope.count);
    for (size_t b = 0; b < scope.count; b++)
      at[b] = scope_place(plans[i].scope, scope.items[b].var);
    sources[i] = (Source){plans[i].node, {at, scope.count}};
  }
  return (Plan){label_node(union_new(sources, count), "%s", text_of_scope(planner, scope)), scope};
}

static Plan plan_branches(Planner *planner, const Op *op, Context context, VarSet needed) {
  Plan *plans = ARENA_ARRAY(&planner->arena, Plan, op->input_count);
  for (size_t i = 0; i < op->input_count; i++)
    plans[i] = plan_pattern(planner, op->inputs[i], context, needed);
  return plan_union(planner, plans, op->input_count, needed);
}

static Plan plan_values(Planner *planner, const Op *op) {
  Node *node = values_new(planner->network, op->rows, op->row_count, op->var_count);
  VarSet certain = op_bindings(op).certain;
  Scope scope = {0};
  for (uint32_t i = 0; i < op->var_count; i++)
    scope =
        scope_with(planner, scope, (Binding){op->vars[i], i, varset_has(&certain, op->vars[i])});
  label_node(node, "%s, %zu rows", text_of_scope(planner, scope), op->row_count);
  return (Plan){node, scope};
}

static Scope keys_of(Planner *planner, Plan plan, Context context) {
  return scope_sorted(planner, scope_restrict(planner, plan.scope, context_keys(context)));
}

/* The variables of which a solution consists, if COUNT(DISTINCT *) must tell them apart. */
static VarSet solution_vars(const Planner *planner, const Op *group) {
  VarSet vars = {0};
  for (size_t i = 0; i < group->aggregate_count; i++)
    if (group->aggregates[i].distinct && group->aggregates[i].argument == VAR_NONE)
      vars = op_bindings(group->inputs[0]).possible;
  VARSET_EACH (var, vars)
    if (planner->statement->variables[var].kind != VAR_NAMED)
      varset_remove(&vars, var);
  return vars;
}

/* An aggregate reads a column, so an argument that nothing binds is given an empty one. */
static Plan with_columns(Planner *planner, Plan plan, VarSet vars) {
  VarSet missing = varset_difference(vars, scope_vars(plan.scope));
  if (varset_is_empty(missing))
    return plan;
  Scope scope = plan.scope;
  VARSET_EACH (var, missing)
    scope = scope_pick(planner, scope, plan.scope, &var, 1);
  Source source = {plan.node, scope_places(planner, scope)};
  return (Plan){union_new(&source, 1), scope_packed(planner, scope, 0)};
}

static Plan plan_group(Planner *planner, const Op *op, Context context) {
  VarSet arguments = {0}, solution = solution_vars(planner, op);
  for (size_t i = 0; i < op->aggregate_count; i++)
    if (op->aggregates[i].argument != VAR_NONE)
      varset_add(&arguments, op->aggregates[i].argument);
  VarSet needed =
      varset_union(varset_union(arguments, solution), varset_of(op->vars, op->var_count));
  Plan input =
      with_columns(planner, plan_pattern(planner, op->inputs[0], context, needed), arguments);
  Scope keys =
      scope_pick(planner, keys_of(planner, input, context), input.scope, op->vars, op->var_count);

  Aggregate *aggregates =
      arena_copy(&planner->arena, op->aggregates, op->aggregate_count * sizeof *aggregates);
  Scope scope = scope_packed(planner, keys, 0);
  for (uint32_t i = 0; i < op->aggregate_count; i++) {
    if (aggregates[i].argument != VAR_NONE)
      aggregates[i].argument = scope_place(input.scope, aggregates[i].argument);
    scope = scope_with(planner, scope,
                       (Binding){aggregates[i].result, (uint32_t)keys.count + i,
                                 aggregates[i].kind == AGGREGATE_COUNT});
  }
  Source domain = {0};
  if (!op->var_count) {
    Plan worlds = plan_pattern(planner, planner_bgp(planner, NULL, 0), context, (VarSet){0});
    domain = plan_source(planner, (Plan){worlds.node, keys_of(planner, worlds, context)});
  }
  if (planner->status != WEIR_OK)
    return plan_empty(planner);
  Scope identity = scope_restrict(planner, input.scope, varset_union(solution, scope_vars(keys)));
  Node *node = group_new((Source){input.node, scope_places(planner, keys)}, aggregates,
                         op->aggregate_count, scope_places(planner, identity), domain);
  return (Plan){label_node(node, "%s", text_of_aggregates(planner, op)), scope};
}

/* The partition's variables come first in `plan`, and then the projected ones. */
static Plan plan_slice(Planner *planner, Plan plan, const Op *op, size_t partition, uint64_t skip,
                       uint64_t limit) {
  Scope scope = scope_packed(planner, plan.scope, 0);
  SortKey *keys = arena_copy(&planner->arena, op->order, op->order_count * sizeof *keys);
  for (size_t i = 0; i < op->order_count; i++)
    keys[i].var = scope_place(scope, keys[i].var);
  Node *node = slice_new(plan_source(planner, plan), partition, keys, op->order_count, skip, limit);
  if (limit == NO_LIMIT)
    label_node(node, "all but the first %llu", (unsigned long long)skip);
  else
    label_node(node, "%llu after the first %llu", (unsigned long long)limit,
               (unsigned long long)skip);
  return (Plan){node, scope};
}

Plan plan_select(Planner *planner, const Op *op, Context context, VarSet needed, bool keeps_order) {
  bool slices = select_is_sliced(op);
  size_t order_count = slices || keeps_order ? op->order_count : 0;
  VarSet inner = varset_of(op->vars, op->var_count);
  if (!slices && !op->distinct)
    inner = varset_intersection(inner, needed);
  for (size_t i = 0; i < order_count; i++)
    varset_add(&inner, op->order[i].var);
  Plan plan = plan_pattern(planner, op->inputs[0], context, inner);
  if (!slices && !op->distinct)
    return plan;

  Scope scope = keys_of(planner, plan, context);
  size_t context_width = scope.count;
  scope = scope_pick(planner, scope, plan.scope, op->vars, op->var_count);
  size_t projected_width = scope.count;
  for (size_t i = 0; i < order_count; i++)
    scope = scope_pick(planner, scope, plan.scope, &op->order[i].var, 1);
  plan.scope = scope;
  /* A distinct row stands where its first copy does, so it keeps that copy's sort keys. */
  if (op->distinct)
    plan = scope.count == projected_width ? plan_distinct(planner, plan)
                                          : plan_slice(planner, plan, op, projected_width, 0, 1);
  return slices ? plan_slice(planner, plan, op, context_width, op->skip, op->limit) : plan;
}

static Plan plan_own_filter(Planner *planner, const Op *op, Context context, VarSet needed) {
  if (!(expr_flags(op->expr) & BUILTIN_VOLATILE))
    return plan_pattern(planner, op, context, needed);
  Plan input = plan_pattern(planner, op->inputs[0], context,
                            varset_union(expr_mentions(op->expr), op_bindings(op).possible));
  return plan_filter(planner, input, op->expr, context.site, needed);
}

Plan plan_operator(Planner *planner, const Op *op, Context context, VarSet needed) {
  needed = varset_union(needed, context_keys(context));
  switch (op->kind) {
  case OP_PATH:
    return plan_repetition(planner, op, context);
  case OP_UNION:
    return plan_branches(planner, op, context, needed);
  case OP_LEFT_JOIN:
    return plan_optional(planner, op, context, needed);
  case OP_MINUS:
    return plan_minus(planner, op, context, needed);
  case OP_FILTER:
    return plan_own_filter(planner, op, context, needed);
  case OP_EXTEND:
    return plan_extend(planner, op, context, needed);
  case OP_VALUES:
    return plan_values(planner, op);
  case OP_GRAPH:
    return plan_graph(planner, op, context, needed);
  case OP_STREAM:
    return plan_stream(planner, op, context, needed);
  case OP_GROUP:
    return plan_group(planner, op, context);
  case OP_SELECT:
    return plan_select(planner, op, context, needed, false);
  case OP_SERVICE:
    return plan_service(planner, op);
  default:
    return plan_pattern(planner, op, context, needed);
  }
}
