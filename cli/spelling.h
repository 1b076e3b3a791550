/* A name on the command line may be written as the statements write it: relative, or prefixed. */
#ifndef WEIR_CLI_SPELLING_H
#define WEIR_CLI_SPELLING_H

#include "sparql/algebra.h"

/* Tries each IRI that the script could mean by the name, until `find` returns other than NULL. */
void *spelling_find(const Script *script, const char *name,
                    void *(*find)(const void *data, const char *iri), const void *data);

#endif
