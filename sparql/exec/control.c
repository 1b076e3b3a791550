/* Steps that only direct other steps. */
#include "sparql/exec/steps.h"

typedef struct {
  Step step;
  Step **parts;
  size_t count, current;
} Compound;

static Step *new_compound(Run *run, const StepType *type, Step *const *parts, size_t count) {
  Compound *compound = NEW_STEP(run, Compound, type);
  compound->parts = count ? arena_copy(&run->arena, parts, count * sizeof(Step *)) : NULL;
  compound->count = count;
  return &compound->step;
}

static void compound_open(Step *step, Run *run) {
  Compound *compound = (Compound *)step;
  compound->current = 0;
  step_open(compound->parts[0], run);
}

static bool sequence_next(Step *step, Run *run) {
  Compound *sequence = (Compound *)step;
  size_t at = sequence->current;
  while (run_tick(run)) {
    if (!step_next(sequence->parts[at], run)) {
      if (!at--)
        return false;
    } else if (at + 1 < sequence->count) {
      step_open(sequence->parts[++at], run);
    } else {
      sequence->current = at;
      return true;
    }
  }
  return false;
}

static bool unit_next(Step *step, Run *run) {
  (void)run;
  return step_begins(step);
}

Step *step_sequence(Run *run, Step *const *steps, size_t count) {
  static const StepType unit = {.next = unit_next};
  static const StepType type = {.open = compound_open, .next = sequence_next};
  return count == 1 ? steps[0] : new_compound(run, count ? &type : &unit, steps, count);
}

static bool union_next(Step *step, Run *run) {
  Compound *branches = (Compound *)step;
  while (!step_next(branches->parts[branches->current], run)) {
    if (++branches->current == branches->count || !run_tick(run))
      return false;
    run_undo(run, step->mark);
    step_open(branches->parts[branches->current], run);
  }
  return true;
}

Step *step_union(Run *run, Step *const *branches, size_t count) {
  static const StepType type = {.open = compound_open, .next = union_next};
  return new_compound(run, &type, branches, count);
}

static bool optional_next(Step *step, Run *run) {
  Compound *optional = (Compound *)step;
  bool is_first = step_begins(step);
  if (optional->current == optional->count)
    return false;
  if (step_next(optional->parts[0], run))
    return true;
  optional->current++;
  run_undo(run, step->mark);
  return is_first && run->status == WEIR_OK;
}

Step *step_optional(Run *run, Step *inner) {
  static const StepType type = {.open = compound_open, .next = optional_next};
  return new_compound(run, &type, &inner, 1);
}

static bool absent_next(Step *step, Run *run) {
  return step_begins(step) && !step_has_solution(((Compound *)step)->parts[0], run) &&
         run->status == WEIR_OK;
}

Step *step_absent(Run *run, Step *inner) {
  static const StepType type = {.next = absent_next};
  return new_compound(run, &type, &inner, 1);
}

typedef struct {
  Step step;
  Step *inner;
  Vars hidden;
  Term *values;
} Scope;

static void scope_open(Step *step, Run *run) {
  Scope *scope = (Scope *)step;
  run_gather(run, scope->hidden, scope->values);
  run_hide(run, scope->hidden);
  step_open(scope->inner, run);
}

static bool scope_next(Step *step, Run *run) {
  Scope *scope = (Scope *)step;
  while (run_tick(run) && step_next(scope->inner, run))
    if (run_bind_all(run, scope->hidden, scope->values))
      return true;
  return false;
}

Step *step_scope(Run *run, Step *inner, Vars hidden) {
  static const StepType type = {.open = scope_open, .next = scope_next};
  Scope *scope = NEW_STEP(run, Scope, &type);
  scope->inner = inner;
  scope->hidden = hidden;
  scope->values = ARENA_ARRAY(&run->arena, Term, hidden.count);
  return &scope->step;
}
