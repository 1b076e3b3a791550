#include "rete/node.h"

#include <assert.h>
#include <string.h>

#include "base/breach.h"
#include "base/hash.h"
#include "base/keyed_hash.h"
#include "rete/lens.h"

static void add_to_digest(Node *node, uint64_t lasting, uint64_t exact) {
  node->digest.lasting = hash_combine(node->digest.lasting, lasting);
  node->digest.exact =
      keyed_hash_add(keyed_hash_add(node->digest.exact ^ hash_secret[0], lasting), exact);
}

void *node_new(Network *network, const NodeType *type, size_t size, size_t width) {
  Node *node = mem_zalloc(1, size);
  node->type = type;
  node->network = network;
  node->out.width = width;
  node->limits = network->new_node_limits;
  node_note(node, hash_bytes(type->name, strlen(type->name), 0));
  node->lens = network->new_node_lens;
  if (node->lens)
    add_to_digest(node, term_content_hash(node->lens->name), node->lens->name);
  return node;
}

void node_add_input(Node *node, Node *input) {
  VEC_PUSH(node->inputs, input);
  add_to_digest(node, input->digest.lasting, input->digest.exact);
  if (node->level <= input->level)
    node->level = input->level + 1;
}

void node_note(Node *node, uint64_t word) {
  add_to_digest(node, word, word);
}

void node_retain_term(Node *node, Term term) {
  term_retain(term);
  VEC_PUSH(node->constants, term);
}

Term node_keep_term(Node *node, Term term) {
  node_retain_term(node, term);
  add_to_digest(node, term_content_hash(term), term);
  return term;
}

Columns node_keep_columns(Node *node, Columns columns) {
  node_note(node, columns.count);
  for (size_t i = 0; i < columns.count; i++)
    node_note(node, columns.at[i]);
  columns.at = arena_copy(&node->arena, columns.at, columns.count * sizeof *columns.at);
  return columns;
}

void node_make_private(Node *node) {
  add_to_digest(node, 0, ++node->network->private_nodes);
}

static void destroy(Node *node) {
  if (node->type->free)
    node->type->free(node);
  terms_release(node->network->dict, node->constants.items, node->constants.count);
  VEC_FREE(node->constants);
  script_free(node->script);
  VEC_FREE(node->inputs);
  VEC_FREE(node->consumers);
  rows_free(&node->out);
  arena_free(&node->arena);
  mem_free(node);
}

void node_contents(Node *node, Rows *out) {
  if (node->is_broken)
    return;
  node->network->listings++;
  node->type->contents(node, out);
  node->network->listings--;
}

static void prime(Node *node) {
  /* One input's contents may come from another's, so none is handed over before all are known. */
  Rows *contents = mem_zalloc(node->inputs.count + 1, sizeof(Rows));
  for (size_t i = 0; i < node->inputs.count; i++) {
    contents[i].width = node->inputs.items[i]->out.width;
    node_contents(node->inputs.items[i], &contents[i]);
  }
  for (size_t i = 0; i < node->inputs.count; i++) {
    rows_free(&node->inputs.items[i]->out);
    node->inputs.items[i]->out = contents[i];
  }
  node->network->listings++;
  node->type->prime(node);
  node->network->listings--;
  VEC_EACH (input, node->inputs)
    rows_free(&(*input)->out);
  rows_free(&node->out);
  mem_free(contents);
}

void node_raise_limits(Node *node, NodeLimits limits) {
  if (node->limits.work < limits.work)
    node->limits.work = limits.work;
  if (node->limits.held < limits.held)
    node->limits.held = limits.held;
}

Node *node_add(Node *node) {
  Network *network = node->network;
  assert(!network->dirty_count);
  node_note(node, node->out.width);
  bool created = false;
  const uint64_t key[] = {node->digest.lasting, node->digest.exact};
  Node **known = table_payload(&network->nodes, table_insert(&network->nodes, key, &created));
  if (!created) {
    Node *equal = *known;
    node_raise_limits(equal, node->limits);
    destroy(node);
    return equal;
  }
  *known = node;
  node->is_added = true;
  while (network->levels.count <= node->level)
    VEC_PUSH(network->levels, NULL);
  VEC_EACH (input, node->inputs)
    VEC_PUSH((*input)->consumers, node);
  if (node->type->prime)
    prime(node);
  node_check_limits(node);
  VEC_PUSH(network->fresh, node);
  return node;
}

static void detach(Node *node, NodeList *orphans) {
  Network *network = node->network;
  const uint64_t key[] = {node->digest.lasting, node->digest.exact};
  table_remove(&network->nodes, table_find(&network->nodes, key));
  VEC_REMOVE(network->fresh, node);
  network->broken_count -= node->is_broken;
  VEC_EACH (input, node->inputs) {
    bool was_used = (*input)->consumers.count != 0;
    VEC_REMOVE((*input)->consumers, node);
    if (was_used && !(*input)->consumers.count)
      VEC_PUSH(*orphans, *input);
  }
}

void node_remove(Node *node) {
  NodeList orphans = {0};
  VEC_PUSH(orphans, node);
  while (orphans.count) {
    Node *next = VEC_POP(orphans);
    assert(!next->is_dirty && !next->consumers.count);
    if (next->is_added)
      detach(next, &orphans);
    destroy(next);
  }
  VEC_FREE(orphans);
}

void node_break(Node *node) {
  node->network->broken_count += !node->is_broken;
  node->is_broken = true;
}

void node_check_limits(Node *node) {
  size_t held = node->out.count + (node->type->size ? node->type->size(node) : 0);
  if ((int64_t)held > node->limits.held)
    node_break(node);
}

bool node_must_finish(const Node *node) {
  return node->limits.work == INT64_MAX && (node->network->listings || node->network->is_undoing);
}

bool node_finds_memory(Node *node) {
  if (!node->is_broken && memory_is_far_out() && !node->network->is_undoing &&
      !node_must_finish(node)) {
    node_break(node);
    node->is_starved = true;
  }
  return !node->is_broken;
}

void node_collect(Node *root, NodeList *out) {
  if (root->visit == root->network->walk)
    return;
  root->visit = root->network->walk;
  VEC_EACH (input, root->inputs)
    node_collect(*input, out);
  VEC_PUSH(*out, root);
}
