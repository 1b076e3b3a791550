/* Changes of the store, as input of the network.
 *
 * Joins probe the store and keep no copy of it, so they must see each change on its own, against
 * the store as it is at that moment. A change costs one look-up for each shape of pattern in use:
 * a shape says which of the four positions hold a constant. */
#include "rete/network.h"

static unsigned shape_of(const Quad *pattern) {
  return (pattern->s ? BOUND_S : 0) | (pattern->p ? BOUND_P : 0) | (pattern->o ? BOUND_O : 0) |
         (pattern->g ? BOUND_G : 0);
}

void network_watch(Network *network, QuadWatch *watch) {
  const Quad *pattern = &watch->pattern;
  const Term key[] = {pattern->s, pattern->p, pattern->o, pattern->g};
  bool created = false;
  Targets *watchers =
      table_payload(&network->watches, table_insert(&network->watches, key, &created));
  VEC_PUSH(*watchers, watch);
  network->watches_of_shape[shape_of(pattern)]++;
  network->watched_shapes |= 1U << shape_of(pattern);
}

void network_unwatch(Network *network, QuadWatch *watch) {
  const Quad *pattern = &watch->pattern;
  const Term key[] = {pattern->s, pattern->p, pattern->o, pattern->g};
  uint32_t id = table_find(&network->watches, key);
  Targets *watchers = table_payload(&network->watches, id);
  VEC_REMOVE(*watchers, watch);
  if (!watchers->count) {
    VEC_FREE(*watchers);
    table_remove(&network->watches, id);
  }
  if (!--network->watches_of_shape[shape_of(pattern)])
    network->watched_shapes &= ~(1U << shape_of(pattern));
}

/* Returns how many lists of watchers it put in `found`. */
static size_t find_watchers(const Network *network, const Quad *quad,
                            const Targets *found[QUAD_SHAPES]) {
  size_t count = 0;
  for (unsigned shapes = network->watched_shapes; shapes; shapes &= shapes - 1) {
    int shape = __builtin_ctz(shapes);
    if (!(shape & BOUND_G) && quad->g == TERM_DEFAULT_GRAPH)
      continue;
    const Term key[] = {shape & BOUND_S ? quad->s : 0, shape & BOUND_P ? quad->p : 0,
                        shape & BOUND_O ? quad->o : 0, shape & BOUND_G ? quad->g : 0};
    uint32_t id = table_find(&network->watches, key);
    if (id)
      found[count++] = table_payload(&network->watches, id);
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

static void undo_insert(void *network, const uint64_t *words) {
  network_remove(network, &(Quad){words[0], words[1], words[2], words[3]});
}

static void undo_remove(void *network, const uint64_t *words) {
  network_insert(network, &(Quad){words[0], words[1], words[2], words[3]});
}

static void log_change(Network *network, UndoStep step, const Quad *quad) {
  if (network->undo.is_on)
    words_copy(undo_add(&network->undo, step, network, 4),
               (const Term[]){quad->s, quad->p, quad->o, quad->g}, 4);
}

bool network_insert(Network *network, const Quad *quad) {
  if (!store_insert(network->store, quad))
    return false;
  const Targets *found[QUAD_SHAPES];
  tell(found, find_watchers(network, quad, found), quad, 1);
  log_change(network, undo_insert, quad);
  return true;
}

bool network_remove(Network *network, const Quad *quad) {
  const Targets *found[QUAD_SHAPES];
  size_t count = find_watchers(network, quad, found);
  if (count && !store_contains(network->store, quad))
    return false;
  tell(found, count, quad, -1);
  if (!store_remove(network->store, quad))
    return false;
  log_change(network, undo_remove, quad);
  return true;
}
