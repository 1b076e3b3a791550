/* What the parts of the planner share.
 *
 * An operator of the algebra is planned in one of two ways. As a Plan it is nodes that keep its
 * solutions up to date, bottom-up. As steps of a chain (builder.h) it is searched afresh, top-down,
 * which suits patterns within one event and statements that are read only at an event.
 *
 * After an error the planner goes on with empty plans, so callers need not check. */
#ifndef WEIR_RETE_PLAN_PLANNER_H
#define WEIR_RETE_PLAN_PLANNER_H

#include "rete/compile.h"
#include "rete/join.h"
#include "sparql/scope.h"

/* Where a variable's value is: a column of a node, or a slot of a chain. */
typedef struct {
  Var var;
  uint32_t place;
  bool is_certain;
} Binding;

/* Never changed. Several variables may share a place, and places may go unused. */
typedef struct {
  const Binding *items;
  size_t count;
} Scope;

typedef struct {
  Node *node;
  Scope scope;
} Plan;

typedef struct {
  const StreamSource *source;
  const Op *pattern; /* decides which events count, in a count window. May be NULL */
  Channel *channel;
  Birth birth;
  size_t number; /* within its statement */
} Block;

/* Where triple patterns look. Where it is one of many, a key variable says which. */
typedef struct {
  enum {
    SITE_DEFAULT,
    SITE_GRAPH,  /* of the store: `graph` is a constant or the key */
    SITE_WINDOW, /* the union of a block's events */
    SITE_EVENT   /* one event of a block: `graph` is the key, the event's serial number */
  } kind;
  Atom graph;
  Var stream; /* the key of a block with a stream variable, else VAR_NONE */
  const Block *block;
} Site;

/* The distinct outer bindings of a correlated pattern. Each has a key beside it, in which
 * "unbound" is a value like any other. */
typedef struct {
  Plan plan;
  VarSet keys;
  Scope key_of; /* each outer variable, with its key variable as its place */
} Seed;

/* A plan binds the keys of its context, and treats each value of them as a world of its own. */
typedef struct {
  const Site *site;
  const Seed *seed; /* may be NULL */
} Context;

/* The rows of a SERVICE's lead whose keys have no answer yet. See plan_service.h. */
typedef struct {
  Plan rows;
  VarSet keys;
  VarSet passed_in; /* those of them that an outer lead alone binds */
} Wait;

typedef struct {
  Network *network;
  const Statement *statement;
  const CompileOptions *options;
  Compiled *compiled;
  Arena arena;
  Streaming streaming;
  bool echoes;   /* for a view, which a later one may make recursive: see distinct_new */
  uint64_t salt; /* of the statement's random values */
  Var next_var;
  VEC(Block *) blocks;
  Block tick_block; /* the event that GRAPH ?variable sees */
  Plan lead;        /* of a SERVICE here; it may have no node */
  VEC(Wait) waits;
  WeirStatus status;
  WeirError *error;
} Planner;

PRINTF_LIKE(4, 5)
void planner_fail(Planner *planner, size_t offset, WeirStatus status, const char *format, ...);
Var planner_new_var(Planner *planner);
const Block *planner_block(const Planner *planner, const StreamSource *source);
const Site *planner_site(Planner *planner, Site site);

/* Algebra of the planner's own. */
Op *planner_op(Planner *planner, OpKind kind, const Op *first, const Op *second);
Op *planner_bgp(Planner *planner, const TriplePattern *patterns, size_t count);
const Op *planner_filter(Planner *planner, const Expr *expr, const Op *input);
const Expr *planner_call(Planner *planner, const char *name, const Expr *first, const Expr *second);
const Expr *planner_same_term(Planner *planner, Var var, Term term);

/* Descriptions, for plans. A node keeps the first label that it is given. */
PRINTF_LIKE(2, 3) Node *label_node(Node *node, const char *format, ...);
const char *text_of_op(Planner *planner, const Op *op);
const char *text_of_expr(Planner *planner, const Expr *expr);
const char *text_of_triple(Planner *planner, const TriplePattern *triple);
const char *text_of_scope(Planner *planner, Scope scope);
const char *text_of_source(Planner *planner, const StreamSource *source);
const char *text_of_aggregates(Planner *planner, const Op *group);

