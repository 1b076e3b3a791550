#include "rete/plan/triggers.h"

#include <math.h>
#include <string.h>

#include "rdf/vocab.h"
#include "rete/plan/criteria.h"
#include "rete/stored_trigger.h"

/* A stored pattern that gives few terms now may give many later. */
#define STORED_COST 1.75

/* The cost stands for how many events will wake the listener in vain. */
typedef struct {
  VEC(Trigger) any;
  double cost; /* infinite if every event must */
  Quad stored; /* if it has a predicate, it gives the terms of the only trigger */
} Choice;

typedef struct {
  const Op *op;
  bool is_stored; /* its patterns are about the default graph, and may be followed */
} Partner;

typedef struct {
  Planner *planner;
  const Channel *channel;
  ExprList tests;        /* of the filters above */
  VEC(Partner) partners; /* the inputs of the joins above */
} Chooser;

typedef enum { AT_EVENT, AT_DEFAULT_GRAPH, ELSEWHERE } Place;

static void keep_cheaper(Choice *best, Choice other) {
  if (other.cost < best->cost) {
    VEC_FREE(best->any);
    *best = other;
  } else {
    VEC_FREE(other.any);
  }
}

static double trigger_cost(const Chooser *self, const Trigger *trigger) {
  const Criterion *criterion = &trigger->criterion;
  if (criterion->kind == WANTS_RANGE)
    return isinf(criterion->low) || isinf(criterion->high) ? 2.5 : 1.5;
  if (criterion->kind == WANTS_ANY)
    return 1e6;
  bool is_type = term_is_iri(trigger->predicate, NS_RDF "type");
  return (is_type ? 3 : 1) + (double)channel_crowd(self->channel, trigger);
}

static Choice choose_by_criteria(const Chooser *self, Trigger trigger, Atom tested) {
  Criteria criteria = {&(Criterion){.kind = WANTS_TERM, .term = tested.term}, 1};
  if (!tested.term) {
    criteria = criteria_of_tests(self->planner, &self->tests, tested.var);
    VEC_EACH (partner, self->partners)
      criteria = criteria_both(self->planner, criteria,
                               criteria_of_op(self->planner, partner->op, tested.var));
  }
  Choice choice = {0};
  for (size_t i = 0; i < criteria.count || !i; i++) {
    trigger.criterion = criteria.count ? criteria.items[i] : (Criterion){.kind = WANTS_ANY};
    choice.cost += trigger_cost(self, &trigger);
    VEC_PUSH(choice.any, trigger);
  }
  return choice;
}

static void try_stored(const Chooser *self, const Op *bgp, Trigger trigger, Var var, Choice *best) {
  for (const TriplePattern *it = bgp->patterns; it < bgp->patterns + bgp->pattern_count; it++) {
    if (!it->p.term || !it->s.term == !it->o.term || (it->s.term ? it->o : it->s).var != var)
      continue;
    Choice choice = {.stored = {it->s.term, it->p.term, it->o.term, TERM_DEFAULT_GRAPH}};
    double terms = store_estimate(self->planner->network->store, &choice.stored, 0);
    choice.cost = terms > CRITERIA_MAX ? INFINITY : STORED_COST + terms;
    VEC_PUSH(choice.any, trigger);
    keep_cheaper(best, choice);
  }
}

static Choice choose_triple(const Chooser *self, const Op *bgp) {
  Choice best = {.cost = INFINITY};
  for (size_t i = 0; i < 2 * bgp->pattern_count; i++) {
    const TriplePattern *pattern = &bgp->patterns[i / 2];
    Atom tested = i % 2 ? pattern->s : pattern->o;
    Trigger trigger = {pattern->p.term, .tests_subject = i % 2};
    if (!trigger.predicate)
      continue;
    keep_cheaper(&best, choose_by_criteria(self, trigger, tested));
    VEC_EACH (partner, self->partners)
      if (partner->is_stored && !tested.term)
        try_stored(self, partner->op, trigger, tested.var, &best);
  }
  return best;
}

static Choice choose(Chooser *self, const Op *op, Place place);

