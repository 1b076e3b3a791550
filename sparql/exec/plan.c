/* The optimiser lays operators out as a pipeline of nested loops.
 *
 * SPARQL is defined from the bottom up, but an operator here sees the values that earlier steps
 * bound, which is what makes its scans short. That is sound for all but its sensitive variables
 * (cost.h), and a scope step hides those. Where running an operator for each row would cost more
 * than running it once, it is joined by hash instead. A filter's conjuncts each run as soon as
 * their variables have their final values. */
#include "sparql/exec/plan.h"

#include "sparql/builtin.h"
#include "sparql/exec/cost.h"
#include "sparql/exec/stage.h"
#include "sparql/predicates.h"

/* Hashing must seem this much cheaper, as it holds rows and delays the first. */
#define HASH_JOIN_MARGIN 1.5

/* Further conjuncts stay where they were written, so that planning stays linear. */
enum { MOVED_CONDITIONS_MAX = 1000 };

/* The steps so far, and what is known of the rows that leave the last. */
typedef struct {
  Run *run;
  Costs *costs;
  const Source *source;
  Place place;
  VEC(Step *) steps;
  size_t services; /* that the run had when the last step was added */
  Conditions conditions;
  Bindings bound;
  const Bindings *substituted; /* by the enclosing EXISTS */
  double rows;
  bool is_repeated; /* there may be more than one row */
} Pipeline;

static void add_op(Pipeline *pipeline, const Op *op);

/* A pipeline that will be opened on this one's rows. On the heap, as plans nest deeply. */
static Pipeline *branch_off(const Pipeline *outer) {
  Pipeline *inner = MEM_NEW(Pipeline);
  *inner = *outer;
  memset(&inner->steps, 0, sizeof inner->steps);
  inner->conditions = (Conditions){0};
  inner->services = outer->run->services.count;
  return inner;
}

/* A step with a SERVICE in it takes the rows of those before it in batches. */
static void push_step(Pipeline *pipeline, Step *step) {
  Run *run = pipeline->run;
  if (pipeline->services != run->services.count && pipeline->steps.count) {
    step = step_batch(run, step_sequence(run, pipeline->steps.items, pipeline->steps.count), step);
    pipeline->steps.count = 0;
  }
  pipeline->services = run->services.count;
  VEC_PUSH(pipeline->steps, step);
}

static Step *finish(Pipeline *pipeline) {
  Step *step = step_sequence(pipeline->run, pipeline->steps.items, pipeline->steps.count);
  VEC_FREE(pipeline->steps);
  VEC_FREE(pipeline->conditions);
  mem_free(pipeline);
  return step;
}

static Step *finish_with(Pipeline *pipeline, const Op *op) {
  add_op(pipeline, op);
  return finish(pipeline);
}

static const OpFacts *facts_of(const Pipeline *pipeline, const Op *op) {
  return op_facts(pipeline->costs, op);
}

static void note_bound(Pipeline *pipeline, const VarSet *certain, const VarSet *possible) {
  pipeline->bound.certain = varset_union(pipeline->bound.certain, *certain);
  pipeline->bound.possible = varset_union(pipeline->bound.possible, *possible);
}

static void note_atom_bound(Pipeline *pipeline, Atom atom) {
  varset_add_atom(&pipeline->bound.certain, atom);
  varset_add_atom(&pipeline->bound.possible, atom);
}

static void note_hidden(Pipeline *pipeline, const VarSet *vars) {
  VarSet hidden = varset_difference(*vars, pipeline->substituted->certain);
  pipeline->bound.certain = varset_difference(pipeline->bound.certain, hidden);
  pipeline->bound.possible = varset_difference(pipeline->bound.possible, hidden);
}

