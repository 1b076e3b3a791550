/* Changing the store, and the lives of its snapshots.
 *
 * A snapshot retains no term when it is made. A quad that leaves the store hands its references
 * to a live snapshot that has it, if there is one. So a snapshot holds on to at most its own
 * contents, however long it lives and however much the store changes. */
#include <assert.h>

#include "base/memory.h"
#include "store/indexes.h"

Store *store_new(Dict *dict) {
  Store *store = MEM_NEW(Store);
  store->dict = dict;
  for (Index index = 0; index < INDEX_COUNT; index++)
    store->trees[index].arity = index < INDEX_SPGO ? 3 : KEY_COLUMNS;
  return store;
}

/* Gives up the references that a quad had in the store or in a snapshot. */
static inline void let_go(Store *origin, const Quad *quad) {
  if (!origin->dict)
    return;
  Term terms[KEY_COLUMNS] = {quad->s, quad->p, quad->o, quad->g};
  for (Store *snapshot = origin->snapshots; snapshot; snapshot = snapshot->snapshots) {
    if (!store_contains(snapshot, quad))
      continue;
    bool is_new;
    table_insert(&snapshot->kept, terms, &is_new);
    if (is_new)
      return;
    break;
  }
  terms_release(origin->dict, terms, KEY_COLUMNS);
}

static bool let_go_visit(void *origin, const Quad *quad) {
  let_go(origin, quad);
  return true;
}

static void free_indexes(Store *store) {
  for (Index index = 0; index < INDEX_COUNT; index++)
    tree_free(&store->trees[index]);
  mem_free(store->hints.slots);
  mem_free(store);
}

static void free_snapshot(Store *snapshot) {
  Store **link = &snapshot->origin->snapshots;
  while (*link != snapshot)
    link = &(*link)->snapshots;
  *link = snapshot->snapshots;
  TABLE_EACH (id, &snapshot->kept) {
    const Term *terms = table_key(&snapshot->kept, id);
    let_go(snapshot->origin, &(Quad){terms[0], terms[1], terms[2], terms[3]});
  }
  table_free(&snapshot->kept);
  free_indexes(snapshot);
}

void store_free(Store *store) {
  if (!store || store->shows) {
    mem_free(store);
    return;
  }
  Store *origin = store->origin ? store->origin : store;
  if (store == origin)
    origin->is_freed = true;
  else
    free_snapshot(store);
  if (!origin->is_freed || origin->snapshots)
    return;
  if (origin->dict) {
    store_scan(origin, &(Quad){.g = TERM_DEFAULT_GRAPH}, let_go_visit, origin);
    store_scan(origin, &(Quad){0}, let_go_visit, origin);
  }
  free_indexes(origin);
}

static Store *share_indexes(const Store *store) {
  assert(!store->shows);
  Store *copy = store_new(store->dict);
  for (Index index = 0; index < INDEX_COUNT; index++)
    copy->trees[index] = tree_share(&store->trees[index]);
  return copy;
}

Store *store_fork(const Store *store) {
  assert(!store->dict);
  return share_indexes(store);
}

Store *store_snapshot(Store *store) {
  Store *snapshot = share_indexes(store);
  snapshot->origin = store->origin ? store->origin : store;
  snapshot->snapshots = snapshot->origin->snapshots;
  snapshot->origin->snapshots = snapshot;
  table_init(&snapshot->kept, KEY_COLUMNS, 0);
  return snapshot;
}

/* All the indexes of a family hold the same quads, so only the first can be left unchanged. */
static inline bool change_indexes(Store *store, const Quad *quad,
                                  bool (*change)(Tree *tree, const Key *key)) {
  assert(!store->origin && quad->s && quad->p && quad->o && quad->g);
  for (Index index = family_first(quad->g); index < family_end(quad->g); index++) {
    Key key = index_key(index, quad);
    if (!change(&store->trees[index], &key))
      return false;
  }
  return true;
}

bool store_insert(Store *store, const Quad *quad) {
  if (!change_indexes(store, quad, tree_insert))
    return false;
  quad_retain(store, quad);
  hints_fit(&store->hints, store_count(store));
  return true;
}

bool store_remove(Store *store, const Quad *quad) {
  if (!change_indexes(store, quad, tree_remove))
    return false;
  let_go(store, quad);
  return true;
}

Store *store_restrict(const Store *store, StoreFilter shows, void *data) {
  assert(!store->shows);
  Store *part = MEM_NEW(Store);
  for (Index index = 0; index < INDEX_COUNT; index++)
    part->trees[index] = store->trees[index];
  part->shows = shows;
  part->shows_data = data;
  return part;
}

static bool count_quad(void *count, const Quad *quad) {
  (void)quad;
  ++*(size_t *)count;
  return true;
}

static size_t count_shown(const Store *store) {
  size_t count = 0;
  store_scan(store, &(Quad){.g = TERM_DEFAULT_GRAPH}, count_quad, &count);
  store_scan(store, &(Quad){0}, count_quad, &count);
  return count;
}

size_t store_count(const Store *store) {
  if (UNLIKELY(store->shows != NULL))
    return count_shown(store);
  return store->trees[INDEX_SPO].count + store->trees[INDEX_SPGO].count;
}

size_t store_bytes(const Store *store) {
  size_t bytes = sizeof *store + store->hints.count * sizeof(Hint);
  for (Index index = 0; index < INDEX_COUNT; index++)
    bytes += tree_bytes(&store->trees[index]);
  return bytes;
}
