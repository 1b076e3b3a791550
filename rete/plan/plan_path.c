/* Property paths. Sequences, alternatives and negated sets are joins, unions and filters. The
 * repetitions give sets, and start from a constant end if there is one. */
#include "rete/plan/conjunction.h"

bool path_repeats(const Path *path) {
  return path->kind == PATH_ZERO_OR_ONE || path->kind == PATH_ZERO_OR_MORE ||
         path->kind == PATH_ONE_OR_MORE;
}

static const Op *expand_negated(Planner *planner, const Path *path, Atom subject, Atom object) {
  Var predicate = planner_new_var(planner);
  const Op *op =
      planner_bgp(planner, &(TriplePattern){subject, atom_variable(predicate), object}, 1);
  for (size_t i = 0; i < path->iri_count; i++) {
    const Expr *same = planner_same_term(planner, predicate, path->iris[i]);
    op = planner_filter(planner, planner_call(planner, "!", same, NULL), op);
  }
  if (path->ends_at_blank) {
    Expr *end = ARENA_NEW(&planner->arena, Expr);
    *end = (Expr){.kind = object.term ? EXPR_CONSTANT : EXPR_VARIABLE,
                  .var = object.var,
                  .term = object.term};
    op = planner_filter(planner, planner_call(planner, "isBLANK", end, NULL), op);
  }
  return op;
}

const Op *path_expand(Planner *planner, const Path *path, Atom subject, Atom object) {
  switch (path->kind) {
  case PATH_LINK:
    return planner_bgp(planner, &(TriplePattern){subject, atom_constant(path->iris[0]), object}, 1);
  case PATH_NEGATED:
    return expand_negated(planner, path, subject, object);
  case PATH_INVERSE:
    return path_expand(planner, path->left, object, subject);
  case PATH_SEQUENCE: {
    Atom middle = atom_variable(planner_new_var(planner));
    const Op *first = path_expand(planner, path->left, subject, middle);
    return planner_op(planner, OP_JOIN, first, path_expand(planner, path->right, middle, object));
  }
  case PATH_ALTERNATIVE: {
    const Op *first = path_expand(planner, path->left, subject, object);
    return planner_op(planner, OP_UNION, first, path_expand(planner, path->right, subject, object));
  }
  default: {
    Op *op = planner_op(planner, OP_PATH, NULL, NULL);
    op->path = path;
    op->subject = subject;
    op->object = object;
    return op;
  }
  }
}

/* Whether it leads from a term to itself even if the graph lacks that term. A sequence does not:
 * its middle is a variable, which stands for nodes of the graph alone. */
static bool matches_any_term(const Path *path) {
  switch (path->kind) {
  case PATH_ZERO_OR_ONE:
  case PATH_ZERO_OR_MORE:
    return true;
  case PATH_INVERSE:
  case PATH_ONE_OR_MORE:
    return matches_any_term(path->left);
  case PATH_ALTERNATIVE:
    return matches_any_term(path->left) || matches_any_term(path->right);
  default:
    return false;
  }
}

bool path_has_empty_step(const Path *path) {
  return path && (path->kind == PATH_ZERO_OR_ONE || path->kind == PATH_ZERO_OR_MORE ||
                  path_has_empty_step(path->left) || path_has_empty_step(path->right));
}

bool path_favours_constants(const Op *op) {
  if (!path_repeats(op->path))
    return path_has_empty_step(op->path);
  return !op->subject.term && !op->object.term && matches_any_term(op->path);
}

static bool is_end_of(const Op *path, Atom atom) {
  return !atom.term && (atom.var == path->subject.var || atom.var == path->object.var);
}

static bool anchors(const Op *join, void *path) {
  bool has_path = false, binds_end = false;
  for (size_t i = 0; join->kind == OP_JOIN && i < join->input_count; i++) {
    const Op *input = join->inputs[i];
    has_path |= input == path;
    for (size_t at = 0; at < input->pattern_count; at++)
      binds_end |= is_end_of(path, input->patterns[at].s) || is_end_of(path, input->patterns[at].o);
  }
  return has_path && binds_end;
}

bool path_is_anchored(const Statement *statement, const Op *path) {
  return path_repeats(path->path) && !path_has_empty_step(path->path->left) &&
         op_any_local(statement->where, anchors, (void *)path);
}

/* The site's keys and then `vars`. */
static Plan in_order(Planner *planner, Plan plan, const Site *site, const Var *vars, size_t count) {
  Scope keys = scope_sorted(planner, scope_restrict(planner, plan.scope, site_keys(site)));
  return (Plan){plan.node, scope_pick(planner, keys, plan.scope, vars, count)};
}

