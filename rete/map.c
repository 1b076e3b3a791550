/* A chain over each row of one input. It keeps nothing, and so must be a function of the row. */
#include "rete/join.h"

static void map_rows(Map *self, const Rows *in, Rows *out) {
  Run run = run_start(&self->node, out);
  ROWS_EACH (row, in) {
    row_gather(self->chain.slots + SLOT_FIRST, row, self->columns);
    chain_run(&self->chain, &run, row_weight(in, row));
  }
  run_finish(&self->node, &run);
}

static void run(Node *node) {
  map_rows((Map *)node, &node->inputs.items[0]->out, &node->out);
}

static void contents(Node *node, Rows *out) {
  Rows rows = {.width = node->inputs.items[0]->out.width};
  node_contents(node->inputs.items[0], &rows);
  map_rows((Map *)node, &rows, out);
  rows_free(&rows);
}

static const NodeType map_type = {.name = "map", .run = run, .contents = contents};

Map *map_new(Source source) {
  Map *self = node_new(source.node->network, &map_type, sizeof *self, 0);
  node_add_input(&self->node, source.node);
  self->columns = node_keep_columns(&self->node, source.columns);
  return self;
}
