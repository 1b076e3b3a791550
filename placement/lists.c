#include "placement/lists.h"

#include <math.h>

#include "dialects/schemas.h"
#include "rdf/number.h"

size_t terms_find(const Terms *terms, Term term) {
  size_t index = 0;
  while (index < terms->count && terms->items[index] != term)
    index++;
  return index;
}

bool terms_have(const Terms *terms, Term term) {
  return terms_find(terms, term) < terms->count;
}

bool terms_meet(const Terms *a, const Terms *b) {
  VEC_EACH (term, *a)
    if (terms_have(b, *term))
      return true;
  return false;
}

size_t terms_add(Arena *arena, Terms *terms, Term term) {
  size_t index = terms_find(terms, term);
  if (index == terms->count)
    ARENA_PUSH(arena, *terms, term);
  return index;
}

const char *local_name(Term iri) {
  const char *text = term_entry(iri)->text, *name = iri_last_name(text);
  return *name ? name : text;
}

bool term_finite(Term term, double *out) {
  return term_to_double(term, out) && isfinite(*out);
}
