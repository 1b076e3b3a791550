#include "store/tree.h"

#include "base/memory.h"

enum {
  HEIGHT_MAX = 16,
  PLAIN_TREE_KEYS = 1 << 15, /* a smaller tree fits the cache as it is, so it is not packed */
  BUILT_PLAIN_ROWS = LEAF_PLAIN_ROWS * 3 / 4
};

/* The way down to a leaf, with no node on it shared. */
typedef struct {
  Branch *branches[HEIGHT_MAX];
  unsigned children[HEIGHT_MAX];
  Node **leaf;
} Trail;

/* A node with what its parent records of it. */
typedef struct {
  Node *node;
  Key bound;
  size_t size;
} Child;

static Child branch_get(const Branch *branch, unsigned at) {
  return (Child){branch->children[at], branch->bounds[at], branch->sizes[at]};
}

static void branch_set(Branch *branch, unsigned at, const Child *child) {
  branch->children[at] = child->node;
  branch->bounds[at] = child->bound;
  branch->sizes[at] = child->size;
}

/* Puts `added` children in the place of `removed` ones. The last takes over the old bound. */
static void branch_splice(Branch *branch, unsigned at, unsigned removed, Child *children,
                          unsigned added) {
  children[added - 1].bound = branch->bounds[at + removed - 1];
  size_t later = branch->node.count - at - removed;
  memmove(branch->children + at + added, branch->children + at + removed, later * sizeof(Node *));
  memmove(branch->bounds + at + added, branch->bounds + at + removed, later * sizeof(Key));
  memmove(branch->sizes + at + added, branch->sizes + at + removed, later * sizeof(size_t));
  for (unsigned i = 0; i < added; i++)
    branch_set(branch, at + i, &children[i]);
  branch->node.count = (uint16_t)(branch->node.count + added - removed);
}

static Child make_branch(const Child *children, unsigned count) {
  Branch *branch = MEM_NEW(Branch);
  branch->node = (Node){1, (uint16_t)count};
  Child made = {&branch->node, children[count - 1].bound, 0};
  for (unsigned i = 0; i < count; i++) {
    branch_set(branch, i, &children[i]);
    made.size += children[i].size;
  }
  return made;
}

static Child make_leaf(const Key *keys, unsigned count, unsigned arity, LeafFormat format) {
  return (Child){&leaf_new(keys, count, arity, format)->node, keys[count - 1], count};
}

/* The size of part `part` when `total` things are dealt evenly into `parts`. */
static unsigned share_of(size_t total, size_t parts, size_t part) {
  return (unsigned)(total / parts + (part < total % parts));
}

static void release(Node *node, unsigned level) {
  if (--node->owners)
    return;
  for (unsigned i = 0; level && i < node->count; i++)
    release(((Branch *)node)->children[i], level - 1);
  mem_free(node);
}

static Node *unshare(Node *node, unsigned level) {
  node->owners--;
  if (!level)
    return &leaf_copy((Leaf *)node)->node;
  Branch *copy = memcpy(mem_alloc(sizeof *copy), node, sizeof *copy);
  copy->node.owners = 1;
  for (unsigned i = 0; i < copy->node.count; i++)
    copy->children[i]->owners++;
  return &copy->node;
}

Tree tree_share(const Tree *tree) {
  if (tree->root)
    tree->root->owners++;
  return *tree;
}

void tree_free(Tree *tree) {
  if (tree->root)
    release(tree->root, tree->height);
  *tree = (Tree){.version = tree->version + 1, .arity = tree->arity};
}

static size_t node_bytes(const Node *node, unsigned level) {
  if (!level)
    return leaf_bytes((const Leaf *)node);
  size_t bytes = sizeof(Branch);
  for (unsigned i = 0; i < node->count; i++)
    bytes += node_bytes(((const Branch *)node)->children[i], level - 1);
  return bytes;
}

size_t tree_bytes(const Tree *tree) {
  return tree->root ? node_bytes(tree->root, tree->height) : 0;
}

