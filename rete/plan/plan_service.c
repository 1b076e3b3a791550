#include "rete/plan/plan_service.h"

#include "rete/service.h"
#include "sparql/predicates.h"

bool op_has_service(const Op *op) {
  return op_any_local(op, op_is_service, NULL);
}

/* The variables that the endpoint's replies can name. */
static VarSet named_among(const Planner *planner, const Op *op, VarSet vars) {
  VARSET_EACH (var, vars)
    if (planner->statement->variables[var].kind != VAR_NAMED &&
        op->manner.role != SERVICE_FINDS_SOURCES)
      varset_remove(&vars, var);
  return vars;
}

static VarSet possible_keys(const Planner *planner, const Op *op) {
  if (op->manner.kind != SERVICE_LOOKED_UP)
    return (VarSet){0};
  VarSet keys = named_among(planner, op, op_bindings(op->inputs[0]).certain);
  if (atom_is_variable(op->name))
    varset_remove(&keys, op->name.var);
  return keys;
}

static Plan only_bound(Planner *planner, Plan plan, VarSet vars) {
  VARSET_EACH (var, vars) {
    const Binding *binding = scope_find(plan.scope, var);
    if (!binding || binding->is_certain)
      continue;
    const Expr *read =
        arena_copy(&planner->arena, &(Expr){.kind = EXPR_VARIABLE, .var = var}, sizeof(Expr));
    plan = plan_filter(planner, plan, planner_call(planner, "BOUND", read, NULL), NULL,
                       scope_vars(plan.scope));
    plan.scope =
        scope_with(planner, plan.scope, (Binding){var, scope_place(plan.scope, var), true});
  }
  return plan;
}

/* The lead's columns that make a key, the endpoint first. */
static Scope choose_key(Planner *planner, const Op *op) {
  Scope lead = planner->lead.scope, key = {0};
  if (atom_is_variable(op->name)) {
    if (!scope_find(lead, op->name.var))
      planner_fail(planner, op->offset, WEIR_BAD_INPUT,
                   "SERVICE: ?%s names no endpoint, as nothing before it binds it",
                   planner->statement->variables[op->name.var].name);
    key = scope_pick(planner, key, lead, &op->name.var, 1);
  }
  if (op->manner.kind != SERVICE_LOOKED_UP)
    return key;
  VarSet sent = varset_intersection(possible_keys(planner, op), scope_certain(lead));
  if (varset_is_empty(sent))
    sent = varset_intersection(possible_keys(planner, op), scope_vars(lead));
  if (varset_is_empty(sent))
    planner_fail(planner, op->offset, WEIR_BAD_INPUT,
                 "SERVICE: [LOOKUP] needs a variable that the patterns before it bind, and that "
                 "the block binds in every solution");
  if (planner->streaming.is_stepped && !planner->streaming.is_per_event)
    planner_fail(planner, op->offset, WEIR_UNSUPPORTED,
                 "SERVICE: a stepped window cannot wait for a [LOOKUP] as it closes; look up in a "
                 "rule, and have that feed the window's stream");
  VARSET_EACH (var, sent)
    key = scope_pick(planner, key, lead, &var, 1);
  return key;
}

