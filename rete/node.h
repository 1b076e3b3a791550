/* A node of the network: an operator from the changes of its inputs to changes of its own.
 *
 * What a node emits in a pass need not be consolidated, but no prefix of it takes a row's weight
 * below zero. So every operator may take its inputs' rows one at a time.
 *
 * Nodes know columns, never variables. Two nodes with the same digest compute the same thing, and
 * the network keeps one of them. */
#ifndef WEIR_RETE_NODE_H
#define WEIR_RETE_NODE_H

#include "base/arena.h"
#include "rete/rows.h"
#include "sparql/algebra.h"

typedef struct Network Network;
typedef struct Node Node;
typedef struct Lens Lens;

typedef struct {
  const char *name;
  /* Takes what the inputs emitted in this pass. NULL if the node is only written from outside. */
  void (*run)(Node *node);
  /* Appends the sum of all that it has emitted. Called only between passes. */
  void (*contents)(Node *node, Rows *out);
  /* Takes the contents of the inputs, once, as if they had just emitted them. NULL if it keeps
   * nothing of them. */
  void (*prime)(Node *node);
  size_t (*size)(const Node *node); /* rows held; may be NULL */
  void (*free)(Node *node);         /* may be NULL */
} NodeType;

typedef struct {
  uint64_t lasting; /* the same on every run */
  uint64_t exact;   /* covers ids too, so that no choice of text can make two digests collide */
} Digest;

typedef struct {
  int64_t work; /* rows looked at, or emitted, in one pass */
  int64_t held;
} NodeLimits;

#define NODE_UNLIMITED ((NodeLimits){INT64_MAX, INT64_MAX})

typedef VEC(Node *) NodeList;

struct Node {
  const NodeType *type;
  Network *network;
  Rows out; /* of the present pass */
  NodeList inputs, consumers;
  Node *next;      /* among those that wait at its level, and then among those that emitted */
  uint32_t level;  /* greater than that of each input */
  bool is_dirty;   /* waits for its turn in the next pass */
  bool is_broken;  /* passed its limit, and does nothing any more */
  bool is_starved; /* what broke it was the limit on all memory */
  bool is_added;

  NodeLimits limits;
  Lens *lens; /* through which it sees the store and events; NULL if it sees all */
  Digest digest;
  Arena arena;         /* of what never changes after the node is made */
  VEC(Term) constants; /* retained */
  Script *script;      /* shared, if a chain points into its algebra; else NULL */
  const char *label;   /* for plans */
  uint64_t visit;      /* the last walk that came here */
  size_t number;       /* for a walk's own use */
};

/* Each operator's struct starts with a Node, and is `size` bytes long. */
void *node_new(Network *network, const NodeType *type, size_t size, size_t width);

/* These describe a node that has not been added yet, and go into its digest. */
void node_add_input(Node *node, Node *input);
void node_note(Node *node, uint64_t word);
Term node_keep_term(Node *node, Term term);
Columns node_keep_columns(Node *node, Columns columns);
void node_make_private(Node *node);

/* Holds a term for as long as the node lasts, without describing the node by it. */
void node_retain_term(Node *node, Term term);

/* Returns the equal node that the network has, freeing this one; or else adds and primes it.
 * The network must be at rest. */
Node *node_add(Node *node);

/* Frees a node that has no consumer, and then each input that is left with none. */
void node_remove(Node *node);

/* Nothing, if it is broken. */
void node_contents(Node *node, Rows *out);

/* How many rows it may look at in one go. */
static inline int64_t node_budget(const Node *node) {
  return node->limits.work;
}

/* A shared node has the widest limits of those who use it. */
void node_raise_limits(Node *node, NodeLimits limits);

void node_break(Node *node);
void node_check_limits(Node *node);

/* A node that is unlimited is a view's. What it has passed on piece by piece it must be able to
 * list whole, and to take back, so then nothing stops it. */
bool node_must_finish(const Node *node);

/* Only a large change is blamed for a lack of memory. A small one is finished on the reserve. */
enum { NODE_MANY_ROWS = 1 << 15 };

bool node_finds_memory(Node *node);

/* For a node with so many rows in hand. False if memory has run out, which breaks the node. */
static inline bool node_may_go_on(Node *node, size_t rows) {
  return LIKELY(rows < NODE_MANY_ROWS) || node_finds_memory(node);
}

/* As ROWS_EACH, for a node that takes memory for each row. */
#define NODE_ROWS_EACH(row, rows, node)                                                            \
  for (Term *row = (rows)->words, *row##_end = (row) ? rows_at(rows, (rows)->count) : NULL;        \
       (row) != row##_end && node_may_go_on(node, (rows)->count); (row) += (rows)->width + 1)

/* Appends `root` and each node beneath it that the present walk has not met, inputs first. */
void node_collect(Node *root, NodeList *out);

#endif
