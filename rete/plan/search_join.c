/* A conjunction as steps: the cheapest factor next, and each condition as soon as it can be told.
 *
 * What is already bound only narrows a look-up. Agreement is always checked by merging, which
 * costs no step when both sides are the same slot. */
#include "rete/plan/builder.h"

#include <math.h>

#include "sparql/builtin.h"

/* Expected rows for each look-up. A factor that shares no variable with what is bound makes a
 * cross product, and comes last however small it is today. */
#define COST_IN_EVENT 0.01
#define COST_KEYED 3.0
#define COST_UNCONNECTED 1e6

static Scope bind_position(Builder *builder, Scope scope, Atom atom, uint32_t slot) {
  if (!atom_is_variable(atom))
    return scope;
  return builder_merge(builder, scope, (Scope){&(Binding){atom.var, slot, true}, 1});
}

static Scope search_pattern(Builder *builder, StepKind kind, const Atom *atoms, size_t count,
                            Scope hints, bool skips_change) {
  Step step = {.skips_change = skips_change};
  uint32_t found[4];
  for (size_t i = 0; i < count; i++) {
    const Binding *hint = atoms[i].term ? NULL : scope_find(hints, atoms[i].var);
    step.in[i] = atoms[i].term ? builder_constant(builder, atoms[i].term)
                 : hint        ? hint->place
                               : SLOT_UNBOUND;
    bool is_known = atoms[i].term || (hint && hint->is_certain);
    step.out[i] = is_known ? SLOT_IGNORED : builder_new_slots(builder, 1);
    found[i] = is_known ? step.in[i] : step.out[i];
  }
  node_note(builder->node, skips_change);
  builder_add(builder, kind, step);
  Scope scope = {0};
  for (size_t i = 0; i < count; i++)
    scope = bind_position(builder, scope, atoms[i], found[i]);
  return scope;
}

Scope search_event(Builder *builder, Scope scope, Atom name, Var stream, Var serial) {
  if (!atom_is_present(name) && stream == VAR_NONE && serial == VAR_NONE)
    return scope;
  uint32_t first = builder_new_slots(builder, 3);
  builder->needs->name |= atom_is_present(name);
  builder_add(builder, STEP_EVENT, (Step){.out = {first, first + 1, first + 2}});
  if (name.term)
    builder_add(builder, STEP_MERGE,
                (Step){.in = {first, builder_constant(builder, name.term)}, .out = {SLOT_IGNORED}});
  scope = bind_position(builder, scope, name, first);
  scope = bind_position(builder, scope, atom_variable(stream), first + 1);
  return bind_position(builder, scope, atom_variable(serial), first + 2);
}

Scope search_plan(Builder *builder, Plan plan, JoinInput *input, Scope hints) {
  Planner *planner = builder->planner;
  uint32_t first = builder_new_slots(builder, plan.scope.count);
  uint32_t *columns = ARENA_ARRAY(&builder->node->arena, uint32_t, plan.scope.count);
  uint32_t *slots = ARENA_ARRAY(&planner->arena, uint32_t, plan.scope.count);
  Scope scope = scope_packed(planner, plan.scope, first);
  size_t key_count = 0;
  for (uint32_t i = 0; i < plan.scope.count; i++) {
    const Binding *hint = scope_find(hints, plan.scope.items[i].var);
    if (!hint || !hint->is_certain || !plan.scope.items[i].is_certain)
      continue;
    node_note(builder->node, i);
    columns[key_count] = i;
    slots[key_count++] = hint->place;
    scope = scope_with(planner, scope, *hint);
  }
  size_t index = bag_index(&input->rows, (Columns){columns, key_count});
  /* With no sure key, one that may be unbound, as from a BIND, still spares a cross product. */
  for (uint32_t i = 0; !key_count && i < plan.scope.count; i++) {
    const Binding *hint = scope_find(hints, plan.scope.items[i].var);
    if (!hint)
      continue;
    node_note(builder->node, i);
    columns[0] = i;
    builder_add(builder, STEP_LOOSE_BAG,
                (Step){.in = {hint->place},
                       .out = {first},
                       .bag = &input->rows,
                       .index = bag_index(&input->rows, (Columns){columns, 1}),
                       .whole_index = index});
    return scope;
  }
  builder_add(
      builder, STEP_BAG,
      (Step){.out = {first}, .list = {slots, key_count}, .bag = &input->rows, .index = index});
  return scope;
}

static bool is_bound(Atom atom, const VarSet *bound) {
  return atom.term || varset_has(bound, atom.var);
}