static void plan_exists(Pipeline *pipeline, const Expr *expr) {
  for (size_t i = 0; expr->kind == EXPR_CALL && i < expr->arg_count; i++)
    plan_exists(pipeline, expr->args[i]);
  if (expr->kind != EXPR_EXISTS)
    return;
  Run *run = pipeline->run;
  Bindings *substituted = arena_copy(&run->arena, &pipeline->bound, sizeof(Bindings));
  substituted->possible = varset_union(substituted->possible, pipeline->substituted->possible);
  Pipeline *inner = branch_off(pipeline);
  inner->substituted = substituted;
  inner->bound.possible = (VarSet){0};
  inner->rows = 1;
  ExistsPlan plan = {finish_with(inner, expr->pattern),
                     run_vars(run, &facts_of(pipeline, expr->pattern)->mentions)};
  bool is_new;
  uint32_t id = table_insert(&run->exists, &(uint64_t){(uintptr_t)expr}, &is_new);
  *(ExistsPlan *)table_payload(&run->exists, id) = plan;
}

/* What tells apart the solutions of `input` for a random function. A run of BINDs extends one
 * solution, in which BNODE("a") is one node. */
static Vars solution_variables(Pipeline *pipeline, const Expr *expr, const Op *input) {
  if (!(expr_flags(expr) & BUILTIN_RANDOM))
    return (Vars){0};
  while (input->kind == OP_EXTEND)
    input = input->inputs[0];
  return run_vars(pipeline->run, &facts_of(pipeline, input)->bindings.possible);
}

static void place_condition(Pipeline *pipeline, Condition *condition, Vars solution) {
  condition->is_placed = true;
  plan_exists(pipeline, condition->test);
  push_step(pipeline, step_filter(pipeline->run, condition->test, solution));
  pipeline->rows *= CONDITION_SELECTIVITY;
}

static void place_ready_conditions(Pipeline *pipeline) {
  for (size_t i = 0; i < pipeline->conditions.count && i < MOVED_CONDITIONS_MAX; i++) {
    Condition *condition = &pipeline->conditions.items[i];
    if (!condition->is_placed && condition->is_movable &&
        varset_is_subset(condition->needs, pipeline->bound.certain))
      place_condition(pipeline, condition, (Vars){0});
  }
}

/* Adds a step that gives the solutions of `op`. */
static void add_step(Pipeline *pipeline, const Op *op, Step *step) {
  const Bindings *bindings = &facts_of(pipeline, op)->bindings;
  push_step(pipeline, step);
  note_bound(pipeline, &bindings->certain, &bindings->possible);
  place_ready_conditions(pipeline);
}

static void add_multiplying_step(Pipeline *pipeline, const Op *op, Step *step) {
  pipeline->rows *=
      estimate_op(pipeline->costs, op, &pipeline->place, &pipeline->bound.certain).rows;
  pipeline->is_repeated = true;
  add_step(pipeline, op, step);
}

/* A test that only one term passes binds that term beforehand, so that scans can seek it. */
static void bind_equated_constant(Pipeline *pipeline, const Expr *test, const VarSet *certain) {
  if (test->kind != EXPR_CALL ||
      (test->builtin->kind != CALL_EQUAL && test->builtin->kind != CALL_SAME_TERM))
    return;
  bool is_flipped = test->args[0]->kind == EXPR_CONSTANT;
  const Expr *variable = test->args[is_flipped], *constant = test->args[!is_flipped];
  if (variable->kind != EXPR_VARIABLE || constant->kind != EXPR_CONSTANT ||
      !varset_has(certain, variable->var) ||
      (test->builtin->kind == CALL_EQUAL && term_kind(constant->term) != WEIR_IRI &&
       term_datatype(constant->term) != TYPE_STRING))
    return;
  VEC_PUSH(pipeline->steps,
           step_values(pipeline->run, (Vars){&variable->var, 1}, &constant->term, 1));
  note_atom_bound(pipeline, atom_variable(variable->var));
}

static void await_conditions(Pipeline *pipeline, const Expr *filter, const Op *input) {
  const Bindings *bindings = &facts_of(pipeline, input)->bindings;
  ExprList tests = {0};
  expr_conjuncts(filter, &tests);
  VEC_EACH (test, tests) {
    bind_equated_constant(pipeline, *test, &bindings->certain);
    VEC_PUSH(pipeline->conditions,
             (Condition){.test = *test,
                         .needs = varset_intersection(expr_mentions(*test), bindings->possible),
                         .is_movable = !(expr_flags(*test) & BUILTIN_RANDOM)});
  }
  VEC_FREE(tests);
}

