/* What other routes share with the SPARQL endpoint. */
#ifndef WEIR_SERVER_SPARQL_H
#define WEIR_SERVER_SPARQL_H

#include "server/reading.h"
#include "sparql/results.h"

/* For the rows of a SELECT. The formats are ResultFormats. */
extern const Offer result_offers[];

/* Answers with the SPARQL 1.1 Service Description. */
void describe_service(Request *request);

#endif
