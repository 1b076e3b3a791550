/* A conjunction as nodes: its factors as plans and patterns of the store, in one delta join. */
#include <math.h>

#include "base/buffer.h"
#include "rete/plan/builder.h"
#include "rete/plan/criteria.h"
#include "rete/plan/plan_service.h"

/* A join has a chain for each factor, so its size is the square of their number. */
enum { JOIN_FACTORS_MAX = 48 };

/* From this many consumers on, a node's filters go through a switch. */
enum { SWITCH_FROM = 2 };

/* From this many on, its joins that differ only in a stored triple's object become one, unless
 * a subject has more than so many objects. */
enum { SHARED_JOIN_FROM = 8, SHARED_JOIN_OBJECTS_MAX = 4 };

/* The variables that something besides the factor which binds them will read. */
static VarSet wanted_vars(const Conjunction *conjunction, VarSet needed) {
  VarSet once = {0};
  VEC_EACH (factor, conjunction->factors) {
    needed = varset_union(needed, varset_intersection(once, factor->possible));
    once = varset_union(once, factor->possible);
  }
  VEC_EACH (condition, conjunction->conditions)
    needed = varset_union(needed, condition->mentions);
  return needed;
}

static Plan route_by_criteria(Planner *planner, const Conjunction *conjunction, Plan plan,
                              const ExprList *tests) {
  const Binding *best = NULL;
  Criteria chosen = {0};
  for (size_t i = 0; i < plan.scope.count && !criteria_are_terms(chosen); i++) {
    const Binding *binding = &plan.scope.items[i];
    Criteria criteria = criteria_of_tests(planner, tests, binding->var);
    VEC_EACH (op, conjunction->constants)
      if (binding->is_certain)
        criteria = criteria_both(planner, criteria, criteria_of_op(planner, *op, binding->var));
    if (criteria_are_terms(criteria) || (criteria.count && !best)) {
      best = binding;
      chosen = criteria;
    }
  }
  if (best) {
    plan.node = case_new(plan.node, best->place, chosen);
    label_node(plan.node->inputs.items[0], "on %s", text_of_scope(planner, (Scope){best, 1}));
  }
  return plan;
}

/* Applies and removes the conditions that the plan alone decides. */
static Plan apply_own_conditions(Planner *planner, Conjunction *conjunction, Plan plan,
                                 VarSet needed) {
  VarSet certain = scope_certain(plan.scope);
  ExprList tests = {0};
  size_t kept = 0;
  VEC_EACH (condition, conjunction->conditions) {
    if (conjunction->factors.count == 1 || varset_is_subset(condition->mentions, certain))
      VEC_PUSH(tests, condition->expr);
    else
      conjunction->conditions.items[kept++] = *condition;
  }
  conjunction->conditions.count = kept;
  if (plan.node->consumers.count >= SWITCH_FROM)
    plan = route_by_criteria(planner, conjunction, plan, &tests);
  if (tests.count) {
    const Expr *all = tests.items[0];
    if (tests.count > 1) {
      Expr *call = (Expr *)planner_call(planner, "&&", all, all);
      call->args =
          (Expr **)arena_copy(&planner->arena, (void *)tests.items, tests.count * sizeof(Expr *));
      call->arg_count = tests.count;
      all = call;
    }
    plan = plan_filter(planner, plan, all, NULL, wanted_vars(conjunction, needed));
  }
  VEC_FREE(tests);
  return plan;
}

static void label_join(Planner *planner, Node *node, const Conjunction *conjunction) {
  Buffer text = {0};
  VEC_EACH (factor, conjunction->factors) {
    buffer_add_string(&text, text.length ? " . " : "");
    if (factor->kind == FACTOR_PLAN)
      buffer_printf(&text, "(%s)", text_of_scope(planner, factor->plan.scope));
    else
      buffer_printf(&text, "stored %s", text_of_triple(planner, &factor->triple));
  }
  VEC_EACH (condition, conjunction->conditions)
    buffer_printf(&text, " FILTER %s", text_of_expr(planner, condition->expr));
  label_node(node, "%s", buffer_string(&text));
  buffer_free(&text);
}

