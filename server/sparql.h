/* What other routes share with the SPARQL endpoint. */
#ifndef WEIR_SERVER_SPARQL_H
#define WEIR_SERVER_SPARQL_H

#include "server/reading.h"
#include "sparql/results.h"

/* For the rows of a SELECT. The formats are ResultFormats. */
extern const Offer result_offers[];

/* A `write` for the query in the request's body, whose base is the reading's subject. */
bool sparql_write_query(Reading *reading);

/* Answers with the SPARQL 1.1 Service Description. */
void describe_service(Request *request);

#endif
