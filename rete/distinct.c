/* DISTINCT: `seen` has the sum of each row's weights, and a row is emitted when that leaves or
 * reaches zero. Gains are taken before losses, so a row that is replaced in one pass stays. */
#include "rete/bag.h"
#include "rete/operators.h"

typedef struct {
  Node node;
  Columns columns;
  bool echoes;
  Bag seen;
} Distinct;

static void take(Distinct *self, bool gains) {
  const Rows *in = &self->node.inputs.items[0]->out;
  ROW_BUFFER(key);
  NODE_ROWS_EACH (row, in, &self->node) {
    int64_t weight = row_weight(in, row);
    if ((weight > 0) != gains)
      continue;
    row_gather(key, row, self->columns);
    uint32_t id = bag_add(&self->seen, key, weight);
    if (!id || (!gains && self->echoes))
      rows_add_copy(&self->node.out, key, -1);
    if (id && (gains ? bag_entry(&self->seen, id)->weight == weight : self->echoes))
      rows_add_copy(&self->node.out, key, 1);
  }
}

static void run(Node *node) {
  take((Distinct *)node, true);
  take((Distinct *)node, false);
}

static void contents(Node *node, Rows *out) {
  const Bag *seen = &((Distinct *)node)->seen;
  TABLE_EACH (id, &seen->rows)
    rows_add_copy(out, bag_row(seen, id), 1);
}

static size_t size(const Node *node) {
  return ((const Distinct *)node)->seen.rows.count;
}

static void release(Node *node) {
  bag_free(&((Distinct *)node)->seen);
}

static const NodeType distinct_type = {"distinct", run, contents, run, size, release};

Node *distinct_new(Source source, bool echoes) {
  Network *network = source.node->network;
  Distinct *self = node_new(network, &distinct_type, sizeof *self, source.columns.count);
  node_add_input(&self->node, source.node);
  node_note(&self->node, echoes);
  self->columns = node_keep_columns(&self->node, source.columns);
  self->echoes = echoes;
  bag_init(&self->seen, network->dict, source.columns.count);
  return node_add(&self->node);
}