/* Every chain of a join emits the same columns, in the order of the factors. */
static Scope output_columns(Planner *planner, const Conjunction *conjunction, Scope found,
                            VarSet needed) {
  Scope columns = {0};
  VEC_EACH (factor, conjunction->factors) {
    const TriplePattern *triple = &factor->triple;
    if (factor->kind == FACTOR_PLAN) {
      for (size_t i = 0; i < factor->plan.scope.count; i++)
        columns = scope_pick(planner, columns, found, &factor->plan.scope.items[i].var, 1);
      continue;
    }
    Atom atoms[] = {triple->s, triple->p, triple->o, site_stored_graph(planner, factor->site)};
    for (size_t i = 0; i < COUNT_OF(atoms); i++)
      if (atom_is_variable(atoms[i]))
        columns = scope_pick(planner, columns, found, &atoms[i].var, 1);
  }
  return scope_restrict(planner, columns, needed);
}

static Scope build_chain(Planner *planner, Join *join, Chain *chain, Conjunction *conjunction,
                         size_t start, size_t width, VarSet needed) {
  Builder builder = builder_start(planner, &join->node, chain, width);
  Scope found = search_conjunction(&builder, conjunction, start, (Known){0});
  return builder_emit(&builder, output_columns(planner, conjunction, found, needed));
}

/* Each factor is a plan or a triple of the store, and no condition has an EXISTS. */
static Plan build_join(Planner *planner, Conjunction *conjunction, VarSet needed) {
  Join *join = join_new(planner->network, false);
  VarSet wanted = wanted_vars(conjunction, needed);
  VEC_EACH (factor, conjunction->factors) {
    if (factor->kind != FACTOR_PLAN)
      continue;
    factor->plan = plan_restrict(planner, factor->plan, wanted);
    factor->input = join_add_input(join, plan_source(planner, factor->plan));
  }
  Scope scope = {0};
  for (size_t i = 0; i < conjunction->factors.count; i++) {
    const Factor *factor = &conjunction->factors.items[i];
    if (factor->kind == FACTOR_PLAN) {
      scope = build_chain(planner, join, &factor->input->chain, conjunction, i,
                          factor->plan.scope.count, needed);
      continue;
    }
    Quad pattern = {factor->triple.s.term, factor->triple.p.term, factor->triple.o.term,
                    site_stored_graph(planner, factor->site).term};
    scope = build_chain(planner, join, &join_add_quad(join, &pattern)->chain, conjunction, i, 4,
                        needed);
  }
  if (!join->inputs.count)
    scope = build_chain(planner, join, &join->whole, conjunction, SIZE_MAX, 0, needed);
  label_join(planner, &join->node, conjunction);
  return (Plan){node_add(&join->node), scope};
}

static void join_first_factors(Planner *planner, Conjunction *conjunction, VarSet needed) {
  Conjunction part = {0};
  size_t rest = 0;
  VarSet wanted = wanted_vars(conjunction, needed);
  VEC_EACH (factor, conjunction->factors) {
    if (part.factors.count < JOIN_FACTORS_MAX)
      VEC_PUSH(part.factors, *factor);
    else
      conjunction->factors.items[++rest] = *factor;
  }
  Plan plan = build_join(planner, &part, wanted);
  conjunction->factors.count = 0;
  conjunction_add_plan(conjunction, plan);
  conjunction->factors.count += rest;
  conjunction_free(&part);
}

/* A stored triple such as `?sensor :in :kitchen`, whose subject comes from a node that many join.
 */
static Factor *find_selecting_triple(const Planner *planner, const Conjunction *conjunction) {
  VarSet popular = {0};
  VEC_EACH (factor, conjunction->factors)
    if (factor->kind == FACTOR_PLAN && factor->plan.node->consumers.count >= SHARED_JOIN_FROM)
      popular = varset_union(popular, scope_certain(factor->plan.scope));
  Factor *best = NULL;
  double least = INFINITY;
  VEC_EACH (factor, conjunction->factors) {
    const TriplePattern *triple = &factor->triple;
    if (factor->kind != FACTOR_TRIPLE || triple->s.term || !triple->p.term || !triple->o.term ||
        !varset_has(&popular, triple->s.var))
      continue;
    const Store *store = planner->network->store;
    Quad open = {0, triple->p.term, 0, site_stored_graph(planner, factor->site).term};
    double subjects = store_estimate(store, &(Quad){0, open.p, triple->o.term, open.g}, 0);
    if (subjects < least && store_estimate(store, &open, BOUND_S) <= SHARED_JOIN_OBJECTS_MAX) {
      least = subjects;
      best = factor;
    }
  }
  return best;
}