static void add_filtered(Pipeline *pipeline, const Op *input, const Expr *filter) {
  size_t first = pipeline->conditions.count;
  if (filter)
    await_conditions(pipeline, filter, input);
  place_ready_conditions(pipeline);
  add_op(pipeline, input);
  for (size_t i = first; i < pipeline->conditions.count; i++) {
    Condition *condition = &pipeline->conditions.items[i];
    if (!condition->is_placed)
      place_condition(pipeline, condition, solution_variables(pipeline, condition->test, input));
  }
  pipeline->conditions.count = first;
}

static void add_scan(Pipeline *pipeline, const Operand *scan) {
  VEC_PUSH(pipeline->steps, step_scan(pipeline->run, pipeline->source, scan->pattern,
                                      scan->names_graph ? scan->place.graph : ATOM_NONE));
  pipeline->rows *=
      estimate_pattern(pipeline->costs, scan->pattern, &scan->place, &pipeline->bound.certain);
  pipeline->is_repeated = true;
  note_bound(pipeline, &scan->binds, &scan->binds);
  place_ready_conditions(pipeline);
}

static void add_operands(Pipeline *pipeline, Operands *operands) {
  if (operands->count > 1)
    order_join(pipeline->costs, operands, &pipeline->bound.certain, &pipeline->conditions);
  VEC_EACH (operand, *operands)
    if (operand->pattern)
      add_scan(pipeline, operand);
    else
      add_op(pipeline, operand->op);
}

/* Returns false, having added nothing, if `op` is its own only operand. */
static bool add_join(Pipeline *pipeline, const Op *op) {
  Operands operands = {0};
  join_operands(pipeline->costs, op, &pipeline->place, &operands);
  bool is_join = operands.count != 1 || operands.items[0].op != op;
  while (is_join && operands.count) {
    Operands stage = {0};
    const Op *call = take_stage(pipeline->costs, &operands, &pipeline->bound, &stage);
    add_operands(pipeline, &stage);
    VEC_FREE(stage);
    if (call)
      add_op(pipeline, call);
  }
  VEC_FREE(operands);
  return is_join;
}

static Step *plan_union(Pipeline *pipeline, const Op *op) {
  Step **branches = ARENA_ARRAY(&pipeline->run->arena, Step *, op->input_count);
  for (size_t i = 0; i < op->input_count; i++)
    branches[i] = finish_with(branch_off(pipeline), op->inputs[i]);
  return step_union(pipeline->run, branches, op->input_count);
}

static void add_left_join(Pipeline *pipeline, const Op *op) {
  add_op(pipeline, op->inputs[0]);
  Pipeline *right = branch_off(pipeline);
  add_filtered(right, op->inputs[1], op->expr);
  pipeline->rows = right->rows > pipeline->rows ? right->rows : pipeline->rows;
  pipeline->is_repeated = true;
  add_step(pipeline, op, step_optional(pipeline->run, finish(right)));
}

static Step *plan_hash_join(Pipeline *pipeline, const Op *op, bool must_share) {
  Run *run = pipeline->run;
  const OpFacts *facts = facts_of(pipeline, op);
  Pipeline *inner = branch_off(pipeline);
  note_hidden(inner, &facts->mentions);
  inner->rows = 1;
  inner->is_repeated = false;
  VarSet keys = varset_intersection(facts->bindings.certain, pipeline->bound.certain);
  return step_hash_join(run, &(HashJoinPlan){.inner = finish_with(inner, op),
                                             .source = pipeline->source,
                                             .mentioned = run_vars(run, &facts->mentions),
                                             .columns = run_vars(run, &facts->bindings.possible),
                                             .keys = run_vars(run, &keys),
                                             .must_share = must_share});
}

static bool share_variable(const VarSet *a, const VarSet *b, const VarSet *except) {
  return !varset_is_subset(varset_intersection(*a, *b), *except);
}

static void add_minus(Pipeline *pipeline, const Op *op) {
  const Bindings *left = &facts_of(pipeline, op->inputs[0])->bindings;
  const Bindings *right = &facts_of(pipeline, op->inputs[1])->bindings;
  add_op(pipeline, op->inputs[0]);
  if (!share_variable(&left->possible, &right->possible, &pipeline->substituted->certain))
    return;
  Step *match = share_variable(&left->certain, &right->certain, &pipeline->substituted->possible)
                    ? finish_with(branch_off(pipeline), op->inputs[1])
                    : plan_hash_join(pipeline, op->inputs[1], true);
  add_step(pipeline, op, step_absent(pipeline->run, match));
}

