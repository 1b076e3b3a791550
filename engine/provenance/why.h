/* Questions to a dataset of provenance: where something came from, and what depended on it.
 *
 * They read triples alone, in either vocabulary and across all accounts, so a file answers as the
 * engine does. Every quad of the store is in a named graph. Any thread may ask. */
#ifndef WEIR_ENGINE_PROVENANCE_WHY_H
#define WEIR_ENGINE_PROVENANCE_WHY_H

#include "base/buffer.h"
#include "rdf/load.h"
#include "store/store.h"

enum { WHY_NODES_MAX = 100000, WHY_DEPTH_MAX = 200, WHY_DRAWN_MAX = 500 };

typedef struct {
  const char *iri;
  bool is_forward;
  WeirTime at;       /* backward: as of this time; WEIR_NEVER for the latest */
  WeirTime from, to; /* forward: the period [from, to); WEIR_NO_TIME and WEIR_NEVER are open */
} WhyQuestion;

/* NULL, or why the parts of the question do not go together. */
const char *why_refusal(const WhyQuestion *question);

typedef struct Why Why;

/* NULL if the dataset does not mention the IRI. The store and dictionary outlive the answer. */
Why *why_ask(const Store *store, Dict *dict, const WhyQuestion *question);
void why_free(Why *why);

/* A tree or, for a forward question, a list. It holds no control character but line feeds. */
void why_write_text(Why *why, Buffer *out);

/* For Graphviz, in OPM's shapes. */
void why_write_dot(Why *why, Buffer *out);

/* What the dataset says of the nodes of the answer. */
WeirStatus why_write_quads(Why *why, QuadSink sink, void *data);

#endif
