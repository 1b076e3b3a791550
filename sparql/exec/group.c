/* GROUP BY: one table entry for each group, holding its accumulators side by side. */
#include "sparql/aggregate.h"
#include "sparql/exec/steps.h"

/* What the memory limit counts for each value that an accumulator may keep. */
enum { KEPT_VALUE_BYTES = 32 };

typedef struct {
  AccumulatorType type;
  size_t offset; /* of its state in a group's payload */
} Slot;

typedef struct {
  Step step;
  const Op *op;
  Step *inner;
  Vars keys, named;
  Slot *slots;
  size_t keepers; /* accumulators that keep their values */
  bool counts_solutions;
  Table groups;
  Table solutions; /* numbers the distinct ones, for COUNT(DISTINCT *) */
  Term *scratch;
  uint32_t current;
} Group;

static void *state_of(const Group *group, uint32_t id, size_t index) {
  return (char *)table_payload(&group->groups, id) + group->slots[index].offset;
}

static void clear_groups(Group *group) {
  for (uint32_t id = 1; id <= group->groups.count; id++)
    for (size_t i = 0; i < group->op->aggregate_count; i++)
      accumulator_free(&group->slots[i].type, state_of(group, id, i));
  table_clear(&group->groups);
  table_clear(&group->solutions);
}

static void accumulate(Group *group, const Run *run, uint32_t id) {
  Term solution = TERM_TRUE;
  if (group->counts_solutions) {
    bool is_new;
    run_gather(run, group->named, group->scratch);
    solution = term_inline_integer(table_insert(&group->solutions, group->scratch, &is_new));
  }
  for (size_t i = 0; i < group->op->aggregate_count; i++) {
    Var argument = group->op->aggregates[i].argument;
    accumulator_add(&group->slots[i].type, state_of(group, id, i),
                    argument == VAR_NONE ? solution : run->row[argument], 1);
  }
}

static void group_open(Step *step, Run *run) {
  Group *group = (Group *)step;
  clear_groups(group);
  for (size_t i = 0; i < group->op->aggregate_count; i++)
    group->slots[i].type.dict = run->options.dict;
  bool is_new;
  uint32_t id = group->keys.count ? 0 : table_insert(&group->groups, group->scratch, &is_new);
  step_open(group->inner, run);
  for (size_t rows = 1; step_next(group->inner, run); rows++) {
    run_gather(run, group->keys, group->scratch);
    if (!id || !words_equal(table_key(&group->groups, id), group->scratch, group->keys.count))
      id = table_insert(&group->groups, group->scratch, &is_new);
    accumulate(group, run, id);
    if (!run_hold(run, step,
                  table_bytes(&group->groups) + table_bytes(&group->solutions) +
                      rows * group->keepers * KEPT_VALUE_BYTES))
      break;
  }
  group->current = 0;
}

static bool group_next(Step *step, Run *run) {
  Group *group = (Group *)step;
  while (group->current < group->groups.count && run_tick(run)) {
    uint32_t id = ++group->current;
    run_undo(run, step->mark);
    bool agrees = run_bind_all(run, group->keys, table_key(&group->groups, id));
    for (size_t i = 0; agrees && i < group->op->aggregate_count; i++)
      agrees = run_bind(run, group->op->aggregates[i].result,
                        accumulator_result(&group->slots[i].type, state_of(group, id, i)));
    if (agrees)
      return true;
  }
  clear_groups(group);
  run_hold(run, step, 0);
  return false;
}

static void group_free(Step *step) {
  Group *group = (Group *)step;
  clear_groups(group);
  table_free(&group->groups);
  table_free(&group->solutions);
}

static bool keeps_values(const Aggregate *aggregate) {
  return aggregate->distinct || aggregate->kind == AGGREGATE_GROUP_CONCAT ||
         aggregate->kind == AGGREGATE_MEDIAN || aggregate->kind == AGGREGATE_PERCENTILE;
}

Step *step_group(Run *run, const Op *op, Step *inner, Vars named) {
  static const StepType type = {group_open, group_next, group_free};
  Group *group = NEW_STEP(run, Group, &type);
  group->op = op;
  group->inner = inner;
  group->keys = (Vars){op->vars, op->var_count};
  group->named = named;
  group->slots = ARENA_ARRAY(&run->arena, Slot, op->aggregate_count + 1);
  size_t payload = 0;
  for (size_t i = 0; i < op->aggregate_count; i++) {
    const Aggregate *aggregate = &op->aggregates[i];
    group->slots[i] = (Slot){{.aggregate = aggregate, .dict = run->options.dict}, payload};
    payload += (accumulator_size(&group->slots[i].type) + 7) / 8 * 8;
    group->keepers += keeps_values(aggregate);
    group->counts_solutions |= aggregate->distinct && aggregate->argument == VAR_NONE;
  }
  table_init(&group->groups, op->var_count, payload);
  table_init(&group->solutions, named.count, 0);
  group->scratch = ARENA_ARRAY(&run->arena, Term, op->var_count + named.count + 1);
  return &group->step;
}
