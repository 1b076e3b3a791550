/* Sets of terms that live in an arena, and what a catalogue or a plan reads from a term. */
#ifndef WEIR_PLACEMENT_LISTS_H
#define WEIR_PLACEMENT_LISTS_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/vec.h"
#include "rdf/term.h"

typedef VEC(Term) Terms;

/* The list's count if it lacks the term. */
size_t terms_find(const Terms *terms, Term term);
bool terms_have(const Terms *terms, Term term);
bool terms_meet(const Terms *a, const Terms *b);

/* Unless it is there. Returns its index. */
size_t terms_add(Arena *arena, Terms *terms, Term term);

/* What follows an IRI's last '/', '#' or ':', or all of it if nothing does. */
const char *local_name(Term iri);

/* False unless it is a finite number. */
bool term_finite(Term term, double *out);

#endif
