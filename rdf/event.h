/* An event: one named graph with a time, on one stream. */
#ifndef WEIR_RDF_EVENT_H
#define WEIR_RDF_EVENT_H

#include "rdf/term.h"
#include "weir/status.h"

/* The arrays are borrowed. */
typedef struct {
  Term name, stream;
  WeirTime time;         /* WEIR_NO_TIME if neither it nor its clock has one */
  const Triple *triples; /* no two alike, in the order they were written */
  size_t count;
  const Triple *meta; /* default-graph triples about its name */
  size_t meta_count;
} Event;

#endif
