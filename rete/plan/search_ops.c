/* OPTIONAL, UNION, MINUS, BIND, VALUES and EXISTS as steps.
 *
 * Hints go only where dropping a solution that disagrees with them cannot add another: never into
 * the right side of an OPTIONAL or a MINUS, which gets the left side's bindings instead. */
#include "rete/plan/builder.h"
#include "sparql/builtin.h"
#include "sparql/predicates.h"

static bool cannot_be_searched(const Op *op, void *allows_graph) {
  switch (op->kind) {
  case OP_GRAPH:
    return !*(bool *)allows_graph;
  case OP_SELECT:
    return op->distinct || select_is_sliced(op);
  case OP_PATH:
  case OP_STREAM:
  case OP_GROUP:
  case OP_SERVICE:
    return true;
  default:
    return false;
  }
}

bool op_is_searchable_in_event(const Op *op, bool allows_graph) {
  return !op_any(op, cannot_be_searched, &allows_graph);
}

static Step *add_branching(Builder *builder, StepKind kind, size_t count, uint32_t out) {
  node_note(builder->node, count);
  return builder_add(builder, kind,
                     (Step){.out = {out},
                            .branches = ARENA_ARRAY(&builder->node->arena, Step *, count),
                            .branch_count = count});
}

static Scope visible_to(Builder *builder, const Expr *expr, const Site *site, Scope scope,
                        Scope outer) {
  VarSet mentions = varset_union(expr_mentions(expr), site_keys(site));
  return builder_merge(builder, scope_restrict(builder->planner, scope, mentions),
                       scope_restrict(builder->planner, outer, mentions));
}

/* Adds the answers of its EXISTS patterns to `visible`, and returns the expression over them. */
static const Expr *answer_questions(Builder *builder, const Expr *expr, const Site *site,
                                    Scope *visible) {
  Questions questions = {0};
  expr = expr_lift_exists(builder->planner, expr, &questions);
  Scope outer = *visible;
  VEC_EACH (question, questions) {
    Binding answer = {question->answer, builder_new_slots(builder, 1), true};
    Step *exists = add_branching(builder, STEP_EXISTS, 1, answer.place);
    builder->tail = exists->branches;
    search_op(builder, question->pattern, site, (Known){.outer = outer});
    builder_add(builder, STEP_FOUND, (Step){0});
    builder->tail = &exists->next;
    *visible = scope_with(builder->planner, *visible, answer);
  }
  VEC_FREE(questions);
  return expr;
}

/* Makes the stamp at `*stamp` on first use, for the solution in `scope`. */
static void use_stamp(Builder *builder, unsigned flags, Scope scope, uint32_t *stamp) {
  Planner *planner = builder->planner;
  if (!(flags & BUILTIN_VOLATILE))
    return;
  if (!*stamp) {
    *stamp = builder_new_slots(builder, STAMP_WIDTH);
    uint64_t salt = flags & BUILTIN_RANDOM ? planner->salt : 0;
    node_note(builder->node, salt);
    builder_add(builder, STEP_STAMP,
                (Step){.out = {*stamp},
                       .list = scope_places(planner, scope_sorted(planner, scope)),
                       .salt = salt});
  }
  builder_add(builder, STEP_USE_STAMP, (Step){.in = {*stamp, *stamp + 1, *stamp + 2}});
}

void search_condition(Builder *builder, const Expr *expr, const Site *site, Scope scope,
                      Scope outer) {
  Scope visible = visible_to(builder, expr, site, scope, outer);
  expr = answer_questions(builder, expr, site, &visible);
  use_stamp(builder, expr_flags(expr), scope, &(uint32_t){0});
  builder_filter(builder, expr, visible);
}

static Scope search_filter(Builder *builder, const Op *op, const Site *site, Known known) {
  if (!(expr_flags(op->expr) & BUILTIN_VOLATILE))
    return search_op(builder, op, site, known);
  Scope scope = search_op(builder, op->inputs[0], site, known);
  search_condition(builder, op->expr, site, scope, known.outer);
  return scope;
}

