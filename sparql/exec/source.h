/* The active graph of a pattern: a set union of stored graphs and events. */
#ifndef WEIR_SPARQL_EXEC_SOURCE_H
#define WEIR_SPARQL_EXEC_SOURCE_H

#include "base/table.h"
#include "rdf/event.h"
#include "store/cursor.h"

/* A graph of a store or, if that is NULL, a few triples. */
typedef struct {
  const Store *store;
  Term graph;
  const Triple *triples;
  size_t count;
} Member;

/* Some events of one stream, or of several. */
typedef struct {
  const Event **events; /* borrowed */
  size_t count;
  Member all;
  Store *index; /* owned; NULL if `all` needs none */
} EventSet;

/* Steps point at their source, and the GRAPH or STREAM step above them sets its contents. */
typedef struct {
  const Member *members;
  size_t count;
  const EventSet *window; /* what GRAPH ranges over, inside a STREAM block; else NULL */
  uint64_t stamp;         /* changes whenever the contents may have */
  /* If not NULL, the members start with these named graphs of one store, in the order of their ids.
   */
  const Table *graphs;
} Source;

void event_set_init(EventSet *set, const Event **events, size_t count);
void event_set_free(EventSet *set);
size_t event_set_bytes(const EventSet *set);

typedef struct {
  const Source *source;
  Triple pattern;
  size_t member, next;
  StoreCursor stored;
} SourceCursor;

/* 0 in the pattern matches any term. Each triple comes once; its `g` means nothing. */
void source_open(const Source *source, Triple pattern, SourceCursor *cursor);
bool source_next(SourceCursor *cursor, Quad *out);

bool source_has(const Source *source, Triple pattern);

#endif
