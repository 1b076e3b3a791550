/* OPTIONAL, MINUS and EXISTS as nodes.
 *
 * Usually the right side can be kept on its own, and a test on each pair does the rest. Where it
 * depends on the left row more deeply, it is kept once for each distinct binding that it can see.
 */
#include "rete/plan/builder.h"
#include "rete/plan/plan_service.h"
#include "sparql/builtin.h"

typedef struct {
  MatchKind kind;
  Plan left, right;
  ExprList tests;        /* on a pair; they have no EXISTS and are not volatile */
  const VarSet *overlap; /* if not NULL, a pair must have one of these bound on both sides */
  const Seed *seed;      /* of the EXISTS that a MINUS is in; may be NULL */
  VarSet needed;         /* of an OPTIONAL */
} Matching;

static Columns key_columns(Planner *planner, Scope side, Scope keys) {
  Scope packed = scope_packed(planner, side, 0);
  uint32_t *at = ARENA_ARRAY(&planner->arena, uint32_t, keys.count);
  for (size_t i = 0; i < keys.count; i++)
    at[i] = scope_place(packed, keys.items[i].var);
  return (Columns){at, keys.count};
}

static Scope finish_optional(Builder *builder, Match *match, Scope left, Scope both,
                             VarSet needed) {
  Planner *planner = builder->planner;
  Scope columns = builder_emit(builder, scope_restrict(planner, both, needed));
  uint32_t *bare = ARENA_ARRAY(&planner->arena, uint32_t, columns.count);
  VarSet certain = scope_certain(left);
  Scope scope = {0};
  for (uint32_t i = 0; i < columns.count; i++) {
    Var var = columns.items[i].var;
    bare[i] = scope_place(left, var);
    scope = scope_with(planner, scope, (Binding){var, i, varset_has(&certain, var)});
  }
  match->bare = node_keep_columns(&match->node, (Columns){bare, columns.count});
  return scope;
}

/* Each outer variable of the seed, with the place of its key. */
static Scope outer_keys(Planner *planner, const Seed *seed, Scope scope) {
  Scope keys = {0};
  for (size_t i = 0; seed && i < seed->key_of.count; i++) {
    const Binding *outer = &seed->key_of.items[i];
    keys =
        scope_with(planner, keys, (Binding){outer->var, scope_place(scope, outer->place), false});
  }
  return keys;
}

/* Frees the tests. */
static Plan plan_matching(Planner *planner, Matching *how) {
  VarSet seen = scope_vars(how->left.scope);
  VEC_EACH (test, how->tests)
    seen = varset_union(seen, expr_mentions(*test));
  Plan left = how->left,
       right = plan_restrict(planner, how->right, varset_union(seen, how->needed));
  if (how->kind != MATCH_OPTIONAL)
    right = plan_distinct(planner, right);
  VarSet key_vars = varset_intersection(scope_certain(left.scope), scope_certain(right.scope));
  Scope keys = scope_restrict(planner, left.scope, key_vars);
  /* With no sure key, one that may be unbound, as from a BIND, still spares a cross product. */
  Scope shared = scope_restrict(planner, left.scope, scope_vars(right.scope));
  bool is_loose = !keys.count && shared.count;
  if (is_loose)
    keys = (Scope){shared.items, 1};
  Match *match = match_new(how->kind, plan_source(planner, left), plan_source(planner, right),
                           key_columns(planner, left.scope, keys),
                           key_columns(planner, right.scope, keys), planner->echoes);
  if (is_loose)
    match_loosen_key(match);
  label_node(&match->node, "(%s) against (%s)", text_of_scope(planner, left.scope),
             text_of_scope(planner, right.scope));

  Builder builder =
      builder_start(planner, &match->node, &match->chain, left.scope.count + right.scope.count);
  Scope left_slots = scope_packed(planner, left.scope, SLOT_FIRST);
  Scope right_slots = scope_packed(planner, right.scope, SLOT_FIRST + (uint32_t)left.scope.count);
  Scope both = builder_merge(
      &builder, left_slots,
      scope_restrict(planner, right_slots, varset_difference(scope_vars(right_slots), key_vars)));
  if (how->overlap)
    builder_overlap(&builder, left_slots, right_slots, *how->overlap,
                    outer_keys(planner, how->seed, left_slots));
  VEC_EACH (test, how->tests)
    builder_filter(&builder, *test, both);
  VEC_FREE(how->tests);
  Scope scope = scope_packed(planner, left.scope, 0);
  if (how->kind == MATCH_OPTIONAL)
    scope = finish_optional(&builder, match, left_slots, both, how->needed);
  else
    builder_found(&builder);
  return (Plan){node_add(&match->node), scope};
}

Plan plan_without(Planner *planner, Plan left, Plan right) {
  return plan_matching(planner, &(Matching){MATCH_MINUS, .left = left, .right = right});
}

