/* GROUP BY and its aggregates.
 *
 * A group keeps an accumulator for each aggregate, and the results that it last emitted. Once in
 * a pass, each group that changed retracts those and asserts the new ones, if they differ. */
#include "rete/bag.h"
#include "rete/operators.h"
#include "sparql/aggregate.h"

typedef struct {
  int64_t supports; /* its rows, and its key's weight in the domain */
  bool is_touched, is_emitted;
  Term results[]; /* retained; the accumulators follow */
} GroupState;

typedef struct {
  Aggregate aggregate;
  AccumulatorType type;
  size_t offset; /* of the accumulator, in a GroupState */
  bool counts_solutions;
} Measure;

typedef struct {
  Node node;
  Columns keys, solution, domain;
  Measure *measures;
  size_t count;
  bool counts_solutions;
  Table groups;
  Bag solutions;
  VEC(uint32_t) touched;
} Group;

static GroupState *touch(Group *self, const Term *row, Columns columns, int64_t weight) {
  ROW_BUFFER(key);
  row_gather(key, row, columns);
  bool created = false;
  uint32_t id = table_insert(&self->groups, key, &created);
  if (created)
    terms_retain(key, columns.count);
  GroupState *state = table_payload(&self->groups, id);
  state->supports += weight;
  if (!state->is_touched)
    VEC_PUSH(self->touched, id);
  state->is_touched = true;
  return state;
}

/* +1 if the solution is new, -1 if it has gone, else 0. */
static int64_t count_solution(Group *self, const Term *row, int64_t weight) {
  ROW_BUFFER(solution);
  row_gather(solution, row, self->solution);
  uint32_t id = bag_add(&self->solutions, solution, weight);
  return !id ? -1 : bag_entry(&self->solutions, id)->weight == weight;
}

static void accumulate(Group *self, const Term *row, int64_t weight) {
  char *state = (char *)touch(self, row, self->keys, weight);
  int64_t solutions = self->counts_solutions ? count_solution(self, row, weight) : 0;
  for (size_t i = 0; i < self->count; i++) {
    const Measure *measure = &self->measures[i];
    Var column = measure->aggregate.argument;
    int64_t change = measure->counts_solutions ? solutions : weight;
    if (change)
      accumulator_add(&measure->type, state + measure->offset,
                      column == VAR_NONE ? TERM_TRUE : row[column], change);
  }
}

static void emit(const Group *self, uint32_t id, int64_t weight, Rows *out) {
  const GroupState *state = table_payload(&self->groups, id);
  Term *row = rows_add(out, weight);
  words_copy(row, table_key(&self->groups, id), self->keys.count);
  words_copy(row + self->keys.count, state->results, self->count);
}

static void release_group(Group *self, uint32_t id) {
  GroupState *state = table_payload(&self->groups, id);
  for (size_t i = 0; i < self->count; i++)
    accumulator_free(&self->measures[i].type, (char *)state + self->measures[i].offset);
  terms_release(self->node.network->dict, state->results, self->count);
  terms_release(self->node.network->dict, table_key(&self->groups, id), self->keys.count);
}

static void report(Group *self, uint32_t id) {
  GroupState *state = table_payload(&self->groups, id);
  state->is_touched = false;
  ROW_BUFFER(results);
  for (size_t i = 0; state->supports && i < self->count; i++)
    results[i] =
        accumulator_result(&self->measures[i].type, (char *)state + self->measures[i].offset);
  if (state->is_emitted) {
    if (state->supports && words_equal(results, state->results, self->count))
      return;
    emit(self, id, -1, &self->node.out);
  }
  if (!state->supports) {
    release_group(self, id);
    table_remove(&self->groups, id);
    return;
  }
  terms_retain(results, self->count);
  terms_release(self->node.network->dict, state->results, self->count);
  words_copy(state->results, results, self->count);
  state->is_emitted = true;
  emit(self, id, 1, &self->node.out);
}

static void run(Node *node) {
  Group *self = (Group *)node;
  const Rows *in = &node->inputs.items[0]->out;
  NODE_ROWS_EACH (row, in, node)
    accumulate(self, row, row_weight(in, row));
  if (node->inputs.count > 1) {
    const Rows *domain = &node->inputs.items[1]->out;
    ROWS_EACH (row, domain)
      touch(self, row, self->domain, row_weight(domain, row));
  }
  VEC_EACH (id, self->touched)
    report(self, *id);
  self->touched.count = 0;
}

static void contents(Node *node, Rows *out) {
  TABLE_EACH (id, &((Group *)node)->groups)
    emit((Group *)node, id, 1, out);
}

static size_t size(const Node *node) {
  return ((const Group *)node)->groups.count + ((const Group *)node)->solutions.rows.count;
}

static void release(Node *node) {
  Group *self = (Group *)node;
  TABLE_EACH (id, &self->groups)
    release_group(self, id);
  table_free(&self->groups);
  bag_free(&self->solutions);
  VEC_FREE(self->touched);
}

static const NodeType group_type = {"group", run, contents, run, size, release};

Node *group_new(Source keys, const Aggregate *aggregates, size_t count, Columns solution,
                Source domain) {
  Network *network = keys.node->network;
  Group *self = node_new(network, &group_type, sizeof *self, keys.columns.count + count);
  Node *node = &self->node;
  node_add_input(node, keys.node);
  if (domain.node)
    node_add_input(node, domain.node);
  self->keys = node_keep_columns(node, keys.columns);
  self->solution = node_keep_columns(node, solution);
  self->domain = node_keep_columns(node, domain.columns);
  self->measures = ARENA_ARRAY(&node->arena, Measure, count);
  self->count = count;
  size_t state_size = sizeof(GroupState) + count * sizeof(Term);
  for (size_t i = 0; i < count; i++) {
    Measure *measure = &self->measures[i];
    Aggregate *aggregate = &measure->aggregate;
    *aggregate = aggregates[i];
    node_note(node,
              (uint64_t)aggregate->argument << 32 | aggregate->kind << 1 | aggregate->distinct);
    node_keep_term(node, aggregate->parameter);
    measure->counts_solutions = aggregate->distinct && aggregate->argument == VAR_NONE;
    aggregate->distinct &= !measure->counts_solutions;
    self->counts_solutions |= measure->counts_solutions;
    measure->type = (AccumulatorType){aggregate, network->dict, .is_standing = true};
    measure->offset = state_size;
    state_size += (accumulator_size(&measure->type) + 7) / 8 * 8;
  }
  table_init(&self->groups, keys.columns.count, state_size);
  bag_init(&self->solutions, network->dict, solution.count);
  return node_add(node);
}
