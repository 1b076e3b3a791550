/* Terms as text. Each function appends to a buffer. */
#ifndef WEIR_RDF_WRITE_H
#define WEIR_RDF_WRITE_H

#include "base/buffer.h"
#include "rdf/term.h"

/* N-Triples syntax. */
void write_term(Buffer *out, Term term);

/* Turtle and SPARQL syntax without prefixes: numbers and booleans are bare where that is exact. */
void write_term_short(Buffer *out, Term term);

/* Whether write_term_short leaves it bare. */
bool term_is_bare(Term term);

/* The parts of a term: an IRI in angle brackets, and a literal's text in quotes. */
void write_iri(Buffer *out, const char *iri, size_t length);
void write_lexical_form(Buffer *out, Term literal);

/* One line of N-Quads. A `g` of 0 or TERM_DEFAULT_GRAPH is the default graph. */
void write_quad(Buffer *out, const Quad *quad);

/* A JSON string, with its quotes. */
void write_json_string(Buffer *out, const char *text, size_t length);

/* The object that stands for a term in SPARQL JSON results. */
void write_term_json(Buffer *out, Term term);

#endif
