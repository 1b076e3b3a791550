/* Steps that test or extend the row by themselves. */
#include "sparql/builtin.h"
#include "sparql/exec/steps.h"
#include "sparql/scope.h"

enum { LONG_TEXT = 4096 };

typedef struct {
  Step step;
  const Expr *expr;
  Var var;
  bool is_random;
  Entropy entropy;
  uint64_t generation; /* of the run whose solutions it has counted */
} Computation;

static void computation_open(Step *step, Run *run) {
  Computation *computation = (Computation *)step;
  if (!computation->is_random)
    return;
  if (computation->generation != run->generation)
    table_clear(&computation->entropy.copies);
  computation->generation = run->generation;
  run->expressions.entropy = entropy_next(&computation->entropy, run->options.seed, run->row);
  run_hold(run, step, table_bytes(&computation->entropy.copies));
}

static void computation_free(Step *step) {
  table_free(&((Computation *)step)->entropy.copies);
}

static Step *new_computation(Run *run, const StepType *type, Var var, const Expr *expr,
                             Vars solution) {
  Computation *computation = NEW_STEP(run, Computation, type);
  computation->expr = expr;
  computation->var = var;
  computation->is_random = expr_flags(expr) & BUILTIN_RANDOM;
  entropy_init(&computation->entropy, solution);
  return &computation->step;
}

static bool filter_next(Step *step, Run *run) {
  return step_begins(step) && expr_test(((Computation *)step)->expr, run->row, &run->expressions) &&
         run->status == WEIR_OK;
}

Step *step_filter(Run *run, const Expr *test, Vars solution) {
  static const StepType type = {computation_open, filter_next, computation_free};
  return new_computation(run, &type, VAR_NONE, test, solution);
}

static bool extend_next(Step *step, Run *run) {
  const Computation *extend = (Computation *)step;
  if (!step_begins(step))
    return false;
  Term value = expr_evaluate(extend->expr, run->row, &run->expressions);
  /* A text can double at each step, so waiting for the next poll would be too late. */
  if (term_has_entry(value) && term_entry(value)->length > LONG_TEXT)
    run_poll(run);
  return run->status == WEIR_OK && run_bind(run, extend->var, value);
}

Step *step_extend(Run *run, Var var, const Expr *value, Vars solution) {
  static const StepType type = {computation_open, extend_next, computation_free};
  return new_computation(run, &type, var, value, solution);
}

typedef struct {
  Step step;
  Vars vars;
  const Term *rows;
  size_t count, next;
} Values;

static bool values_next(Step *step, Run *run) {
  Values *values = (Values *)step;
  if (step_begins(step))
    values->next = 0;
  while (values->next < values->count && run_tick(run)) {
    run_undo(run, step->mark);
    size_t start = values->next++ * values->vars.count;
    if (!values->vars.count || run_bind_all(run, values->vars, values->rows + start))
      return true;
  }
  return false;
}

Step *step_values(Run *run, Vars vars, const Term *rows, size_t count) {
  static const StepType type = {.next = values_next};
  Values *values = NEW_STEP(run, Values, &type);
  values->vars = vars;
  values->rows = rows;
  values->count = count;
  return &values->step;
}

typedef struct {
  Step step;
  const Source *source;
  TriplePattern pattern;
  Atom graph;
  SourceCursor cursor;
} Scan;

static Triple scan_values(const Scan *scan, const Run *run) {
  return (Triple){run_value(run, scan->pattern.s), run_value(run, scan->pattern.p),
                  run_value(run, scan->pattern.o)};
}

/* Fails only where a variable stands twice in the pattern. */
static inline bool scan_bind(const Scan *scan, Run *run, const Quad *quad) {
  run_undo(run, scan->step.mark);
  return run_bind_atom(run, scan->pattern.s, quad->s) &&
         run_bind_atom(run, scan->pattern.p, quad->p) &&
         run_bind_atom(run, scan->pattern.o, quad->o);
}

static void triples_open(Step *step, Run *run) {
  Scan *scan = (Scan *)step;
  source_open(scan->source, scan_values(scan, run), &scan->cursor);
}

static bool triples_next(Step *step, Run *run) {
  Scan *scan = (Scan *)step;
  for (Quad quad; source_next(&scan->cursor, &quad) && run_tick(run);)
    if (scan_bind(scan, run, &quad))
      return true;
  return false;
}

static void quads_open(Step *step, Run *run) {
  Scan *scan = (Scan *)step;
  Triple triple = scan_values(scan, run);
  store_open(run->options.store, &(Quad){triple.s, triple.p, triple.o, run_value(run, scan->graph)},
             &scan->cursor.stored);
}

static bool quads_next(Step *step, Run *run) {
  Scan *scan = (Scan *)step;
  for (Quad quad; store_next(&scan->cursor.stored, &quad) && run_tick(run);)
    if (scan_bind(scan, run, &quad) && run_bind_atom(run, scan->graph, quad.g))
      return true;
  return false;
}

Step *step_scan(Run *run, const Source *source, const TriplePattern *pattern, Atom graph) {
  static const StepType triples = {.open = triples_open, .next = triples_next};
  static const StepType quads = {.open = quads_open, .next = quads_next};
  Scan *scan = NEW_STEP(run, Scan, atom_is_present(graph) ? &quads : &triples);
  scan->source = source;
  scan->pattern = *pattern;
  scan->graph = graph;
  return &scan->step;
}
