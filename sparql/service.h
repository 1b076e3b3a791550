/* How the evaluator reaches a SERVICE. It writes the query and joins the rows; whoever embeds it
 * does the talking. */
#ifndef WEIR_SPARQL_SERVICE_H
#define WEIR_SPARQL_SERVICE_H

#include "base/buffer.h"
#include "rdf/vocab.h"
#include "sparql/algebra.h"

/* The endpoint that SERVICE ALL asks first. It has one column, and a row for each source that may
 * have solutions of the query. */
#define SERVICE_REGISTRY NS_WEIR "registry"

enum { SERVICE_BATCH = 500, SERVICE_KEY_BYTES = 512 << 10 }; /* of the keys in one request */

/* One SELECT query to one endpoint. All of it is borrowed for the call. */
typedef struct {
  const char *endpoint;
  const char *query;
  size_t query_length;
  const Op *sought; /* in place of the query, for SERVICE_REGISTRY */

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
  bool takes_no_keys; /* each query is then the pattern alone */
} ServiceClient;

/* Whether SPARQL can spell the term. */
bool service_can_spell(Term term);

/* Keys are sent with a column that numbers them. This appends its name, which the pattern does not
 * use. */
void service_number_name(Buffer *out, const Op *op);

/* The value of that column; `count` or more if it is no number below `count`. */
size_t service_read_number(Term number, size_t count);

#endif
