/* Where a text departs from weir's own syntax. The parser lists the places, and dialects/translate
 * rewrites them. Pointers are borrowed from the script. */
#ifndef WEIR_SPARQL_DEPARTURE_H
#define WEIR_SPARQL_DEPARTURE_H

#include "sparql/algebra.h"

#define CSPARQL_FUNCTIONS "http://larkc.eu/csparql/sparql/jena/ext#"

/* A window that a FROM clause declares for blocks to use. */
typedef struct {
  enum { DECLARED_STREAM, DECLARED_NAMED_STREAM, DECLARED_WINDOW } kind;
  Term name;
  StreamSource source;
  size_t start, end;     /* of the clause */
  bool is_used;          /* by a block */
  bool merges_if_unused; /* into the default graph */
} DeclaredWindow;

typedef struct {
  const DeclaredWindow *items;
  size_t count;
} DeclaredWindows;

typedef enum {
  DEPARTURE_TEXT,      /* `text` stands for it */
  DEPARTURE_HEADER,    /* is empty; the statement's name and mode, or its view's `name`, go here */
  DEPARTURE_WINDOW,    /* `window` */
  DEPARTURE_MERGED,    /* FROM STREAM `name` `window`, merged into the default graph */
  DEPARTURE_TRIPLES,   /* a block of triples of the default graph: `op` */
  DEPARTURE_STAR,      /* the * of the SELECT `op` */
  DEPARTURE_BLOCK,     /* a block over `windows`, named `name`, whose '{' is at `inner` */
  DEPARTURE_LABEL,     /* is empty, after a blank node's label inside a block */
  DEPARTURE_TIMESTAMP, /* f:timestamp of `triple`, read from `windows` */
  DEPARTURE_SHORTHAND, /* the CONSTRUCT of a CONSTRUCT WHERE, whose braces are the `inner` text */
  DEPARTURE_EMIT       /* is empty, before a CONSTRUCT whose template is `inner` to `inner_end` */
} DepartureKind;

typedef struct {
  DepartureKind kind;
  const Statement *statement;
  size_t start, end; /* in the script's text */
  size_t inner, inner_end;
  size_t anchor; /* TIMESTAMP: where a pattern may go to bind it */
  const char *text;
  Window window;
  const Op *op;
  DeclaredWindows windows;
  Atom name;
  bool has_graph_branch; /* BLOCK: it ranges over stored graphs too */
  TriplePattern triple;
} Departure;

typedef VEC(Departure) Departures;

#endif
