/* GRAPH and STREAM blocks that could not be flattened, and the domains of sites. */
#include "rete/plan/builder.h"
#include "rete/plan/plan_window.h"

static Plan plan_triple_domain(Planner *planner, const Site *site) {
  TriplePattern any;
  any.s = atom_variable(planner_new_var(planner));
  any.p = atom_variable(planner_new_var(planner));
  any.o = atom_variable(planner_new_var(planner));
  return plan_pattern(planner, planner_bgp(planner, &any, 1), (Context){site, NULL}, (VarSet){0});
}

Plan plan_domain(Planner *planner, const Site *site) {
  if (!site->block || site->block->source->window.kind == WINDOW_TRIPLES)
    return plan_distinct(planner, plan_triple_domain(planner, site));
  Var serial = site->kind == SITE_EVENT ? site->graph.var : VAR_NONE;
  return plan_distinct(planner, plan_window(planner, site->block, planner_bgp(planner, NULL, 0),
                                            site->stream, serial));
}

static const Op *graph_around(Planner *planner, const Op *graph, const Op *inner) {
  Op *op = planner_op(planner, OP_GRAPH, inner, NULL);
  op->name = graph->name;
  op->facts = graph->facts;
  op->fact_count = graph->fact_count;
  return op;
}

/* Each pattern has a window of its own, and the event that a triple came in goes with it. */
static Plan plan_counted_triples(Planner *planner, const Op *op, const Site *site, VarSet needed) {
  const Op *inner = op->inputs[0];
  if (inner->kind != OP_BGP || !inner->pattern_count) {
    planner_fail(planner, op->offset, WEIR_UNSUPPORTED,
                 "in a [TRIPLES] window, GRAPH may hold only triple patterns and filters: use "
                 "[EVENTS], which holds whole events");
    return plan_empty(planner);
  }
  Var serial = planner_new_var(planner);
  Conjunction conjunction = {0};
  for (size_t i = 0; i < inner->pattern_count; i++) {
    const Op *one = graph_around(planner, op, planner_bgp(planner, &inner->patterns[i], 1));
    conjunction_add_plan(&conjunction,
                         plan_window(planner, site->block, one, site->stream, serial));
  }
  return plan_conjunction(planner, &conjunction, needed);
}

static Plan plan_event_graph(Planner *planner, const Op *op, const Site *site, const Seed *seed,
                             VarSet needed) {
  const Op *inner = op->inputs[0];
  if (site->block->source->window.kind == WINDOW_TRIPLES)
    return plan_counted_triples(planner, op, site, needed);
  if (op_is_searchable_in_event(inner, site_is_tick(site)) &&
      (!seed || substitution_is_join(inner, scope_vars(seed->plan.scope))))
    return plan_window(planner, site->block, op, site->stream, VAR_NONE);
  Var serial = planner_new_var(planner);
  const Site *event =
      planner_site(planner, (Site){SITE_EVENT, atom_variable(serial), site->stream, site->block});
  Plan names =
      plan_window(planner, site->block, graph_around(planner, op, planner_bgp(planner, NULL, 0)),
                  site->stream, serial);
  Plan matches = plan_pattern(planner, inner, (Context){event, seed},
                              varset_union(needed, scope_vars(names.scope)));
  return plan_pair(planner, matches, names, needed);
}

/* The solutions of the block's inside at `site`, whose key stands for `name`. */
static Plan plan_named_site(Planner *planner, const Op *op, Site site, Var key, Atom name,
                            const Seed *seed, VarSet needed) {
  VarSet inner = varset_intersection(needed, op_mentions(op->inputs[0]));
  if (!name_can_be_key(op, name.var))
    varset_add(&inner, name.var);
  Plan plan =
      plan_pattern(planner, op->inputs[0], (Context){planner_site(planner, site), seed}, inner);
  return plan_unify(planner, plan, key, name);
}

Plan plan_graph(Planner *planner, const Op *op, Context context, VarSet needed) {
  if (context.site->block)
    return plan_event_graph(planner, op, context.site, context.seed, needed);
  Var key = name_can_be_key(op, op->name.var) ? op->name.var : planner_new_var(planner);
  Plan plans[2];
  plans[0] = plan_named_site(planner, op, (Site){SITE_GRAPH, atom_variable(key), VAR_NONE, NULL},
                             key, op->name, context.seed, needed);
  if (!graph_sees_tick(planner))
    return plans[0];
  const Site *tick =
      planner_site(planner, (Site){SITE_WINDOW, ATOM_NONE, VAR_NONE, &planner->tick_block});
  plans[1] = plan_event_graph(planner, op, tick, context.seed, needed);
  if (context.seed)
    plans[1] = plan_pair(planner, plans[1], context.seed->plan, needed);
  return plan_union(planner, plans, 2, needed);
}

Plan plan_stream(Planner *planner, const Op *op, Context context, VarSet needed) {
  const Block *block = planner_block(planner, &op->source);
  Atom stream = op->source.stream;
  if (op->source.window.kind == WINDOW_PARTITION)
    return plan_window(planner, block, op->inputs[0], stream.term ? VAR_NONE : stream.var,
                       VAR_NONE);
  Var key = planner_new_var(planner);
  return plan_named_site(planner, op, (Site){SITE_WINDOW, ATOM_NONE, key, block}, key, stream,
                         context.seed, needed);
}
