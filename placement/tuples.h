/* A statement as operators over flat tuples, which is all that SQL and generated C can run. */
#ifndef WEIR_PLACEMENT_TUPLES_H
#define WEIR_PLACEMENT_TUPLES_H

#include "placement/query.h"

typedef VEC(const Expr *) Tests;

typedef struct {
  Var var;
  Term property; /* 0 for the time of the tuple's event */
  bool is_optional;
} TupleColumn;

typedef struct {
  Term stream;
  Window window;
  VEC(TupleColumn) columns;
  Tests tests; /* before the window */
} TupleInput;

typedef struct {
  Var var;
  const Expr *expr;
} Definition;

typedef struct {
  Term property; /* of a query's column, the one that carries it from node to node */
  const char *name;
  Atom value;
} TupleOutput;

/* An ASK has no outputs: it passes tuples as they are. */
typedef struct {
  const Statement *statement;
  VEC(TupleInput) inputs; /* joined on the variables that they share */
  VEC(Definition) definitions;
  Tests tests;
  const Op *group; /* may be NULL */
  Tests group_tests;
  VEC(TupleOutput) outputs;
} TupleQuery;

/* One for each branch of its UNION, if it has one. */
typedef VEC(TupleQuery) TupleQueries;

/* Returns NULL, or what stands in the way, in words that follow "it". */
const char *tuples_of(const GlobalQuery *query, const Job *job, TupleQueries *out);

/* NULL if the variable is not defined by an expression. */
const Expr *tuples_definition(const TupleQuery *tuples, Var var);
const Aggregate *tuples_aggregate(const TupleQuery *tuples, Var var);

/* Whether the pattern has a row for every event, going by the attributes in the catalogue. */
bool pattern_takes_every_tuple(const Catalogue *catalogue, const Op *op);

#endif