static double stored_cost(const Planner *planner, Factor *factor, const VarSet *bound) {
  const TriplePattern *triple = &factor->triple;
  Atom graph = site_stored_graph(planner, factor->site);
  unsigned shape =
      (is_bound(triple->s, bound) ? BOUND_S : 0) | (is_bound(triple->p, bound) ? BOUND_P : 0) |
      (is_bound(triple->o, bound) ? BOUND_O : 0) | (is_bound(graph, bound) ? BOUND_G : 0);
  if (factor->estimates[shape] == 0) {
    /* The store may be empty now and full later, so its figures are added to a guess. */
    double guess = shape & BOUND_S ? (shape & BOUND_O ? 0.1 : 1) : shape & BOUND_O ? 10 : 1000;
    Quad pattern = {triple->s.term, triple->p.term, triple->o.term, graph.term};
    factor->estimates[shape] = guess * (shape & BOUND_P ? 1 : 4) +
                               store_estimate(planner->network->store, &pattern, shape);
  }
  return factor->estimates[shape];
}

static double factor_cost(const Planner *planner, Factor *factor, const VarSet *bound) {
  const TriplePattern *triple = &factor->triple;
  if (factor->kind == FACTOR_DOMAIN)
    return 0;
  if (factor->kind == FACTOR_TRIPLE && factor->site->block)
    return COST_IN_EVENT * (is_bound(triple->s, bound) ? 1 : 4) *
           (is_bound(triple->o, bound) ? 1 : 4) * (is_bound(triple->p, bound) ? 1 : 2);
  size_t shared = varset_count(varset_intersection(factor->possible, *bound));
  if (factor->kind == FACTOR_TRIPLE)
    return stored_cost(planner, factor, bound) * (shared || triple->s.term ? 1 : COST_UNCONNECTED);
  if (factor->kind == FACTOR_OP && (site_is_tick(factor->site) || op_has_tick_block(factor->op)))
    return COST_IN_EVENT * 8;
  if (shared || varset_is_empty(factor->possible))
    return COST_KEYED / (double)(shared + 1);
  return COST_UNCONNECTED * 100;
}

static Scope search_factor(Builder *builder, const Factor *factor, Known known, bool skips_change) {
  const TriplePattern *triple = &factor->triple;
  if (factor->kind == FACTOR_PLAN)
    return search_plan(builder, factor->plan, factor->input, known.hints);
  if (factor->kind == FACTOR_OP)
    return search_operator(builder, factor->op, factor->site, known);
  Atom atoms[] = {triple->s, triple->p, triple->o,
                  site_stored_graph(builder->planner, factor->site)};
  if (!factor->site->block)
    return search_pattern(builder, STEP_QUAD, atoms, 4, known.hints, skips_change);
  Scope scope = {0};
  if (factor->kind == FACTOR_TRIPLE) {
    VEC_PUSH(builder->needs->predicates, triple->p.term);
    scope = search_pattern(builder, STEP_TRIPLE, atoms, 3, known.hints, false);
  }
  return search_event(builder, scope, ATOM_NONE, factor->site->stream, VAR_NONE);
}

static Scope start_from(Builder *builder, const Factor *factor) {
  if (factor->kind == FACTOR_PLAN)
    return scope_packed(builder->planner, factor->plan.scope, SLOT_FIRST);
  const TriplePattern *triple = &factor->triple;
  Atom atoms[] = {triple->s, triple->p, triple->o,
                  site_stored_graph(builder->planner, factor->site)};
  Scope scope = {0};
  for (uint32_t i = 0; i < COUNT_OF(atoms); i++)
    scope = bind_position(builder, scope, atoms[i], SLOT_FIRST + i);
  return scope;
}

/* The bindings of both, and of two for one variable the one that says more. */
static Scope overlay(Planner *planner, Scope scope, Scope beneath) {
  for (size_t i = 0; i < beneath.count; i++) {
    const Binding *own = scope_find(scope, beneath.items[i].var);
    if (!own || (!own->is_certain && beneath.items[i].is_certain))
      scope = scope_with(planner, scope, beneath.items[i]);
  }
  return scope;
}

static void add_ready_conditions(Builder *builder, const Conjunction *conjunction, bool *is_done,
                                 Scope scope, Scope outer) {
  VarSet unsettled = {0};
  for (size_t i = 0; i < conjunction->factors.count; i++)
    if (!is_done[i])
      unsettled = varset_union(unsettled, conjunction->factors.items[i].possible);
  unsettled = varset_difference(unsettled, scope_certain(scope));
  bool *is_added = is_done + conjunction->factors.count;
  /* Those that need a search of their own come after the plain ones. */
  for (int with_exists = 0; with_exists < 2; with_exists++) {
    for (size_t i = 0; i < conjunction->conditions.count; i++) {
      const Condition *condition = &conjunction->conditions.items[i];
      if (is_added[i] || !varset_is_empty(varset_intersection(condition->mentions, unsettled)) ||
          expr_has_exists(condition->expr) != with_exists)
        continue;
      is_added[i] = true;
      search_condition(builder, condition->expr, condition->site, scope, outer);
    }
  }
}

