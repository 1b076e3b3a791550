/* A reading's answer as RDF, in the syntax that the client asks for, or as a page to read. */
#ifndef WEIR_SERVER_GRAPH_ANSWER_H
#define WEIR_SERVER_GRAPH_ANSWER_H

#include "rdf/graph_writer.h"
#include "server/reading.h"

typedef struct {
  Reading *reading;
  GraphWriter *writer; /* NULL for a page */
  Quad last;           /* on the page */
  bool keeps_graphs;
  WeirError error; /* of the writer */
} GraphAnswer;

/* The offers of an answer with one graph, and of one with several. */
extern const Offer graph_offers[], dataset_offers[];

/* For a route whose answer is JSON or text unless RDF or a page is preferred. */
bool request_wants_rdf(const Request *request);

/* Chooses among the offers, unless the reading has its offer. `script` lends its prefixes, and may
 * be NULL. If it returns true, graph_answer_end must follow. */
bool graph_answer_begin(GraphAnswer *answer, Reading *reading, const Offer *offers,
                        const char *title, const Script *script);

/* A QuadSink, whose data is the answer. */
WeirStatus graph_answer_add(void *data, const Quad *quad);

/* Adds the stored quads that match. */
WeirStatus graph_answer_scan(GraphAnswer *answer, const Quad *pattern);

/* Takes the status of the adding, and returns what `write` should. */
bool graph_answer_end(GraphAnswer *answer, WeirStatus status);

/* A whole answer, of the reading's facts. */
bool graph_answer_facts(Reading *reading, const char *title);

/* These add to the reading's facts. Predicates are IRIs. */
Term fact_node(Reading *reading); /* a fresh blank node */
PRINTF_LIKE(2, 3) Term fact_iri(Reading *reading, const char *format, ...);
void fact(Reading *reading, Term subject, const char *predicate, Term object);
void fact_link(Reading *reading, Term subject, const char *predicate, const char *iri);
void fact_text(Reading *reading, Term subject, const char *predicate, const char *text);
void fact_count(Reading *reading, Term subject, const char *predicate, uint64_t count);

#define NS_SD "http://www.w3.org/ns/sparql-service-description#"
#define NS_VOID "http://rdfs.org/ns/void#"

#endif
