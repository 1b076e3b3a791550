/* The nodes that paths reach from each seed, over edges that may form cycles.
 *
 * Counting derivations fails on a cycle, which supports itself. So each reached node remembers the
 * one from which it was first reached, and these links form a tree under the seed. Losing an edge
 * outside the trees costs only the look. Losing one of a tree's edges cuts off the part beneath it;
 * whatever another edge still leads to is attached again, and the rest is retracted. */
#include "rete/bag.h"
#include "rete/operators.h"

/* An edge is (context, from, to). A row of `reached` is (context, seed, node, role), where the
 * role tells the seed itself from the seed reached again. Its tally is its parent's id. */
enum { NO_PARENT = -1, CUT_OFF = -2 };
enum { BY_SOURCE, BY_TARGET };

typedef struct {
  Node node;
  Columns edge_columns, seed_columns;
  size_t context;
  bool reflexive, echoes;
  Bag edges, seeds, reached;
  VEC(uint32_t) queue, cut, sources;
} Closure;

static int64_t *parent_of(const Closure *self, uint32_t id) {
  return &bag_entry(&self->reached, id)->tally;
}

static Term node_of(const Closure *self, uint32_t id) {
  return bag_row(&self->reached, id)[self->context + 1];
}

static bool is_output(const Closure *self, uint32_t id) {
  return bag_row(&self->reached, id)[self->context + 2] == TERM_TRUE;
}

static void emit(Closure *self, uint32_t id, int64_t weight) {
  if (is_output(self, id))
    rows_add_copy(&self->node.out, bag_row(&self->reached, id), weight);
}

/* Fills `row` with that of `node` under the same seed as `id`, and looks it up. */
static uint32_t find_relative(const Closure *self, uint32_t id, Term node, Term role, Term *row) {
  words_copy(row, bag_row(&self->reached, id), self->context + 1);
  row[self->context + 1] = node;
  row[self->context + 2] = role;
  return table_find(&self->reached.rows, row);
}

static uint32_t first_edge(const Closure *self, uint32_t id, size_t index) {
  ROW_BUFFER(key);
  words_copy(key, bag_row(&self->reached, id), self->context);
  key[self->context] = node_of(self, id);
  return bag_first(&self->edges, index, key);
}

static void attach(Closure *self, uint32_t id, int64_t parent) {
  *parent_of(self, id) = parent;
  VEC_PUSH(self->queue, id);
}

static void reach(Closure *self, uint32_t parent, Term node) {
  ROW_BUFFER(row);
  uint32_t id = find_relative(self, parent, node, TERM_TRUE, row);
  if (!id) {
    id = bag_add(&self->reached, row, 1);
    emit(self, id, 1);
    attach(self, id, parent);
  } else if (*parent_of(self, id) == CUT_OFF) {
    attach(self, id, parent);
  }
}

/* Breadth first, which keeps the trees shallow. */
static void spread(Closure *self) {
  for (size_t i = 0; i < self->queue.count; i++) {
    uint32_t id = self->queue.items[i];
    if (self->reached.rows.count > self->node.limits.held ||
        !node_may_go_on(&self->node, self->node.out.count)) {
      node_break(&self->node);
      break;
    }
    for (uint32_t edge = first_edge(self, id, BY_SOURCE); edge;
         edge = bag_next(&self->edges, BY_SOURCE, edge))
      reach(self, id, bag_row(&self->edges, edge)[self->context + 1]);
  }
  self->queue.count = 0;
}

static void cut_if_child(Closure *self, uint32_t parent, Term node) {
  ROW_BUFFER(row);
  uint32_t child = find_relative(self, parent, node, TERM_TRUE, row);
  /* In a view, a tree's edge may be derived from the very pair that it leads to, so the tree proves
   * nothing: all that lies beyond the lost edge is in doubt. */
  if (child && (self->echoes ? *parent_of(self, child) >= 0 : *parent_of(self, child) == parent)) {
    *parent_of(self, child) = CUT_OFF;
    VEC_PUSH(self->cut, child);
  }
}

static void find_new_parent(Closure *self, uint32_t id) {
  ROW_BUFFER(row);
  for (uint32_t edge = first_edge(self, id, BY_TARGET); edge && *parent_of(self, id) == CUT_OFF;
       edge = bag_next(&self->edges, BY_TARGET, edge)) {
    Term from = bag_row(&self->edges, edge)[self->context];
    uint32_t parent = self->reflexive ? 0 : find_relative(self, id, from, TERM_FALSE, row);
    if (!parent)
      parent = find_relative(self, id, from, TERM_TRUE, row);
    if (parent && *parent_of(self, parent) != CUT_OFF)
      attach(self, id, parent);
  }
}