const Binding *scope_find(Scope scope, Var var);
uint32_t scope_place(Scope scope, Var var); /* COLUMN_NONE if it has none */
VarSet scope_vars(Scope scope);
VarSet scope_certain(Scope scope);
Scope scope_with(Planner *planner, Scope scope, Binding binding); /* adds or replaces */
Scope scope_restrict(Planner *planner, Scope scope, VarSet kept);
Scope scope_sorted(Planner *planner, Scope scope); /* by variable */
Columns scope_places(Planner *planner, Scope scope);

/* The same variables, in the places from `first` on. */
Scope scope_packed(Planner *planner, Scope scope, uint32_t first);

/* The variables in this order, each with its place in `scope` or COLUMN_NONE. Appends to `start`
 * those that it lacks. */
Scope scope_pick(Planner *planner, Scope start, Scope scope, const Var *vars, size_t count);

VarSet site_keys(const Site *site);
VarSet context_keys(Context context);

/* Whether the site is the event of this tick. */
bool site_is_tick(const Site *site);

static inline Source plan_source(Planner *planner, Plan plan) {
  return (Source){plan.node, scope_places(planner, plan.scope)};
}

static inline Plan plan_restrict(Planner *planner, Plan plan, VarSet kept) {
  return (Plan){plan.node, scope_restrict(planner, plan.scope, kept)};
}

/* A plan binds each of the `needed` variables that its operator may bind, and perhaps others. */
Plan plan_pattern(Planner *planner, const Op *op, Context context, VarSet needed);

/* For an operator that is not part of a conjunction. It need not bind the keys of the seed. */
Plan plan_operator(Planner *planner, const Op *op, Context context, VarSet needed);

Plan plan_empty(Planner *planner);
Plan plan_distinct(Planner *planner, Plan plan);
Plan plan_union(Planner *planner, const Plan *plans, size_t count, VarSet kept);
Plan plan_pair(Planner *planner, Plan first, Plan second, VarSet needed);

/* Keeps the rows in which `key` agrees with `atom`, and puts that in its place. */
Plan plan_unify(Planner *planner, Plan plan, Var key, Atom atom);

/* For any expression. An EXISTS in it looks at `site`. */
Plan plan_filter(Planner *planner, Plan plan, const Expr *expr, const Site *site, VarSet needed);
Plan plan_extend(Planner *planner, const Op *op, Context context, VarSet needed);

/* The distinct values of `vars` in the plan, which gains the seed's keys. */
Seed plan_seed(Planner *planner, Plan *plan, VarSet vars);

/* Adds a column that says whether the pattern has a solution. */
Plan plan_exists(Planner *planner, Plan plan, const Op *pattern, const Site *site, Var answer);
Plan plan_optional(Planner *planner, const Op *op, Context context, VarSet needed);
Plan plan_minus(Planner *planner, const Op *op, Context context, VarSet needed);

/* The rows of `left` that agree with none of `right`. */
Plan plan_without(Planner *planner, Plan left, Plan right);

/* It binds the sort keys too, if `keeps_order`. */
Plan plan_select(Planner *planner, const Op *op, Context context, VarSet needed, bool keeps_order);

/* A path that repeats at its top. Any other has an equal in other operators. */
bool path_repeats(const Path *path);
const Op *path_expand(Planner *planner, const Path *path, Atom subject, Atom object);
Plan plan_repetition(Planner *planner, const Op *op, Context context);

/* Whether a constant in place of one of its variables could match more than that variable does. */
bool path_favours_constants(const Op *op);

Plan plan_graph(Planner *planner, const Op *op, Context context, VarSet needed);
Plan plan_stream(Planner *planner, const Op *op, Context context, VarSet needed);

/* The values of a site's keys; for a named graph, one row if it exists. */
Plan plan_domain(Planner *planner, const Site *site);

#endif
