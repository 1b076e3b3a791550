/* Filling in a template from a solution. */
#ifndef WEIR_SPARQL_TEMPLATE_H
#define WEIR_SPARQL_TEMPLATE_H

#include "sparql/algebra.h"

/* Binds each of the statement's VAR_TEMPLATE_BLANK variables in `row` to a blank node that
 * follows from `entropy`. */
void template_bind_blanks(const Statement *statement, Dict *dict, uint64_t entropy, Term *row);

/* False if a variable is unbound or a term may not stand in its place: such a quad is left out. */
bool template_quad(const QuadPattern *pattern, const Term *row, Quad *out);

#endif
