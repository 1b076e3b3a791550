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
} PrintStyle;

void print_term(Buffer *out, Term term, const PrintStyle *style);
void print_atom(Buffer *out, Atom atom, const PrintStyle *style);
void print_path(Buffer *out, const Path *path, const PrintStyle *style);
void print_expr(Buffer *out, const Expr *expr, const PrintStyle *style);

/* With its brackets; nothing for WINDOW_NONE. */
void print_window(Buffer *out, const Window *window, const PrintStyle *style);

#endif
