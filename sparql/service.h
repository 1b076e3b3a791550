/* How the evaluator reaches a SERVICE. It writes the query and joins the rows; whoever embeds it
 * does the talking. */
#ifndef WEIR_SPARQL_SERVICE_H
#define WEIR_SPARQL_SERVICE_H

#include "rdf/dict.h"

/* One SELECT query to one endpoint. All of it is borrowed for the call. */
typedef struct {
  const char *endpoint;
  const char *query;
  size_t query_length;

  /* The variables of interest, without '?'. The reply's others are ignored. */
  const char *const *columns;
  size_t width;
  Dict *dict; /* where the reply's terms are made; its blank nodes must be new ones */

  /* Takes a term for each column, 0 if unbound. A status other than WEIR_OK ends the call. */
  WeirStatus (*sink)(void *data, const Term *row);
  bool (*should_stop)(void *data);
  void *data;
} ServiceCall;

/* The errors of both functions name the endpoint. */
typedef struct {
  WeirStatus (*permits)(void *data, const char *endpoint, WeirError *error);
  WeirStatus (*call)(void *data, const ServiceCall *call, WeirError *error);
  void *data;
} ServiceClient;

#endif
