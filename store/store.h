/* The quad store: a set of quads, indexed so that any pattern is a short scan.
 *
 * The store holds a reference to each term of each quad. A named graph exists while it has a
 * quad. One thread reads and changes a store; snapshots of it may be read on any. */
#ifndef WEIR_STORE_STORE_H
#define WEIR_STORE_STORE_H

#include "rdf/dict.h"

typedef struct Store Store;

/* With no dictionary it holds no references: its terms must outlive it. */
Store *store_new(Dict *dict);
void store_free(Store *store);

/* Both return whether the store changed. */
bool store_insert(Store *store, const Quad *quad);
bool store_remove(Store *store, const Quad *quad);

/* Much faster than one at a time. May reorder `quads`, which may hold repeats. */
void store_insert_all(Store *store, Quad *quads, size_t count);

/* A read-only store with the present contents, in constant time. Make it, and free it with
 * store_free, on the store's own thread. Its terms stay valid until then. */
Store *store_snapshot(Store *store);

/* A store that starts with the same contents, in constant time, and changes on its own. Only for
 * a store with no dictionary. */
Store *store_fork(const Store *store);

/* A read-only store that has only the quads for which `shows` is true. It lasts until `store` is
 * changed or freed, and any thread may make and free it. Counting its quads and finding its graphs
 * take a scan; its estimates count hidden quads too. */
typedef bool (*StoreFilter)(void *data, const Quad *quad);
Store *store_restrict(const Store *store, StoreFilter shows, void *data);

bool store_contains(const Store *store, const Quad *quad);
size_t store_count(const Store *store);
size_t store_bytes(const Store *store); /* of all indexes, the dictionary aside */

/* In a pattern, 0 matches any term. A `g` of 0 matches every named graph, but not the default. */

/* Returns false to stop the scan. It may scan the store again, but must not change it. */
typedef bool (*StoreVisit)(void *data, const Quad *quad);

/* Returns false if the visitor stopped it. */
bool store_scan(const Store *store, const Quad *pattern, StoreVisit visit, void *data);

/* The least name of a graph whose id is greater than `after`, or 0. Start with 0. */
Term store_next_graph(const Store *store, Term after);

/* Whether the graph has a quad. */
bool store_has_graph(const Store *store, Term graph);

enum { BOUND_S = 1, BOUND_P = 2, BOUND_O = 4, BOUND_G = 8 };

/* About how many quads one scan will find, when the positions in `bound` that are 0 in the
 * pattern will hold terms that are not known yet. Takes microseconds. */
double store_estimate(const Store *store, const Quad *pattern, unsigned bound);

#endif