/* Only one trigger can follow the store, so the branches of a union do without. */
static Choice choose_union(Chooser *self, const Op *op, Place place) {
  Chooser inner = {self->planner, self->channel, .tests = {0}};
  VEC_EACH (test, self->tests)
    VEC_PUSH(inner.tests, *test);
  VEC_EACH (partner, self->partners)
    VEC_PUSH(inner.partners, (Partner){partner->op, false});
  Choice all = {0};
  for (size_t i = 0; i < op->input_count; i++) {
    Choice choice = choose(&inner, op->inputs[i], place == AT_EVENT ? AT_EVENT : ELSEWHERE);
    all.cost += choice.cost;
    VEC_EACH (trigger, choice.any)
      VEC_PUSH(all.any, *trigger);
    VEC_FREE(choice.any);
  }
  VEC_FREE(inner.tests);
  VEC_FREE(inner.partners);
  return all;
}

static Choice choose(Chooser *self, const Op *op, Place place) {
  Choice best = {.cost = INFINITY};
  size_t tests_above = self->tests.count, partners_above = self->partners.count;
  if (op->kind == OP_BGP && place == AT_EVENT)
    return choose_triple(self, op);
  if (op->kind == OP_UNION)
    return choose_union(self, op, place);
  if (op->kind == OP_SERVICE || (op->kind == OP_GROUP && !op->var_count))
    return best;
  if (op->kind == OP_STREAM)
    place = op->source.window.kind == WINDOW_NONE ? AT_EVENT : ELSEWHERE;
  if (op->kind == OP_GRAPH && place == AT_DEFAULT_GRAPH)
    place = ELSEWHERE;
  if (op->kind == OP_FILTER)
    expr_conjuncts(op->expr, &self->tests);
  for (size_t i = 0; op->kind == OP_JOIN && i < op->input_count; i++) {
    OpKind kind = op->inputs[i]->kind;
    bool is_stored = kind == OP_BGP && place == AT_DEFAULT_GRAPH;
    if (is_stored || kind == OP_VALUES || kind == OP_EXTEND)
      VEC_PUSH(self->partners, (Partner){op->inputs[i], is_stored});
  }
  for (size_t i = 0; i < (op->kind == OP_JOIN ? op->input_count : op->input_count != 0); i++)
    keep_cheaper(&best, choose(self, op->inputs[i], place));
  self->tests.count = tests_above;
  self->partners.count = partners_above;
  return best;
}

static Choice choose_for(Planner *planner, const Channel *channel, const Op *op, Place place) {
  Chooser chooser = {planner, channel, .tests = {0}};
  Choice choice = op ? choose(&chooser, op, place) : (Choice){.cost = INFINITY};
  if (isinf(choice.cost)) {
    choice.any.count = 0;
    VEC_PUSH(choice.any, (Trigger){0});
  }
  VEC_FREE(chooser.tests);
  VEC_FREE(chooser.partners);
  return choice;
}

static void give_triggers(Node *node, Listener *listener, Choice choice) {
  VEC_EACH (trigger, choice.any) {
    node_retain_term(node, trigger->predicate);
    node_retain_term(node, trigger->criterion.term);
    VEC_PUSH(listener->triggers, *trigger);
  }
  VEC_FREE(choice.any);
}

void choose_triggers(Planner *planner, Node *node, Listener *listener, const Channel *channel,
                     const Op *op, bool in_event) {
  give_triggers(node, listener, choose_for(planner, channel, op, in_event ? AT_EVENT : ELSEWHERE));
}

void listen_for_pulse(Planner *planner, Outlet *outlet, Channel *channel) {
  const Dataset *dataset = &planner->statement->dataset;
  Choice choice =
      choose_for(planner, channel, planner->statement->where,
                 dataset->has_default || dataset->stream_count ? ELSEWHERE : AT_DEFAULT_GRAPH);
  if (!choice.stored.p)
    give_triggers(&outlet->node, &outlet->listener, choice);
  listener_attach(&outlet->listener, channel);
  if (choice.stored.p) {
    stored_trigger_start(outlet, &choice.stored, choice.any.items[0]);
    VEC_FREE(choice.any);
  }
}
