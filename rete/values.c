/* Constant rows. They never change, so all that a consumer sees of them comes when it is primed. */
#include "rete/operators.h"

typedef struct {
  Node node;
  size_t row_count; /* the rows are the node's constants */
} Values;

static void contents(Node *node, Rows *out) {
  for (size_t i = 0; i < ((Values *)node)->row_count; i++) {
    Term *row = rows_add(out, 1);
    for (size_t column = 0; column < out->width; column++)
      row[column] = node->constants.items[i * out->width + column];
  }
}

static const NodeType values_type = {.name = "values", .contents = contents};

Node *values_new(Network *network, const Term *terms, size_t row_count, size_t width) {
  Values *values = node_new(network, &values_type, sizeof *values, width);
  values->row_count = row_count;
  node_note(&values->node, row_count);
  for (size_t i = 0; i < row_count * width; i++)
    node_keep_term(&values->node, terms[i]);
  return node_add(&values->node);
}
