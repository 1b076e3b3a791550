/* ORDER BY with OFFSET and LIMIT.
 *
 * Each partition keeps all its rows in order, because any may move into the slice. The slice is
 * the first `end` rows less the first `skip`, and a change alters such a prefix only by the row
 * itself and by those that it pushes over the edge. Cost: O(log n) for each row that changes. */
#include <math.h>
#include <string.h>

#include "base/multiset.h"
#include "rdf/number.h"
#include "rdf/order.h"
#include "rete/operators.h"

typedef struct {
  Node node;
  Columns columns;
  RowOrder order;
  MultisetType type;
  int64_t skip, end;
  Table partitions; /* to Multisets, whose rows retain their terms */
  size_t held;
} SliceNode;

int row_order_compare(const RowOrder *order, const Term *a, const Term *b) {
  for (int as_terms = 0; as_terms < 2; as_terms++) {
    for (size_t i = 0; i < order->key_count; i++) {
      Var column = order->keys[i].var;
      int sign = (as_terms ? term_compare : term_compare_value)(a[column], b[column]);
      if (sign)
        return order->keys[i].descending ? -sign : sign;
    }
  }
  return terms_compare(a, b, order->width);
}

/* A kept row ends with its first key as a double, or NaN. That settles most comparisons, where a
 * long decimal, such as a mean, would be read from its text for each. */
static void add_rough_key(const RowOrder *order, Term *row) {
  double rough = NAN;
  if (!order->key_count || !term_to_double(row[order->keys[0].var], &rough))
    rough = NAN;
  memcpy(row + order->width, &rough, sizeof rough);
}

static int compare(const uint64_t *a, const uint64_t *b, void *data) {
  const RowOrder *order = data;
  double left = 0, right = 0;
  memcpy(&left, a + order->width, sizeof left);
  memcpy(&right, b + order->width, sizeof right);
  if (fabs(left - right) > 1e-9 * fabs(left) + 1e-30)
    return (left < right) != order->keys[0].descending ? -1 : 1;
  return row_order_compare(order, a, b);
}

static void emit_range(const SliceNode *self, const Multiset *rows, int64_t from, int64_t to,
                       int64_t sign, Rows *out) {
  while (from < to) {
    int64_t copies = 0;
    const Term *row = multiset_select(rows, &self->type, from, &copies);
    if (!row)
      return;
    copies = copies < to - from ? copies : to - from;
    rows_add_copy(out, row, sign * copies);
    from += copies;
  }
}

/* Emits, times `sign`, what inserting the copies would do to the first `edge` rows. */
static void emit_prefix_change(SliceNode *self, const Multiset *rows, const Term *row,
                               int64_t copies, int64_t rank, int64_t edge, int64_t sign) {
  if (rank >= edge)
    return;
  int64_t entering = copies < edge - rank ? copies : edge - rank;
  rows_add_copy(&self->node.out, row, sign * entering);
  emit_range(self, rows, edge - entering, edge, -sign, &self->node.out);
}

static void change(SliceNode *self, const Term *row, int64_t weight) {
  bool created = false;
  uint32_t id = table_insert(&self->partitions, row, &created);
  Multiset *rows = table_payload(&self->partitions, id);
  if (weight < 0 && !multiset_add(rows, &self->type, row, weight)) {
    terms_release(self->node.network->dict, row, self->order.width);
    self->held--;
  }
  int64_t sign = weight < 0 ? -1 : 1, rank = multiset_rank(rows, &self->type, row, NULL);
  emit_prefix_change(self, rows, row, weight * sign, rank, self->end, sign);
  emit_prefix_change(self, rows, row, weight * sign, rank, self->skip, -sign);
  if (weight > 0 && multiset_add(rows, &self->type, row, weight) == weight) {
    terms_retain(row, self->order.width);
    self->held++;
  }
  if (!multiset_total(rows, &self->type)) {
    multiset_free(rows);
    table_remove(&self->partitions, id);
  }
}

static void run(Node *node) {
  SliceNode *self = (SliceNode *)node;
  const Rows *in = &node->inputs.items[0]->out;
  Term gathered[ROW_WIDTH_MAX + 1];
  NODE_ROWS_EACH (row, in, node) {
    row_gather(gathered, row, self->columns);
    add_rough_key(&self->order, gathered);
    change(self, gathered, row_weight(in, row));
  }
  rows_consolidate(&node->out);
}

static void contents(Node *node, Rows *out) {
  const SliceNode *self = (SliceNode *)node;
  TABLE_EACH (id, &self->partitions)
    emit_range(self, table_payload(&self->partitions, id), self->skip, self->end, 1, out);
}

static size_t size(const Node *node) {
  return ((const SliceNode *)node)->held;
}

static void release_row(void *data, const uint64_t *row, int64_t weight) {
  (void)weight;
  terms_release(((Node *)data)->network->dict, row, ((Node *)data)->out.width);
}

static void release(Node *node) {
  SliceNode *self = (SliceNode *)node;
  TABLE_EACH (id, &self->partitions) {
    multiset_each(table_payload(&self->partitions, id), &self->type, release_row, node);
    multiset_free(table_payload(&self->partitions, id));
  }
  table_free(&self->partitions);
}

static const NodeType slice_type = {"slice", run, contents, run, size, release};

Node *slice_new(Source source, size_t partition, const SortKey *keys, size_t key_count,
                uint64_t skip, uint64_t limit) {
  const uint64_t most = INT64_MAX / 2;
  size_t width = source.columns.count;
  SliceNode *self = node_new(source.node->network, &slice_type, sizeof *self, width);
  Node *node = &self->node;
  node_add_input(node, source.node);
  self->columns = node_keep_columns(node, source.columns);
  self->order =
      (RowOrder){arena_copy(&node->arena, keys, key_count * sizeof *keys), key_count, width};
  self->type = (MultisetType){width + 1, compare, &self->order};
  self->skip = (int64_t)(skip < most ? skip : most);
  self->end = self->skip + (int64_t)(limit < most ? limit : most);
  table_init(&self->partitions, partition, sizeof(Multiset));
  for (size_t i = 0; i < key_count; i++)
    node_note(node, (uint64_t)keys[i].var << 1 | keys[i].descending);
  node_note(node, partition);
  node_note(node, skip);
  node_note(node, limit);
  return node_add(node);
}
