/* The kinds of step that the planner puts together. Pointers are borrowed for the whole run. */
#ifndef WEIR_SPARQL_EXEC_STEPS_H
#define WEIR_SPARQL_EXEC_STEPS_H

#include "sparql/exec/run.h"
#include "sparql/exec/source.h"

/* control.c */

/* Nested loops, in constant stack. With no steps it has the one empty solution. */
Step *step_sequence(Run *run, Step *const *steps, size_t count);
Step *step_union(Run *run, Step *const *branches, size_t count);

/* The solutions of `inner`; if it has none, the row as it is. */
Step *step_optional(Run *run, Step *inner);

/* The row as it is, if `inner` has no solution. */
Step *step_absent(Run *run, Step *inner);

/* Runs `inner` with the variables unbound, and joins its solutions with their values. */
Step *step_scope(Run *run, Step *inner, Vars hidden);

/* rows.c */

/* `solution` is what a random function's value follows from. */
Step *step_filter(Run *run, const Expr *test, Vars solution);
Step *step_extend(Run *run, Var var, const Expr *value, Vars solution);
Step *step_values(Run *run, Vars vars, const Term *rows, size_t count);

/* With a `graph`, it reads the store's named graphs and not the source. */
Step *step_scan(Run *run, const Source *source, const TriplePattern *pattern, Atom graph);

/* path.c */
Step *step_path(Run *run, const Source *source, const Op *path);

/* graph.c. Both fill in `inside`, the source that `inner` reads. */

/* `guide` is NULL, or a pattern that a graph must match for `inner` to have a solution in it. */
Step *step_graph(Run *run, const Op *op, const Source *outside, Source *inside, Step *inner,
                 const TriplePattern *guide);
Step *step_stream(Run *run, const Op *op, Source *inside, Step *inner);

/* The events of a window, in the run's arena. */
const Event **window_events(Run *run, const StreamSource *source, size_t *count);

/* hash_join.c */

typedef struct {
  Step *inner;
  const Source *source;
  Vars mentioned;  /* all that `inner` binds or reads */
  Vars columns;    /* all that it binds */
  Vars keys;       /* bound in each of its solutions, and in each row that this is opened on */
  bool must_share; /* as in MINUS, a solution counts only if it shares a variable with the row */
} HashJoinPlan;

/* Runs `inner` on its own, and keeps its solutions for as long as they stay true. */
Step *step_hash_join(Run *run, const HashJoinPlan *plan);

/* group.c. `named` is what COUNT(DISTINCT *) tells solutions apart by. */
Step *step_group(Run *run, const Op *op, Step *inner, Vars named);

/* service.c */

Step *step_service(Run *run, const Op *op);

/* Sends the requests for all that the run's SERVICE steps want. */
void services_ask(Run *run);

/* batch.c. As a sequence of the two, but it gathers the rows that wait for a SERVICE in `body`. */
Step *step_batch(Run *run, Step *outer, Step *body);

/* select.c */
Step *step_distinct(Run *run, Vars vars, Step *inner);
Step *step_sorted(Run *run, const Op *select, Step *inner);

#endif
