/* One index: a B+tree of keys whose nodes are copied before a change if a snapshot shares them.
 *
 * All leaves are at one depth. Child i of a branch holds the keys above bounds[i - 1], up to and
 * including bounds[i]; the last child has no bound of its own. Every node but the root is at
 * least a quarter full, and branches know the size of each child, so ranks cost one descent. */
#ifndef WEIR_STORE_TREE_H
#define WEIR_STORE_TREE_H

#include "store/leaf.h"

enum { BRANCH_CHILDREN = 48 };

/* The arrays have room for the one child too many that makes a branch split. */
typedef struct {
  Node node;
  Node *children[BRANCH_CHILDREN + 1];
  Key bounds[BRANCH_CHILDREN + 1];
  size_t sizes[BRANCH_CHILDREN + 1];
} Branch;

/* Set `arity`, and leave the rest zero. */
typedef struct {
  Node *root; /* NULL until the first key */
  size_t count;
  uint64_t version; /* changes whenever a leaf is freed or replaced */
  unsigned height;  /* levels of branches */
  unsigned arity;   /* columns in use: 3 or 4 */
} Tree;

/* Another tree with the same nodes. Sharing, changing and freeing belong to one thread. */
Tree tree_share(const Tree *tree);
void tree_free(Tree *tree);
size_t tree_bytes(const Tree *tree);

/* Both return whether the tree changed. */
bool tree_insert(Tree *tree, const Key *key);
bool tree_remove(Tree *tree, const Key *key);

/* Replaces the keys with the `count` that `next` gives, which are distinct and ascending. The old
 * ones may be read until the last call of it. */
void tree_rebuild(Tree *tree, size_t count, void (*next)(void *data, Key *out, unsigned count),
                  void *data);

/* The number of keys less than `key`, and the key with so many below it. */
size_t tree_rank(const Tree *tree, const Key *key);
Key tree_key_at(const Tree *tree, size_t rank);

/* A place in a tree, until the tree changes. `row` may be just past the leaf's last. */
typedef struct {
  const Leaf *leaf;
  unsigned row;
} TreePlace;

static inline unsigned branch_search(const Branch *branch, const Key *key) {
  const Key *bounds = branch->bounds;
  unsigned found;
  if (key_is_short(key))
    LOWER_BOUND(found, branch->node.count - 1, i,
                pair_less(bounds[i].at[0], bounds[i].at[1], key->at[0], key->at[1]));
  else
    LOWER_BOUND(found, branch->node.count - 1, i, key_less(&bounds[i], key));
  return found;
}

/* Where `key` is or would be, in a tree that has a root. */
static inline TreePlace tree_seek(const Tree *tree, const Key *key) {
  const Node *node = tree->root;
  for (unsigned level = tree->height; level; level--)
    node = ((const Branch *)node)->children[branch_search((const Branch *)node, key)];
  return (TreePlace){(const Leaf *)node, leaf_search((const Leaf *)node, key)};
}

/* Moves to the start of the next leaf; false if there is none. */
bool tree_next_leaf(const Tree *tree, TreePlace *place);

/* Reads the key at the place and steps past it; false at the end. */
ALWAYS_INLINE bool tree_read(const Tree *tree, TreePlace *place, Key *out) {
  if (place->row == place->leaf->node.count && !tree_next_leaf(tree, place))
    return false;
  *out = leaf_key(place->leaf, place->row++);
  return true;
}

#endif
