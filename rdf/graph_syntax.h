/* What a graph format supplies to the graph writer, which finds what neighbouring quads share. */
#ifndef WEIR_RDF_GRAPH_SYNTAX_H
#define WEIR_RDF_GRAPH_SYNTAX_H

#include "base/vec.h"
#include "rdf/graph_writer.h"

/* How much of the quad before a quad goes on with. */
typedef enum { SHARES_NOTHING, SHARES_GRAPH, SHARES_SUBJECT, SHARES_PREDICATE } Sharing;

typedef struct {
  char *name, *iri;
  size_t iri_length;
} WriterPrefix;

typedef struct {
  void (*start)(GraphWriter *writer);

  /* Closes what the last quad opened, down to what the next one shares. */
  void (*close)(GraphWriter *writer, Sharing kept);
  void (*add)(GraphWriter *writer, const Quad *quad, Sharing shared); /* `g` is 0 for default */
  WeirStatus (*check)(const Quad *quad, WeirError *error);            /* may be NULL */
  const char *ending;
} GraphSyntax;

struct GraphWriter {
  Buffer *out;
  GraphFormat format;
  VEC(WriterPrefix) prefixes;
  bool has_started, has_written, is_open, is_in_named_graph;
  Buffer last[3]; /* the kind and text of the last graph, subject and predicate */
  Buffer scratch;
};

extern const GraphSyntax turtle_syntax, rdfxml_syntax, jsonld_syntax;

#endif
