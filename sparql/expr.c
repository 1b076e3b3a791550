/* The expression interpreter, and the builtins that steer evaluation.
 *
 * Conditions are evaluated to a truth, and everything else to a value. Comparing variables and
 * constants that are inline, or are IRIs, builds no value at all. */
#include "sparql/expr.h"

#include <math.h>

#include "rdf/order.h"
#include "sparql/value.h"

enum { ARGUMENTS_ON_STACK = 4 };

static Truth truth_of(const Expr *expr, const Term *row, ExprContext *context);
static void evaluate_inner(const Expr *expr, const Term *row, ExprContext *context, Value *out);

static inline bool is_leaf(const Expr *expr) {
  return expr->kind <= EXPR_VARIABLE;
}

static inline Term leaf_term(const Expr *expr, const Term *row) {
  return expr->kind == EXPR_VARIABLE ? row[expr->var] : expr->term;
}

static inline void evaluate(const Expr *expr, const Term *row, ExprContext *context, Value *out) {
  if (is_leaf(expr))
    value_set_term(out, leaf_term(expr, row));
  else
    evaluate_inner(expr, row, context, out);
}

/* The pattern's own expressions use this context, so what is still needed here is set aside. */
NEVER_INLINE Truth test_exists(const Expr *expr, const Term *row, ExprContext *context) {
  if (!context->exists)
    return TRUTH_ERROR;
  uint64_t entropy = context->entropy;
  ExprScratch *scratch = context->scratch;
  bool holds_text = scratch && scratch->is_used;
  Arena held = {0};
  if (holds_text) {
    held = scratch->arena;
    scratch->arena = (Arena){0};
  }
  bool found = context->exists(context->exists_data, expr, row);
  if (holds_text) {
    arena_free(&scratch->arena);
    scratch->arena = held;
    scratch->is_used = true;
  }
  context->entropy = entropy;
  return (Truth)found;
}

static void evaluate_inner(const Expr *expr, const Term *row, ExprContext *context, Value *out) {
  if (expr->kind == EXPR_EXISTS) {
    value_set_truth(out, test_exists(expr, row, context));
    return;
  }
  Value args[ARGUMENTS_ON_STACK];
  Call call = {expr, row, context, NULL};
  value_set_term(out, 0);
  if (!(expr->builtin->flags & BUILTIN_LAZY)) {
    call.args = expr->arg_count <= ARGUMENTS_ON_STACK
                    ? args
                    : call_alloc(&call, expr->arg_count * sizeof(Value));
    for (size_t i = 0; i < expr->arg_count; i++) {
      evaluate(expr->args[i], row, context, &call.args[i]);
      if (value_is_error(&call.args[i]))
        return;
    }
  }
  expr->builtin->run(&call, out);
}

static inline Truth truth_by_sign(int sign, CallKind kind) {
  return (Truth)(comparison_mask(kind) >> (sign + 1) & 1);
}

static inline Truth compare_decoded(Value *a, Value *b, CallKind kind) {
  double left = 0;
  double right = 0;
  if (terms_as_doubles(a->term, b->term, &left, &right) && !isunordered(left, right))
    return truth_by_sign(SIGN_OF_DIFFERENCE(left, right), kind);
  return value_compare(a, b, kind);
}

static inline Truth compare_values(Value *a, Value *b, CallKind kind) {
  int sign = 0;
  return term_compare_inline(a->term, b->term, &sign) ? truth_by_sign(sign, kind)
                                                      : compare_decoded(a, b, kind);
}

NEVER_INLINE Truth compare_operands(const Expr *expr, const Term *row, ExprContext *context) {
  Value a;
  Value b;
  evaluate(expr->args[0], row, context, &a);
  evaluate(expr->args[1], row, context, &b);
  if (expr->builtin->kind != CALL_SAME_TERM)
    return compare_values(&a, &b, expr->builtin->kind);
  if (value_is_error(&a) || value_is_error(&b))
    return TRUTH_ERROR;
  return (Truth)term_same(value_term(&a, context->dict), value_term(&b, context->dict));
}

