/* An AVL tree in one array. Node 0 is the empty tree, with no height and no weight. */
#include "base/multiset.h"

#include <assert.h>

#include "base/memory.h"
#include "base/table.h"

typedef struct {
  uint32_t child[2];
  int64_t height;
  int64_t weight, total; /* of the item, and of the subtree */
  uint64_t item[];
} Node;

typedef struct {
  Multiset *set;
  const MultisetType *type;
  const uint64_t *item;
  int64_t weight, new_weight;
} Change;

static size_t node_words(const MultisetType *type) {
  return sizeof(Node) / sizeof(uint64_t) + type->item_words;
}

static Node *node_at(const Multiset *set, const MultisetType *type, uint32_t id) {
  return (Node *)(set->nodes + id * node_words(type));
}

static Node *changed_node(const Change *change, uint32_t id) {
  return node_at(change->set, change->type, id);
}

void multiset_free(Multiset *set) {
  mem_free(set->nodes);
  *set = (Multiset){0};
}

/* Recomputes a node from its children, and returns how much taller its right side is. */
static int64_t refresh(const Change *change, Node *node) {
  const Node *left = changed_node(change, node->child[0]);
  const Node *right = changed_node(change, node->child[1]);
  node->height = 1 + (left->height > right->height ? left->height : right->height);
  node->total = left->total + node->weight + right->total;
  return right->height - left->height;
}

/* Lifts the child on `side` above its parent, and returns it. */
static uint32_t rotate(const Change *change, uint32_t id, int side) {
  Node *node = changed_node(change, id);
  uint32_t lifted_id = node->child[side];
  Node *lifted = changed_node(change, lifted_id);
  node->child[side] = lifted->child[!side];
  lifted->child[!side] = id;
  refresh(change, node);
  refresh(change, lifted);
  return lifted_id;
}

static uint32_t balance(const Change *change, uint32_t id) {
  Node *node = changed_node(change, id);
  int64_t lean = refresh(change, node);
  if (lean >= -1 && lean <= 1)
    return id;
  int side = lean > 0;
  const Node *tall = changed_node(change, node->child[side]);
  if (changed_node(change, tall->child[!side])->height >
      changed_node(change, tall->child[side])->height)
    node->child[side] = rotate(change, node->child[side], !side);
  return rotate(change, id, side);
}

static uint32_t detach_least(const Change *change, uint32_t id, uint32_t *least) {
  Node *node = changed_node(change, id);
  if (!node->child[0]) {
    *least = id;
    return node->child[1];
  }
  node->child[0] = detach_least(change, node->child[0], least);
  return balance(change, id);
}

static uint32_t remove_node(const Change *change, uint32_t id) {
  Node *node = changed_node(change, id);
  uint32_t left = node->child[0];
  uint32_t right = node->child[1];
  node->child[0] = change->set->vacant;
  change->set->vacant = id;
  if (!left || !right)
    return left | right;
  uint32_t heir = 0;
  right = detach_least(change, right, &heir);
  changed_node(change, heir)->child[0] = left;
  changed_node(change, heir)->child[1] = right;
  return balance(change, heir);
}

static uint32_t add_node(Change *change) {
  Multiset *set = change->set;
  uint32_t id = set->vacant ? set->vacant : ++set->highest;
  Node *node = changed_node(change, id);
  if (set->vacant)
    set->vacant = node->child[0];
  *node = (Node){.height = 1, .weight = change->weight, .total = change->weight};
  words_copy(node->item, change->item, change->type->item_words);
  change->new_weight = change->weight;
  return id;
}

static uint32_t apply(Change *change, uint32_t id) {
  if (!id)
    return add_node(change);
  Node *node = changed_node(change, id);
  int order = change->type->compare(change->item, node->item, change->type->context);
  node->total += change->weight;
  if (!order) {
    change->new_weight = node->weight += change->weight;
    return node->weight ? id : remove_node(change, id);
  }
  uint32_t *child = &node->child[order > 0];
  int64_t height = changed_node(change, *child)->height;
  *child = apply(change, *child);
  return changed_node(change, *child)->height == height ? id : balance(change, id);
}

int64_t multiset_add(Multiset *set, const MultisetType *type, const uint64_t *item,
                     int64_t weight) {
  if (!set->vacant && set->highest + 1 >= set->capacity) {
    set->capacity += set->capacity / 2 + 3;
    set->nodes = mem_resize(set->nodes, set->capacity, node_words(type) * sizeof(uint64_t));
    *node_at(set, type, 0) = (Node){0};
  }
  Change change = {set, type, item, weight, 0};
  set->root = apply(&change, set->root);
  assert(change.new_weight >= 0);
  return change.new_weight;
}

int64_t multiset_total(const Multiset *set, const MultisetType *type) {
  return set->root ? node_at(set, type, set->root)->total : 0;
}

int64_t multiset_rank(const Multiset *set, const MultisetType *type, const uint64_t *item,
                      int64_t *weight) {
  int64_t rank = 0;
  int64_t own = 0;
  for (uint32_t id = set->root; id && !own;) {
    const Node *node = node_at(set, type, id);
    int order = type->compare(item, node->item, type->context);
    if (order >= 0)
      rank += node_at(set, type, node->child[0])->total + (order ? node->weight : 0);
    own = order ? 0 : node->weight;
    id = node->child[order > 0];
  }
  if (weight)
    *weight = own;
  return rank;
}

const uint64_t *multiset_select(const Multiset *set, const MultisetType *type, int64_t rank,
                                int64_t *copies) {
  for (uint32_t id = set->root; id;) {
    const Node *node = node_at(set, type, id);
    int64_t before = node_at(set, type, node->child[0])->total;
    if (rank < before) {
      id = node->child[0];
    } else if (rank - before >= node->weight) {
      rank -= before + node->weight;
      id = node->child[1];
    } else {
      if (copies)
        *copies = before + node->weight - rank;
      return node->item;
    }
  }
  return NULL;
}

static void visit_subtree(const Multiset *set, const MultisetType *type, uint32_t id,
                          MultisetVisit visit, void *data) {
  while (id) {
    const Node *node = node_at(set, type, id);
    visit_subtree(set, type, node->child[0], visit, data);
    visit(data, node->item, node->weight);
    id = node->child[1];
  }
}

void multiset_each(const Multiset *set, const MultisetType *type, MultisetVisit visit, void *data) {
  visit_subtree(set, type, set->root, visit, data);
}
