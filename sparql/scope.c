#include "sparql/scope.h"

#include "sparql/builtin.h"

VarSet pattern_variables(const TriplePattern *pattern) {
  VarSet set = {0};
  varset_add_atom(&set, pattern->s);
  varset_add_atom(&set, pattern->p);
  varset_add_atom(&set, pattern->o);
  return set;
}

/* Those that the operator itself binds in every solution. */
static VarSet own_certain(const Op *op) {
  VarSet set = {0};
  for (size_t i = 0; op->kind == OP_BGP && i < op->pattern_count; i++)
    set = varset_union(set, pattern_variables(&op->patterns[i]));
  if (op->kind == OP_PATH) {
    varset_add_atom(&set, op->subject);
    varset_add_atom(&set, op->object);
  } else if (op->kind == OP_GRAPH) {
    varset_add_atom(&set, op->name);
  } else if (op->kind == OP_STREAM) {
    varset_add_atom(&set, op->source.stream);
  }
  for (size_t column = 0; op->kind == OP_VALUES && column < op->var_count; column++) {
    size_t row = 0;
    while (row < op->row_count && op->rows[row * op->var_count + column])
      row++;
    if (row == op->row_count)
      varset_add(&set, op->vars[column]);
  }
  for (size_t i = 0; op->kind == OP_GROUP && i < op->aggregate_count; i++)
    if (op->aggregates[i].kind == AGGREGATE_COUNT)
      varset_add(&set, op->aggregates[i].result);
  return set;
}

static VarSet own_possible(const Op *op) {
  VarSet set = op->kind == OP_VALUES ? varset_of(op->vars, op->var_count) : own_certain(op);
  if (op->kind == OP_EXTEND)
    varset_add(&set, op->var);
  if (op->kind == OP_SERVICE)
    varset_add_atom(&set, op->name);
  for (size_t i = 0; op->kind == OP_GRAPH && i < op->fact_count; i++)
    varset_add(&set, op->facts[i].var);
  for (size_t i = 0; op->kind == OP_GROUP && i < op->aggregate_count; i++)
    varset_add(&set, op->aggregates[i].result);
  return set;
}

Bindings op_bindings(const Op *op) {
  Bindings all = {0};
  for (size_t i = 0; i < (op->kind == OP_MINUS ? 1 : op->input_count); i++) {
    Bindings input = op_bindings(op->inputs[i]);
    all.possible = varset_union(all.possible, input.possible);
    if (i == 0 || op->kind == OP_JOIN)
      all.certain = varset_union(all.certain, input.certain);
    else if (op->kind == OP_UNION)
      all.certain = varset_intersection(all.certain, input.certain);
  }
  if (op->kind == OP_GROUP || op->kind == OP_SELECT) {
    VarSet kept = varset_of(op->vars, op->var_count);
    all.possible = varset_intersection(all.possible, kept);
    all.certain = varset_intersection(all.certain, kept);
  } else if (op->kind == OP_SERVICE && op->silent && op->manner.role == SERVICE_ALONE) {
    all.certain = (VarSet){0};
  } else if (op->kind == OP_EXTEND &&
             (op->expr->kind == EXPR_CONSTANT ||
              (op->expr->kind == EXPR_VARIABLE && varset_has(&all.certain, op->expr->var)))) {
    varset_add(&all.certain, op->var);
  }
  all.possible = varset_union(all.possible, own_possible(op));
  all.certain = varset_union(all.certain, own_certain(op));
  return all;
}

static void add_op_mentions(const Op *op, VarSet *set);

static void add_expr_mentions(const Expr *expr, VarSet *set) {
  if (expr->kind == EXPR_VARIABLE)
    varset_add(set, expr->var);
  else if (expr->kind == EXPR_EXISTS)
    add_op_mentions(expr->pattern, set);
  for (size_t i = 0; expr->kind == EXPR_CALL && i < expr->arg_count; i++)
    add_expr_mentions(expr->args[i], set);
}

static void add_op_mentions(const Op *op, VarSet *set) {
  *set = varset_union(*set, own_possible(op));
  for (size_t i = 0; i < op->var_count; i++)
    varset_add(set, op->vars[i]);
  for (size_t i = 0; i < op->order_count; i++)
    varset_add(set, op->order[i].var);
  for (size_t i = 0; i < op->aggregate_count; i++)
    if (op->aggregates[i].argument != VAR_NONE)
      varset_add(set, op->aggregates[i].argument);
  for (size_t i = 0; op->kind == OP_STREAM && i < op->source.window.key_count; i++)
    varset_add(set, op->source.window.keys[i]);
  if (op->expr)
    add_expr_mentions(op->expr, set);
  for (size_t i = 0; i < op->input_count; i++)
    add_op_mentions(op->inputs[i], set);
}

VarSet op_mentions(const Op *op) {
  VarSet set = {0};
  add_op_mentions(op, &set);
  return set;
}

VarSet expr_mentions(const Expr *expr) {
  VarSet set = {0};
  add_expr_mentions(expr, &set);
  return set;
}

typedef struct {
  bool (*test)(const Op *op, void *data);
  void *data;
  bool is_local;
} Walk;

static bool walk_op(const Op *op, const Walk *walk);

static bool walk_expr(const Expr *expr, const Walk *walk) {
  for (size_t i = 0; expr->kind == EXPR_CALL && i < expr->arg_count; i++)
    if (walk_expr(expr->args[i], walk))
      return true;
  return expr->kind == EXPR_EXISTS && walk_op(expr->pattern, walk);
}

static bool walk_op(const Op *op, const Walk *walk) {
  if (walk->test(op, walk->data) || (op->expr && walk_expr(op->expr, walk)))
    return true;
  for (size_t i = 0; i < op->input_count && !(walk->is_local && op->kind == OP_SERVICE); i++)
    if (walk_op(op->inputs[i], walk))
      return true;
  return false;
}

bool op_any(const Op *op, bool (*test)(const Op *op, void *data), void *data) {
  return walk_op(op, &(Walk){test, data, false});
}

bool op_any_local(const Op *op, bool (*test)(const Op *op, void *data), void *data) {
  return walk_op(op, &(Walk){test, data, true});
}

static bool is_any(const Op *op, void *data) {
  (void)op;
  (void)data;
  return true;
}

bool expr_has_exists(const Expr *expr) {
  return walk_expr(expr, &(Walk){.test = is_any});
}

unsigned op_flags(const Op *op) {
  unsigned flags = op->expr ? expr_flags(op->expr) : 0;
  for (size_t i = 0; i < op->input_count; i++)
    flags |= op_flags(op->inputs[i]);
  return flags;
}

unsigned expr_flags(const Expr *expr) {
  if (expr->kind != EXPR_CALL)
    return expr->kind == EXPR_EXISTS ? op_flags(expr->pattern) : 0;
  unsigned flags = expr->builtin->flags;
  for (size_t i = 0; i < expr->arg_count; i++)
    flags |= expr_flags(expr->args[i]);
  return flags;
}

void expr_conjuncts(const Expr *expr, ExprList *out) {
  if (expr->kind != EXPR_CALL || expr->builtin->kind != CALL_AND) {
    VEC_PUSH(*out, expr);
    return;
  }
  for (size_t i = 0; i < expr->arg_count; i++)
    expr_conjuncts(expr->args[i], out);
}
