#include "rete/plan/criteria.h"

#include <math.h>
#include <string.h>

#include "sparql/builtin.h"

static const Criteria anything = {0};

static Criteria only(Planner *planner, Criterion criterion) {
  return (Criteria){arena_copy(&planner->arena, &criterion, sizeof criterion), 1};
}

static Criteria only_range(Planner *planner, double low, double high) {
  return only(planner, (Criterion){.kind = WANTS_RANGE, .low = low, .high = high});
}

Criteria criteria_both(Planner *planner, Criteria a, Criteria b) {
  if (!a.count || !b.count)
    return a.count ? a : b;
  if (criteria_are_terms(a) != criteria_are_terms(b))
    return criteria_are_terms(a) ? a : b;
  if (criteria_are_terms(a))
    return a.count <= b.count ? a : b;
  return only_range(planner, fmax(a.items->low, b.items->low), fmin(a.items->high, b.items->high));
}

/* Gathers alternatives. All zero is none yet. */
typedef struct {
  VEC(Criterion) items;
  bool is_anything;
} Alternatives;

static void add_one(Alternatives *self, const Criterion *added) {
  Criterion *first = self->items.count ? self->items.items : NULL;
  self->is_anything |= (first && first->kind != added->kind) || self->items.count == CRITERIA_MAX;
  if (self->is_anything)
    return;
  if (first && first->kind == WANTS_RANGE) {
    first->low = fmin(first->low, added->low);
    first->high = fmax(first->high, added->high);
    return;
  }
  VEC_EACH (known, self->items)
    if (known->term == added->term)
      return;
  VEC_PUSH(self->items, *added);
}

static void add_alternative(Alternatives *self, Criteria criteria) {
  self->is_anything |= !criteria.count;
  for (size_t i = 0; i < criteria.count; i++)
    add_one(self, &criteria.items[i]);
}

static Criteria finish(Planner *planner, Alternatives *self) {
  size_t count = self->is_anything ? 0 : self->items.count;
  Criteria all = {arena_copy(&planner->arena, self->items.items, count * sizeof(Criterion)), count};
  VEC_FREE(self->items);
  return all;
}

static Criteria of_comparison(Planner *planner, CallKind kind, bool is_flipped, Term constant) {
  double low = 0, high = 0;
  if (kind == CALL_SAME_TERM || (kind == CALL_EQUAL && term_equals_only_itself(constant)))
    return only(planner, (Criterion){.kind = WANTS_TERM, .term = constant});
  bool is_less = kind == CALL_LESS || kind == CALL_LESS_EQUAL;
  bool is_greater = kind == CALL_GREATER || kind == CALL_GREATER_EQUAL;
  if ((!is_less && !is_greater && kind != CALL_EQUAL) || !term_to_span(constant, &low, &high))
    return anything;
  if (low == high && (kind == CALL_LESS || kind == CALL_GREATER)) {
    low = nextafter(low, INFINITY);
    high = nextafter(high, -INFINITY);
  }
  return only_range(planner, kind == CALL_EQUAL || is_greater != is_flipped ? low : -INFINITY,
                    kind == CALL_EQUAL || is_less != is_flipped ? high : INFINITY);
}

static Criteria of_pair(Planner *planner, CallKind kind, const Expr *left, const Expr *right,
                        Var var) {
  bool is_flipped = left->kind == EXPR_CONSTANT;
  const Expr *own = is_flipped ? right : left, *other = is_flipped ? left : right;
  return own->kind == EXPR_VARIABLE && own->var == var && other->kind == EXPR_CONSTANT
             ? of_comparison(planner, kind, is_flipped, other->term)
             : anything;
}

static Criteria of_test(Planner *planner, const Expr *test, Var var) {
  if (test->kind != EXPR_CALL)
    return anything;
  CallKind kind = test->builtin->kind;
  Criteria all = anything;
  Alternatives any = {0};
  if (kind == CALL_AND) {
    for (size_t i = 0; i < test->arg_count; i++)
      all = criteria_both(planner, all, of_test(planner, test->args[i], var));
    return all;
  }
  if (kind == CALL_OR) {
    for (size_t i = 0; i < test->arg_count && !any.is_anything; i++)
      add_alternative(&any, of_test(planner, test->args[i], var));
    return finish(planner, &any);
  }
  if (strcmp(test->builtin->name, "IN") == 0) {
    for (size_t i = 1; i < test->arg_count && !any.is_anything; i++)
      add_alternative(&any, of_pair(planner, CALL_EQUAL, test->args[0], test->args[i], var));
    return finish(planner, &any);
  }
  return test->arg_count == 2 ? of_pair(planner, kind, test->args[0], test->args[1], var)
                              : anything;
}

Criteria criteria_of_tests(Planner *planner, const ExprList *tests, Var var) {
  Criteria all = anything;
  VEC_EACH (test, *tests)
    all = criteria_both(planner, all, of_test(planner, *test, var));
  return all;
}

static Criteria of_term(Planner *planner, Term term) {
  return term ? only(planner, (Criterion){.kind = WANTS_TERM, .term = term}) : anything;
}

Criteria criteria_of_op(Planner *planner, const Op *op, Var var) {
  for (; op->kind == OP_EXTEND; op = op->inputs[0])
    if (op->var == var)
      return op->expr->kind == EXPR_CONSTANT ? of_term(planner, op->expr->term) : anything;
  Alternatives any = {0};
  for (size_t column = 0; op->kind == OP_VALUES && column < op->var_count; column++)
    for (size_t row = 0; op->vars[column] == var && row < op->row_count && !any.is_anything; row++)
      add_alternative(&any, of_term(planner, op->rows[row * op->var_count + column]));
  return finish(planner, &any);
}
