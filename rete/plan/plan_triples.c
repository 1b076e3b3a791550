/* Triple patterns that are not answered by one graph of the store. */
#include <string.h>

#include "rdf/vocab.h"
#include "rete/plan/builder.h"
#include "rete/plan/plan_window.h"

/* A star that tests its own values keeps them from multiplying, but serves one statement. From
 * this many consumers of a window on, they share a star with no tests. */
enum { TESTING_STARS_MAX = 4 };

typedef VEC(TriplePattern) Triples;

/* Takes out the conditions that read only these variables, as one; NULL if there is none. */
static const Expr *take_tests(Planner *planner, Conjunction *conjunction, VarSet own) {
  const Expr *all = NULL;
  size_t kept = 0;
  VEC_EACH (condition, conjunction->conditions) {
    if (varset_is_empty(condition->mentions) || !varset_is_subset(condition->mentions, own) ||
        expr_has_exists(condition->expr))
      conjunction->conditions.items[kept++] = *condition;
    else
      all = all ? planner_call(planner, "&&", all, condition->expr) : condition->expr;
  }
  conjunction->conditions.count = kept;
  return all;
}

/* A block with no window keeps nothing that statements could share. So it takes the conditions on
 * its own variables, and its triggers can pass over the events that fail them. */
static const Op *with_own_tests(Planner *planner, Conjunction *conjunction, const Op *bgp) {
  const Expr *all = take_tests(planner, conjunction, op_bindings(bgp).certain);
  if (!all)
    return bgp;
  Op *filter = planner_op(planner, OP_FILTER, bgp, NULL);
  filter->expr = (Expr *)all;
  return filter;
}

static Plan plan_in_events(Planner *planner, Conjunction *conjunction, const Site *site,
                           const TriplePattern *triples, size_t count) {
  const Op *pattern = planner_bgp(planner, triples, count);
  if (site->block->source->window.kind == WINDOW_NONE)
    pattern = with_own_tests(planner, conjunction, pattern);
  return plan_window(planner, site->block, pattern, site->stream,
                     site->kind == SITE_EVENT ? site->graph.var : VAR_NONE);
}

/* The default graph as the set union of stored graphs and windows. */
static Plan plan_merged(Planner *planner, const TriplePattern *triple) {
  const Dataset *dataset = &planner->statement->dataset;
  size_t graphs = dataset->has_default ? dataset->default_count : 1;
  Plan *plans = ARENA_ARRAY(&planner->arena, Plan, graphs + dataset->stream_count);
  const Op *bgp = planner_bgp(planner, triple, 1);
  VarSet vars = pattern_variables(triple);
  for (size_t i = 0; i < graphs; i++) {
    Atom graph = atom_constant(dataset->has_default ? dataset->defaults[i] : TERM_DEFAULT_GRAPH);
    const Site *site = planner_site(planner, (Site){SITE_GRAPH, graph, VAR_NONE, NULL});
    plans[i] = plan_pattern(planner, bgp, (Context){site, NULL}, vars);
  }
  for (size_t i = 0; i < dataset->stream_count; i++)
    plans[graphs + i] =
        plan_window(planner, planner_block(planner, &dataset->streams[i]), bgp, VAR_NONE, VAR_NONE);
  return plan_distinct(planner, plan_union(planner, plans, graphs + dataset->stream_count, vars));
}

static bool fits_star(const Site *site, const Triples *star, const TriplePattern *triple) {
  if (triple->s.term || !triple->p.term || triple->s.var == site->stream ||
      star->count == STAR_ARMS_MAX || (star->count && triple->s.var != star->items->s.var))
    return false;
  if (triple->o.term)
    return true;
  VEC_EACH (arm, *star)
    if (!arm->o.term && arm->o.var == triple->o.var)
      return false;
  return triple->o.var != triple->s.var && triple->o.var != site->stream;
}

/* Statements about one sensor each differ in one IRI. With a variable and a condition in its
 * place, they share one window. */
static void generalise_one_constant(Planner *planner, Conjunction *conjunction, const Site *site,
                                    Triples *star) {
  VEC_EACH (arm, *star) {
    if (term_kind(arm->o.term) != WEIR_IRI || !term_has_entry(arm->p.term) ||
        term_is_iri(arm->p.term, NS_RDF "type"))
      continue;
    Var var = planner_new_var(planner);
    conjunction_add_condition(conjunction, planner_same_term(planner, var, arm->o.term), site);
    arm->o = atom_variable(var);
    return;
  }
}

