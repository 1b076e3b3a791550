#include "rete/plan/conjunction.h"

#include "sparql/builtin.h"
#include "sparql/predicates.h"

typedef struct {
  Planner *planner;
  Conjunction *out;
} Flattener;

/* `others` are the variables that the rest of the conjunction may bind. */
static void flatten(const Flattener *self, const Op *op, const Site *site, const VarSet *others);

void conjunction_free(Conjunction *conjunction) {
  VEC_FREE(conjunction->factors);
  VEC_FREE(conjunction->conditions);
  VEC_FREE(conjunction->constants);
}

void conjunction_add_plan(Conjunction *conjunction, Plan plan) {
  VEC_PUSH(conjunction->factors,
           (Factor){.kind = FACTOR_PLAN, .possible = scope_vars(plan.scope), .plan = plan});
}

void conjunction_add_condition(Conjunction *conjunction, const Expr *expr, const Site *site) {
  VarSet mentions = expr_mentions(expr);
  if (expr_has_exists(expr))
    mentions = varset_union(mentions, site_keys(site));
  VEC_PUSH(conjunction->conditions, (Condition){expr, site, mentions});
}

/* Whether it has no solution in an empty graph. */
static bool op_needs_triple(const Op *op) {
  size_t needing = 0;
  switch (op->kind) {
  case OP_BGP:
    return op->pattern_count != 0;
  case OP_JOIN:
  case OP_UNION:
    for (size_t i = 0; i < op->input_count; i++)
      needing += op_needs_triple(op->inputs[i]);
    return op->kind == OP_JOIN ? needing != 0 : needing == op->input_count;
  case OP_GROUP:
    return op->var_count && op_needs_triple(op->inputs[0]);
  case OP_LEFT_JOIN:
  case OP_MINUS:
  case OP_FILTER:
  case OP_EXTEND:
  case OP_SELECT:
    return op_needs_triple(op->inputs[0]);
  default:
    return false;
  }
}

static bool is_tick_block(const Op *op, void *data) {
  (void)data;
  return op->kind == OP_STREAM && op->source.window.kind == WINDOW_NONE;
}

bool op_has_tick_block(const Op *op) {
  return op_any_local(op, is_tick_block, NULL);
}

bool graph_sees_tick(const Planner *planner) {
  return !planner->options->retains_events && !planner->statement->dataset.has_named;
}

bool name_can_be_key(const Op *op, Var name) {
  VarSet mentions = op_mentions(op->inputs[0]);
  return op->inputs[0]->kind == OP_BGP || !varset_has(&mentions, name);
}

Atom site_stored_graph(const Planner *planner, const Site *site) {
  const Dataset *dataset = &planner->statement->dataset;
  if (site->kind == SITE_GRAPH)
    return site->graph;
  if (site->kind != SITE_DEFAULT || dataset->stream_count)
    return ATOM_NONE;
  if (!dataset->has_default)
    return atom_constant(TERM_DEFAULT_GRAPH);
  return dataset->default_count == 1 ? atom_constant(dataset->defaults[0]) : ATOM_NONE;
}

static bool sees_only_certain(VarSet mentions, VarSet outer, const Op *input) {
  VarSet seen = varset_intersection(mentions, outer);
  return varset_is_empty(seen) || varset_is_subset(seen, op_bindings(input).certain);
}

/* Whether the two sides of a MINUS share a variable just as often without the outer ones. */
static bool overlap_is_own(const Op *minus, VarSet outer) {
  Bindings left = op_bindings(minus->inputs[0]), right = op_bindings(minus->inputs[1]);
  return varset_is_empty(
             varset_intersection(varset_intersection(left.possible, right.possible), outer)) ||
         !varset_is_subset(varset_intersection(left.certain, right.certain), outer);
}