static void add_extend(Pipeline *pipeline, const Op *op) {
  add_op(pipeline, op->inputs[0]);
  plan_exists(pipeline, op->expr);
  add_step(pipeline, op,
           step_extend(pipeline->run, op->var, op->expr,
                       solution_variables(pipeline, op->expr, op->inputs[0])));
}

typedef struct {
  const TriplePattern *pattern;
  double rows;
} Guide;

/* Of the triple patterns that every solution of `op` matches, finds the one with fewest matches. */
static void find_guide(Pipeline *pipeline, const Op *op, const Place *place, Guide *best) {
  for (size_t i = 0; op->kind == OP_BGP && i < op->pattern_count; i++) {
    double rows =
        estimate_pattern(pipeline->costs, &op->patterns[i], place, &pipeline->bound.certain);
    if (!best->pattern || rows < best->rows)
      *best = (Guide){&op->patterns[i], rows};
  }
  bool keeps_first = op->kind == OP_LEFT_JOIN || op->kind == OP_MINUS || op->kind == OP_FILTER ||
                     op->kind == OP_EXTEND;
  for (size_t i = 0; i < (op->kind == OP_JOIN ? op->input_count : keeps_first); i++)
    find_guide(pipeline, op->inputs[i], place, best);
}

/* GRAPH and STREAM. */
static Step *plan_block(Pipeline *pipeline, const Op *op) {
  Run *run = pipeline->run;
  Source *source = ARENA_NEW(&run->arena, Source);
  Atom name = op->kind == OP_GRAPH ? op->name : op->source.stream;
  Pipeline *inside = branch_off(pipeline);
  inside->source = source;
  inside->place = (Place){name, true, pipeline->place.is_in_stream || op->kind == OP_STREAM};
  if (atom_is_variable(name) || pipeline->place.is_in_stream)
    inside->rows = 1;
  note_atom_bound(inside, name);
  for (size_t i = 0; i < op->fact_count; i++)
    varset_add(&inside->bound.possible, op->facts[i].var);
  Step *inner = finish_with(inside, op->inputs[0]);
  if (op->kind == OP_STREAM)
    return step_stream(run, op, source, inner);
  Guide guide = {0};
  if (!pipeline->place.is_in_stream)
    find_guide(pipeline, op->inputs[0], &(Place){.graph = name}, &guide);
  return step_graph(run, op, pipeline->source, source, inner, guide.pattern);
}

static Step *plan_group(Pipeline *pipeline, const Op *op) {
  Run *run = pipeline->run;
  VarSet named = facts_of(pipeline, op->inputs[0])->bindings.possible;
  VARSET_EACH (var, named) {
    if (run->statement->variables[var].kind != VAR_NAMED)
      varset_remove(&named, var);
  }
  return step_group(run, op, finish_with(branch_off(pipeline), op->inputs[0]),
                    run_vars(run, &named));
}

static void add_select(Pipeline *pipeline, const Op *op) {
  bool is_sorted = op->order_count || select_is_sliced(op);
  if (!is_sorted && !op->distinct) {
    /* What it hides has been renamed apart, so there is nothing to take away. */
    add_op(pipeline, op->inputs[0]);
    return;
  }
  Step *step = finish_with(branch_off(pipeline), op->inputs[0]);
  if (op->distinct && op->limit == NO_LIMIT) {
    /* Rows alike in their keys too need not wait for the sort to be dropped. */
    VarSet compared = varset_of(op->vars, op->var_count);
    for (size_t i = 0; i < op->order_count; i++)
      varset_add(&compared, op->order[i].var);
    step = step_distinct(pipeline->run, run_vars(pipeline->run, &compared), step);
  }
  add_multiplying_step(pipeline, op, is_sorted ? step_sorted(pipeline->run, op, step) : step);
}