/* Returns the key's row in the leaf, and sets whether it is there. */
static inline unsigned descend(Tree *tree, const Key *key, Trail *trail, bool *is_present) {
  Node **slot = &tree->root;
  for (unsigned level = tree->height;; level--) {
    if (UNLIKELY((*slot)->owners > 1)) {
      *slot = unshare(*slot, level);
      tree->version++;
    }
    if (!level)
      break;
    Branch *branch = trail->branches[level - 1] = (Branch *)*slot;
    trail->children[level - 1] = branch_search(branch, key);
    slot = &branch->children[trail->children[level - 1]];
  }
  trail->leaf = slot;
  const Leaf *leaf = (const Leaf *)*slot;
  unsigned row = leaf_search(leaf, key);
  Key found = row < leaf->node.count ? leaf_key(leaf, row) : (Key){0};
  *is_present = key_equal(&found, key);
  return row;
}

/* Deals the contents of `count` neighbours, one or two, into new nodes, and returns how many: two
 * if one would be over three quarters full. The old nodes are released. */
static unsigned deal_leaves(const Tree *tree, const Child *old, unsigned count, Child out[2]) {
  Key keys[2 * LEAF_PACKED_ROWS];
  unsigned total = 0;
  for (unsigned i = 0; i < count; i++) {
    leaf_unpack((const Leaf *)old[i].node, keys + total);
    total += old[i].node->count;
    release(old[i].node, 0);
  }
  bool is_plain = tree->count < PLAIN_TREE_KEYS;
  unsigned limit = is_plain ? LEAF_PLAIN_ROWS : LEAF_PACKED_ROWS;
  unsigned parts = total > limit * 3 / 4 ? 2 : 1;
  for (unsigned part = 0, done = 0; part < parts; done += (unsigned)out[part++].size)
    out[part] = make_leaf(keys + done, share_of(total, parts, part), tree->arity,
                          is_plain ? LEAF_PLAIN : LEAF_ROOMY);
  return parts;
}

static unsigned deal_branches(unsigned level, const Child *old, unsigned count, Child out[2]) {
  Child children[2 * (BRANCH_CHILDREN + 1)];
  unsigned total = 0;
  for (unsigned i = 0; i < count; i++) {
    for (unsigned at = 0; at < old[i].node->count; at++) {
      children[total] = branch_get((const Branch *)old[i].node, at);
      children[total++].node->owners++;
    }
    children[total - 1].bound = old[i].bound;
    release(old[i].node, level);
  }
  unsigned parts = total > BRANCH_CHILDREN * 3 / 4 ? 2 : 1;
  for (unsigned part = 0, done = 0; part < parts; done += out[part++].node->count)
    out[part] = make_branch(children + done, share_of(total, parts, part));
  return parts;
}

static unsigned deal_nodes(Tree *tree, unsigned level, const Child *old, unsigned count,
                           Child out[2]) {
  tree->version++;
  return level ? deal_branches(level, old, count, out) : deal_leaves(tree, old, count, out);
}

/* Deals afresh the node of the trail at `level`, which is not the root, alone or with a neighbour.
 */
static void deal(Tree *tree, const Trail *trail, unsigned level, unsigned count) {
  Branch *parent = trail->branches[level];
  unsigned at = trail->children[level];
  if (count == 2 && at)
    at--;
  Child old[2] = {branch_get(parent, at), branch_get(parent, at + count - 1)}, dealt[2];
  branch_splice(parent, at, count, dealt, deal_nodes(tree, level, old, count, dealt));
}

static void split(Tree *tree, const Trail *trail) {
  for (unsigned level = 0; level < tree->height; level++) {
    deal(tree, trail, level, 1);
    if (trail->branches[level]->node.count <= BRANCH_CHILDREN)
      return;
  }
  Child dealt[2];
  unsigned parts = deal_nodes(tree, tree->height, &(Child){.node = tree->root}, 1, dealt);
  tree->root = parts == 1 ? dealt[0].node : make_branch(dealt, parts).node;
  tree->height += parts - 1;
}

static void merge(Tree *tree, const Trail *trail) {
  deal(tree, trail, 0, 2);
  for (unsigned i = 1; i < tree->height && trail->branches[i - 1]->node.count < BRANCH_CHILDREN / 4;
       i++)
    deal(tree, trail, i, 2);
  if (tree->root->count == 1) {
    Branch *root = (Branch *)tree->root;
    tree->root = root->children[0];
    tree->height--;
    mem_free(root);
  }
}