bool substitution_is_join(const Op *op, VarSet outer) {
  outer = varset_intersection(outer, op_mentions(op));
  if (varset_is_empty(outer) || op->kind == OP_SERVICE)
    return true;
  for (size_t i = 0; i < op->input_count; i++)
    if (!substitution_is_join(op->inputs[i], outer))
      return false;
  VarSet seen = op->expr ? expr_mentions(op->expr) : (VarSet){0};
  switch (op->kind) {
  case OP_PATH:
    return !path_favours_constants(op);
  case OP_LEFT_JOIN:
  case OP_MINUS:
    return sees_only_certain(varset_union(seen, op_mentions(op->inputs[1])), outer,
                             op->inputs[0]) &&
           (op->kind != OP_MINUS || overlap_is_own(op, outer));
  case OP_FILTER:
  case OP_EXTEND:
    return sees_only_certain(seen, outer, op->inputs[0]);
  case OP_GROUP:
    return varset_is_subset(outer, op_bindings(op).certain) &&
           varset_is_subset(outer, varset_of(op->vars, op->var_count));
  case OP_SELECT:
    return !select_is_sliced(op) && sees_only_certain(outer, outer, op);
  default:
    return true;
  }
}

static void add_op(const Flattener *self, const Op *op, const Site *site) {
  VarSet possible = varset_union(op_bindings(op).possible, site_keys(site));
  VEC_PUSH(self->out->factors,
           (Factor){.kind = FACTOR_OP, .site = site, .possible = possible, .op = op});
}

static bool looks_at_site(const Factor *factor, const Site *site) {
  if (factor->site != site)
    return false;
  OpKind kind = factor->kind == FACTOR_OP ? factor->op->kind : OP_BGP;
  return kind != OP_VALUES && kind != OP_STREAM && kind != OP_SERVICE &&
         (kind != OP_GRAPH || site->kind == SITE_WINDOW);
}

static void add_domain(const Flattener *self, const Site *site) {
  VEC_PUSH(self->out->factors,
           (Factor){.kind = FACTOR_DOMAIN, .site = site, .possible = site_keys(site)});
}

static void flatten_site(const Flattener *self, const Op *op, const Site *site,
                         const VarSet *others) {
  flatten(self, op, site, others);
  bool binds_keys = varset_is_empty(site_keys(site));
  VEC_EACH (factor, self->out->factors)
    binds_keys |= looks_at_site(factor, site);
  if (!binds_keys)
    add_domain(self, site);
}

static void flatten_join(const Flattener *self, const Op *op, const Site *site,
                         const VarSet *others) {
  VarSet once = {0}, twice = {0};
  for (size_t i = 0; i < op->input_count; i++) {
    VarSet possible = op_bindings(op->inputs[i]).possible;
    twice = varset_union(twice, varset_intersection(once, possible));
    once = varset_union(once, possible);
  }
  for (size_t i = 0; i < op->input_count; i++) {
    VarSet siblings = varset_difference(once, op_bindings(op->inputs[i]).possible);
    VarSet rest = varset_union(*others, varset_union(siblings, twice));
    flatten(self, op->inputs[i], site, &rest);
  }
}

static const Op *with_first_input(Planner *planner, const Op *op, const Op *input) {
  Op *copy = arena_copy(&planner->arena, op, sizeof *op);
  copy->inputs =
      (Op **)arena_copy(&planner->arena, (void *)op->inputs, op->input_count * sizeof(Op *));
  copy->inputs[0] = (Op *)input;
  return copy;
}

static bool can_sink_into(const Op *op, const Expr *expr) {
  return (op->kind == OP_EXTEND || op->kind == OP_LEFT_JOIN || op->kind == OP_MINUS) &&
         !expr_has_exists(expr) &&
         varset_is_subset(expr_mentions(expr), op_bindings(op->inputs[0]).certain);
}

static bool is_volatile(const Expr *expr) {
  return expr_flags(expr) & BUILTIN_VOLATILE;
}

static void flatten_filter(const Flattener *self, const Op *op, const Site *site,
                           const VarSet *others) {
  const Op *input = op->inputs[0];
  if (is_volatile(op->expr) || !sees_only_certain(expr_mentions(op->expr), *others, input)) {
    add_op(self, op, site);
    return;
  }
  ExprList conjuncts = {0};
  expr_conjuncts(op->expr, &conjuncts);
  VEC_EACH (conjunct, conjuncts) {
    if (can_sink_into(input, *conjunct))
      input = with_first_input(self->planner, input,
                               planner_filter(self->planner, *conjunct, input->inputs[0]));
    else
      conjunction_add_condition(self->out, *conjunct, site);
  }
  VEC_FREE(conjuncts);
  flatten(self, input, site, others);
}