/* Joins for every object of the triple, and then takes the rows of its own from a switch. */
static Plan build_shared_join(Planner *planner, Conjunction *conjunction, Factor *selecting,
                              VarSet needed) {
  Criterion own = {.kind = WANTS_TERM, .term = selecting->triple.o.term};
  Var object = planner_new_var(planner);
  VarSet wanted = needed;
  selecting->triple.o = atom_variable(object);
  varset_add(&selecting->possible, object);
  varset_add(&wanted, object);
  Plan plan = build_join(planner, conjunction, wanted);
  plan.node = case_new(plan.node, scope_place(plan.scope, object), (Criteria){&own, 1});
  label_node(plan.node->inputs.items[0], "on the stored object");
  return plan_restrict(planner, plan, needed);
}

static Plan join_factors(Planner *planner, Conjunction *conjunction, VarSet needed) {
  VEC_EACH (factor, conjunction->factors)
    if (factor->kind == FACTOR_PLAN)
      factor->plan = apply_own_conditions(planner, conjunction, factor->plan, needed);
  if (conjunction->factors.count == 1 && conjunction->factors.items->kind == FACTOR_PLAN)
    return conjunction->factors.items->plan;
  while (conjunction->factors.count > JOIN_FACTORS_MAX)
    join_first_factors(planner, conjunction, needed);
  /* Sharing takes a variable, and must not be what makes a statement run out of them. */
  Factor *selecting =
      planner->next_var < VARIABLES_MAX / 2 ? find_selecting_triple(planner, conjunction) : NULL;
  return selecting ? build_shared_join(planner, conjunction, selecting, needed)
                   : build_join(planner, conjunction, needed);
}

static Plan plan_seeded(Planner *planner, Conjunction *conjunction, const Seed *seed,
                        VarSet needed) {
  if (seed)
    conjunction_add_plan(conjunction, seed->plan);
  plan_window_triples(planner, conjunction, false);
  VarSet wanted = wanted_vars(conjunction, needed);
  VEC_EACH (factor, conjunction->factors) {
    if (factor->kind == FACTOR_OP && !seed &&
        (factor->op->kind == OP_VALUES || factor->op->kind == OP_EXTEND))
      VEC_PUSH(conjunction->constants, factor->op);
    if (factor->kind == FACTOR_OP && planner->compiled->has_services && op_has_service(factor->op))
      factor->plan = plan_led_factor(planner, conjunction, factor, seed,
                                     varset_intersection(wanted, factor->possible));
    else if (factor->kind == FACTOR_OP)
      factor->plan = plan_operator(planner, factor->op, (Context){factor->site, seed},
                                   varset_intersection(wanted, factor->possible));
    else if (factor->kind == FACTOR_DOMAIN)
      factor->plan = plan_domain(planner, factor->site);
    else
      continue;
    factor->kind = FACTOR_PLAN;
    factor->possible = scope_vars(factor->plan.scope);
  }

  Conjunction late = {0};
  size_t kept = 0;
  VEC_EACH (condition, conjunction->conditions) {
    if (expr_has_exists(condition->expr))
      VEC_PUSH(late.conditions, *condition);
    else
      conjunction->conditions.items[kept++] = *condition;
  }
  conjunction->conditions.count = kept;
  Plan plan = join_factors(planner, conjunction, wanted_vars(&late, needed));
  while (late.conditions.count) {
    Condition condition = VEC_POP(late.conditions);
    plan = plan_filter(planner, plan, condition.expr, condition.site, wanted_vars(&late, needed));
  }
  conjunction_free(&late);
  conjunction_free(conjunction);
  return plan;
}

Plan plan_conjunction(Planner *planner, Conjunction *conjunction, VarSet needed) {
  return plan_seeded(planner, conjunction, NULL, needed);
}

Plan plan_pair(Planner *planner, Plan first, Plan second, VarSet needed) {
  Conjunction conjunction = {0};
  conjunction_add_plan(&conjunction, first);
  conjunction_add_plan(&conjunction, second);
  return plan_conjunction(planner, &conjunction, needed);
}

Plan plan_pattern(Planner *planner, const Op *op, Context context, VarSet needed) {
  if (planner->status != WEIR_OK)
    return plan_empty(planner);
  needed = varset_union(needed, context_keys(context));
  Conjunction conjunction = conjunction_of(planner, op, context.site);
  return plan_restrict(planner, plan_seeded(planner, &conjunction, context.seed, needed), needed);
}