static bool is_plain(const Expr *expr) {
  return !expr_has_exists(expr) && !(expr_flags(expr) & BUILTIN_VOLATILE);
}

Plan plan_optional(Planner *planner, const Op *op, Context context, VarSet needed) {
  Bindings left = op_bindings(op->inputs[0]), right = op_bindings(op->inputs[1]);
  VarSet tested = op->expr ? expr_mentions(op->expr) : (VarSet){0};
  VarSet wanted = varset_union(varset_union(needed, tested),
                               varset_intersection(left.possible, right.possible));
  Matching how = {MATCH_OPTIONAL, .needed = needed};
  const Op *inner = op->inputs[1];
  ExprList conjuncts = {0}, hard = {0};
  if (op->expr)
    expr_conjuncts(op->expr, &conjuncts);
  VEC_EACH (test, conjuncts) {
    if (!is_plain(*test))
      VEC_PUSH(hard, *test);
    else if (varset_is_subset(expr_mentions(*test), right.certain))
      inner = planner_filter(planner, *test, inner);
    else
      VEC_PUSH(how.tests, *test);
  }
  how.left = plan_pattern(planner, op->inputs[0], context, wanted);
  OuterLead outer = lead_begin(planner, how.left);
  how.right = plan_pattern(planner, inner, context, wanted);
  how.left = lead_end(planner, outer, how.left);
  if (hard.count) {
    Seed seed = plan_seed(planner, &how.left, varset_union(tested, scope_vars(how.right.scope)));
    wanted = varset_union(wanted, seed.keys);
    how.right = plan_pair(planner, seed.plan, how.right, wanted);
    VEC_EACH (test, hard)
      how.right = plan_filter(planner, how.right, *test, context.site, wanted);
  }
  VEC_FREE(conjuncts);
  VEC_FREE(hard);
  return plan_matching(planner, &how);
}

Plan plan_minus(Planner *planner, const Op *op, Context context, VarSet needed) {
  VarSet shared =
      varset_intersection(op_bindings(op->inputs[0]).possible, op_bindings(op->inputs[1]).possible);
  Matching how = {MATCH_MINUS, .overlap = &shared, .seed = context.seed};
  how.left = plan_pattern(planner, op->inputs[0], context, varset_union(needed, shared));
  if (varset_is_empty(shared))
    return how.left;
  OuterLead outer = lead_begin(planner, how.left);
  how.right = plan_pattern(planner, op->inputs[1], context, shared);
  how.left = lead_end(planner, outer, how.left);
  return plan_matching(planner, &how);
}

/* Moves to `tests` the conditions that read outer variables. Returns false, with no change, if the
 * pattern depends on those in any other way. */
static bool split_off_outer_tests(Conjunction *conjunction, VarSet outer, VarSet certain,
                                  ExprList *tests) {
  VarSet unsure = varset_difference(outer, certain);
  VEC_EACH (factor, conjunction->factors)
    if (factor->kind == FACTOR_OP && !substitution_is_join(factor->op, outer))
      return false;
  VEC_EACH (condition, conjunction->conditions)
    if (!varset_is_empty(varset_intersection(condition->mentions, unsure)) &&
        !is_plain(condition->expr))
      return false;
  size_t kept = 0;
  VEC_EACH (condition, conjunction->conditions) {
    if (varset_is_empty(varset_intersection(condition->mentions, unsure)))
      conjunction->conditions.items[kept++] = *condition;
    else
      VEC_PUSH(*tests, condition->expr);
  }
  conjunction->conditions.count = kept;
  return true;
}

Plan plan_exists(Planner *planner, Plan plan, const Op *pattern, const Site *site, Var answer) {
  VarSet keys = site_keys(site), own = scope_vars(plan.scope);
  VarSet outer = varset_intersection(own, op_mentions(pattern));
  Matching how = {MATCH_EXISTS, .left = plan};
  OuterLead lead = lead_begin(planner, plan);
  Conjunction conjunction = conjunction_of(planner, pattern, site);
  if (split_off_outer_tests(&conjunction, outer, varset_union(op_bindings(pattern).certain, keys),
                            &how.tests)) {
    VarSet needed = varset_union(outer, keys);
    VEC_EACH (test, how.tests)
      needed = varset_union(needed, expr_mentions(*test));
    how.right = plan_restrict(planner, plan_conjunction(planner, &conjunction, needed), needed);
  } else {
    conjunction_free(&conjunction);
    Seed seed = plan_seed(planner, &how.left, varset_union(outer, keys));
    how.right = plan_pattern(planner, pattern, (Context){site, &seed}, (VarSet){0});
  }
  how.left = lead_end(planner, lead, how.left);
  Plan marked = plan_restrict(planner, plan_matching(planner, &how), own);
  marked.scope =
      scope_with(planner, marked.scope, (Binding){answer, (uint32_t)how.left.scope.count, true});
  return marked;
}
