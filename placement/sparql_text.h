/* From a statement's algebra back to SPARQL that means the same, under other names for its streams
 * and stored graphs. Parameters and dialects are gone by then, so any server can run the text. */
#ifndef WEIR_PLACEMENT_SPARQL_TEXT_H
#define WEIR_PLACEMENT_SPARQL_TEXT_H

#include "placement/query.h"

typedef struct {
  /* Each appends an IRI. The second may be given TERM_DEFAULT_GRAPH, if `moves_default`. */
  void (*stream)(void *data, Buffer *out, Term stream);
  void (*graph)(void *data, Buffer *out, Term graph);
  void *data;
  bool moves_default;
  /* With no prefixes, and with variables numbered as they appear: for telling equal work. */
  bool is_canonical;
} Naming;

/* The declarations that the text of the script's statements counts on. */
void write_prologue(Buffer *out, const Script *script);

void write_statement(Buffer *out, const Job *job, const char *name, const Naming *naming);
void write_data(Buffer *out, const Quad *quads, size_t count, const Naming *naming);

/* Canonical, and with the streams' and graphs' own names. */
void write_pattern(Buffer *out, const Statement *statement, const Op *op);

#endif