/* Filters come out of the block, so that windows which differ only in them are one window. */
static void flatten_event_graph(const Flattener *self, const Op *op, const Site *site,
                                const VarSet *others) {
  VarSet outside = *others;
  varset_add_atom(&outside, op->name);
  for (size_t i = 0; i < op->fact_count; i++)
    varset_add(&outside, op->facts[i].var);
  const Op *inner = op->inputs[0];
  for (; inner->kind == OP_FILTER && !is_volatile(inner->expr) && !expr_has_exists(inner->expr) &&
         sees_only_certain(expr_mentions(inner->expr), outside, inner->inputs[0]);
       inner = inner->inputs[0]) {
    ExprList conjuncts = {0};
    expr_conjuncts(inner->expr, &conjuncts);
    VEC_EACH (conjunct, conjuncts)
      conjunction_add_condition(self->out, *conjunct, site);
    VEC_FREE(conjuncts);
  }
  add_op(self, with_first_input(self->planner, op, inner), site);
}

/* The dataset's named graphs as VALUES: all of them for a variable, else those equal to it. */
static const Op *named_graphs(Planner *planner, Atom name) {
  const Dataset *dataset = &planner->statement->dataset;
  Op *values = planner_op(planner, OP_VALUES, NULL, NULL);
  Term *rows = ARENA_ARRAY(&planner->arena, Term, dataset->named_count);
  for (size_t i = 0; i < dataset->named_count; i++) {
    size_t known = 0;
    while (known < values->row_count && rows[known] != dataset->named[i])
      known++;
    if (known == values->row_count && (!name.term || name.term == dataset->named[i]))
      rows[values->row_count++] = dataset->named[i];
  }
  values->rows = rows;
  values->vars = arena_copy(&planner->arena, &name.var, sizeof name.var);
  values->var_count = !name.term;
  return values;
}

static void flatten_graph(const Flattener *self, const Op *op, const Site *site,
                          const VarSet *others) {
  Planner *planner = self->planner;
  if (site->block) {
    flatten_event_graph(self, op, site, others);
    return;
  }
  if (planner->statement->dataset.has_named)
    add_op(self, named_graphs(planner, op->name), site);
  if (!op->name.term && (graph_sees_tick(planner) || !name_can_be_key(op, op->name.var))) {
    add_op(self, op, site);
    return;
  }
  const Site *inner = planner_site(planner, (Site){SITE_GRAPH, op->name, VAR_NONE, NULL});
  flatten_site(self, op->inputs[0], inner, others);
  if (op->name.term && !op_needs_triple(op->inputs[0]))
    add_domain(self, inner);
}

static void flatten_stream(const Flattener *self, const Op *op, const Site *site,
                           const VarSet *others) {
  Atom stream = op->source.stream;
  if (op->source.window.kind == WINDOW_PARTITION ||
      (!stream.term && !name_can_be_key(op, stream.var))) {
    add_op(self, op, site);
    return;
  }
  Site inner = {SITE_WINDOW, ATOM_NONE, stream.term ? VAR_NONE : stream.var,
                planner_block(self->planner, &op->source)};
  flatten_site(self, op->inputs[0], planner_site(self->planner, inner), others);
}

static void flatten(const Flattener *self, const Op *op, const Site *site, const VarSet *others) {
  if (op->kind == OP_BGP) {
    for (size_t i = 0; i < op->pattern_count; i++) {
      VarSet possible = varset_union(pattern_variables(&op->patterns[i]), site_keys(site));
      VEC_PUSH(self->out->factors,
               (Factor){FACTOR_TRIPLE, site, possible, .triple = op->patterns[i]});
    }
  } else if (op->kind == OP_JOIN) {
    flatten_join(self, op, site, others);
  } else if (op->kind == OP_FILTER) {
    flatten_filter(self, op, site, others);
  } else if (op->kind == OP_GRAPH) {
    flatten_graph(self, op, site, others);
  } else if (op->kind == OP_STREAM) {
    flatten_stream(self, op, site, others);
  } else if (op->kind == OP_PATH && !path_repeats(op->path)) {
    flatten(self, path_expand(self->planner, op->path, op->subject, op->object), site, others);
  } else {
    add_op(self, op, site);
  }
}

Conjunction conjunction_of(Planner *planner, const Op *op, const Site *site) {
  Conjunction conjunction = {0};
  flatten_site(&(Flattener){planner, &conjunction}, op, site, &(VarSet){0});
  return conjunction;
}