/* A run of BINDs shares one stamp, so that BNODE("x") is one node throughout a solution. */
static Scope search_extend(Builder *builder, const Op *op, const Site *site, Known known,
                           unsigned flags_above, uint32_t *stamp) {
  const Op *input = op->inputs[0];
  unsigned flags = expr_flags(op->expr);
  Scope scope = input->kind == OP_EXTEND
                    ? search_extend(builder, input, site, known, flags | flags_above, stamp)
                    : search_op(builder, input, site, known);
  Scope visible = visible_to(builder, op->expr, site, scope, known.outer);
  const Expr *expr = answer_questions(builder, op->expr, site, &visible);
  if (flags & BUILTIN_VOLATILE)
    use_stamp(builder, flags | flags_above, scope, stamp);
  return builder_merge(builder, scope, builder_bind(builder, op->var, expr, visible));
}

/* Ends the present branch: its values of the variables of `result` go to their places there. */
static void rejoin(Builder *builder, Step *owner, Scope branch, Scope result, uint32_t first) {
  uint32_t *slots = ARENA_ARRAY(&builder->planner->arena, uint32_t, result.count);
  for (size_t i = 0; i < result.count; i++)
    slots[i] = scope_place(branch, result.items[i].var);
  builder_add(builder, STEP_REJOIN,
              (Step){.out = {first}, .list = {slots, result.count}, .owner = owner});
}

static Scope search_optional(Builder *builder, const Op *op, const Site *site, Known known) {
  Planner *planner = builder->planner;
  Scope left = search_op(builder, op->inputs[0], site, known);
  Step *optional = add_branching(builder, STEP_OPTIONAL, 1, 0);
  builder->tail = optional->branches;
  Scope right = search_op(builder, op->inputs[1], site, (Known){left, known.outer});
  Scope both = builder_merge(builder, left, right);
  if (op->expr)
    search_condition(builder, op->expr, site, both, known.outer);

  Scope added =
      scope_restrict(planner, right, varset_difference(scope_vars(right), scope_certain(left)));
  uint32_t first = optional->out[0] = builder_new_slots(builder, added.count);
  rejoin(builder, optional, both, added, first);
  builder->tail = &optional->next;
  uint32_t *bare = ARENA_ARRAY(&planner->arena, uint32_t, added.count);
  for (uint32_t i = 0; i < added.count; i++) {
    bare[i] = scope_place(left, added.items[i].var);
    left = scope_with(planner, left, (Binding){added.items[i].var, first + i, false});
  }
  optional->list = node_keep_columns(builder->node, (Columns){bare, added.count});
  return left;
}

static Scope search_minus(Builder *builder, const Op *op, const Site *site, Known known) {
  Scope left = search_op(builder, op->inputs[0], site, known);
  uint32_t answer = builder_new_slots(builder, 1);
  Step *exists = add_branching(builder, STEP_EXISTS, 1, answer);
  builder->tail = exists->branches;
  Scope right = search_op(builder, op->inputs[1], site, (Known){left, known.outer});
  builder_merge(builder, left, right);
  builder_overlap(
      builder, left, right,
      varset_intersection(op_bindings(op->inputs[0]).possible, op_bindings(op->inputs[1]).possible),
      known.outer);
  builder_add(builder, STEP_FOUND, (Step){0});
  builder->tail = &exists->next;
  builder_add(builder, STEP_MERGE,
              (Step){.in = {answer, builder_constant(builder, TERM_FALSE)}, .out = {SLOT_IGNORED}});
  return left;
}

static Scope new_places_for(Builder *builder, VarSet vars, VarSet certain) {
  Scope scope = {0};
  VARSET_EACH (var, vars)
    scope = scope_with(builder->planner, scope,
                       (Binding){var, builder_new_slots(builder, 1), varset_has(&certain, var)});
  return scope;
}

