/* A batch of parsed events. It shares nothing with its reader, and all its terms belong to its
 * own private dictionary. */
#ifndef WEIR_RDF_BATCH_H
#define WEIR_RDF_BATCH_H

#include "base/vec.h"
#include "rdf/dict.h"
#include "weir/reader.h"

typedef struct {
  Term name; /* a fresh blank node if the input gave none */
  WeirTime time;
  uint32_t first, count;           /* in `triples`; no two alike, in the order written */
  uint32_t meta_first, meta_count; /* in `triples` too */
  uint32_t line;                   /* where it starts */
  uint32_t error;                  /* 0 for an event, else 1 + an index into `errors` */
} BatchItem;

struct WeirBatch {
  Dict *terms;
  char *source; /* the reader's name for its input; owned, never NULL */
  VEC(BatchItem) items;
  VEC(Triple) triples;
  VEC(WeirError) errors;
  Dict *importer;     /* the engine's dictionary, once the batch has been fed */
  VEC(Term) imported; /* terms of `importer`, retained until the batch is freed */
};

WeirBatch *batch_new(const char *source);

/* One of the batch's terms in `importer`. Only the first use of each costs a look-up. */
static inline Term batch_import(WeirBatch *batch, Term term) {
  if (!term_has_entry(term))
    return term;
  TermEntry *entry = term_entry(term);
  if (!entry->imported) {
    entry->imported = dict_import(batch->importer, term);
    term_retain(entry->imported);
    VEC_PUSH(batch->imported, entry->imported);
  }
  return entry->imported;
}

#endif