static void add_own_steps(Pipeline *pipeline, const Op *op) {
  Run *run = pipeline->run;
  switch (op->kind) {
  case OP_BGP:
  case OP_JOIN:
  case OP_GRAPH:
  case OP_STREAM:
    if (!add_join(pipeline, op))
      add_multiplying_step(pipeline, op, plan_block(pipeline, op));
    break;
  case OP_PATH:
    add_multiplying_step(pipeline, op, step_path(run, pipeline->source, op));
    break;
  case OP_UNION:
    add_multiplying_step(pipeline, op, plan_union(pipeline, op));
    break;
  case OP_VALUES:
    add_multiplying_step(
        pipeline, op, step_values(run, (Vars){op->vars, op->var_count}, op->rows, op->row_count));
    break;
  case OP_GROUP:
    add_multiplying_step(pipeline, op, plan_group(pipeline, op));
    break;
  case OP_LEFT_JOIN:
    add_left_join(pipeline, op);
    break;
  case OP_MINUS:
    add_minus(pipeline, op);
    break;
  case OP_FILTER:
    add_filtered(pipeline, op->inputs[0], op->expr);
    break;
  case OP_EXTEND:
    add_extend(pipeline, op);
    break;
  case OP_SELECT:
    add_select(pipeline, op);
    break;
  case OP_SERVICE: /* with no client it is SILENT, and so the one empty solution */
    if (run->options.services)
      add_multiplying_step(pipeline, op, step_service(run, op));
    break;
  }
}

static bool should_hash(Pipeline *pipeline, const Op *op) {
  const OpFacts *facts = facts_of(pipeline, op);
  const VarSet *bound = &pipeline->bound.certain;
  if (!pipeline->is_repeated || (op->kind == OP_BGP && !op->pattern_count) ||
      op->kind == OP_SERVICE)
    return false;
  /* Running it again would give other random values. */
  if (facts->is_random)
    return true;
  bool is_blocking = op->kind == OP_GROUP || select_is_sliced(op);
  VarSet passed = varset_difference(varset_intersection(*bound, facts->mentions), facts->sensitive);
  if (is_blocking && varset_is_subset(passed, pipeline->substituted->certain))
    return true;
  /* On its own it would fetch all that the endpoint has. */
  if (facts->has_service)
    return false;
  /* Estimates of rows run low, and a long table must not be read through for each. */
  double rows = op->kind == OP_VALUES && pipeline->rows < 100 ? 100 : pipeline->rows;
  return rows > 1 &&
         HASH_JOIN_MARGIN * hash_join_cost(pipeline->costs, op, &pipeline->place, bound, rows) <
             rows * estimate_op(pipeline->costs, op, &pipeline->place, bound).cost;
}

/* A branch in which the operator's sensitive variables are unbound; NULL if they are so here. */
static Pipeline *branch_hiding(Pipeline *pipeline, const Op *op, Vars *vars) {
  VarSet hidden = varset_intersection(facts_of(pipeline, op)->sensitive, pipeline->bound.possible);
  if (varset_is_subset(hidden, pipeline->substituted->certain))
    return NULL;
  *vars = run_vars(pipeline->run, &hidden);
  Pipeline *inner = branch_off(pipeline);
  note_hidden(inner, &hidden);
  return inner;
}

static void add_op(Pipeline *pipeline, const Op *op) {
  if (should_hash(pipeline, op)) {
    add_multiplying_step(pipeline, op, plan_hash_join(pipeline, op, false));
    return;
  }
  Vars hidden;
  Pipeline *scope = branch_hiding(pipeline, op, &hidden);
  add_own_steps(scope ? scope : pipeline, op);
  if (scope)
    add_multiplying_step(pipeline, op, step_scope(pipeline->run, finish(scope), hidden));
}

Step *plan_op(Run *run, const Op *op, const Source *source, bool is_in_stream) {
  static const Bindings nothing;
  Costs costs;
  costs_init(&costs, run);
  Pipeline root = {.run = run,
                   .costs = &costs,
                   .source = source,
                   .place = {.graph = ATOM_NONE, .is_in_stream = is_in_stream},
                   .substituted = &nothing,
                   .rows = 1};
  Step *step = finish_with(branch_off(&root), op);
  costs_free(&costs);
  return step;
}