Plan plan_service(Planner *planner, const Op *op) {
  Plan lead = planner->lead;
  Scope key = choose_key(planner, op);
  if (planner->status != WEIR_OK)
    return plan_empty(planner);
  Bindings remote = op_bindings(op->inputs[0]);
  VarSet key_vars = scope_vars(key), sent = key_vars;
  if (atom_is_variable(op->name))
    varset_remove(&sent, op->name.var);
  VarSet others = varset_difference(named_among(planner, op, remote.possible), sent);
  bool may_be_bare = op->silent && op->manner.role == SERVICE_ALONE;

  /* The block may bind the endpoint's variable too, so the endpoint's column has its own. */
  Var endpoint = planner_new_var(planner), is_solution = planner_new_var(planner);
  Scope scope = scope_with(planner, (Scope){0}, (Binding){endpoint, 0, true});
  const char **names =
      ARENA_ARRAY(&planner->arena, const char *, key.count + varset_count(others) + 1);
  const VarSet parts[] = {sent, others};
  for (size_t part = 0; part < COUNT_OF(parts); part++) {
    VARSET_EACH (var, parts[part]) {
      bool is_certain = !part || (!may_be_bare && varset_has(&remote.certain, var));
      names[scope.count - 1] = planner->statement->variables[var].name;
      scope = scope_with(planner, scope, (Binding){var, (uint32_t)scope.count, is_certain});
    }
  }
  scope = scope_with(planner, scope, (Binding){is_solution, (uint32_t)scope.count, true});
  Source wanted = key.count ? plan_source(planner, (Plan){lead.node, key}) : (Source){0};
  Plan all = {service_new(planner->network, op, wanted, names, varset_count(others)), scope};
  label_node(all.node, "%s", text_of_op(planner, op));

  VarSet waiting_vars = sent;
  varset_add(&waiting_vars, endpoint);
  varset_add(&waiting_vars, is_solution);
  Plan waiting = plan_unify(planner, plan_restrict(planner, all, waiting_vars), is_solution,
                            atom_constant(TERM_FALSE));
  Plan solutions = plan_unify(planner, all, is_solution, atom_constant(TERM_TRUE));
  if (atom_is_variable(op->name)) {
    waiting = plan_unify(planner, waiting, endpoint, op->name);
    solutions = plan_unify(planner, solutions, endpoint, op->name);
  }
  if (key.count)
    waiting = plan_pair(planner, lead, waiting, scope_vars(lead.scope));
  VEC_PUSH(planner->waits, (Wait){waiting, key_vars, key_vars});
  return plan_restrict(planner, solutions, op_bindings(op).possible);
}

typedef struct {
  const Planner *planner;
  VarSet endpoints, values;
} KeyNeeds;

static bool note_needs(const Op *op, void *data) {
  KeyNeeds *needs = data;
  if (op->kind == OP_SERVICE) {
    varset_add_atom(&needs->endpoints, op->name);
    needs->values = varset_union(needs->values, possible_keys(needs->planner, op));
  }
  return false;
}

/* Takes the first of `count` factors that binds one of `vars`, and all that are joined to it. Two
 * that are not joined would send their cross product. */
static void take_connected(const Factor *factors, size_t count, VarSet vars, bool *is_taken,
                           VarSet *reached) {
  for (size_t i = 0; i < count; i++) {
    if (is_taken[i] || factors[i].kind == FACTOR_OP || factors[i].kind == FACTOR_DOMAIN ||
        !varsets_overlap(&factors[i].possible, &vars))
      continue;
    is_taken[i] = true;
    vars = *reached = varset_union(*reached, factors[i].possible);
    i = SIZE_MAX;
  }
}

/* `factors[0]` is the outer lead, and the conjunction's own follow. */
static Plan join_taken(Planner *planner, const Conjunction *conjunction, const Factor *factors,
                       const bool *is_taken, VarSet vars) {
  Conjunction lead = {0};
  VarSet certain = {0};
  for (size_t i = 0; i <= conjunction->factors.count; i++) {
    const Factor *factor = &factors[i];
    if (is_taken[i])
      VEC_PUSH(lead.factors, *factor);
    if (is_taken[i] && i)
      certain =
          varset_union(certain, factor->kind == FACTOR_PLAN ? scope_certain(factor->plan.scope)
                                                            : factor->possible);
  }
  if (!lead.factors.count)
    return (Plan){0};
  VEC_EACH (condition, conjunction->conditions)
    if (!expr_has_exists(condition->expr) && varset_is_subset(condition->mentions, certain))
      VEC_PUSH(lead.conditions, *condition);
  return plan_conjunction(planner, &lead, vars);
}

