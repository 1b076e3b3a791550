/* Building chains. Everything that a chain needs goes into its node's arena and digest. */
#ifndef WEIR_RETE_PLAN_BUILDER_H
#define WEIR_RETE_PLAN_BUILDER_H

#include "rete/plan/conjunction.h"

typedef struct {
  Planner *planner;
  Node *node;
  Chain *chain;
  Step **tail;
  VEC(Term) slots;
  EventNeeds *needs; /* receives what it reads of an event; may be NULL if it reads nothing */
  Join *pulse;       /* keeps the rows of what cannot be searched; may be NULL */
  bool has_failed;   /* the pattern cannot be a pulse */
} Builder;

/* The chain starts from `width` values, in the slots from SLOT_FIRST on. */
Builder builder_start(Planner *planner, Node *node, Chain *chain, size_t width);

/* These end the chain. builder_emit sets the node's width, and returns its columns. */
Scope builder_emit(Builder *builder, Scope scope);
void builder_found(Builder *builder);

/* Appends a copy of the step. Whatever it holds beyond its slots, the caller notes in the digest.
 */
Step *builder_add(Builder *builder, StepKind kind, Step step);
uint32_t builder_new_slots(Builder *builder, size_t count);
uint32_t builder_constant(Builder *builder, Term term);

/* Checks that the variables of both are compatible, and returns all of them. */
Scope builder_merge(Builder *builder, Scope scope, Scope added);

/* Passes if one of `vars` is bound on both sides. One that an EXISTS has substituted is a constant,
 * and does not count: `outer` holds its value, or its key. */
void builder_overlap(Builder *builder, Scope left, Scope right, VarSet vars, Scope outer);

/* A copy for the node, whose variables are places. It has no EXISTS. */
const Expr *expr_for_node(Node *node, const Expr *expr, Scope scope);

/* For expressions with no EXISTS. */
void builder_filter(Builder *builder, const Expr *expr, Scope scope);
Scope builder_bind(Builder *builder, Var var, const Expr *expr, Scope scope);

/* An EXISTS, and the variable that stands for it in a lifted expression. */
typedef struct {
  const Op *pattern;
  Var answer;
} Question;

typedef VEC(Question) Questions;

const Expr *expr_lift_exists(Planner *planner, const Expr *expr, Questions *out);

/* What is known on entering a pattern. */
typedef struct {
  Scope hints; /* the caller will keep only solutions that agree with these */
  Scope outer; /* substituted by an EXISTS: solutions agree with them, and expressions see them */
} Known;

/* Steps for each solution of the pattern. They return its own variables. */
Scope search_op(Builder *builder, const Op *op, const Site *site, Known known);

/* The factor at `start` is the one whose change starts the chain; SIZE_MAX if none is. */
Scope search_conjunction(Builder *builder, Conjunction *conjunction, size_t start, Known known);

/* For the parts of the search. */
Scope search_operator(Builder *builder, const Op *op, const Site *site, Known known);
Scope search_plan(Builder *builder, Plan plan, JoinInput *input, Scope hints);
void search_condition(Builder *builder, const Expr *expr, const Site *site, Scope scope,
                      Scope outer);

/* Binds whichever are present of the event's name, stream and serial number. */
Scope search_event(Builder *builder, Scope scope, Atom name, Var stream, Var serial);

/* Whether search_op can match it within one event. A GRAPH block is then that event. */
bool op_is_searchable_in_event(const Op *op, bool allows_graph);

#endif
