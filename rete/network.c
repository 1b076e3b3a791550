#include "rete/network.h"

#include <assert.h>

#include "base/hash.h"

Network *network_new(Dict *dict, Store *store) {
  Network *network = MEM_NEW(Network);
  network->dict = network->expr.dict = dict;
  network->store = store;
  network->now = WEIR_NO_TIME;
  network->new_node_limits = NODE_UNLIMITED;
  table_init(&network->nodes, 2, sizeof(Node *));
  table_init(&network->watches.by_pattern, 4, sizeof(Targets));
  table_init(&network->channel_of, 1, sizeof(Channel *));
  table_init(&network->draws, 1, sizeof(uint64_t));
  channel_init(&network->every_stream, 0);
  return network;
}

void network_free_scratch(Network *network) {
  VEC_FREE(network->woken);
  VEC_FREE(network->sorted_triples[0]);
  VEC_FREE(network->sorted_triples[1]);
  undo_free(&network->undo);
  expr_context_free(&network->expr);
}

void network_free(Network *network) {
  if (!network)
    return;
  assert(!network->nodes.count);
  VEC_EACH (channel, network->channels) {
    term_release(network->dict, (*channel)->stream);
    channel_free(*channel);
    mem_free(*channel);
  }
  for (int kind = 0; kind < READER_KINDS; kind++)
    VEC_FREE(network->ready[kind]);
  channel_free(&network->every_stream);
  table_free(&network->nodes);
  table_free(&network->watches.by_pattern);
  table_free(&network->channel_of);
  table_free(&network->draws);
  VEC_FREE(network->channels);
  VEC_FREE(network->levels);
  VEC_FREE(network->fresh);
  VEC_FREE(network->tenants);
  network_free_scratch(network);
  mem_free(network);
}

void network_drop_unused(Network *network, const Node *kept) {
  while (network->fresh.count) {
    Node *node = VEC_POP(network->fresh);
    if (node != kept && !node->consumers.count)
      node_remove(node);
  }
}

/* Returns whether it emitted. */
static bool run_node(Node *node) {
  node->is_dirty = false;
  if (node->type->run && LIKELY(!node->is_broken))
    node->type->run(node);
  if (UNLIKELY(node->limits.held != INT64_MAX))
    node_check_limits(node);
  if (UNLIKELY(node->is_broken))
    rows_clear(&node->out);
  if (!node->out.count)
    return false;
  for (size_t i = 0; i < node->consumers.count; i++)
    node_touch(node->consumers.items[i]);
  return true;
}

void network_run_pass(Network *network) {
  Node *emitters = NULL;
  /* A node only ever wakes nodes of higher levels. */
  for (Node **level = network->levels.items; network->dirty_count; level++) {
    while (*level) {
      Node *node = *level;
      *level = node->next;
      network->dirty_count--;
      if (run_node(node)) {
        node->next = emitters;
        emitters = node;
      }
    }
  }
  for (; emitters; emitters = emitters->next)
    rows_clear(&emitters->out);
}

void network_undo(Network *network) {
  network_pass(network);
  network->tenants.count = 0;
  network->event = NULL;
  network->subjects_are_new = false;
  network->is_undoing = true;
  undo_all(&network->undo);
  network_pass(network);
  network->is_undoing = false;
}

Channel *network_channel(Network *network, Term stream) {
  if (!stream)
    return &network->every_stream;
  bool created = false;
  Channel **known =
      table_payload(&network->channel_of, table_insert(&network->channel_of, &stream, &created));
  if (created) {
    *known = MEM_NEW(Channel);
    channel_init(*known, stream);
    term_retain(stream);
    VEC_PUSH(network->channels, *known);
  }
  return *known;
}

void network_start_tick(Network *network, WeirTime now, uint64_t entropy) {
  network->now = now;
  network->entropy = entropy;
  if (network->draws.count)
    table_clear(&network->draws);
}

uint64_t network_draw(Network *network, uint64_t salt, uint64_t content) {
  uint64_t key = hash_combine(hash_combine(network->entropy, salt), content);
  bool created = false;
  uint64_t *draws = table_payload(&network->draws, table_insert(&network->draws, &key, &created));
  return hash_combine(key, (*draws)++);
}
