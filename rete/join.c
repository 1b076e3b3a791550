/* A delta join: one chain of look-ups for each input that can change, and no stored partial match.
 *
 * Each change is joined with the other inputs as they are, and is then applied to its own index.
 * So after any change the sum of the output is the join of the inputs, self-joins included. The
 * store is probed in place, and its changes arrive one at a time, before the pass. */
#include "rete/join.h"

enum { PREFETCHED_ROWS_MAX = 16 };

static void take_inputs(Join *self, bool emits) {
  Run run = run_start(&self->node, &self->node.out);
  ROW_BUFFER(gathered);
  for (size_t i = 0; i < self->inputs.count; i++) {
    JoinInput *input = self->inputs.items[i];
    const Rows *in = &self->node.inputs.items[i]->out;
    Term *start = emits ? input->chain.slots + SLOT_FIRST : gathered;
    NODE_ROWS_EACH (row, in, &self->node) {
      row_gather(start, row, input->columns);
      if (emits)
        chain_run(&input->chain, &run, row_weight(in, row));
      bag_add(&input->rows, start, row_weight(in, row));
    }
  }
  run_finish(&self->node, &run);
}

/* With large inputs, the look-ups of a pass wait for memory together, and not one after another. */
static void prefetch(const Join *self) {
  for (size_t i = 0; i < self->inputs.count; i++) {
    JoinInput *input = self->inputs.items[i];
    const Rows *in = &self->node.inputs.items[i]->out;
    if (!table_is_large(&input->rows.rows) || in->count > PREFETCHED_ROWS_MAX)
      continue;
    ROWS_EACH (row, in) {
      row_gather(input->chain.slots + SLOT_FIRST, row, input->columns);
      chain_prefetch(&input->chain);
      bag_prefetch(&input->rows, input->chain.slots + SLOT_FIRST);
    }
  }
}

static void run(Node *node) {
  prefetch((Join *)node);
  take_inputs((Join *)node, true);
}

static void index_inputs(Node *node) {
  take_inputs((Join *)node, false);
}

static void prime(Node *node) {
  index_inputs(node);
  VEC_EACH (quad, ((Join *)node)->quads)
    node_watch(node, &(*quad)->watch);
}

static void quad_changed(QuadWatch *watch, const Quad *quad, int64_t weight) {
  JoinQuad *input = (JoinQuad *)watch;
  Node *node = input->node;
  if (node->is_broken)
    return;
  Run run = run_start(node, &node->out);
  run.budget -= (int64_t)node->out.count;
  run.change = quad;
  words_copy(input->chain.slots + SLOT_FIRST, (const Term[]){quad->s, quad->p, quad->o, quad->g},
             4);
  chain_run(&input->chain, &run, weight);
  run_finish(node, &run);
  if (node->out.count)
    node_touch(node);
}

static void contents(Node *node, Rows *out) {
  const Join *self = (Join *)node;
  Run run = run_start(node, out);
  if (!self->inputs.count) {
    chain_run(&self->whole, &run, 1);
    run_finish(node, &run);
    return;
  }
  JoinInput *least = self->inputs.items[0];
  VEC_EACH (input, self->inputs)
    if ((*input)->rows.rows.count < least->rows.rows.count)
      least = *input;
  TABLE_EACH (id, &least->rows.rows) {
    words_copy(least->chain.slots + SLOT_FIRST, bag_row(&least->rows, id), least->columns.count);
    chain_run(&least->chain, &run, bag_entry(&least->rows, id)->weight);
  }
  run_finish(node, &run);
}

static void no_contents(Node *node, Rows *out) {
  (void)node;
  (void)out;
}

static size_t size(const Node *node) {
  size_t rows = 0;
  VEC_EACH (input, ((const Join *)node)->inputs)
    rows += (*input)->rows.rows.count;
  return rows;
}

static void release(Node *node) {
  Join *self = (Join *)node;
  VEC_EACH (input, self->inputs)
    bag_free(&(*input)->rows);
  for (size_t i = 0; node->is_added && i < self->quads.count; i++)
    node_unwatch(node, &self->quads.items[i]->watch);
  VEC_FREE(self->inputs);
  VEC_FREE(self->quads);
}

static const NodeType join_type = {"join", run, contents, prime, size, release};
static const NodeType pulse_type = {"pulse", index_inputs, no_contents, prime, size, release};

Join *join_new(Network *network, bool is_pulse) {
  return node_new(network, is_pulse ? &pulse_type : &join_type, sizeof(Join), 0);
}

JoinInput *join_add_input(Join *join, Source source) {
  JoinInput *input = ARENA_NEW(&join->node.arena, JoinInput);
  node_add_input(&join->node, source.node);
  input->columns = node_keep_columns(&join->node, source.columns);
  bag_init(&input->rows, join->node.network->dict, source.columns.count);
  VEC_PUSH(join->inputs, input);
  return input;
}

JoinQuad *join_add_quad(Join *join, const Quad *pattern) {
  Node *node = &join->node;
  JoinQuad *input = ARENA_NEW(&node->arena, JoinQuad);
  input->node = node;
  input->watch.changed = quad_changed;
  input->watch.pattern.s = node_keep_term(node, pattern->s);
  input->watch.pattern.p = node_keep_term(node, pattern->p);
  input->watch.pattern.o = node_keep_term(node, pattern->o);
  input->watch.pattern.g = node_keep_term(node, pattern->g);
  VEC_PUSH(join->quads, input);
  return input;
}
