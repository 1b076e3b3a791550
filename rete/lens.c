#include "rete/lens.h"

#include "rete/kept.h"

void lens_init(Lens *lens, Network *network) {
  *lens = (Lens){.network = network, .store = store_new(network->dict)};
  table_init(&lens->watches.by_pattern, 4, sizeof(Targets));
}

void lens_free(Lens *lens) {
  store_free(lens->store);
  table_free(&lens->watches.by_pattern);
}

static void show(Network *network, const Event *event) {
  if (network->event != event)
    network->sorted_triples[0].count = network->sorted_triples[1].count = 0;
  network->event = event;
}

bool lens_look(Lens *lens) {
  Network *network = lens->network;
  if (!lens->has_seen || lens->seen_serial != network->event_serial ||
      lens->seen_replays != network->replays) {
    lens->has_seen = true;
    lens->seen_serial = network->event_serial;
    lens->seen_replays = network->replays;
    lens->seen = lens->see(lens, network->event);
  }
  if (!lens->seen)
    return false;
  network->whole_event = network->event;
  show(network, lens->seen);
  return true;
}

void lens_look_away(Lens *lens) {
  Network *network = lens->network;
  show(network, network->whole_event);
  network->whole_event = NULL;
}

static Lens *lens_of(const Listener *listener) {
  return ((const Node *)listener->owner)->lens;
}

static bool make_room(Listener *listener) {
  if (!lens_look(lens_of(listener)))
    return false;
  bool has_made_room = listener->covered_make_room(listener);
  lens_look_away(lens_of(listener));
  return has_made_room;
}

static void enter(Listener *listener) {
  Lens *lens = lens_of(listener);
  if (!lens_look(lens))
    return;
  listener->covered_enter(listener);
  lens_look_away(lens);
}

/* What is hidden now may be granted while its time lasts, so a time window keeps that too. */
static void enter_and_keep(Listener *listener) {
  WindowNode *window = listener->owner;
  Network *network = window->node.network;
  bool kept_events = network->keeps_events;
  network->keeps_events = !window_claim_by_time(window);
  enter(listener);
  network->keeps_events = kept_events;
}

void lens_cover(Listener *listener) {
  if (listener->covered_enter)
    return;
  const WindowNode *window = node_as_window(listener->owner);
  bool keeps = lens_of(listener)->keeps_events && window && window->spec.kind != WINDOW_NONE;
  listener->covered_enter = listener->enter;
  listener->enter = keeps ? enter_and_keep : enter;
  listener->covered_make_room = listener->make_room;
  listener->make_room = listener->make_room ? make_room : NULL;
  /* To one that every event wakes, it matters whether any triple at all is visible. */
  bool hears_all = false;
  VEC_EACH (trigger, listener->triggers)
    hears_all |= !trigger->predicate;
  if (hears_all || lens_of(listener)->type)
    VEC_PUSH(listener->needs.predicates, hears_all ? 0 : lens_of(listener)->type);
}
