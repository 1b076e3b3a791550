/* Evaluating expressions. An error is a value, the same as unbound. */
#ifndef WEIR_SPARQL_EXPR_H
#define WEIR_SPARQL_EXPR_H

#include "sparql/algebra.h"

typedef struct ExprScratch ExprScratch;

/* One for each thread. Set `dict`, leave the rest zero, and end with expr_context_free. */
typedef struct {
  Dict *dict;   /* where results are made. Only the result is interned, and it is not retained */
  WeirTime now; /* NOW() is an error if this is WEIR_NO_TIME */
  /* Set afresh for each solution. RAND(), UUID(), STRUUID() and BNODE() follow from it and the
   * call's offset, and BNODE(text) from it and the text. */
  uint64_t entropy;
  bool (*exists)(void *data, const Expr *exists, const Term *row);
  void *exists_data;
  ExprScratch *scratch; /* temporary strings and compiled patterns; made on first use */
} ExprContext;

void expr_context_free(ExprContext *context);

/* `row` is indexed by variable. Returns 0 for an error. May be re-entered from `exists`. */
Term expr_evaluate(const Expr *expr, const Term *row, ExprContext *context);

/* Whether the effective boolean value is true. */
bool expr_test(const Expr *expr, const Term *row, ExprContext *context);

#endif