/* For two leaves that are not both inline. */
NEVER_INLINE Truth compare_terms(Term a, Term b, CallKind kind) {
  if (!a || !b)
    return TRUTH_ERROR;
  if (kind == CALL_SAME_TERM || (kind <= CALL_NOT_EQUAL && term_kind(b) != WEIR_LITERAL))
    return (Truth)(term_same(a, b) != (kind == CALL_NOT_EQUAL));
  Value left;
  Value right;
  value_set_term(&left, a);
  value_set_term(&right, b);
  return compare_decoded(&left, &right, kind);
}

static inline Truth test_comparison(const Expr *expr, const Term *row, ExprContext *context) {
  CallKind kind = expr->builtin->kind;
  if (!is_leaf(expr->args[0]) || !is_leaf(expr->args[1]))
    return compare_operands(expr, row, context);
  Term a = leaf_term(expr->args[0], row);
  Term b = leaf_term(expr->args[1], row);
  int sign = 0;
  if (kind != CALL_SAME_TERM && term_compare_inline(a, b, &sign))
    return truth_by_sign(sign, kind);
  return compare_terms(a, b, kind);
}

/* For && and ||: one `deciding` operand outweighs any error. */
NEVER_INLINE Truth test_connective(const Expr *expr, const Term *row, ExprContext *context,
                                   Truth deciding) {
  Truth result = (Truth)!deciding;
  for (size_t i = 0; i < expr->arg_count; i++) {
    Truth truth = truth_of(expr->args[i], row, context);
    if (truth == deciding)
      return truth;
    if (truth == TRUTH_ERROR)
      result = truth;
  }
  return result;
}

static Truth negate(Truth truth) {
  return truth == TRUTH_ERROR ? truth : (Truth)!truth;
}

NEVER_INLINE Truth test_negation(const Expr *expr, const Term *row, ExprContext *context) {
  return negate(truth_of(expr->args[0], row, context));
}

NEVER_INLINE Truth test_value(const Expr *expr, const Term *row, ExprContext *context) {
  Value value;
  evaluate(expr, row, context, &value);
  return value_truth(&value);
}

NEVER_INLINE Truth test_bound(const Expr *expr, const Term *row, ExprContext *context) {
  Value value;
  evaluate(expr, row, context, &value);
  return (Truth)!value_is_error(&value);
}

static Truth truth_of(const Expr *expr, const Term *row, ExprContext *context) {
  CallKind kind = expr->kind == EXPR_CALL ? expr->builtin->kind : CALL_OTHER;
  if (kind >= CALL_EQUAL && kind <= CALL_SAME_TERM)
    return test_comparison(expr, row, context);
  switch (kind) {
  case CALL_AND:
  case CALL_OR:
    return test_connective(expr, row, context, (Truth)(kind == CALL_OR));
  case CALL_NOT:
    return test_negation(expr, row, context);
  case CALL_BOUND:
    return test_bound(expr->args[0], row, context);
  default:
    return test_value(expr, row, context);
  }
}

static void call_evaluate(const Call *call, size_t index, Value *out) {
  evaluate(call->expr->args[index], call->row, call->context, out);
}

static Truth call_truth(const Call *call, size_t index) {
  return truth_of(call->expr->args[index], call->row, call->context);
}

static inline void release_text(ExprContext *context) {
  ExprScratch *scratch = context->scratch;
  if (UNLIKELY(scratch && scratch->is_used)) {
    arena_reset(&scratch->arena);
    scratch->is_used = false;
  }
}

Term expr_evaluate(const Expr *expr, const Term *row, ExprContext *context) {
  if (is_leaf(expr))
    return leaf_term(expr, row);
  Value value;
  evaluate_inner(expr, row, context, &value);
  Term term = value_term(&value, context->dict);
  release_text(context);
  return term;
}

