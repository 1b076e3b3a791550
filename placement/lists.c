#include "placement/lists.h"

#include <math.h>
#include <stdlib.h>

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
  const char *text = term_entry(iri)->text, *name = text + term_entry(iri)->length;
  while (name > text && !strchr("/#:", name[-1]))
    name--;
  return *name ? name : text;
}

bool term_number(Term term, double *out) {
  if (term_kind(term) != WEIR_LITERAL || term_datatype(term) < TYPE_DOUBLE ||
      term_datatype(term) > TYPE_POSITIVE_INTEGER)
    return false;
  WeirTermText text;
  weir_term_text(term, &text);
  char *end = NULL;
  *out = strtod(text.text, &end);
  return end != text.text && !*end && isfinite(*out);
}
