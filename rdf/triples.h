/* A growable array of triples. */
#ifndef WEIR_RDF_TRIPLES_H
#define WEIR_RDF_TRIPLES_H

#include "base/vec.h"
#include "rdf/term.h"

typedef VEC(Triple) Triples;

#endif
