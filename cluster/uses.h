/* What a statement reads and writes, as far as its text shows. It errs towards more. */
#ifndef WEIR_CLUSTER_USES_H
#define WEIR_CLUSTER_USES_H

#include "sparql/algebra.h"

/* Quads of the store. 0 stands for any term, and for any graph. */
typedef struct {
  Term graph, predicate, object;
} QuadClass;

typedef VEC(QuadClass) QuadClasses;
typedef VEC(Term) Terms;

typedef struct {
  QuadClasses reads, writes;
  Terms streams, emits; /* 0 stands for any stream */
  bool sees_events;     /* through a GRAPH ?variable outside any STREAM block */
  bool sees_every_stream, has_sliding_window;
  unsigned flags; /* the BuiltinFlags of its calls */
} Uses;

Uses uses_of(const Statement *statement);
void uses_free(Uses *uses);

/* `graph` is absent for the default graph. */
QuadClass quad_class_of(const Statement *statement, Atom graph, const TriplePattern *pattern);
bool quad_classes_cover(const QuadClasses *list, QuadClass quads);
bool quad_classes_overlap(const QuadClasses *a, const QuadClasses *b);

/* Whether the list has the term, or a 0. */
bool terms_cover(const Terms *list, Term term);
void terms_add_new(Terms *list, Term term);

/* Calls `visit` for the pattern of each EXISTS in the expression, which may be NULL. */
void expr_each_exists(const Expr *expr, void (*visit)(void *data, const Op *pattern), void *data);

typedef VEC(const TriplePattern *) TriplePatterns;

/* Appends the triple patterns that each solution of `op` matches, in the graph that `op` is in. In
 * an event, that is also the graph of a GRAPH block. */
void op_required_triples(const Op *op, bool is_in_event, TriplePatterns *out);

#endif
