/* What the algebra says about variables, for planners. Each call walks the tree it is given. */
#ifndef WEIR_SPARQL_SCOPE_H
#define WEIR_SPARQL_SCOPE_H

#include "sparql/varset.h"

typedef struct {
  VarSet possible; /* bound in some solutions, hidden variables included */
  VarSet certain;  /* bound in all */
} Bindings;

Bindings op_bindings(const Op *op);
VarSet pattern_variables(const TriplePattern *pattern);

/* Every variable that it binds or reads, inside EXISTS and subqueries too. */
VarSet op_mentions(const Op *op);
VarSet expr_mentions(const Expr *expr);

bool expr_has_exists(const Expr *expr);

/* The union of the BuiltinFlags of its calls, those inside EXISTS included. */
unsigned expr_flags(const Expr *expr);
unsigned op_flags(const Op *op);

/* Calls `test` on `op` and all below it, inside EXISTS too, until one call returns true. */
bool op_any(const Op *op, bool (*test)(const Op *op, void *data), void *data);

/* The same, but not inside a SERVICE, whose pattern is the endpoint's affair. */
bool op_any_local(const Op *op, bool (*test)(const Op *op, void *data), void *data);

typedef VEC(const Expr *) ExprList;

/* Appends the operands of the top-level &&: as a FILTER, `expr` passes exactly when all do. */
void expr_conjuncts(const Expr *expr, ExprList *out);

#endif
