#include "cluster/rewrite.h"

#include "cluster/keys.h"
#include "sparql/value.h"
#include "sparql/varset.h"

/* Ten thousand million inline numbers of this scale still add up within a decimal's 38 digits. */
enum { FOLDED_SCALE_MAX = 9 };

static Term argument_of(const Call *call, size_t index) {
  const Expr *argument = call->expr->args[index];
  return argument->kind == EXPR_VARIABLE ? call->row[argument->var] : argument->term;
}

static void run_owns(const Call *call, Value *result) {
  Term key = argument_of(call, 0);
  unsigned count = (unsigned)term_integer_value(argument_of(call, 2));
  bool owns = key && key_partition(key, count) == term_integer_value(argument_of(call, 1));
  value_set_term(result, term_boolean(owns));
}

/* A sum of doubles is rounded once, at the end, so they are not added up in parts. */
static void run_inexact(const Call *call, Value *result) {
  Term value = argument_of(call, 0);
  bool is_exact = term_tag(value) == TAG_INTEGER ||
                  (term_tag(value) == TAG_DECIMAL && term_decimal_scale(value) <= FOLDED_SCALE_MAX);
  value_set_term(result, is_exact ? 0 : value);
}

static const Builtin owns = {"urn:weir:owns", 3, 3, BUILTIN_LAZY, CALL_OTHER, run_owns, 0};
static const Builtin inexact = {"urn:weir:inexact", 1, 1, BUILTIN_LAZY, CALL_OTHER, run_inexact, 0};

static Arena *arena_of(Statement *statement) {
  return (Arena *)&statement->script->arena;
}

static Expr *new_expr(Statement *statement, Expr expr) {
  return arena_copy(arena_of(statement), &expr, sizeof expr);
}

static Expr *variable(Statement *statement, Var var) {
  return new_expr(statement, (Expr){EXPR_VARIABLE, .var = var});
}

static Expr *integer(Statement *statement, unsigned value) {
  return new_expr(statement, (Expr){EXPR_CONSTANT, VAR_NONE, .term = term_inline_integer(value)});
}

static Expr *call_of(Statement *statement, const Builtin *builtin, Expr *const *args) {
  Expr **own = arena_copy(arena_of(statement), args, builtin->max_args * sizeof(Expr *));
  return new_expr(statement, (Expr){EXPR_CALL, VAR_NONE, .builtin = builtin, .args = own,
                                    .arg_count = builtin->max_args});
}

static void wrap(Statement *statement, Op **place, OpKind kind, Var var, Expr *expr) {
  Op *op = ARENA_NEW(arena_of(statement), Op);
  *op = (Op){kind,
             (*place)->offset,
             arena_copy(arena_of(statement), (void *)place, sizeof(Op *)),
             .input_count = 1,
             .subject = ATOM_NONE,
             .object = ATOM_NONE,
             .expr = expr,
             .var = var,
             .name = ATOM_NONE,
             .limit = NO_LIMIT};
  *place = op;
}

static Var new_variable(Statement *statement) {
  Variable *variables = ARENA_ARRAY(arena_of(statement), Variable, statement->variable_count + 1);
  memcpy(variables, statement->variables, statement->variable_count * sizeof *variables);
  variables[statement->variable_count] = (Variable){"partial", VAR_HIDDEN};
  statement->variables = variables;
  return (Var)statement->variable_count++;
}

static Var *with_room(Statement *statement, const Op *op, size_t extra) {
  Var *vars = ARENA_ARRAY(arena_of(statement), Var, op->var_count + extra);
  for (size_t i = 0; i < op->var_count; i++)
    vars[i] = op->vars[i];
  return vars;
}

bool aggregate_needs_values(const Aggregate *aggregate) {
  AggregateKind kind = aggregate->kind;
  if (kind == AGGREGATE_MIN || kind == AGGREGATE_MAX || kind == AGGREGATE_SAMPLE)
    return false;
  return aggregate->distinct ||
         (kind != AGGREGATE_COUNT && kind != AGGREGATE_SUM && kind != AGGREGATE_AVG);
}

static void make_partial(Statement *statement) {
  Op *select = statement->where, *group = query_top_group(statement);
  size_t count = group->aggregate_count;
  Aggregate *partials = ARENA_ARRAY(arena_of(statement), Aggregate, count + 1);
  *select = (Op){OP_SELECT,
                 select->offset,
                 select->inputs,
                 .input_count = 1,
                 .vars = with_room(statement, group, 1 + 2 * count),
                 .var_count = group->var_count,
                 .limit = NO_LIMIT};
  select->inputs[0] = group;
  group->vars = with_room(statement, group, count);
  const Aggregate *aggregates = group->aggregates;
  group->aggregates = partials;
  group->aggregate_count = 1;
  partials[0] =
      (Aggregate){AGGREGATE_COUNT, .argument = VAR_NONE, .result = new_variable(statement)};
  select->vars[select->var_count++] = partials[0].result;
  for (const Aggregate *aggregate = aggregates; aggregate < aggregates + count; aggregate++) {
    Var loose = new_variable(statement);
    select->vars[select->var_count++] = aggregate->result;
    select->vars[select->var_count++] = loose;
    bool is_sum = aggregate->kind == AGGREGATE_SUM || aggregate->kind == AGGREGATE_AVG;
    bool needs_values = aggregate_needs_values(aggregate);
    if (!needs_values) {
      partials[group->aggregate_count] = *aggregate;
      partials[group->aggregate_count++].kind = is_sum ? AGGREGATE_SUM : aggregate->kind;
    }
    if (!needs_values && !is_sum)
      continue;
    Expr *value = variable(statement, aggregate->argument);
    wrap(statement, &group->inputs[0], OP_EXTEND, loose,
         needs_values ? value : call_of(statement, &inexact, &value));
    group->vars[group->var_count++] = loose;
  }
}

static void show_sort_keys(Statement *statement) {
  Op *select = statement->where;
  select->vars = with_room(statement, select, select->order_count);
  for (size_t i = 0; i < select->order_count; i++) {
    VarSet shown = varset_of(select->vars, select->var_count);
    if (!varset_has(&shown, select->order[i].var))
      select->vars[select->var_count++] = select->order[i].var;
  }
  bool keeps_limit = !select->distinct && select->limit < INT64_MAX && select->skip < INT64_MAX;
  select->limit = keeps_limit ? select->skip + select->limit : NO_LIMIT;
  select->skip = 0;
}

void statement_rewrite(Statement *statement, Rewrite rewrite, unsigned partition, unsigned count) {
  Expr *args[] = {variable(statement, rewrite.key), integer(statement, partition),
                  integer(statement, count)};
  wrap(statement, key_filter_place(statement, rewrite.key, rewrite.is_partial), OP_FILTER, VAR_NONE,
       call_of(statement, &owns, args));
  statement->mode = rewrite.mode;
  if (rewrite.is_partial)
    make_partial(statement);
  else if (statement->kind == STATEMENT_SELECT)
    show_sort_keys(statement);
}
