/* The one total order of terms: SPARQL's ORDER BY, then the terms' text. */
#ifndef WEIR_RDF_ORDER_H
#define WEIR_RDF_ORDER_H

#include "rdf/term.h"

/* Negative, zero or positive; zero only for the same term. Unbound comes first. */
int term_compare(Term a, Term b);

/* As term_compare, but zero also for literals of one value, such as 1 and 1.0: those are a tie
 * that ORDER BY leaves to its next key. */
int term_compare_value(Term a, Term b);

/* Column by column, with term_compare. */
int terms_compare(const Term *a, const Term *b, size_t count);

#endif
