/* A join with the kept solutions of a step.
 *
 * They stay true while the source is the same and EXISTS substitutes the same values. Solutions
 * with one key form a chain, in the order in which they came. */
#include "sparql/exec/steps.h"

/* Solutions are numbered from 1. */
typedef struct {
  size_t first, last;
} Chain;

typedef struct {
  Step step;
  HashJoinPlan plan;
  Table chains;
  VEC(Term) solutions; /* each is the number of the next in its chain, then its columns */
  uint64_t stamp;      /* of the source when they were found; 0 if they never were */
  Term *substituted;   /* what stood for each mentioned variable then */
  Term *key;
  size_t next;
} HashJoin;

static Term *solution_at(const HashJoin *join, size_t number) {
  return join->solutions.items + (number - 1) * (1 + join->plan.columns.count);
}

/* Returns whether they are as before. */
static bool note_conditions(HashJoin *join, const Run *run) {
  bool is_same = join->stamp == join->plan.source->stamp;
  join->stamp = join->plan.source->stamp;
  for (size_t i = 0; i < join->plan.mentioned.count; i++) {
    Var var = join->plan.mentioned.items[i];
    Term value = run->is_substituted[var] ? run->row[var] : 0;
    is_same &= join->substituted[i] == value;
    join->substituted[i] = value;
  }
  return is_same;
}

static void build(HashJoin *join, Run *run) {
  const HashJoinPlan *plan = &join->plan;
  table_clear(&join->chains);
  join->solutions.count = 0;
  /* What is kept must be whole, so no SERVICE in it may defer the row outside. */
  unsigned attempts = run->attempts;
  run->attempts = 0;
  run_hide(run, plan->mentioned);
  step_open(plan->inner, run);
  for (size_t number = 1; step_next(plan->inner, run); number++) {
    VEC_RESERVE(join->solutions, 1 + plan->columns.count);
    join->solutions.count += 1 + plan->columns.count;
    solution_at(join, number)[0] = 0;
    run_gather(run, plan->columns, solution_at(join, number) + 1);
    run_gather(run, plan->keys, join->key);
    bool is_new;
    Chain *chain = table_payload(&join->chains, table_insert(&join->chains, join->key, &is_new));
    if (is_new)
      chain->first = number;
    else
      solution_at(join, chain->last)[0] = number;
    chain->last = number;
    if (!run_hold(run, &join->step,
                  join->solutions.count * sizeof(Term) + table_bytes(&join->chains)))
      break;
  }
  run->attempts = attempts;
  run_undo(run, join->step.mark);
}

static void hash_join_open(Step *step, Run *run) {
  HashJoin *join = (HashJoin *)step;
  if (!note_conditions(join, run))
    build(join, run);
  run_gather(run, join->plan.keys, join->key);
  uint32_t id = table_find(&join->chains, join->key);
  join->next = id ? ((const Chain *)table_payload(&join->chains, id))->first : 0;
}

static bool shares_variable(const Run *run, Vars columns, const Term *terms) {
  for (size_t i = 0; i < columns.count; i++)
    if (terms[i] && run->row[columns.items[i]] && !run->is_substituted[columns.items[i]])
      return true;
  return false;
}

static bool hash_join_next(Step *step, Run *run) {
  HashJoin *join = (HashJoin *)step;
  while (join->next && run_tick(run)) {
    const Term *solution = solution_at(join, join->next);
    join->next = solution[0];
    run_undo(run, step->mark);
    if ((!join->plan.must_share || shares_variable(run, join->plan.columns, solution + 1)) &&
        run_bind_all(run, join->plan.columns, solution + 1))
      return true;
  }
  return false;
}

static void hash_join_free(Step *step) {
  HashJoin *join = (HashJoin *)step;
  table_free(&join->chains);
  VEC_FREE(join->solutions);
}

Step *step_hash_join(Run *run, const HashJoinPlan *plan) {
  static const StepType type = {hash_join_open, hash_join_next, hash_join_free};
  HashJoin *join = NEW_STEP(run, HashJoin, &type);
  join->plan = *plan;
  table_init(&join->chains, plan->keys.count, sizeof(Chain));
  join->substituted = ARENA_ARRAY(&run->arena, Term, plan->mentioned.count + 1);
  join->key = ARENA_ARRAY(&run->arena, Term, plan->keys.count + 1);
  return &join->step;
}
