/* UNION: the changes of each input in turn, brought to the same columns. It keeps nothing. */
#include "rete/operators.h"

typedef struct {
  Node node;
  Columns *columns; /* for each input */
} Union;

static void pass_on(Node *node, const Rows *in, Columns columns, Rows *out) {
  NODE_ROWS_EACH (row, in, node)
    row_gather(rows_add(out, row_weight(in, row)), row, columns);
}

static void run(Node *node) {
  for (size_t i = 0; i < node->inputs.count; i++)
    pass_on(node, &node->inputs.items[i]->out, ((Union *)node)->columns[i], &node->out);
}

static void contents(Node *node, Rows *out) {
  for (size_t i = 0; i < node->inputs.count; i++) {
    Rows rows = {.width = node->inputs.items[i]->out.width};
    node_contents(node->inputs.items[i], &rows);
    pass_on(node, &rows, ((Union *)node)->columns[i], out);
    rows_free(&rows);
  }
}

static const NodeType union_type = {.name = "union", .run = run, .contents = contents};

Node *union_new(const Source *sources, size_t count) {
  Union *self = node_new(sources->node->network, &union_type, sizeof *self, sources->columns.count);
  self->columns = ARENA_ARRAY(&self->node.arena, Columns, count);
  for (size_t i = 0; i < count; i++) {
    node_add_input(&self->node, sources[i].node);
    self->columns[i] = node_keep_columns(&self->node, sources[i].columns);
  }
  return node_add(&self->node);
}