bool tree_insert(Tree *tree, const Key *key) {
  if (UNLIKELY(!tree->root))
    tree->root = &leaf_new(NULL, 0, tree->arity, LEAF_PLAIN)->node;
  for (;;) {
    Trail trail;
    bool is_present;
    unsigned row = descend(tree, key, &trail, &is_present);
    if (is_present)
      return false;
    Leaf *leaf = (Leaf *)*trail.leaf;
    if (UNLIKELY(leaf->node.count >= leaf->limit)) {
      split(tree, &trail);
      continue;
    }
    uintptr_t address = (uintptr_t)leaf;
    *trail.leaf = &leaf_insert(leaf, row, key)->node;
    tree->version += (uintptr_t)*trail.leaf != address;
    for (unsigned i = 0; i < tree->height; i++)
      trail.branches[i]->sizes[trail.children[i]]++;
    tree->count++;
    return true;
  }
}

bool tree_remove(Tree *tree, const Key *key) {
  if (!tree->count)
    return false;
  Trail trail;
  bool is_present;
  unsigned row = descend(tree, key, &trail, &is_present);
  if (!is_present)
    return false;
  Leaf *leaf = (Leaf *)*trail.leaf;
  leaf_remove(leaf, row);
  for (unsigned i = 0; i < tree->height; i++)
    trail.branches[i]->sizes[trail.children[i]]--;
  tree->count--;
  if (UNLIKELY(leaf->node.count < leaf->limit / 4) && tree->height)
    merge(tree, &trail);
  return true;
}

void tree_rebuild(Tree *tree, size_t count, void (*next)(void *data, Key *out, unsigned count),
                  void *data) {
  if (!count) {
    tree_free(tree);
    return;
  }
  bool is_plain = count < PLAIN_TREE_KEYS;
  /* Short of full, so that the next insertion does not split a leaf. */
  size_t rows = is_plain ? BUILT_PLAIN_ROWS : LEAF_PACKED_ROWS * 7 / 8;
  size_t width = (count + rows - 1) / rows;
  Child *level = mem_zalloc(width, sizeof *level);
  for (size_t i = 0; i < width; i++) {
    Key keys[LEAF_PACKED_ROWS];
    unsigned share = share_of(count, width, i);
    next(data, keys, share);
    level[i] = make_leaf(keys, share, tree->arity, is_plain ? LEAF_PLAIN : LEAF_TIGHT);
  }
  tree_free(tree);
  for (; width > 1; tree->height++) {
    size_t parents = (width + BRANCH_CHILDREN - 1) / BRANCH_CHILDREN;
    for (size_t i = 0, done = 0; i < parents; done += level[i++].node->count)
      level[i] = make_branch(level + done, share_of(width, parents, i));
    width = parents;
  }
  tree->root = level[0].node;
  tree->count = count;
  mem_free(level);
}

size_t tree_rank(const Tree *tree, const Key *key) {
  if (!tree->count)
    return 0;
  size_t rank = 0;
  const Node *node = tree->root;
  for (unsigned level = tree->height; level; level--) {
    const Branch *branch = (const Branch *)node;
    unsigned child = branch_search(branch, key);
    for (unsigned i = 0; i < child; i++)
      rank += branch->sizes[i];
    node = branch->children[child];
  }
  return rank + leaf_search((const Leaf *)node, key);
}

Key tree_key_at(const Tree *tree, size_t rank) {
  const Node *node = tree->root;
  for (unsigned level = tree->height; level; level--) {
    const Branch *branch = (const Branch *)node;
    unsigned child = 0;
    while (rank >= branch->sizes[child])
      rank -= branch->sizes[child++];
    node = branch->children[child];
  }
  return leaf_key((const Leaf *)node, rank);
}

bool tree_next_leaf(const Tree *tree, TreePlace *place) {
  if (!tree->height)
    return false;
  Key key = leaf_key(place->leaf, 0);
  const Node *node = tree->root, *next = NULL;
  unsigned next_level = 0;
  for (unsigned level = tree->height; level; level--) {
    const Branch *branch = (const Branch *)node;
    unsigned child = branch_search(branch, &key);
    if (child + 1 < branch->node.count) {
      next = branch->children[child + 1];
      next_level = level - 1;
    }
    node = branch->children[child];
  }
  if (!next)
    return false;
  for (; next_level; next_level--)
    next = ((const Branch *)next)->children[0];
  *place = (TreePlace){(const Leaf *)next, 0};
  return true;
}