bool expr_test(const Expr *expr, const Term *row, ExprContext *context) {
  Truth truth = truth_of(expr, row, context);
  release_text(context);
  return truth == TRUTH_TRUE;
}

void expr_context_free(ExprContext *context) {
  ExprScratch *scratch = context->scratch;
  if (!scratch)
    return;
  arena_free(&scratch->arena);
  buffer_free(&scratch->buffer);
  regex_cache_free(scratch->regexes);
  mem_free(scratch);
  context->scratch = NULL;
}

static void run_condition(const Call *call, Value *result) {
  value_set_truth(result, truth_of(call->expr, call->row, call->context));
}

static void run_comparison(const Call *call, Value *result) {
  Value *a = &call->args[0];
  Value *b = &call->args[1];
  value_set_truth(result, compare_values(a, b, call->expr->builtin->kind));
}

static void run_same_term(const Call *call, Value *result) {
  Dict *dict = call->context->dict;
  value_set_truth(
      result, (Truth)term_same(value_term(&call->args[0], dict), value_term(&call->args[1], dict)));
}

/* The variant is true for NOT IN. */
static void run_in(const Call *call, Value *result) {
  Value tested;
  call_evaluate(call, 0, &tested);
  Truth found = TRUTH_FALSE;
  for (size_t i = 1; i < call_count(call) && found != TRUTH_TRUE; i++) {
    Value member;
    call_evaluate(call, i, &member);
    Truth truth = compare_values(&tested, &member, CALL_EQUAL);
    if (truth != TRUTH_FALSE)
      found = truth;
  }
  value_set_truth(result, call_variant(call) ? negate(found) : found);
}

static void run_if(const Call *call, Value *result) {
  Truth truth = call_truth(call, 0);
  if (truth != TRUTH_ERROR)
    call_evaluate(call, truth == TRUTH_TRUE ? 1 : 2, result);
}

static void run_coalesce(const Call *call, Value *result) {
  for (size_t i = 0; i < call_count(call) && value_is_error(result); i++)
    call_evaluate(call, i, result);
}

enum { LAZY_OPERATOR = BUILTIN_LAZY | BUILTIN_OPERATOR };

const Builtin logic_builtins[] = {
    {"||", 2, ARGUMENTS_UNLIMITED, LAZY_OPERATOR, CALL_OR, run_condition, 0},
    {"&&", 2, ARGUMENTS_UNLIMITED, LAZY_OPERATOR, CALL_AND, run_condition, 0},
    {"!", 1, 1, LAZY_OPERATOR, CALL_NOT, run_condition, 0},
    {"=", 2, 2, BUILTIN_OPERATOR, CALL_EQUAL, run_comparison, 0},
    {"!=", 2, 2, BUILTIN_OPERATOR, CALL_NOT_EQUAL, run_comparison, 0},
    {"<", 2, 2, BUILTIN_OPERATOR, CALL_LESS, run_comparison, 0},
    {"<=", 2, 2, BUILTIN_OPERATOR, CALL_LESS_EQUAL, run_comparison, 0},
    {">", 2, 2, BUILTIN_OPERATOR, CALL_GREATER, run_comparison, 0},
    {">=", 2, 2, BUILTIN_OPERATOR, CALL_GREATER_EQUAL, run_comparison, 0},
    {"IN", 1, ARGUMENTS_UNLIMITED, LAZY_OPERATOR, CALL_OTHER, run_in, false},
    {"NOT IN", 1, ARGUMENTS_UNLIMITED, LAZY_OPERATOR, CALL_OTHER, run_in, true},
    {"SAMETERM", 2, 2, 0, CALL_SAME_TERM, run_same_term, 0},
    {"BOUND", 1, 1, BUILTIN_LAZY, CALL_BOUND, run_condition, 0},
    {"IF", 3, 3, BUILTIN_LAZY, CALL_OTHER, run_if, 0},
    {"COALESCE", 0, ARGUMENTS_UNLIMITED, BUILTIN_LAZY, CALL_OTHER, run_coalesce, 0},
    {0}};