/* The subjects and objects of the graph, each as often as it occurs; or else one constant. */
static Plan plan_starts(Planner *planner, const Site *site, Term constant, Var var) {
  const Op *op = NULL;
  if (constant) {
    Op *values = planner_op(planner, OP_VALUES, NULL, NULL);
    values->vars = arena_copy(&planner->arena, &var, sizeof var);
    values->rows = arena_copy(&planner->arena, &constant, sizeof constant);
    values->var_count = values->row_count = 1;
    op = values;
  } else {
    Atom node = atom_variable(var), predicate = atom_variable(planner_new_var(planner));
    Atom other = atom_variable(planner_new_var(planner));
    op = planner_op(planner, OP_UNION,
                    planner_bgp(planner, &(TriplePattern){node, predicate, other}, 1),
                    planner_bgp(planner, &(TriplePattern){other, predicate, node}, 1));
  }
  return plan_pattern(planner, op, (Context){site, NULL}, varset_of(&var, 1));
}

static Plan plan_pairs(Planner *planner, const Op *op, const Site *site) {
  const Path *path = op->path;
  bool is_backwards = !op->subject.term && op->object.term;
  Atom start = is_backwards ? op->object : op->subject,
       end = is_backwards ? op->subject : op->object;
  Var ends[2];
  ends[0] = planner_new_var(planner);
  ends[1] = planner_new_var(planner);
  const Op *step = path_expand(planner, path->left, atom_variable(ends[is_backwards]),
                               atom_variable(ends[!is_backwards]));
  Plan edges = plan_pattern(planner, step, (Context){site, NULL}, varset_of(ends, 2));
  edges = in_order(planner, edges, site, ends, 2);
  bool reflexive = path->kind != PATH_ONE_OR_MORE || (start.term && matches_any_term(path));
  Plan starts = reflexive || start.term ? plan_starts(planner, site, start.term, ends[0]) : edges;
  /* A view must not be told that a node has lost a triple, unless that may be its only support. */
  if (planner->echoes && reflexive && !start.term && path_is_anchored(planner->statement, op)) {
    planner->echoes = false;
    starts = plan_distinct(planner, starts);
    planner->echoes = true;
  }
  starts = in_order(planner, starts, site, ends, 1);
  if (planner->status != WEIR_OK)
    return plan_empty(planner);

  Plan pairs = {0};
  if (path->kind == PATH_ZERO_OR_ONE) {
    starts.scope = scope_with(planner, starts.scope,
                              (Binding){ends[1], scope_place(starts.scope, ends[0]), true});
    pairs = plan_distinct(planner,
                          plan_union(planner, (Plan[]){starts, edges}, 2, scope_vars(edges.scope)));
  } else {
    pairs.node = closure_new(plan_source(planner, edges), plan_source(planner, starts), reflexive,
                             planner->echoes);
    pairs.scope = scope_packed(planner, edges.scope, 0);
    label_node(pairs.node, "%s", text_of_op(planner, op));
  }
  return plan_unify(planner, plan_unify(planner, pairs, ends[0], start), ends[1], end);
}

/* The path of length zero from the value that the seed gives `from`, if it gives one. */
static Plan plan_standstill(Planner *planner, Var from, Var to, Context context, VarSet kept) {
  Expr *value = ARENA_NEW(&planner->arena, Expr);
  *value = (Expr){.kind = EXPR_VARIABLE, .var = from};
  Op *op = planner_op(planner, OP_EXTEND,
                      planner_filter(planner, planner_call(planner, "BOUND", value, NULL),
                                     planner_bgp(planner, NULL, 0)),
                      NULL);
  op->var = to;
  op->expr = value;
  return plan_pattern(planner, op, context, kept);
}

/* An end that an EXISTS substitutes is a constant, which reaches itself even outside the graph. */
Plan plan_repetition(Planner *planner, const Op *op, Context context) {
  Plan plans[3] = {plan_pairs(planner, op, context.site)};
  if (!context.seed || !path_favours_constants(op))
    return plans[0];
  const Var ends[] = {op->subject.var, op->object.var};
  VarSet kept = varset_union(context_keys(context), varset_of(ends, 2));
  size_t count = 1;
  for (size_t i = 0; i < 2; i++)
    if (scope_find(context.seed->key_of, ends[i]))
      plans[count++] = plan_standstill(planner, ends[i], ends[!i], context, kept);
  if (count == 1)
    return plans[0];
  plans[0] = plan_pair(planner, plans[0], context.seed->plan, kept);
  return plan_distinct(planner, plan_union(planner, plans, count, kept));
}
