#include "sparql/exec/run.h"

#include "base/error.h"
#include "base/hash.h"

/* Few, as one tick may be a slow regular expression. */
enum { TICKS_PER_POLL = 128 };

static bool test_exists(void *data, const Expr *exists, const Term *row) {
  Run *run = data;
  uint32_t id = table_find(&run->exists, &(uint64_t){(uintptr_t)exists});
  const ExistsPlan *plan = table_payload(&run->exists, id);
  VarSet substituted = {0};
  for (size_t i = 0; i < plan->mentioned.count; i++) {
    Var var = plan->mentioned.items[i];
    if (row[var] && !run->is_substituted[var]) {
      run->is_substituted[var] = true;
      varset_add(&substituted, var);
    }
  }
  uint64_t entropy = run->expressions.entropy;
  bool is_found = step_has_solution(plan->step, run);
  run->expressions.entropy = entropy;
  for (size_t i = 0; i < plan->mentioned.count; i++)
    if (varset_has(&substituted, plan->mentioned.items[i]))
      run->is_substituted[plan->mentioned.items[i]] = false;
  return is_found;
}

void run_init(Run *run, const Statement *statement, const EvalOptions *options, WeirError *error) {
  *run = (Run){.statement = statement,
               .expressions = {.exists = test_exists, .exists_data = run},
               .error = error};
  run->row = ARENA_ARRAY(&run->arena, Term, statement->variable_count + 1);
  run->is_substituted = ARENA_ARRAY(&run->arena, bool, statement->variable_count + 1);
  table_init(&run->exists, 1, sizeof(ExistsPlan));
  run_restart(run, options);
}

void run_restart(Run *run, const EvalOptions *options) {
  run_undo(run, 0);
  run->generation++;
  run->options = *options;
  run->expressions.dict = options->dict;
  run->expressions.now = options->now;
  run->until_poll = TICKS_PER_POLL;
  run->dict_bytes_at_start = options->memory_limit ? dict_bytes(options->dict) : 0;
  run->status = WEIR_OK;
}

void run_free(Run *run) {
  VEC_EACH (step, run->owners) {
    (*step)->type->free(*step);
  }
  VEC_FREE(run->owners);
  VEC_FREE(run->services);
  VEC_FREE(run->trail);
  table_free(&run->exists);
  expr_context_free(&run->expressions);
  arena_free(&run->arena);
}

void *run_new_step(Run *run, const StepType *type, size_t size) {
  Step *step = arena_zalloc(&run->arena, 1, size);
  step->type = type;
  if (type->free)
    VEC_PUSH(run->owners, step);
  return step;
}

Vars run_vars(Run *run, const VarSet *set) {
  Var *items = ARENA_ARRAY(&run->arena, Var, varset_count(*set) + 1);
  size_t count = 0;
  VARSET_EACH (var, *set) {
    items[count++] = var;
  }
  return (Vars){items, count};
}

bool run_check_breaches(Run *run) {
  if (!run->ends_at_breach || !breach_is_possible(run->breach_mark) || run->status != WEIR_OK)
    return run->status == WEIR_OK;
  WeirError cause;
  if (breach_of_memory(run->breach_mark, &cause) != WEIR_OK ||
      breach_of_expression(run->breach_mark, &cause) != WEIR_OK)
    run->status = script_error(run->statement->script, run->statement->offset, run->error,
                               WEIR_LIMIT, "%s", cause.message);
  return run->status == WEIR_OK;
}

bool run_poll(Run *run) {
  const EvalOptions *options = &run->options;
  run->until_poll = TICKS_PER_POLL;
  if (!run_check_breaches(run))
    return false;
  if (options->should_stop && options->should_stop(options->data))
    run->status = error_set(run->error, WEIR_STOPPED, "the query was stopped");
  else if (options->memory_limit &&
           run->held + dict_bytes(options->dict) > options->memory_limit + run->dict_bytes_at_start)
    run->status =
        error_set(run->error, WEIR_LIMIT,
                  "the query needs more memory than its limit of %zu bytes (query-memory)",
                  options->memory_limit);
  return run->status == WEIR_OK;
}

void run_hide(Run *run, Vars vars) {
  for (size_t i = 0; i < vars.count; i++)
    if (run->row[vars.items[i]] && !run->is_substituted[vars.items[i]])
      run_set(run, vars.items[i], 0);
}

bool step_has_solution(Step *step, Run *run) {
  step_open(step, run);
  bool is_found = step_next(step, run);
  run_undo(run, step->mark);
  return is_found;
}

void entropy_init(Entropy *entropy, Vars vars) {
  entropy->vars = vars;
  table_init(&entropy->copies, 1, sizeof(uint64_t));
}

uint64_t entropy_next(Entropy *entropy, uint64_t seed, const Term *row) {
  uint64_t hash = seed;
  for (size_t i = 0; i < entropy->vars.count; i++) {
    Term term = row[entropy->vars.items[i]];
    hash = hash_combine(hash, term ? term_content_hash(term) : 0);
  }
  bool is_new;
  uint32_t id = table_insert(&entropy->copies, &hash, &is_new);
  uint64_t *copies = table_payload(&entropy->copies, id);
  return hash_combine(hash, (*copies)++);
}