/* `cut` holds the tops of the parts that have lost their way to the seed. */
static void repair(Closure *self) {
  for (size_t i = 0; i < self->cut.count; i++)
    for (uint32_t edge = first_edge(self, self->cut.items[i], BY_SOURCE); edge;
         edge = bag_next(&self->edges, BY_SOURCE, edge))
      cut_if_child(self, self->cut.items[i], bag_row(&self->edges, edge)[self->context + 1]);
  VEC_EACH (id, self->cut)
    if (is_output(self, *id))
      find_new_parent(self, *id);
  spread(self);
  ROW_BUFFER(row);
  VEC_EACH (id, self->cut) {
    bool is_lost = *parent_of(self, *id) == CUT_OFF;
    if (is_lost || self->echoes)
      emit(self, *id, -1);
    if (is_lost) {
      words_copy(row, bag_row(&self->reached, *id), self->context + 3);
      bag_add(&self->reached, row, -1);
    } else if (self->echoes) {
      emit(self, *id, 1);
    }
  }
  self->cut.count = 0;
}

static void change_edge(Closure *self, const Term *edge, int64_t weight) {
  uint32_t id = bag_add(&self->edges, edge, weight);
  bool is_new = id && bag_entry(&self->edges, id)->weight == weight;
  if (id && !is_new && !(weight < 0 && self->echoes))
    return;
  self->sources.count = 0;
  for (uint32_t from = bag_first(&self->reached, 0, edge); from;
       from = bag_next(&self->reached, 0, from))
    VEC_PUSH(self->sources, from);
  VEC_EACH (from, self->sources)
    (is_new ? reach : cut_if_child)(self, *from, edge[self->context + 1]);
  (is_new ? spread : repair)(self);
}

static void change_seed(Closure *self, Term *row, int64_t weight) {
  uint32_t seed = bag_add(&self->seeds, row, weight);
  row[self->context + 1] = row[self->context];
  row[self->context + 2] = term_boolean(self->reflexive);
  if (!seed) {
    VEC_PUSH(self->cut, table_find(&self->reached.rows, row));
    *parent_of(self, VEC_LAST(self->cut)) = CUT_OFF;
    repair(self);
  } else if (bag_entry(&self->seeds, seed)->weight == weight) {
    uint32_t id = bag_add(&self->reached, row, 1);
    emit(self, id, 1);
    attach(self, id, NO_PARENT);
    spread(self);
  } else if (weight < 0 && self->echoes) {
    emit(self, table_find(&self->reached.rows, row), -1);
    emit(self, table_find(&self->reached.rows, row), 1);
  }
}

static void run(Node *node) {
  Closure *self = (Closure *)node;
  const Rows *edges = &node->inputs.items[0]->out, *seeds = &node->inputs.items[1]->out;
  ROW_BUFFER(gathered);
  /* Gains come first, so that a replaced edge cuts off as little as can be. */
  for (int gains = 1; gains >= 0; gains--) {
    ROWS_EACH (row, edges) {
      row_gather(gathered, row, self->edge_columns);
      if ((row_weight(edges, row) > 0) == gains && !node->is_broken)
        change_edge(self, gathered, row_weight(edges, row));
    }
    ROWS_EACH (row, seeds) {
      row_gather(gathered, row, self->seed_columns);
      if ((row_weight(seeds, row) > 0) == gains && !node->is_broken)
        change_seed(self, gathered, row_weight(seeds, row));
    }
  }
}

static void contents(Node *node, Rows *out) {
  const Closure *self = (Closure *)node;
  TABLE_EACH (id, &self->reached.rows)
    if (is_output(self, id))
      rows_add_copy(out, bag_row(&self->reached, id), 1);
}

static size_t size(const Node *node) {
  return ((const Closure *)node)->reached.rows.count + ((const Closure *)node)->edges.rows.count;
}

static void release(Node *node) {
  Closure *self = (Closure *)node;
  bag_free(&self->edges);
  bag_free(&self->seeds);
  bag_free(&self->reached);
  VEC_FREE(self->queue);
  VEC_FREE(self->cut);
  VEC_FREE(self->sources);
}

static const NodeType closure_type = {"closure", run, contents, run, size, release};

/* The context columns, and one more. */
static Columns key_with(Closure *self, size_t last) {
  uint32_t *at = ARENA_ARRAY(&self->node.arena, uint32_t, self->context + 1);
  for (uint32_t i = 0; i < self->context; i++)
    at[i] = i;
  at[self->context] = (uint32_t)last;
  return (Columns){at, self->context + 1};
}

Node *closure_new(Source edges, Source seeds, bool reflexive, bool echoes) {
  Network *network = edges.node->network;
  size_t context = seeds.columns.count - 1;
  Closure *self = node_new(network, &closure_type, sizeof *self, context + 2);
  node_add_input(&self->node, edges.node);
  node_add_input(&self->node, seeds.node);
  node_note(&self->node, (uint64_t)reflexive << 1 | echoes);
  self->edge_columns = node_keep_columns(&self->node, edges.columns);
  self->seed_columns = node_keep_columns(&self->node, seeds.columns);
  self->context = context;
  self->reflexive = reflexive;
  self->echoes = echoes;
  bag_init(&self->edges, network->dict, context + 2);
  bag_index(&self->edges, key_with(self, context));
  bag_index(&self->edges, key_with(self, context + 1));
  bag_init(&self->seeds, network->dict, context + 1);
  bag_init(&self->reached, network->dict, context + 3);
  bag_index(&self->reached, key_with(self, context + 1));
  return node_add(&self->node);
}
