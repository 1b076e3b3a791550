#include "engine/provenance/roster.h"

#include <string.h>

#include "engine/provenance/shadow.h"

static int64_t count_values(const Event *event, Term subject, Term predicate) {
  int64_t count = 0;
  for (size_t i = 0; i < event->count; i++)
    count += event->triples[i].s == subject && event->triples[i].p == predicate;
  return count;
}

/* Nearly always the oldest, or else one that has only just come. */
static void strike_off(Ring *events, const uint64_t *origin) {
  if (words_equal(ring_row(events, 0), origin, ORIGIN_WORDS)) {
    ring_pop_front(events);
    return;
  }
  uint32_t at = events->count - 1;
  while (!words_equal(ring_row(events, at), origin, ORIGIN_WORDS))
    at--;
  ring_remove(events, at);
}

static void change_one(Rosters *rosters, const Member *member, const Triple *keyed,
                       int64_t weight) {
  uint32_t id = table_insert(&rosters->by_key, &keyed->o, &(bool){false});
  Roster *roster = table_payload(&rosters->by_key, id);
  int64_t values = 1;
  roster->cost += weight;
  for (size_t i = 0; values && i < rosters->other_count; i++) {
    values = count_values(&member->event, keyed->s, rosters->others[i]);
    roster->cost += weight * values;
  }
  uint64_t origin[ORIGIN_WORDS];
  memcpy(origin, &member->origin, sizeof origin);
  roster->events.width = ORIGIN_WORDS;
  if (values && weight > 0)
    ring_insert(&roster->events, member->stamp, origin);
  else if (values)
    strike_off(&roster->events, origin);
  if (!roster->cost) {
    ring_free(&roster->events);
    table_remove(&rosters->by_key, id);
  }
}

void rosters_change(Rosters *rosters, const Member *member, int64_t weight) {
  for (size_t i = 0; i < member->event.count; i++)
    if (member->event.triples[i].p == rosters->key_predicate)
      change_one(rosters, member, &member->event.triples[i], weight);
}

void rosters_free(Rosters *rosters) {
  TABLE_EACH (id, &rosters->by_key)
    ring_free(&((Roster *)table_payload(&rosters->by_key, id))->events);
  table_free(&rosters->by_key);
  *rosters = (Rosters){0};
}
