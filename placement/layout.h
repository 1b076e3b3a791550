/* The planner's working form of a plan: what must run, before and after it is given nodes.
 *
 * layout.c makes the copies, search.c gives them nodes, and assemble.c turns them into parts. */
#ifndef WEIR_PLACEMENT_LAYOUT_H
#define WEIR_PLACEMENT_LAYOUT_H

#include "placement/query.h"

typedef struct Copy Copy;

/* What a node that is no weir makes of a piece of work. */
typedef struct {
  const char *obstacles[SITE_C + 1]; /* by SiteKind; NULL if it can run there */
  double memory;
} Portability;

typedef struct {
  Term stream;
  const Origin *origin; /* or NULL, and then an output of `producer` */
  Copy *producer;
  size_t output;
  double rate;
  const char *signature;

  const Gate *gate; /* may be NULL */
  double gated_rate;
  bool is_gate_measured;
  const char *gate_signature;
  Portability gate_portability;

  const Site *gate_site; /* chosen by the search; NULL if the gate is left out */
} Feed;

typedef enum {
  ROLE_UNIT,    /* runs a unit, for all regions or for some */
  ROLE_REPORT,  /* gathers a query's rows where they are wanted */
  ROLE_DELIVERY /* gathers an emitted stream under its own name */
} Role;

typedef struct {
  Term stream; /* or 0, and then the reports of `job` */
  const Job *job;
  double rate;
  bool is_measured;
} CopyOutput;

struct Copy {
  Role role;
  size_t index;
  const char *label, *signature;
  const Unit *unit;
  const Job *job; /* of a report */
  Term stream;    /* of a report or a delivery */
  VEC(Feed) feeds;
  VEC(CopyOutput) outputs;
  Terms regions;
  KeyedNames keys; /* of the streams that it emits */
  Portability portability;
  const Site *wanted; /* the only node that will do, or NULL */
  bool stays;         /* it must be on the node of its one producer */

  const Site *site; /* chosen by the search */
};

typedef struct {
  double cost;
  const Site *previous; /* NULL at the start, and where there is no way */
} Way;

typedef struct {
  Arena *arena;
  const PlanRequest *request;
  GlobalQuery query;
  VEC(Copy *) copies; /* each after those that feed it */
  bool has_split;     /* some unit is split by region */
  Way **ways;         /* by the indexes of two nodes; rows are made as needed */
} Layout;

WeirStatus layout_make(Layout *layout, bool splits_regions, WeirError *error);

/* The jobs that a C node would run for the copy, from its source on. Returns how many. */
enum { CHAIN_MAX = 16 };
size_t copy_chain(const Copy *copy, const Job *jobs[CHAIN_MAX]);

/* The cheapest ways from a node to each, by the latter's index. */
const Way *layout_ways(Layout *layout, const Site *from);

/* With `reuses`, work that another deployment runs stays where it is. */
WeirStatus layout_search(Layout *layout, bool reuses, Buffer *details, WeirError *error);

void layout_assemble(Layout *layout, Plan *plan);

/* part_text.c */

/* How a weir part names what its jobs read and write. */
typedef struct {
  const GlobalQuery *query;
  const char *id;
  Terms streams;   /* its private ones, by number; any other keeps its name */
  Terms graphs;    /* likewise */
  Texts published; /* for the first streams, the IRIs that they are published under, or NULL */
} PartNames;

PartNames unit_names(const GlobalQuery *query, const Unit *unit);
const char *part_stream_iri(const PartNames *names, Term stream);
const char *part_graph_iri(const PartNames *names, Term graph);

typedef struct {
  const Job *job;
  const char *name;
} NamedJob;
typedef VEC(NamedJob) NamedJobs;

/* The data of its private graphs, and the jobs. */
const char *part_text(const PartNames *names, const NamedJobs *jobs, bool is_canonical);

/* Each is equal for equal work, whatever its names. */
const char *unit_digest(const GlobalQuery *query, const Unit *unit);
const char *gate_digest(const GlobalQuery *query, const Gate *gate, Term stream);

const char *digest_of_text(Arena *arena, const char *text);

#endif
