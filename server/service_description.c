/* What the server says of itself in RDF: the SPARQL service, and the store in VoID. */
#include "base/sort.h"
#include "rdf/order.h"
#include "rdf/vocab.h"
#include "server/graph_answer.h"
#include "server/routes.h"
#include "server/server.h"
#include "server/sparql.h"

#define NS_FORMATS "http://www.w3.org/ns/formats/"

enum { LISTED_MAX = 1000 }; /* graphs, classes or properties */

static Term store_iri(Reading *reading) {
  return fact_iri(reading, "%s/.well-known/void#store", reading->request->origin);
}

static void state_formats(Reading *reading, Term service) {
  static const char *const results[] = {"SPARQL_Results_JSON", "SPARQL_Results_XML",
                                        "SPARQL_Results_CSV", "SPARQL_Results_TSV", "JSON-LD"};
  static const char *const graphs[] = {"Turtle", "TriG", "N-Triples", "N-Quads", "RDF_XML"};
  for (size_t i = 0; i < COUNT_OF(results); i++)
    fact(reading, service, NS_SD "resultFormat", fact_iri(reading, NS_FORMATS "%s", results[i]));
  for (size_t i = 0; i < COUNT_OF(graphs); i++)
    fact(reading, service, NS_SD "resultFormat", fact_iri(reading, NS_FORMATS "%s", graphs[i]));
  for (size_t i = 0; i < COUNT_OF(graphs); i++)
    fact(reading, service, NS_SD "inputFormat", fact_iri(reading, NS_FORMATS "%s", graphs[i]));
}

static void state_dataset(Reading *reading, Term dataset) {
  Term default_graph = fact_node(reading);
  fact_link(reading, dataset, NS_RDF "type", NS_SD "Dataset");
  fact(reading, dataset, NS_SD "defaultGraph", default_graph);
  fact_link(reading, default_graph, NS_RDF "type", NS_SD "Graph");
  Term graph = store_next_graph(reading->store, 0);
  for (int i = 0; graph && i < LISTED_MAX; i++, graph = store_next_graph(reading->store, graph)) {
    if (term_kind(graph) != WEIR_IRI)
      continue;
    Term named = fact_node(reading);
    fact(reading, dataset, NS_SD "namedGraph", named);
    fact_link(reading, named, NS_RDF "type", NS_SD "NamedGraph");
    fact(reading, named, NS_SD "name", graph);
  }
}

static bool write_service(Reading *reading) {
  const Request *request = reading->request;
  const char *origin = request->origin;
  const char *after_scheme = origin + strlen("http"); /* "://…" or "s://…" */
  Term service = fact_iri(reading, "%s%s#service", origin, request->route->path);
  fact_link(reading, service, NS_RDF "type", NS_SD "Service");
  fact(reading, service, NS_SD "endpoint", fact_iri(reading, "%s%s", origin, request->route->path));
  fact_link(reading, service, NS_SD "supportedLanguage", NS_SD "SPARQL11Query");
  if (starts_with(request->path, "/sparql"))
    fact_link(reading, service, NS_SD "supportedLanguage", NS_SD "SPARQL11Update");
  if (reading->server->options->remotes.allowed_count)
    fact_link(reading, service, NS_SD "feature", NS_SD "BasicFederatedQuery");
  state_formats(reading, service);
  fact(reading, service, NS_WEIR "subscribeEndpoint",
       fact_iri(reading, "ws%s/subscribe", after_scheme));
  fact(reading, service, NS_WEIR "publishEndpoint",
       fact_iri(reading, "ws%s/publish", after_scheme));
  fact(reading, service, NS_WEIR "graphStore", fact_iri(reading, "%s/store", origin));
  fact(reading, service, NS_WEIR "streams", fact_iri(reading, "%s/streams", origin));
  fact(reading, service, NS_WEIR "queries", fact_iri(reading, "%s/queries", origin));
  fact(reading, service, NS_SD "defaultDataset", store_iri(reading));
  state_dataset(reading, store_iri(reading));
  return graph_answer_facts(reading, "SPARQL service");
}

void describe_service(Request *request) {
  static const ReadingKind kind = {NULL, write_service};
  reading_start(reading_new(request, &kind));
}

typedef struct {
  Reading *reading;
  Term type;
  Table properties, classes; /* of counts */
  WeirStatus status;
} Census;

typedef struct {
  Term term;
  uint64_t count;
} Tally;

static void count_term(Table *table, Term term) {
  bool created = false;
  ++*(uint64_t *)table_payload(table, table_insert(table, &term, &created));
}

static bool count_quad(void *data, const Quad *quad) {
  Census *census = data;
  count_term(&census->properties, quad->p);
  if (quad->p == census->type)
    count_term(&census->classes, quad->o);
  census->status = reading_spill(census->reading);
  return census->status == WEIR_OK;
}

static int most_first(const void *a, const void *b, void *context) {
  (void)context;
  const Tally *left = a;
  const Tally *right = b;
  if (left->count != right->count)
    return left->count > right->count ? -1 : 1;
  return term_compare(left->term, right->term);
}

static void state_partitions(Reading *reading, const Table *table, const char *partition,
                             const char *member, const char *size) {
  VEC(Tally) tallies = {0};
  TABLE_EACH (entry, table)
    VEC_PUSH(tallies, (Tally){*table_key(table, entry), *(uint64_t *)table_payload(table, entry)});
  sort_items(tallies.items, tallies.count, sizeof(Tally), most_first, NULL);
  for (size_t i = 0; i < tallies.count && i < LISTED_MAX; i++) {
    Term node = fact_node(reading);
    fact(reading, store_iri(reading), partition, node);
    fact(reading, node, member, tallies.items[i].term);
    fact_count(reading, node, size, tallies.items[i].count);
  }
  VEC_FREE(tallies);
}

static bool write_void(Reading *reading) {
  Census census = {.reading = reading, .type = dict_iri_string(reading->dict, NS_RDF "type")};
  table_init(&census.properties, 1, sizeof(uint64_t));
  table_init(&census.classes, 1, sizeof(uint64_t));
  if (store_scan(reading->store, &(Quad){.g = TERM_DEFAULT_GRAPH}, count_quad, &census))
    store_scan(reading->store, &(Quad){0}, count_quad, &census);

  const char *origin = reading->request->origin;
  Term store = store_iri(reading);
  fact_link(reading, store, NS_RDF "type", NS_VOID "Dataset");
  fact(reading, store, NS_VOID "sparqlEndpoint", fact_iri(reading, "%s/sparql", origin));
  fact(reading, store, NS_VOID "dataDump", fact_iri(reading, "%s/store?format=nquads", origin));
  if (reading->server->options->base)
    fact_text(reading, store, NS_VOID "uriSpace", reading->server->options->base);
  fact_count(reading, store, NS_VOID "triples", store_count(reading->store));
  fact_count(reading, store, NS_VOID "properties", census.properties.count);
  fact_count(reading, store, NS_VOID "classes", census.classes.count);
  state_partitions(reading, &census.classes, NS_VOID "classPartition", NS_VOID "class",
                   NS_VOID "entities");
  state_partitions(reading, &census.properties, NS_VOID "propertyPartition", NS_VOID "property",
                   NS_VOID "triples");
  table_free(&census.properties);
  table_free(&census.classes);
  return reading_check(reading, census.status) && graph_answer_facts(reading, "The store");
}

void handle_void(Request *request) {
  static const ReadingKind kind = {NULL, write_void};
  reading_start(reading_new(request, &kind));
}
