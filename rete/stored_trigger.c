#include "rete/stored_trigger.h"

struct StoredTrigger {
  QuadWatch watch;
  Outlet *outlet;
  Trigger trigger;
  bool hears_all;
};

/* The store retains each term for as long as it is a trigger. */
static void change_term(StoredTrigger *self, const Quad *quad, int64_t weight) {
  Listener *listener = &self->outlet->listener;
  if (self->hears_all)
    return;
  Trigger trigger = self->trigger;
  trigger.criterion = (Criterion){WANTS_TERM, .term = self->watch.pattern.s ? quad->o : quad->s};
  if (weight < 0) {
    listener_remove_trigger(listener, trigger);
    return;
  }
  self->hears_all = listener->triggers.count == CRITERIA_MAX;
  if (self->hears_all)
    trigger.criterion = (Criterion){.kind = WANTS_ANY};
  while (self->hears_all && listener->triggers.count)
    listener_remove_trigger(listener, listener->triggers.items[0]);
  listener_add_trigger(listener, trigger);
}

/* A statement sees what its event's tick stores before the statement is read. */
static void wake_late(Outlet *outlet) {
  const Network *network = outlet->node.network;
  Listener *listener = &outlet->listener;
  const Channel *own = listener->channels.items[0];
  if (!network->event || listener->woken_by == network->event_serial ||
      (outlet->kind.reader == READER_RULE && network->rules_have_seen_event) ||
      (own->stream ? own != network->channel : network->channel->is_apart))
    return;
  listener->woken_by = network->event_serial;
  listener->enter(listener);
}

static void changed(QuadWatch *watch, const Quad *quad, int64_t weight) {
  StoredTrigger *self = (StoredTrigger *)watch;
  change_term(self, quad, weight);
  if (weight > 0)
    wake_late(self->outlet);
}

static bool add_stored(void *data, const Quad *quad) {
  StoredTrigger *self = data;
  change_term(self, quad, 1);
  return !self->hears_all;
}

void stored_trigger_start(Outlet *outlet, const Quad *pattern, Trigger trigger) {
  Node *node = &outlet->node;
  StoredTrigger *self = outlet->stored_trigger = ARENA_NEW(&node->arena, StoredTrigger);
  *self = (StoredTrigger){{*pattern, changed}, outlet, trigger, .hears_all = false};
  const Term terms[] = {pattern->s, pattern->p, pattern->o, trigger.predicate};
  for (size_t i = 0; i < COUNT_OF(terms); i++)
    node_retain_term(node, terms[i]);
  store_scan(node_store(node, pattern->p), pattern, add_stored, self);
  node_watch(node, &self->watch);
}

void stored_trigger_stop(Outlet *outlet) {
  if (outlet->stored_trigger)
    node_unwatch(&outlet->node, &outlet->stored_trigger->watch);
}
