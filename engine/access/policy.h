/* A policy: who may read and write which triples, as read from the Privacy Preference Ontology.
 *
 * It never changes once it is read, so any thread may look at it. It is shared and freed on its
 * dictionary's thread. */
#ifndef WEIR_ENGINE_ACCESS_POLICY_H
#define WEIR_ENGINE_ACCESS_POLICY_H

#include "rdf/load.h"
#include "rdf/vocab.h"
#include "sparql/algebra.h"

/* The agent of a client that names none. */
#define ANONYMOUS_AGENT NS_WEIR "anonymous"

enum {
  POLICY_BYTES_MAX = 4 << 20,
  POLICY_QUERIES_MAX = 1000,
  POLICY_DEPTH_MAX = 20,
  AGENT_IRI_MAX = 255
};

typedef enum { MAY_READ = 1, MAY_CREATE = 2, MAY_DELETE = 4 } Privilege;

typedef struct {
  const Term *items; /* in order of their ids */
  size_t count;
} TermSet;

static inline bool termset_has(const TermSet *set, Term term) {
  size_t first = 0;
  for (size_t end = set->count; first < end;) {
    size_t middle = first + (end - first) / 2;
    if (set->items[middle] == term)
      return true;
    if (set->items[middle] < term)
      first = middle + 1;
    else
      end = middle;
  }
  return false;
}

typedef enum {
  CONDITION_ALL, /* of its parts; so are the next two */
  CONDITION_ANY,
  CONDITION_NONE,
  CONDITION_SUBJECT, /* is among its terms; so are the next two */
  CONDITION_PREDICATE,
  CONDITION_OBJECT,
  CONDITION_SUBJECT_CLASS, /* has an rdf:type among its terms; so has the next */
  CONDITION_OBJECT_CLASS
} ConditionKind;

/* About one triple. */
typedef struct Condition {
  ConditionKind kind;
  TermSet terms;
  const struct Condition *parts;
  size_t part_count;
} Condition;

/* An agent is in it if it is among `agents` and one of the queries holds. Either may be empty, and
 * then does not count. */
typedef struct {
  TermSet agents;
  const uint32_t *queries; /* among the policy's */
  size_t query_count;
} AccessSpace;

/* What a preference grants, or what it denies. */
typedef struct {
  bool is_denial;
  unsigned privileges;
  double priority;
  TermSet graphs, streams; /* with neither, it holds everywhere */
  Condition condition;
  const AccessSpace *spaces;
  size_t space_count;
} Preference;

typedef struct {
  Dict *dict;
  Arena arena;
  VEC(Preference) preferences; /* the first that covers a triple decides on it */
  VEC(const char *) queries;   /* ASKs about ?agent */
  TermSet classes;             /* that conditions name */
  TermSet asked;               /* the predicates that the queries may read */
  bool asks_any_predicate;
  Term type, anyone, anyone_named, anonymous;
  Term own_streams[2]; /* the engine's, which tell of other streams */

  VEC(Term) terms; /* all that it holds */
  bool is_retained;
  size_t sharers; /* owners beyond the first */
} Policy;

/* On success the caller owns *out. Its terms are made in `dict`, and are not retained. */
WeirStatus policy_read(const WeirSource *source, WeirSyntax syntax, Dict *dict, Policy **out,
                       WeirError *error);

/* Makes it outlast the sweeps of a shared dictionary. */
void policy_retain(Policy *policy);

/* Both accept NULL. */
Policy *policy_share(Policy *policy);
void policy_free(Policy *policy);

/* Parses an ASK with the agent's IRI in place of ?agent. */
WeirStatus policy_parse_query(const char *text, const char *agent, Dict *dict, Script **out,
                              WeirError *error);

/* The text itself, unless it is "weir:anonymous". */
const char *agent_expand(const char *text);

/* Returns NULL, or why the text cannot name an agent. */
const char *agent_refusal(const char *iri);

#endif
