/* Metadata that came ahead of its graph, with other graphs in between, as when a file has its whole
 * default graph first. The terms have a dictionary of their own, so they cost a batch nothing. */
#ifndef WEIR_RDF_EARLY_METADATA_H
#define WEIR_RDF_EARLY_METADATA_H

#include "base/table.h"
#include "rdf/dict.h"
#include "rdf/triples.h"

typedef struct {
  Triple triple; /* all zero once it is claimed */
  uint32_t next; /* 1 + the index of the next with this subject, or 0 */
} EarlyTriple;

/* All zero is an empty one. Terms that are passed in may be of any dictionary. */
typedef struct {
  Dict *terms; /* NULL while it is empty */
  Table subjects;
  VEC(EarlyTriple) triples;
  unsigned line;
} EarlyMetadata;

void early_metadata_free(EarlyMetadata *early);

/* Makes room for triples about `name`. */
void early_metadata_expect(EarlyMetadata *early, Term name, unsigned line);

/* False if its subject is not expected. */
bool early_metadata_add(EarlyMetadata *early, Triple triple);

/* Moves the triples about `name`, or all of them, to `out` and to `dict`. */
void early_metadata_claim(EarlyMetadata *early, Term name, Dict *dict, Triples *out);
void early_metadata_drain(EarlyMetadata *early, Dict *dict, Triples *out);

#endif
