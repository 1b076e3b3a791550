/* A short notation for terms in tests: "1.5^^decimal" (in xsd:), "chat@fr", "<urn:a>", "_:b", any
 * other text for a string, and "error" for no term. */
#ifndef WEIR_TESTS_NOTATION_H
#define WEIR_TESTS_NOTATION_H

#include "rdf/dict.h"

Term notation_read(Dict *dict, const char *text);

/* Borrowed until the next call. */
const char *notation_write(Term term);

#endif