static bool equates_variables(const Expr *expr) {
  return expr->kind == EXPR_CALL &&
         (expr->builtin->kind == CALL_EQUAL || expr->builtin->kind == CALL_SAME_TERM) &&
         expr->args[0]->kind == EXPR_VARIABLE && expr->args[1]->kind == EXPR_VARIABLE;
}

/* A condition `?a = ?b` joins like a shared variable: once one is bound, it is a hint for the
 * other. The condition is still told afterwards. */
static Scope hint_at_equals(Builder *builder, const Conjunction *conjunction, Scope scope,
                            Scope hints) {
  VEC_EACH (condition, conjunction->conditions) {
    const Expr *expr = condition->expr;
    for (size_t side = 0; side < 2 && equates_variables(expr); side++) {
      const Binding *known = scope_find(scope, expr->args[side]->var);
      Binding hint = {expr->args[1 - side]->var, .is_certain = false};
      if (!known || scope_find(scope, hint.var) || scope_find(hints, hint.var))
        continue;
      hint.place = known->place;
      if (expr->builtin->kind == CALL_EQUAL) {
        hint.place = builder_new_slots(builder, 1);
        builder_add(builder, STEP_EXACT, (Step){.in = {known->place}, .out = {hint.place}});
      }
      hints = scope_with(builder->planner, hints, hint);
    }
  }
  return hints;
}

/* A factor that lets a condition be told is likely to leave fewer rows. */
static bool completes_condition(const Conjunction *conjunction, const Factor *factor,
                                const VarSet *bound) {
  VEC_EACH (condition, conjunction->conditions)
    if (!varset_is_subset(condition->mentions, *bound) &&
        varset_is_subset(condition->mentions, varset_union(*bound, factor->possible)))
      return true;
  return false;
}

static size_t cheapest_factor(const Planner *planner, Conjunction *conjunction, const bool *is_done,
                              const VarSet *bound) {
  size_t best = SIZE_MAX;
  double least = INFINITY;
  for (size_t i = 0; i < conjunction->factors.count; i++) {
    Factor *factor = &conjunction->factors.items[i];
    double cost = is_done[i] ? INFINITY : factor_cost(planner, factor, bound);
    if (cost / 2 < least && completes_condition(conjunction, factor, bound))
      cost /= 2;
    if (cost < least) {
      least = cost;
      best = i;
    }
  }
  return best;
}

Scope search_conjunction(Builder *builder, Conjunction *conjunction, size_t start, Known known) {
  Planner *planner = builder->planner;
  bool *is_done = ARENA_ARRAY(&planner->arena, bool,
                              conjunction->factors.count + conjunction->conditions.count);
  Scope scope = {0}, given = overlay(planner, known.outer, known.hints);
  if (start != SIZE_MAX) {
    is_done[start] = true;
    scope = start_from(builder, &conjunction->factors.items[start]);
  }
  for (;;) {
    add_ready_conditions(builder, conjunction, is_done, scope, known.outer);
    given = hint_at_equals(builder, conjunction, scope, given);
    Scope hints = overlay(planner, scope, given);
    VarSet bound = scope_vars(hints);
    size_t next = cheapest_factor(planner, conjunction, is_done, &bound);
    if (next == SIZE_MAX)
      return scope;
    is_done[next] = true;
    node_note(builder->node, next);
    Scope found = search_factor(builder, &conjunction->factors.items[next],
                                (Known){hints, known.outer}, start != SIZE_MAX && next < start);
    builder_merge(builder, scope_restrict(planner, known.outer, scope_vars(found)), found);
    scope = builder_merge(builder, scope, found);
  }
}

Scope search_op(Builder *builder, const Op *op, const Site *site, Known known) {
  Planner *planner = builder->planner;
  Conjunction conjunction = conjunction_of(planner, op, site);
  if (builder->pulse)
    plan_window_triples(planner, &conjunction, true);
  VEC_EACH (factor, conjunction.factors) {
    if (factor->kind == FACTOR_DOMAIN && !site_is_tick(factor->site)) {
      factor->kind = FACTOR_PLAN;
      factor->plan = plan_domain(planner, factor->site);
    }
    if (factor->kind == FACTOR_PLAN)
      factor->input = join_add_input(builder->pulse, plan_source(planner, factor->plan));
  }
  Scope scope = search_conjunction(builder, &conjunction, SIZE_MAX, known);
  conjunction_free(&conjunction);
  return scope;
}
