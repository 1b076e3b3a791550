/* Adding many quads at once: sort them, and build each index afresh from its bottom. */
#include "base/memory.h"
#include "store/indexes.h"
#include "store/quad_sort.h"

enum {
  BULK_QUADS_MIN = 64,
  REBUILD_RATIO = 12 /* one insertion costs about as much as copying this many keys */
};

/* An index's old keys, and new ones that it lacks, in one ascending run. */
typedef struct {
  Index index;
  const Tree *tree;
  TreePlace place;
  Key old;
  bool has_old;
  const Quad *next, *end;
} Merge;

static void merge_next(void *data, Key *out, unsigned count) {
  Merge *merge = data;
  for (unsigned i = 0; i < count; i++) {
    if (merge->next < merge->end) {
      out[i] = index_key(merge->index, merge->next);
      if (!merge->has_old || key_less(&out[i], &merge->old)) {
        merge->next++;
        continue;
      }
    }
    out[i] = merge->old;
    merge->has_old = tree_read(merge->tree, &merge->place, &merge->old);
  }
}

static void add_sorted(Tree *tree, Index index, const Quad *quads, size_t count) {
  if (count < tree->count / REBUILD_RATIO) {
    for (size_t i = 0; i < count; i++) {
      Key key = index_key(index, &quads[i]);
      tree_insert(tree, &key);
    }
    return;
  }
  Merge merge = {.index = index, .tree = tree, .next = quads, .end = quads + count};
  if (tree->count) {
    merge.place = tree_seek(tree, &(Key){0});
    merge.has_old = tree_read(tree, &merge.place, &merge.old);
  }
  tree_rebuild(tree, tree->count + count, merge_next, &merge);
}

/* Of sorted quads, keeps and retains those that are new. Returns how many. */
static size_t keep_new(const Store *store, Quad *quads, size_t count) {
  bool was_empty = !store->trees[family_first(quads[0].g)].count;
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    if ((kept && !memcmp(&quads[i], &quads[kept - 1], sizeof *quads)) ||
        (!was_empty && store_contains(store, &quads[i])))
      continue;
    quad_retain(store, &quads[i]);
    quads[kept++] = quads[i];
  }
  return kept;
}

/* The quads are all of the default graph, or all of named graphs. */
static void add_family(Store *store, Quad *quads, size_t count) {
  if (count < BULK_QUADS_MIN) {
    for (size_t i = 0; i < count; i++)
      store_insert(store, &quads[i]);
    return;
  }
  Index first = family_first(quads[0].g), end = family_end(quads[0].g);
  Quad *scratch = mem_resize(NULL, count, sizeof *scratch);
  quads_sort(quads, scratch, count, index_positions[first], store->trees[first].arity);
  count = keep_new(store, quads, count);
  for (Index index = first; count && index < end; index++) {
    if (index != first)
      quads_sort(quads, scratch, count, index_positions[index], 1);
    add_sorted(&store->trees[index], index, quads, count);
  }
  mem_free(scratch);
}

void store_insert_all(Store *store, Quad *quads, size_t count) {
  if (!count)
    return;
  size_t defaults = 0;
  for (size_t i = 0; i < count; i++) {
    if (quads[i].g != TERM_DEFAULT_GRAPH)
      continue;
    Quad quad = quads[i];
    quads[i] = quads[defaults];
    quads[defaults++] = quad;
  }
  add_family(store, quads, defaults);
  add_family(store, quads + defaults, count - defaults);
  hints_fit(&store->hints, store_count(store));
}
