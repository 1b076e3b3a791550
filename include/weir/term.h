/* RDF terms, as they appear in rows. */
#ifndef WEIR_TERM_H
#define WEIR_TERM_H

#include <stddef.h>
#include <stdint.h>

/* Two terms of one engine are the same RDF term exactly when they are equal. 0 is "unbound". */
typedef uint64_t WeirTerm;

typedef enum { WEIR_UNBOUND, WEIR_BLANK, WEIR_IRI, WEIR_LITERAL } WeirTermKind;

/* The strings end in a zero byte, and are borrowed from the term or from `scratch`: do not copy
 * this struct. A literal's text may hold zero bytes of its own. */
typedef struct {
  WeirTermKind kind;
  const char *text; /* the IRI, the blank node's label or the lexical form */
  size_t length;
  const char *datatype; /* NULL unless a literal */
  const char *language; /* NULL unless the literal has one */
  char scratch[48];
} WeirTermText;

void weir_term_text(WeirTerm term, WeirTermText *out);

#endif