static void move_tests_into_star(Planner *planner, Conjunction *conjunction, Star *star,
                                 const Triples *arms, Scope scope) {
  const Expr **tests = ARENA_ARRAY(&star->node.arena, const Expr *, arms->count);
  for (size_t i = 0; i < arms->count; i++) {
    if (arms->items[i].o.term)
      continue;
    const Expr *all = take_tests(planner, conjunction, varset_of(&arms->items[i].o.var, 1));
    if (all) {
      node_note(&star->node, i);
      tests[i] = expr_for_node(&star->node, all, scope);
      star->tests = tests;
      label_node(&star->node, "%s with %s", text_of_scope(planner, scope),
                 text_of_expr(planner, all));
    }
  }
}

static Plan plan_star(Planner *planner, Conjunction *conjunction, const Site *site,
                      Triples *triples) {
  generalise_one_constant(planner, conjunction, site, triples);
  WindowNode *window = plan_bare_window(planner, site->block);
  Scope scope = scope_with(planner, (Scope){0}, (Binding){triples->items->s.var, 0, true});
  if (site->stream != VAR_NONE)
    scope = scope_with(planner, scope, (Binding){site->stream, 1, true});
  Arm *arms = ARENA_ARRAY(&window->node.arena, Arm, triples->count);
  StarShape shape = window->star = (StarShape){arms, triples->count, scope.count};
  window->node.out.width = shape.key_width + shape.arm_count;
  Op *any_arm = planner_op(planner, OP_UNION, NULL, NULL);
  any_arm->inputs = ARENA_ARRAY(&planner->arena, Op *, triples->count);
  VEC_EACH (triple, *triples) {
    size_t i = any_arm->input_count++;
    any_arm->inputs[i] = planner_bgp(planner, triple, 1);
    arms[i].predicate = node_keep_term(&window->node, triple->p.term);
    arms[i].object = node_keep_term(&window->node, triple->o.term);
    VEC_PUSH(window->listener.needs.predicates, triple->p.term);
    if (!triple->o.term)
      scope = scope_with(planner, scope,
                         (Binding){triple->o.var, (uint32_t)(shape.key_width + i), true});
  }
  label_node(&window->node, "%s %s", text_of_source(planner, site->block->source),
             text_of_op(planner, planner_bgp(planner, triples->items, triples->count)));
  Node *parts = plan_add_window(planner, window, site->block, any_arm);
  Star *star = star_new(parts, &shape);
  if (parts->consumers.count < TESTING_STARS_MAX)
    move_tests_into_star(planner, conjunction, star, triples, scope);
  label_node(&star->node, "%s", text_of_scope(planner, scope));
  return (Plan){node_add(&star->node), scope};
}

/* Takes out of the conjunction the later triples that one node matches with the one at `first`. */
static Triples take_companions(Conjunction *conjunction, size_t first, bool as_star) {
  const Site *site = conjunction->factors.items[first].site;
  Triples triples = {0};
  VEC_PUSH(triples, conjunction->factors.items[first].triple);
  size_t kept = first + 1;
  for (size_t i = kept; i < conjunction->factors.count; i++) {
    const Factor *factor = &conjunction->factors.items[i];
    if (factor->kind == FACTOR_TRIPLE && factor->site == site &&
        (!as_star || fits_star(site, &triples, &factor->triple)))
      VEC_PUSH(triples, factor->triple);
    else
      conjunction->factors.items[kept++] = *factor;
  }
  conjunction->factors.count = kept;
  return triples;
}

static Plan plan_triple_at(Planner *planner, Conjunction *conjunction, size_t index) {
  const Site *site = conjunction->factors.items[index].site;
  const TriplePattern *triple = &conjunction->factors.items[index].triple;
  if (!site->block)
    return plan_merged(planner, triple);
  bool is_one_event = site->kind == SITE_EVENT || site_is_tick(site);
  bool is_alone = site->block->source->window.kind == WINDOW_TRIPLES ||
                  (!is_one_event && !fits_star(site, &(Triples){0}, triple));
  Triples triples = is_alone ? (Triples){0} : take_companions(conjunction, index, !is_one_event);
  Plan plan;
  if (triples.count < 2)
    plan = plan_in_events(planner, conjunction, site, triple, 1);
  else if (is_one_event)
    plan = plan_in_events(planner, conjunction, site, triples.items, triples.count);
  else
    plan = plan_star(planner, conjunction, site, &triples);
  if (triples.count < 2 && !is_one_event)
    plan = plan_distinct(planner, plan);
  VEC_FREE(triples);
  return plan;
}

void plan_window_triples(Planner *planner, Conjunction *conjunction, bool in_pulse) {
  for (size_t i = 0; i < conjunction->factors.count; i++) {
    Factor *factor = &conjunction->factors.items[i];
    if (factor->kind != FACTOR_TRIPLE ||
        atom_is_present(site_stored_graph(planner, factor->site)) ||
        (in_pulse && site_is_tick(factor->site)))
      continue;
    factor->plan = plan_triple_at(planner, conjunction, i);
    factor->kind = FACTOR_PLAN;
    factor->possible = scope_vars(factor->plan.scope);
  }
}
