/* What a planner knows: nodes, links and streams, and what is deployed and was measured.
 *
 * People write the first three. weir keeps the rest in the ledger, a file of its own beside theirs.
 * Everything lives in the catalogue's arena, and its terms in a private dictionary. */
#ifndef WEIR_PLACEMENT_CATALOGUE_H
#define WEIR_PLACEMENT_CATALOGUE_H

#include "dialects/schemas.h"
#include "placement/lists.h"
#include "rdf/dict.h"
#include "rdf/vocab.h"

#define NS_PART NS_WEIR "part:"
#define NS_DEPLOYMENT NS_WEIR "deployment:"

enum { SITES_MAX = 500 };

typedef enum { SITE_WEIR, SITE_SQL, SITE_C } SiteKind;

typedef enum {
  CAN_FILTER = 1,
  CAN_MAP = 2,
  CAN_AGGREGATE = 4,
  CAN_JOIN = 8,
  CAN_UNION = 16,
  CAN_STORE = 32,
  CAN_ALL = 63
} Operators;

extern const char *const operator_names[]; /* by bit; ends with NULL */

/* A node of the catalogue. In the code, "node" is the network's word. */
typedef struct {
  Term iri;
  size_t index;
  const char *name, *url; /* the URL has no final '/', and may be NULL */
  SiteKind kind;
  unsigned operators;
  double capacity;   /* events a second into its parts; may be infinite */
  double memory;     /* bytes for generated C; may be infinite */
  double event_cost; /* of taking one event */
  Terms graphs;      /* that it holds; TERM_DEFAULT_GRAPH among them */
} Site;

typedef struct {
  const Site *from, *to;
  double cost; /* of one event */
} SiteLink;

typedef struct {
  Term property;
  bool has_range;
  double minimum, maximum;
  unsigned decimals;
  double distinct; /* 0 if unknown */
} AttributeFacts;

/* One place where a stream's events arise. */
typedef struct {
  Term stream;
  const Site *site;
  double rate;
  Terms regions; /* the values of the stream's region key that arise here */
  const char *local_name;
} Origin;

typedef struct {
  Term iri, region_key;
  VEC(Origin) origins;
  Terms attributes; /* if it has any, each event is one tuple with a subject of its own */
  const Site *destination;
  bool stays; /* its results are wanted wherever they are made */
} StreamFacts;

typedef struct {
  const char *id, *label, *signature;
  const char *clock; /* may be NULL */
  const Site *site;
  double load, memory;
  VEC(const char *) feeders; /* ids */
} DeployedPart;

typedef struct {
  const char *name;
  VEC(const char *) parts; /* ids; a part comes after those that feed it */
} Deployment;

/* Of a stream at one of its origins, or else of an output of the parts with a signature. */
typedef struct {
  Term stream;
  const Site *site;
  const char *signature;
  size_t output;
  double rate;
} Measurement;

typedef struct {
  Arena arena;
  Dict *dict;
  const char *ledger_path;
  VEC(Site *) sites;
  VEC(SiteLink) links;
  VEC(StreamFacts *) streams;
  VEC(AttributeFacts) attributes;
  VEC(DeployedPart *) parts;
  VEC(Deployment *) deployments;
  VEC(Measurement) measurements;
} Catalogue;

/* Reads the file, and its ledger if there is one. NULL on failure. */
Catalogue *catalogue_read(const char *path, WeirError *error);
void catalogue_free(Catalogue *catalogue);

/* Each gives NULL if there is none. */
const Site *catalogue_site(const Catalogue *catalogue, const char *name);
const StreamFacts *catalogue_stream(const Catalogue *catalogue, Term iri);
const AttributeFacts *catalogue_attribute(const Catalogue *catalogue, Term property);
DeployedPart *catalogue_part(const Catalogue *catalogue, const char *id);
Deployment *catalogue_deployment(const Catalogue *catalogue, const char *name);

/* Whether any node holds the graph. */
bool catalogue_holds(const Catalogue *catalogue, Term graph);

/* Whether it has a place:deliverTo. It may be NULL. */
bool stream_is_sink(const StreamFacts *stream);

/* The sink whose IRI ends in the name, where a query of that name reports; or NULL. */
const StreamFacts *catalogue_sink(const Catalogue *catalogue, const char *name);

/* For the small languages. It borrows the catalogue, which may be NULL. */
AttributeLookup catalogue_lookup(Catalogue *catalogue);

/* Whether it may name a node, a deployment or a part. */
bool is_plain_word(const char *name);

/* ledger.c */

/* Whether a deployment uses the part, other than the one named `except`, which may be NULL. */
bool ledger_uses(const Catalogue *catalogue, const char *id, const char *except);

/* The one about the same thing as `subject`, or NULL. */
Measurement *ledger_measurement(const Catalogue *catalogue, const Measurement *subject);
void ledger_measure(Catalogue *catalogue, Measurement measurement);

/* As Turtle. Parts that no deployment uses are left out. */
void ledger_write(const Catalogue *catalogue, Buffer *out);

#endif
