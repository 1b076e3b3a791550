/* A switch and its cases. The switch emits nothing itself, so it wakes no consumer: it writes
 * each row straight into the cases that want it. */
#include <string.h>

#include "rete/operators.h"

typedef struct {
  Node node;
  uint32_t column;
  Selector cases;
  Targets found;
} Switch;

typedef struct {
  Node node;
  Criteria criteria;
} Case;

static void switch_run(Node *node) {
  Switch *self = (Switch *)node;
  const Rows *in = &node->inputs.items[0]->out;
  NODE_ROWS_EACH (row, in, node) {
    self->found.count = 0;
    selector_find(&self->cases, row[self->column], &self->found);
    VEC_EACH (target, self->found) {
      rows_add_copy(&((Node *)*target)->out, row, row_weight(in, row));
      node_touch(*target);
    }
  }
}

static void switch_contents(Node *node, Rows *out) {
  (void)node;
  (void)out;
}

static void switch_free(Node *node) {
  selector_free(&((Switch *)node)->cases);
  VEC_FREE(((Switch *)node)->found);
}

static const NodeType switch_type = {
    .name = "switch", .run = switch_run, .contents = switch_contents, .free = switch_free};

static Switch *switch_of(const Node *node) {
  return (Switch *)node->inputs.items[0];
}

#define CRITERIA_EACH(each, criteria)                                                              \
  for (const Criterion *each = (criteria).items; (each) < (criteria).items + (criteria).count;     \
       (each)++)

static void case_contents(Node *node, Rows *out) {
  Rows rows = {.width = out->width};
  node_contents(switch_of(node)->node.inputs.items[0], &rows);
  ROWS_EACH (row, &rows)
    CRITERIA_EACH (criterion, ((Case *)node)->criteria)
      if (criterion_accepts(criterion, row[switch_of(node)->column]))
        rows_add_copy(out, row, row_weight(&rows, row));
  rows_free(&rows);
}

static void case_prime(Node *node) {
  CRITERIA_EACH (criterion, ((Case *)node)->criteria)
    selector_add(&switch_of(node)->cases, criterion, node);
}

static void case_free(Node *node) {
  if (node->is_added)
    CRITERIA_EACH (criterion, ((Case *)node)->criteria)
      selector_remove(&switch_of(node)->cases, criterion, node);
}

static const NodeType case_type = {
    .name = "case", .contents = case_contents, .prime = case_prime, .free = case_free};

Node *case_new(Node *input, uint32_t column, Criteria criteria) {
  Switch *parent = node_new(input->network, &switch_type, sizeof *parent, input->out.width);
  node_add_input(&parent->node, input);
  node_note(&parent->node, column);
  parent->column = column;

  Case *self = node_new(input->network, &case_type, sizeof *self, input->out.width);
  node_add_input(&self->node, node_add(&parent->node));
  self->criteria =
      (Criteria){arena_copy(&self->node.arena, criteria.items, criteria.count * sizeof(Criterion)),
                 criteria.count};
  CRITERIA_EACH (criterion, criteria) {
    uint64_t bounds[2];
    memcpy(bounds, (const double[]){criterion->low, criterion->high}, sizeof bounds);
    node_keep_term(&self->node, criterion->term);
    node_note(&self->node, bounds[0]);
    node_note(&self->node, bounds[1]);
  }
  return node_add(&self->node);
}