static Scope search_union(Builder *builder, const Op *op, const Site *site, Known known) {
  Bindings bindings = op_bindings(op);
  uint32_t first = builder_new_slots(builder, 0);
  Scope result = new_places_for(builder, varset_union(bindings.possible, site_keys(site)),
                                varset_union(bindings.certain, site_keys(site)));
  Step *fork = add_branching(builder, STEP_UNION, op->input_count, 0);
  for (size_t i = 0; i < op->input_count; i++) {
    builder->tail = &fork->branches[i];
    rejoin(builder, fork, search_op(builder, op->inputs[i], site, known), result, first);
  }
  builder->tail = &fork->next;
  return result;
}

static Scope search_values(Builder *builder, const Op *op) {
  size_t count = op->row_count * op->var_count;
  for (size_t i = 0; i < count; i++)
    node_keep_term(builder->node, op->rows[i]);
  node_note(builder->node, op->row_count);
  uint32_t first = builder_new_slots(builder, op->var_count);
  builder_add(builder, STEP_VALUES,
              (Step){.out = {first},
                     .rows = arena_copy(&builder->node->arena, op->rows, count * sizeof(Term)),
                     .row_count = op->row_count,
                     .row_width = op->var_count});
  VarSet certain = op_bindings(op).certain;
  Scope scope = {0};
  for (uint32_t i = 0; i < op->var_count; i++) {
    Binding binding = {op->vars[i], first + i, varset_has(&certain, op->vars[i])};
    scope = builder_merge(builder, scope, (Scope){&binding, 1});
  }
  return scope;
}

static Scope search_event_graph(Builder *builder, const Op *op, const Site *site, Known known) {
  Scope scope = search_op(builder, op->inputs[0], site, known);
  scope = search_event(builder, scope, op->name, VAR_NONE, VAR_NONE);
  for (size_t i = 0; i < op->fact_count; i++) {
    const EventFact *fact = &op->facts[i];
    Binding binding = {fact->var, builder_new_slots(builder, 1), false};
    builder->needs->meta |= fact->kind == EVENT_META;
    node_note(builder->node, fact->kind);
    builder_add(builder, STEP_FACT,
                (Step){.in = {builder_constant(builder, fact->property)},
                       .out = {binding.place},
                       .fact = fact->kind});
    scope = builder_merge(builder, scope, (Scope){&binding, 1});
  }
  return scope;
}

/* The network keeps the operator's solutions, and the chain looks them up. */
static Scope search_kept(Builder *builder, const Op *op, const Site *site, Known known) {
  Planner *planner = builder->planner;
  if (site_is_tick(site) || op_has_tick_block(op) ||
      !substitution_is_join(op, scope_vars(known.outer))) {
    builder->has_failed = true;
    return (Scope){0};
  }
  VarSet vars = varset_union(op_bindings(op).possible, site_keys(site));
  Plan plan = plan_restrict(planner, plan_operator(planner, op, (Context){site, NULL}, vars), vars);
  return search_plan(builder, plan, join_add_input(builder->pulse, plan_source(planner, plan)),
                     known.hints);
}

Scope search_operator(Builder *builder, const Op *op, const Site *site, Known known) {
  bool in_event = site_is_tick(site);
  if (op->kind == OP_VALUES)
    return search_values(builder, op);
  if (cannot_be_searched(op, &in_event) ||
      (!in_event && (site->block || !varset_is_empty(site_keys(site)))))
    return search_kept(builder, op, site, known);
  switch (op->kind) {
  case OP_FILTER:
    return search_filter(builder, op, site, known);
  case OP_EXTEND:
    return search_extend(builder, op, site, known, 0, &(uint32_t){0});
  case OP_LEFT_JOIN:
    return search_optional(builder, op, site, known);
  case OP_MINUS:
    return search_minus(builder, op, site, known);
  case OP_UNION:
    return search_union(builder, op, site, known);
  case OP_GRAPH:
    return search_event_graph(builder, op, site, known);
  default:
    return scope_restrict(builder->planner, search_op(builder, op->inputs[0], site, known),
                          varset_union(varset_of(op->vars, op->var_count), site_keys(site)));
  }
}