/* A row with an unbound key has failed, and must not join with the solutions of other keys. That
 * can be told where one factor alone binds the variable. */
static void drop_unbound(Planner *planner, Conjunction *conjunction, const Factor *factors,
                         const bool *is_taken, VarSet keys) {
  for (size_t i = 1; i <= conjunction->factors.count; i++) {
    Factor *factor = &conjunction->factors.items[i - 1];
    VarSet own = keys;
    for (size_t other = 0; other <= conjunction->factors.count; other++)
      if (is_taken[other] && other != i)
        own = varset_difference(own, factors[other].possible);
    if (is_taken[i] && factor->kind == FACTOR_PLAN)
      factor->plan = only_bound(planner, factor->plan, own);
  }
}

Plan plan_led_factor(Planner *planner, Conjunction *conjunction, Factor *factor, const Seed *seed,
                     VarSet needed) {
  const Op *op = factor->op;
  KeyNeeds needs = {.planner = planner};
  op_any_local(op, note_needs, &needs);
  /* What a slice keeps depends on the rows that the lead would not ask for. */
  if (select_is_sliced(op))
    needs = (KeyNeeds){0};
  else if (op->kind != OP_SERVICE && !varset_is_empty(varset_union(needs.values, needs.endpoints)))
    needs.values = op_mentions(op);

  Plan outer = planner->lead;
  size_t count = 1 + conjunction->factors.count;
  size_t earlier = 1 + (size_t)(factor - conjunction->factors.items);
  Factor *factors = ARENA_ARRAY(&planner->arena, Factor, count);
  bool *is_taken = ARENA_ARRAY(&planner->arena, bool, count);
  factors[0] = (Factor){.kind = FACTOR_PLAN, .possible = scope_vars(outer.scope), .plan = outer};
  for (size_t i = 1; i < count; i++)
    factors[i] = conjunction->factors.items[i - 1];
  VarSet reached = {0};
  take_connected(factors, earlier, needs.values, is_taken, &reached);
  VARSET_EACH (var, needs.endpoints) {
    if (!varset_has(&reached, var))
      take_connected(factors, earlier, varset_of(&var, 1), is_taken, &reached);
    if (!varset_has(&reached, var))
      take_connected(factors, count, varset_of(&var, 1), is_taken, &reached);
  }

  size_t waits = planner->waits.count;
  planner->lead = join_taken(planner, conjunction, factors, is_taken, reached);
  Plan plan = plan_operator(planner, op, (Context){factor->site, seed}, needed);
  planner->lead = outer;
  if (op->kind == OP_SERVICE && planner->status == WEIR_OK)
    drop_unbound(planner, conjunction, factors, is_taken, VEC_LAST(planner->waits).keys);
  for (; waits < planner->waits.count; waits++) {
    Wait *wait = &planner->waits.items[waits];
    for (size_t i = 1; i < count; i++)
      if (is_taken[i])
        wait->passed_in = varset_difference(wait->passed_in, factors[i].possible);
  }
  return plan;
}

OuterLead lead_begin(Planner *planner, Plan left) {
  OuterLead outer = {planner->lead, planner->waits.count};
  planner->lead = left;
  return outer;
}

Plan lead_end(Planner *planner, OuterLead outer, Plan left) {
  planner->lead = outer.lead;
  for (size_t i = outer.waits; i < planner->waits.count; i++) {
    Wait *wait = &planner->waits.items[i];
    if (!varset_is_empty(wait->keys))
      left = plan_without(planner, only_bound(planner, left, wait->passed_in), wait->rows);
    wait->passed_in = (VarSet){0};
  }
  return left;
}

Plan plan_when_answered(Planner *planner, Plan plan) {
  VEC_EACH (wait, planner->waits)
    if (varset_is_empty(wait->keys))
      plan = plan_without(planner, plan, (Plan){wait->rows.node, {0}});
  return plan;
}
