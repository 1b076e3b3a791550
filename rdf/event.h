/* An event: one named graph with a time, on one stream. */
#ifndef WEIR_RDF_EVENT_H
#define WEIR_RDF_EVENT_H

#include "rdf/dict.h"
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

/* The copy's arrays lie in `room`, which takes `count + meta_count` triples. */
Event event_copy(const Event *event, Triple *room);

/* All its terms but the stream's IRI, which lasts as long as the stream. */
void event_retain(const Event *event);
void event_release(Dict *dict, const Event *event);

#endif
