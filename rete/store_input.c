/* Changes of the store, as input of the network.
 *
 * Joins probe the store and keep no copy of it, so they must see each change on its own, against
 * the store as it is at that moment. A change costs one look-up for each shape of pattern in use:
 * a shape says which of the four positions hold a constant. */
#include "rete/lens.h"

static unsigned shape_of(const Quad *pattern) {
  return (pattern->s ? BOUND_S : 0) | (pattern->p ? BOUND_P : 0) | (pattern->o ? BOUND_O : 0) |
         (pattern->g ? BOUND_G : 0);
}

static void watches_add(Watches *watches, QuadWatch *watch) {
  const Quad *pattern = &watch->pattern;
  const Term key[] = {pattern->s, pattern->p, pattern->o, pattern->g};
  bool created = false;
  Targets *watchers =
      table_payload(&watches->by_pattern, table_insert(&watches->by_pattern, key, &created));
  VEC_PUSH(*watchers, watch);
  watches->of_shape[shape_of(pattern)]++;
  watches->shapes |= 1U << shape_of(pattern);
}

static void watches_remove(Watches *watches, QuadWatch *watch) {
  const Quad *pattern = &watch->pattern;
  const Term key[] = {pattern->s, pattern->p, pattern->o, pattern->g};
  uint32_t id = table_find(&watches->by_pattern, key);
  Targets *watchers = table_payload(&watches->by_pattern, id);
  VEC_REMOVE(*watchers, watch);
  if (!watchers->count) {
    VEC_FREE(*watchers);
    table_remove(&watches->by_pattern, id);
  }
  if (!--watches->of_shape[shape_of(pattern)])
    watches->shapes &= ~(1U << shape_of(pattern));
}

void network_watch(Network *network, QuadWatch *watch) {
  watches_add(&network->watches, watch);
}

void network_unwatch(Network *network, QuadWatch *watch) {
  watches_remove(&network->watches, watch);
}

const Store *node_store(Node *node, Term predicate) {
  if (!node->lens)
    return node->network->store;
  node->lens->want(node->lens, predicate);
  return node->lens->store;
}

void node_watch(Node *node, QuadWatch *watch) {
  node_store(node, watch->pattern.p);
  watches_add(node->lens ? &node->lens->watches : &node->network->watches, watch);
}

void node_unwatch(Node *node, QuadWatch *watch) {
  watches_remove(node->lens ? &node->lens->watches : &node->network->watches, watch);
}

/* Returns how many lists of watchers it put in `found`. */
static size_t find_watchers(const Watches *watches, const Quad *quad,
                            const Targets *found[QUAD_SHAPES]) {
  size_t count = 0;
  for (unsigned shapes = watches->shapes; shapes; shapes &= shapes - 1) {
    int shape = __builtin_ctz(shapes);
    if (!(shape & BOUND_G) && quad->g == TERM_DEFAULT_GRAPH)
      continue;
    const Term key[] = {shape & BOUND_S ? quad->s : 0, shape & BOUND_P ? quad->p : 0,
                        shape & BOUND_O ? quad->o : 0, shape & BOUND_G ? quad->g : 0};
    uint32_t id = table_find(&watches->by_pattern, key);
    if (id)
      found[count++] = table_payload(&watches->by_pattern, id);
  }
  return count;
}

static void tell(const Targets **found, size_t count, const Quad *quad, int64_t weight) {
  for (size_t i = 0; i < count; i++) {
    VEC_EACH (target, *found[i]) {
      QuadWatch *watch = *target;
      watch->changed(watch, quad, weight);
    }
  }
}

ALWAYS_INLINE bool insert(Store *store, const Watches *watches, const Quad *quad) {
  if (!store_insert(store, quad))
    return false;
  const Targets *found[QUAD_SHAPES];
  tell(found, find_watchers(watches, quad, found), quad, 1);
  return true;
}

ALWAYS_INLINE bool remove_quad(Store *store, const Watches *watches, const Quad *quad) {
  const Targets *found[QUAD_SHAPES];
  size_t count = find_watchers(watches, quad, found);
  if (count && !store_contains(store, quad))
    return false;
  tell(found, count, quad, -1);
  return store_remove(store, quad);
}

static void log_change(Undo *undo, UndoStep step, void *object, const Quad *quad) {
  if (undo->is_on)
    words_copy(undo_add(undo, step, object, 4), (const Term[]){quad->s, quad->p, quad->o, quad->g},
               4);
}

static void undo_insert(void *network, const uint64_t *words) {
  network_remove(network, &(Quad){words[0], words[1], words[2], words[3]});
}

static void undo_remove(void *network, const uint64_t *words) {
  network_insert(network, &(Quad){words[0], words[1], words[2], words[3]});
}

bool network_insert(Network *network, const Quad *quad) {
  if (!insert(network->store, &network->watches, quad))
    return false;
  log_change(&network->undo, undo_insert, network, quad);
  return true;
}

bool network_remove(Network *network, const Quad *quad) {
  if (!remove_quad(network->store, &network->watches, quad))
    return false;
  log_change(&network->undo, undo_remove, network, quad);
  return true;
}

static void undo_lens_insert(void *lens, const uint64_t *words) {
  lens_remove(lens, &(Quad){words[0], words[1], words[2], words[3]});
}

static void undo_lens_remove(void *lens, const uint64_t *words) {
  lens_insert(lens, &(Quad){words[0], words[1], words[2], words[3]});
}

bool lens_insert(Lens *lens, const Quad *quad) {
  if (!insert(lens->store, &lens->watches, quad))
    return false;
  log_change(&lens->network->undo, undo_lens_insert, lens, quad);
  return true;
}

bool lens_remove(Lens *lens, const Quad *quad) {
  if (!remove_quad(lens->store, &lens->watches, quad))
    return false;
  log_change(&lens->network->undo, undo_lens_remove, lens, quad);
  return true;
}
