/* One run of the one-shot evaluator: a tree of steps that share one row.
 *
 * A step is opened on the row as it stands. Each call of `next` then extends that row with one of
 * the step's own solutions that is compatible with it, so every step is a join with whatever ran
 * before it. Each change to the row goes on a trail. A step undoes the trail to its own mark before
 * it binds, so nobody cleans up after a step that has ended or is abandoned. */
#ifndef WEIR_SPARQL_EXEC_RUN_H
#define WEIR_SPARQL_EXEC_RUN_H

#include "base/breach.h"
#include "base/table.h"
#include "sparql/eval.h"
#include "sparql/expr.h"
#include "sparql/varset.h"

typedef struct Run Run;
typedef struct Step Step;

typedef struct {
  void (*open)(Step *step, Run *run); /* may be NULL */
  bool (*next)(Step *step, Run *run); /* not called again once it has returned false */
  void (*free)(Step *step);           /* may be NULL */
} StepType;

/* The first member of each kind of step. */
struct Step {
  const StepType *type;
  size_t mark;   /* the trail's length when it was opened */
  size_t held;   /* bytes that count against the memory limit */
  bool is_fresh; /* opened, and not yet asked for a solution */
};

typedef struct {
  const Var *items;
  size_t count;
} Vars;

typedef struct {
  Var var;
  Term before;
} TrailEntry;

struct Run {
  const Statement *statement;
  EvalOptions options;
  Arena arena;        /* holds the steps */
  VEC(Step *) owners; /* the steps that have something to free */
  VEC(Step *) services;
  unsigned attempts; /* of batch steps, now under way */
  bool is_deferring; /* the status only unwinds to the innermost of them */
  Term *row;
  bool *is_substituted; /* by an EXISTS: such a variable is a constant, which no scope hides */
  VEC(TrailEntry) trail;
  Table exists; /* from an EXPR_EXISTS to its ExistsPlan */
  ExprContext expressions;
  uint64_t stamps;     /* the last number given to a state of a Source */
  uint64_t generation; /* counts restarts */
  unsigned until_poll;
  bool ends_at_breach; /* a part of a standing statement may not: its tick must be whole */
  BreachMark breach_mark;
  size_t held, dict_bytes_at_start;
  WeirStatus status; /* once it is not WEIR_OK, every step ends */
  WeirError *error;
};

typedef struct {
  Step *step;
  Vars mentioned;
} ExistsPlan;

void run_init(Run *run, const Statement *statement, const EvalOptions *options, WeirError *error);
void run_free(Run *run);

/* Readies the run for another evaluation of its steps. */
void run_restart(Run *run, const EvalOptions *options);

/* Zeroed, in the run's arena. */
RETURNS_NONNULL void *run_new_step(Run *run, const StepType *type, size_t size);
#define NEW_STEP(run, Type, type) ((Type *)run_new_step(run, type, sizeof(Type)))

Vars run_vars(Run *run, const VarSet *set);

/* Ends the run, and returns false, if a limit was passed in an allocation or an expression. */
bool run_check_breaches(Run *run);

/* Checks should_stop and the limits. Like the next two, false if the run must end. */
bool run_poll(Run *run);

/* To be called for each small unit of work. */
static inline bool run_tick(Run *run) {
  return LIKELY(--run->until_poll) ? run->status == WEIR_OK : run_poll(run);
}

/* Gives up the innermost attempt of a batch step. False if there is none. */
static inline bool run_defer(Run *run) {
  if (run->attempts && run->status == WEIR_OK) {
    run->status = WEIR_STOPPED;
    run->is_deferring = true;
  }
  return run->attempts;
}

/* Records that the step now holds `bytes`. */
static inline bool run_hold(Run *run, Step *step, size_t bytes) {
  run->held += bytes - step->held;
  step->held = bytes;
  return !run->options.memory_limit || run->held <= run->options.memory_limit || run_poll(run);
}

static inline size_t table_bytes(const Table *table) {
  return table->count * (table->entry_words * sizeof(uint64_t) + 2 * sizeof(TableSlot));
}

static inline void run_set(Run *run, Var var, Term term) {
  VEC_PUSH(run->trail, (TrailEntry){var, run->row[var]});
  run->row[var] = term;
}

/* False if the variable has another value. An unbound `term` agrees with any. */
static inline bool run_bind(Run *run, Var var, Term term) {
  if (run->row[var])
    return run->row[var] == term || !term;
  if (term)
    run_set(run, var, term);
  return true;
}

static inline bool run_bind_atom(Run *run, Atom atom, Term term) {
  return atom.term ? atom.term == term : run_bind(run, atom.var, term);
}

static inline bool run_bind_all(Run *run, Vars vars, const Term *terms) {
  for (size_t i = 0; i < vars.count; i++)
    if (!run_bind(run, vars.items[i], terms[i]))
      return false;
  return true;
}

static inline Term run_value(const Run *run, Atom atom) {
  return atom.term ? atom.term : run->row[atom.var];
}

static inline void run_gather(const Run *run, Vars vars, Term *out) {
  for (size_t i = 0; i < vars.count; i++)
    out[i] = run->row[vars.items[i]];
}

static inline void run_undo(Run *run, size_t mark) {
  while (run->trail.count > mark) {
    TrailEntry entry = VEC_POP(run->trail);
    run->row[entry.var] = entry.before;
  }
}

/* Unbinds those of the variables that are not substituted. */
void run_hide(Run *run, Vars vars);

static inline void step_open(Step *step, Run *run) {
  step->mark = run->trail.count;
  step->is_fresh = true;
  if (step->type->open)
    step->type->open(step, run);
}

static inline bool step_next(Step *step, Run *run) {
  return step->type->next(step, run);
}

/* True on the first call after the step was opened. */
static inline bool step_begins(Step *step) {
  bool was_fresh = step->is_fresh;
  step->is_fresh = false;
  return was_fresh;
}

/* Whether the step has a solution. Leaves the row as it was. */
bool step_has_solution(Step *step, Run *run);

/* Gives each solution a number that follows from the seed and its terms' text, and tells equal
 * solutions apart by counting them. */
typedef struct {
  Vars vars;
  Table copies;
} Entropy;

void entropy_init(Entropy *entropy, Vars vars);
uint64_t entropy_next(Entropy *entropy, uint64_t seed, const Term *row);

#endif
