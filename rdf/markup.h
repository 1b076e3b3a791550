/* RDF/XML and RDFa, read by raptor2. A document can reach neither the network nor a file. */
#ifndef WEIR_RDF_MARKUP_H
#define WEIR_RDF_MARKUP_H

#include "rdf/load.h"
#include "rdf/turtle_names.h"

static inline bool syntax_is_markup(WeirSyntax syntax) {
  return syntax == WEIR_RDFXML || syntax == WEIR_RDFA;
}

/* Reads a whole document, and stops at its first error. The base, the dictionary and the blank
 * nodes are those of `names`, not of `options`. */
WeirStatus markup_read(const char *text, size_t length, const LoadOptions *options, Names *names,
                       WeirError *error);

/* The error for a document longer than its limit. */
WeirStatus markup_refuse_length(const char *name, WeirError *error);

#endif
