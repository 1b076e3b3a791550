/* A global query, as the planner sees it.
 *
 * Its statements are jobs. Jobs that share stored state, or feed each other in a circle, must run
 * on one engine, and form a unit. Units meet only through streams, so each can run anywhere. */
#ifndef WEIR_PLACEMENT_QUERY_H
#define WEIR_PLACEMENT_QUERY_H

#include "placement/plan.h"
#include "sparql/builtin.h"
#include "sparql/varset.h"

typedef struct Unit Unit;
typedef struct Job Job;

struct Job {
  const Statement *statement;
  Terms reads, emits; /* streams */
  Terms graphs_read, graphs_written;
  bool is_per_event, is_stepped, has_window;
  bool minds_order; /* it has a window in which the order of one instant's events shows */
  bool is_partial;  /* its groups are parts, which another job puts together */
  /* Of a query: a rule with the same pattern, whose stream no job reads. It runs wherever the query
   * reports, and is in no unit. */
  Job *twin;
  Unit *unit;
};

/* How an event or a stored triple shows its region: by a property, by its subject, or (0) not. */
typedef Term RegionKey;
#define KEY_IS_SUBJECT TERM_TRUE

struct Unit {
  VEC(Job *) jobs;
  Terms reads;  /* streams that come from outside it */
  Terms emits;  /* streams that it feeds */
  Terms graphs; /* stored graphs that it reads or writes */
  unsigned operators;
  unsigned depth; /* 1 if it reads sources alone */
};

typedef struct {
  Arena *arena;
  const Catalogue *catalogue;
  const DataQuads *data;
  VEC(Job *) jobs;
  VEC(Unit *) units; /* each after those that feed it */
  Terms own_graphs;  /* that it fills itself, and of which each part gets a private copy */
} GlobalQuery;

/* Fills in the jobs and units. With `splits_aggregates`, it does nothing and returns WEIR_STOPPED
 * unless there is one to split. */
WeirStatus query_analyse(GlobalQuery *query, const Statements *statements, bool splits_aggregates,
                         WeirError *error);

/* Whether the language made it up, so that nobody outside the query would read it. */
bool stream_is_inner(Term stream);

/* jobs.c */

/* Notes what the statement reads and writes. It is refused if that cannot be known. */
WeirStatus job_new(Arena *arena, const Statement *statement, Job **out, WeirError *error);

bool job_reports(const Job *job);

/* Whether its reports are rows that are only ever added, so that a stream can carry them. */
bool job_reports_can_travel(const Job *job);

unsigned job_operators(const Job *job);

/* What a rule inserts, or a view holds. */
const Template *statement_additions(const Statement *statement);

/* Whether it is weir:canonical of a variable, which is how PASN-QL groups and joins. */
bool expr_is_value_key(const Expr *expr);

/* blocks.c: what can be said of one STREAM block. */

/* What lies below the filters and binds that use no EXISTS. */
const Op *op_below_expressions(const Op *op);

/* Whether each of its rows comes from a single event, whatever else the window holds. */
bool block_is_local(const GlobalQuery *query, const Op *block);

/* Whether `op` has no row while the block has none. */
bool op_needs_block(const Op *op, const Op *block);

/* Whether a filter above it drops the row of an empty group with no keys. */
bool group_is_guarded(const Op *op, const Op *group);

/* gates.c */

/* A test of one event, such that the unit does the same without those that fail it. */
typedef struct {
  VEC(Job *) tests; /* each an ASK; one must hold */
} Gate;

/* NULL if the unit needs all of the stream. */
Gate *gate_new(const GlobalQuery *query, const Unit *unit, Term stream);

/* rewrite.c: new statements. */

/* The property that carries a row's column, counted from 0, from node to node. */
Term column_property(const GlobalQuery *query, size_t index);

/* Makes two jobs of one that aggregates a stepped window: one sums up each step, wherever the
 * events are, and the job itself then adds those up. Returns the first, or NULL if it cannot. */
Job *job_split_aggregate(GlobalQuery *query, Job *job);

/* A query that repeats the job's reports, once they have become events of the stream. */
Job *job_over_rows(const GlobalQuery *query, const Job *job, Term stream);

/* The job's twin, with the pattern that the job has now. */
Job *job_twin(const GlobalQuery *query, const Job *job);

/* regions.c */

typedef struct {
  Term name; /* of a stream or a graph */
  RegionKey key;
} KeyedName;
typedef VEC(KeyedName) KeyedNames;

/* Whether copies of the unit give its results between them, if each gets the events of its own
 * regions from the streams in `keys`, and all events of its other streams. If so, the streams that
 * it emits are added to `keys`. */
bool unit_splits(const GlobalQuery *query, const Unit *unit, KeyedNames *keys);

/* estimate.c */

typedef struct {
  Term stream;
  double rate;
} StreamRate;

typedef struct {
  VEC(StreamRate) streams;
  double share; /* of all regions, from 0 to 1 */
} Rates;

double rates_of(const Rates *rates, Term stream);

/* Rows or matches a second. */
double job_rate(const GlobalQuery *query, const Job *job, const Rates *rates);

/* The share of events that pass. */
double gate_selectivity(const GlobalQuery *query, const Gate *gate);

/* units.c: the last step of query_analyse. */
WeirStatus query_form_units(GlobalQuery *query, WeirError *error);

#endif
