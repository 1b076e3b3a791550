/* Events, as input of the network. */
#include <string.h>

#include "base/sort.h"
#include "rete/network.h"

static bool has_only_new_subjects(const Event *event) {
  for (size_t i = 0; i < event->count; i++)
    if (!term_has_entry(event->triples[i].s) || term_entry(event->triples[i].s)->references != 1)
      return false;
  return true;
}

ALWAYS_INLINE void present(Network *network, Channel *channel, const Event *event,
                           bool is_from_close) {
  network->event = event;
  network->channel = channel;
  network->event_is_from_close = is_from_close;
  network->sorted_triples[0].count = network->sorted_triples[1].count = 0;
  network->woken.count = 0;
  channel_find(channel, event, &network->woken);
  if (network->every_stream.listeners && !channel->is_apart)
    channel_find(&network->every_stream, event, &network->woken);
}

void network_present(Network *network, Channel *channel, const Event *event, bool is_from_close) {
  network->replays++;
  present(network, channel, event, is_from_close);
}

bool network_wake(Network *network, Channel *channel, const Event *event, bool is_from_close) {
  network->event_serial++;
  network->rules_have_seen_event = false;
  channel->events++;
  network->every_stream.events++;
  present(network, channel, event, is_from_close);

  network->subjects_are_new = network->windows_without_repeats && event == network->counted_event &&
                              has_only_new_subjects(event);
  Targets *woken = &network->woken;
  size_t kept = 0;
  bool made_room = false;
  VEC_EACH (target, *woken) {
    Listener *listener = *target;
    if (listener->woken_by == network->event_serial)
      continue;
    listener->woken_by = network->event_serial;
    woken->items[kept++] = listener;
    if (listener->make_room)
      made_room |= listener->make_room(listener);
  }
  woken->count = kept;
  return made_room;
}

void network_enter(Network *network) {
  VEC_EACH (target, network->woken) {
    Listener *listener = *target;
    listener->enter(listener);
  }
}

void network_leave(Network *network) {
  VEC_EACH (tenant, network->tenants)
    tenant->leave(tenant->object);
  network->tenants.count = 0;
  network->event = NULL;
  network->subjects_are_new = false;
}

static Term sort_key(const Triple *triple, bool by_object) {
  return by_object ? triple->o : triple->s;
}

static int compare_triples(const void *a, const void *b, void *by_object) {
  Term first = sort_key(a, *(bool *)by_object), second = sort_key(b, *(bool *)by_object);
  return (first > second) - (first < second);
}

const Triple *network_event_range(Network *network, Term subject, Term object, size_t *count) {
  const Event *event = network->event;
  *count = event->count;
  if (!subject && !object)
    return event->triples;
  bool by_object = !subject;
  Term wanted = by_object ? object : subject;
  __typeof__(*network->sorted_triples) *sorted = &network->sorted_triples[by_object];
  if (!sorted->count) {
    VEC_RESERVE(*sorted, event->count);
    memcpy(sorted->items, event->triples, event->count * sizeof(Triple));
    sorted->count = event->count;
    sort_items(sorted->items, sorted->count, sizeof(Triple), compare_triples, &by_object);
  }
  size_t first = 0;
  for (size_t end = sorted->count; first < end;) {
    size_t middle = first + (end - first) / 2;
    if (sort_key(&sorted->items[middle], by_object) < wanted)
      first = middle + 1;
    else
      end = middle;
  }
  for (*count = 0; first + *count < sorted->count; ++*count)
    if (sort_key(&sorted->items[first + *count], by_object) != wanted)
      break;
  return sorted->items + first;
}
