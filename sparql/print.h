/* From algebra back to text. Each function appends to a buffer. */
#ifndef WEIR_SPARQL_PRINT_H
#define WEIR_SPARQL_PRINT_H

#include "base/buffer.h"
#include "sparql/algebra.h"

/* How to write names. Different expressions never print alike under one style. */
typedef struct {
  const Script *script; /* whose prefixes shorten IRIs; NULL writes them in full */
  void (*variable)(void *data, Buffer *out, Var var);
  void *data;
  /* If not NULL, it writes the pattern of an EXISTS, and expressions are SPARQL: the caller then
   * declares the base of IRI(). */
  void (*pattern)(void *data, Buffer *out, const Op *pattern);
} PrintStyle;

/* With the statement's own prefixes and names, by which two variables may print alike. */
PrintStyle print_style_of(const Statement *statement);

void print_term(Buffer *out, Term term, const PrintStyle *style);
void print_atom(Buffer *out, Atom atom, const PrintStyle *style);
void print_triple(Buffer *out, const TriplePattern *triple, const PrintStyle *style);
void print_path(Buffer *out, const Path *path, const PrintStyle *style);
void print_expr(Buffer *out, const Expr *expr, const PrintStyle *style);
void print_aggregate(Buffer *out, const Aggregate *aggregate, const PrintStyle *style);

/* The tree on one line, as in {filter ?v > 1 {bgp ?s :p ?v}}. This is not SPARQL. */
void print_op(Buffer *out, const Op *op, const PrintStyle *style);

/* With its brackets; nothing for WINDOW_NONE. */
void print_window(Buffer *out, const Window *window, const PrintStyle *style);

#endif
