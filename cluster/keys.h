/* The search for a variable by whose values a statement's work can be divided.
 *
 * A partition runs the whole statement, with a filter that keeps the solutions whose key it owns.
 * That is right for any variable that every solution binds and every group keeps. What makes it
 * pay is the routes: they say which events can matter to which keys, and so which need not be sent.
 * Nothing is assumed of the data. An event may have several keys, and a subject several events. */
#ifndef WEIR_CLUSTER_KEYS_H
#define WEIR_CLUSTER_KEYS_H

#include "cluster/uses.h"
#include "weir/engine.h"

enum { HOPS_MAX = 3 };

/* A step through static data, in the default graph. */
typedef struct {
  Term predicate;
  bool is_forward; /* from subject to object */
} Hop;

typedef enum { BY_NAME, BY_SUBJECT, BY_OBJECT, TO_ALL } RouteKind;

/* An event's name, or each of its triples that have this predicate, leads to keys. */
typedef struct {
  Term stream, predicate; /* a predicate of 0 is any */
  RouteKind kind;
  Hop hops[HOPS_MAX];
  size_t hop_count;
} KeyRoute;

typedef VEC(KeyRoute) KeyRoutes;

bool routes_have(const KeyRoutes *routes, const KeyRoute *route);
void routes_add_new(KeyRoutes *routes, const KeyRoute *route);

typedef struct {
  Var var;
  bool is_partial;  /* a group spans partitions, so they give partial aggregates */
  KeyRoutes routes; /* owned */
} Key;

/* `state` is what rules write. Each quad of it that the statement reads or writes has the key as
 * its subject. Without `may_hop`, no route passes through the store. Returns NULL, or why there is
 * no key, as the end of a sentence about the statement. */
const char *key_find(const WeirStatement *statement, const Uses *uses, const QuadClasses *state,
                     bool may_hop, Key *out);

/* The GROUP that a query's result is made of, with only filters and bindings above it; or NULL. */
Op *query_top_group(const Statement *query);

/* The operator above which the filter goes, as the place that points to it. */
Op **key_filter_place(Statement *statement, Var key, bool is_partial);

/* From 0 to `count` - 1, and the same on every machine. */
unsigned key_partition(Term value, unsigned count);

/* Rules may emit while they are registered, a replacement takes windows over, and a database brings
 * them back. */
bool windows_have_had_events(const WeirStatement *statement);

#endif
