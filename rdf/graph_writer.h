/* Writes quads as a document, one at a time, in constant memory.
 *
 * Neighbouring quads share their graph, subject and predicate where the syntax allows, so sorted
 * input reads best. The writer keeps no term past a call, and the caller may drain or empty the
 * buffer between any two calls. */
#ifndef WEIR_RDF_GRAPH_WRITER_H
#define WEIR_RDF_GRAPH_WRITER_H

#include "base/buffer.h"
#include "rdf/term.h"
#include "weir/status.h"

typedef enum {
  GRAPH_TURTLE,
  GRAPH_TRIG,
  GRAPH_NTRIPLES,
  GRAPH_NQUADS,
  GRAPH_RDFXML,
  GRAPH_JSONLD,
  GRAPH_FORMAT_COUNT
} GraphFormat;

/* Takes a name ("turtle", "trig", "ntriples", "nquads", "rdfxml", "jsonld"), a usual extension
 * ("ttl", "nt", "nq", "rdf", "xml") or a media type without parameters, in any case. */
bool graph_format_find(const char *name, size_t length, GraphFormat *format);

/* A format without named graphs writes every quad into its one graph. */
bool graph_format_has_graphs(GraphFormat format);

typedef struct GraphWriter GraphWriter;

/* `out` is borrowed for the writer's life. */
GraphWriter *graph_writer_new(GraphFormat format, Buffer *out);
void graph_writer_free(GraphWriter *writer);

/* Offers a prefix (`name` has no colon) to Turtle and TriG. Call it before the first quad. */
void graph_writer_prefix(GraphWriter *writer, const char *name, const char *iri);

/* A `g` of 0 or TERM_DEFAULT_GRAPH is the default graph. Only RDF/XML can fail, as it cannot spell
 * every predicate and character; nothing is then written for the quad. */
WeirStatus graph_writer_add(GraphWriter *writer, const Quad *quad, WeirError *error);

/* Closes the open statement and graph, so that what is written so far can be read. In TriG the
 * next quad starts a new block, and so a new event, even if it has the same graph. */
void graph_writer_break(GraphWriter *writer);

/* Ends the document. Call it once, also for an empty one. */
void graph_writer_finish(GraphWriter *writer);

#endif
