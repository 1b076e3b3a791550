#include "rete/outlet.h"

#include "rete/join.h"
#include "rete/lens.h"
#include "rete/schedule.h"
#include "rete/stored_trigger.h"

static void make_ready(Outlet *self) {
  if (!self->is_ready)
    VEC_PUSH(self->node.network->ready[self->kind.reader], &self->node);
  self->is_ready = true;
}

static void take(Outlet *self, const Rows *in) {
  ROW_BUFFER(gathered);
  NODE_ROWS_EACH (row, in, &self->node) {
    Term *copy = self->kind.is_gated ? gathered : rows_add(&self->news, row_weight(in, row));
    row_gather(copy, row, self->columns);
    if (self->kind.is_gated || self->kind.is_whole)
      bag_add(&self->kept, copy, row_weight(in, row));
  }
  if (self->news.count)
    make_ready(self);
}

static void run(Node *node) {
  take((Outlet *)node, &node->inputs.items[0]->out);
}

static void contents(Node *node, Rows *out) {
  Rows rows = {.width = node->inputs.items[0]->out.width};
  node_contents(node->inputs.items[0], &rows);
  ROWS_EACH (row, &rows)
    row_gather(rows_add(out, row_weight(&rows, row)), row, ((Outlet *)node)->columns);
  rows_free(&rows);
}

static size_t size(const Node *node) {
  return ((const Outlet *)node)->kept.rows.count;
}

static void release(Node *node) {
  Outlet *self = (Outlet *)node;
  VEC_REMOVE(node->network->ready[self->kind.reader], node);
  stored_trigger_stop(self);
  listener_free(&self->listener);
  rows_free(&self->news);
  bag_free(&self->kept);
  VEC_FREE(self->stamps);
}

static const NodeType outlet_type = {"outlet", run, contents, run, size, release};

void outlet_make_due(Outlet *outlet, WeirTime open, WeirTime close) {
  outlet->open = open;
  outlet->close = close;
  make_ready(outlet);
  VEC_EACH (stamp, outlet->stamps)
    stamp_renew(*stamp);
}

static void event_entered(Listener *listener) {
  outlet_make_due(listener->owner, WEIR_NO_TIME, WEIR_NO_TIME);
}

static void find_stamps(Outlet *self, Node *input) {
  NodeList nodes = {0};
  input->network->walk++;
  node_collect(input, &nodes);
  VEC_EACH (node, nodes)
    if (node_is_stamp(*node))
      VEC_PUSH(self->stamps, *node);
  VEC_FREE(nodes);
}

/* A pulse's steps, slots and expressions lie in its arena, and its label follows them. */
static void take_pulse(Outlet *self, const Join *pulse) {
  self->pulse = pulse->whole;
  rows_add(&self->news, 0);
  self->news.count = 0;
  const char *first = (const char *)pulse->whole.first;
  Footprint *footprint = &self->listener.footprint;
  footprint_add(footprint, self, offsetof(Node, digest));
  footprint_add(footprint, &self->kind,
                offsetof(Outlet, listener.footprint) - offsetof(Outlet, kind));
  footprint_add(footprint, first, (uintptr_t)pulse->node.label - (uintptr_t)first);
  footprint_add(footprint, self->news.words, (self->news.width + 1) * sizeof(Term));
}

Outlet *outlet_new(Source source, OutletKind kind, const NodeList *closers) {
  Network *network = source.node->network;
  Outlet *self = node_new(network, &outlet_type, sizeof *self, source.columns.count);
  self->kind = kind;
  self->columns = node_keep_columns(&self->node, source.columns);
  self->listener = (Listener){.enter = event_entered, .owner = self};
  self->open = self->close = WEIR_NO_TIME;
  self->news.width = source.columns.count;
  bag_init(&self->kept, network->dict, source.columns.count);
  if (kind.is_pulse)
    take_pulse(self, (const Join *)source.node);
  if (kind.is_gated && kind.is_whole)
    find_stamps(self, source.node);
  node_add_input(&self->node, source.node);
  if (closers->count)
    node_add_input(&self->node, schedule_new(self, closers));
  node_make_private(&self->node);
  return (Outlet *)node_add(&self->node);
}

static void unread(void *object, const uint64_t *words) {
  Outlet *self = object;
  bag_add(&self->kept, words, row_weight(&self->news, words));
}

static void take_unread_changes(Outlet *self) {
  Undo *undo = &self->node.network->undo;
  size_t words = self->news.width + 1;
  bag_contents(&self->kept, &self->news);
  bag_clear(&self->kept);
  ROWS_EACH (row, &self->news)
    if (undo->is_on)
      words_copy(undo_add(undo, unread, self, words), row, words);
}

bool outlet_read(Outlet *outlet) {
  Rows *news = &outlet->news;
  if (outlet->kind.is_pulse) {
    Lens *lens = outlet->node.lens;
    if (UNLIKELY(lens != NULL) && !lens_look(lens))
      return false;
    Run run = run_start(&outlet->node, news);
    chain_run(&outlet->pulse, &run, 1);
    run_finish(&outlet->node, &run);
    if (UNLIKELY(lens != NULL))
      lens_look_away(lens);
    return news->count != 0;
  }
  if (!outlet->kind.is_gated) {
    if (outlet->kind.reader != READER_VIEW)
      rows_consolidate(news);
    if (!news->count || !outlet->kind.is_whole)
      return news->count != 0;
    news->count = 0;
  }
  if (outlet->kind.is_whole)
    bag_contents(&outlet->kept, news);
  else
    take_unread_changes(outlet);
  return outlet->kind.is_whole || news->count;
}

void outlet_forget_losses(Outlet *outlet) {
  rows_consolidate(&outlet->news);
  rows_drop_losses(&outlet->news);
}

void outlet_arm(Outlet *outlet) {
  if (outlet_schedule(outlet))
    schedule_arm(outlet_schedule(outlet));
}

void outlet_restart(Outlet *outlet, const Timeline *timeline) {
  if (outlet_schedule(outlet) && schedule_reset(outlet_schedule(outlet), timeline) &&
      !outlet->kind.is_whole)
    bag_clear(&outlet->kept);
}

void network_discard_news(Network *network) {
  for (int kind = 0; kind < READER_KINDS; kind++) {
    VEC_EACH (outlet, network->ready[kind])
      outlet_discard((Outlet *)*outlet);
    network->ready[kind].count = 0;
  }
}
