#include "rete/plan/triggers.h"

#include <math.h>
#include <string.h>

#include "rdf/vocab.h"
#include "sparql/builtin.h"

static void narrow(Criterion *criterion, CallKind kind, bool is_flipped, Term constant) {
  double low = 0, high = 0;
  bool equals_only_itself =
      term_kind(constant) == WEIR_IRI || term_datatype(constant) == TYPE_STRING;
  if (kind == CALL_SAME_TERM || (kind == CALL_EQUAL && equals_only_itself)) {
    *criterion = (Criterion){.kind = WANTS_TERM, .term = constant};
    return;
  }
  bool is_less = kind == CALL_LESS || kind == CALL_LESS_EQUAL;
  bool is_greater = kind == CALL_GREATER || kind == CALL_GREATER_EQUAL;
  if ((!is_less && !is_greater && kind != CALL_EQUAL) || criterion->kind == WANTS_TERM ||
      !term_to_span(constant, &low, &high))
    return;
  if (criterion->kind == WANTS_ANY)
    *criterion = (Criterion){.kind = WANTS_RANGE, .low = -INFINITY, .high = INFINITY};
  if (low == high && (kind == CALL_LESS || kind == CALL_GREATER)) {
    low = nextafter(low, INFINITY);
    high = nextafter(high, -INFINITY);
  }
  if (kind == CALL_EQUAL || is_less != is_flipped)
    criterion->high = fmin(criterion->high, high);
  if (kind == CALL_EQUAL || is_greater != is_flipped)
    criterion->low = fmax(criterion->low, low);
}

Criterion criterion_for(const ExprList *tests, Var var) {
  Criterion criterion = {.kind = WANTS_ANY};
  VEC_EACH (each, *tests) {
    const Expr *test = *each;
    for (size_t side = 0; test->kind == EXPR_CALL && test->arg_count == 2 && side < 2; side++) {
      const Expr *own = test->args[side], *other = test->args[1 - side];
      if (own->kind == EXPR_VARIABLE && own->var == var && other->kind == EXPR_CONSTANT)
        narrow(&criterion, test->builtin->kind, side == 1, other->term);
    }
  }
  return criterion;
}

/* The cost stands for how many events will wake the listener in vain. */
typedef struct {
  VEC(Trigger) any;
  double cost; /* infinite if every event must */
} Choice;

typedef struct {
  const Channel *channel;
  ExprList tests; /* of the filters above */
} Chooser;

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
  bool is_type = term_kind(trigger->predicate) == WEIR_IRI &&
                 strcmp(term_entry(trigger->predicate)->text, NS_RDF "type") == 0;
  return (is_type ? 3 : 1) + (double)channel_crowd(self->channel, trigger);
}

static Choice choose_triple(const Chooser *self, const Op *bgp) {
  Choice best = {.cost = INFINITY};
  for (size_t i = 0; i < 2 * bgp->pattern_count; i++) {
    const TriplePattern *pattern = &bgp->patterns[i / 2];
    Atom tested = i % 2 ? pattern->s : pattern->o;
    Trigger trigger = {pattern->p.term, i % 2, {.kind = WANTS_TERM, .term = tested.term}};
    if (!trigger.predicate)
      continue;
    if (!tested.term)
      trigger.criterion = criterion_for(&self->tests, tested.var);
    Choice choice = {.cost = trigger_cost(self, &trigger)};
    VEC_PUSH(choice.any, trigger);
    keep_cheaper(&best, choice);
  }
  return best;
}

static Choice choose(Chooser *self, const Op *op, bool in_event) {
  Choice best = {.cost = op->kind == OP_UNION ? 0 : INFINITY};
  size_t tests_above = self->tests.count;
  size_t inputs =
      op->kind == OP_JOIN || op->kind == OP_UNION ? op->input_count : op->input_count != 0;
  if (op->kind == OP_BGP && in_event)
    return choose_triple(self, op);
  if (op->kind == OP_SERVICE || (op->kind == OP_GROUP && !op->var_count))
    return best;
  if (op->kind == OP_STREAM)
    in_event = op->source.window.kind == WINDOW_NONE;
  if (op->kind == OP_FILTER)
    expr_conjuncts(op->expr, &self->tests);
  for (size_t i = 0; i < inputs; i++) {
    Choice choice = choose(self, op->inputs[i], in_event);
    if (op->kind != OP_UNION) {
      keep_cheaper(&best, choice);
      continue;
    }
    best.cost += choice.cost;
    VEC_EACH (trigger, choice.any)
      VEC_PUSH(best.any, *trigger);
    VEC_FREE(choice.any);
  }
  self->tests.count = tests_above;
  return best;
}

void choose_triggers(Node *node, Listener *listener, const Channel *channel, const Op *op,
                     bool in_event) {
  Chooser chooser = {.channel = channel};
  Choice choice = op ? choose(&chooser, op, in_event) : (Choice){.cost = INFINITY};
  if (isinf(choice.cost)) {
    choice.any.count = 0;
    VEC_PUSH(choice.any, (Trigger){0});
  }
  VEC_EACH (trigger, choice.any) {
    node_retain_term(node, trigger->predicate);
    node_retain_term(node, trigger->criterion.term);
    VEC_PUSH(listener->triggers, *trigger);
  }
  VEC_FREE(choice.any);
  VEC_FREE(chooser.tests);
}
