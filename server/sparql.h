/* What other routes share with the SPARQL endpoint. */
#ifndef WEIR_SERVER_SPARQL_H
#define WEIR_SERVER_SPARQL_H

#include "server/reading.h"
#include "sparql/results.h"

/* For the rows of a SELECT. The formats are ResultFormats. */
extern const Offer result_offers[];

/* A `write` for the query in the request's body, whose base is the reading's subject. */
bool sparql_write_query(Reading *reading);

/* Starts such a reading, for a request that has one query: the parameter `query`, or its body. */
void sparql_start_query(Request *request, const ReadingKind *kind);

/* Answers with the SPARQL 1.1 Service Description. */
void describe_service(Request *request);

/* The start of a list of offers. */
#define RESULT_OFFERS                                                                              \
  {"application/sparql-results+json", "json srj", RESULTS_JSON},                                   \
      {"application/sparql-results+xml", "xml srx", RESULTS_XML},                                  \
      {"text/csv", "csv", RESULTS_CSV}, {"text/tab-separated-values", "tsv", RESULTS_TSV},         \
      {"application/json", "", RESULTS_JSON}, {"application/xml", "", RESULTS_XML},                \
      {"text/xml", "", RESULTS_XML}, {                                                             \
    "text/plain", "table text", RESULTS_TABLE                                                      \
  }

#endif
