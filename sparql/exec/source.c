#include "sparql/exec/source.h"

#include "base/vec.h"

/* Up to here, reading all of an event's triples is quicker than indexing them. */
enum { UNINDEXED_TRIPLES_MAX = 64 };

void event_set_init(EventSet *set, const Event **events, size_t count) {
  *set = (EventSet){.events = events, .count = count};
  if (!count)
    return;
  if (count == 1 && events[0]->count <= UNINDEXED_TRIPLES_MAX) {
    set->all = (Member){.triples = events[0]->triples, .count = events[0]->count};
    return;
  }
  VEC(Quad) quads = {0};
  for (size_t i = 0; i < count; i++) {
    for (size_t at = 0; at < events[i]->count; at++) {
      const Triple *triple = &events[i]->triples[at];
      VEC_PUSH(quads, (Quad){triple->s, triple->p, triple->o, TERM_DEFAULT_GRAPH});
    }
  }
  set->index = store_new(NULL);
  store_insert_all(set->index, quads.items, quads.count);
  set->all = (Member){.store = set->index, .graph = TERM_DEFAULT_GRAPH};
  VEC_FREE(quads);
}

void event_set_free(EventSet *set) {
  store_free(set->index);
  set->index = NULL;
}

size_t event_set_bytes(const EventSet *set) {
  return set->index ? store_bytes(set->index) : 0;
}

static bool fits(const Triple *pattern, const Triple *triple) {
  return (!pattern->p || pattern->p == triple->p) && (!pattern->s || pattern->s == triple->s) &&
         (!pattern->o || pattern->o == triple->o);
}

static void open_member(SourceCursor *cursor) {
  const Member *member = &cursor->source->members[cursor->member];
  const Triple *pattern = &cursor->pattern;
  cursor->next = 0;
  if (member->store)
    store_open(member->store, &(Quad){pattern->s, pattern->p, pattern->o, member->graph},
               &cursor->stored);
}

static bool member_next(SourceCursor *cursor, Quad *out) {
  const Member *member = &cursor->source->members[cursor->member];
  if (member->store)
    return store_next(&cursor->stored, out);
  while (cursor->next < member->count) {
    const Triple *triple = &member->triples[cursor->next++];
    if (fits(&cursor->pattern, triple)) {
      *out = (Quad){triple->s, triple->p, triple->o, 0};
      return true;
    }
  }
  return false;
}

static bool member_has(const Member *member, const Quad *quad) {
  if (member->store)
    return store_contains(member->store, &(Quad){quad->s, quad->p, quad->o, member->graph});
  for (size_t i = 0; i < member->count; i++)
    if (fits(&(Triple){quad->s, quad->p, quad->o}, &member->triples[i]))
      return true;
  return false;
}

/* Whether a member before this one has the triple. Among many graphs, it is quicker to ask which
 * graphs have it, unless those are more still. */
static bool is_repeat(const Source *source, size_t member, const Quad *quad) {
  if (source->graphs && member > 1) {
    StoreCursor cursor;
    store_open(source->members->store, &(Quad){quad->s, quad->p, quad->o, 0}, &cursor);
    for (size_t tried = 0; tried < member; tried++) {
      Quad copy;
      if (!store_next(&cursor, &copy))
        return false;
      uint32_t id = table_find(source->graphs, &copy.g);
      if (id && id <= member)
        return true;
    }
  }
  for (size_t earlier = 0; earlier < member; earlier++)
    if (member_has(&source->members[earlier], quad))
      return true;
  return false;
}

void source_open(const Source *source, Triple pattern, SourceCursor *cursor) {
  cursor->source = source;
  cursor->pattern = pattern;
  cursor->member = 0;
  if (source->count)
    open_member(cursor);
}

bool source_next(SourceCursor *cursor, Quad *out) {
  const Source *source = cursor->source;
  while (cursor->member < source->count) {
    if (!member_next(cursor, out)) {
      if (++cursor->member < source->count)
        open_member(cursor);
      continue;
    }
    if (!cursor->member || !is_repeat(source, cursor->member, out))
      return true;
  }
  return false;
}

bool source_has(const Source *source, Triple pattern) {
  SourceCursor cursor;
  Quad quad;
  source_open(source, pattern, &cursor);
  return source_next(&cursor, &quad);
}
