/* The members of a shadow, the index of their triples, and how each change is taken back. */
#include "engine/provenance/lineage.h"

/* Matching a star's arms within a larger event would take the square of its size. */
enum { SMALL_EVENT = 64 };

static void link_fact(Shadow *shadow, Fact *fact, int index, uint32_t id) {
  Bucket *bucket = table_payload(&shadow->buckets[index], id);
  fact->links[index].previous = NULL;
  fact->links[index].next = bucket->first;
  fact->links[index].bucket = id;
  if (bucket->first)
    bucket->first->links[index].previous = fact;
  bucket->first = fact;
  bucket->count++;
}

static void unlink_fact(Shadow *shadow, const Fact *fact, int index) {
  Bucket *bucket = table_payload(&shadow->buckets[index], fact->links[index].bucket);
  Fact *previous = fact->links[index].previous, *next = fact->links[index].next;
  if (next)
    next->links[index].previous = previous;
  *(previous ? &previous->links[index].next : &bucket->first) = next;
  if (!--bucket->count)
    table_remove(&shadow->buckets[index], fact->links[index].bucket);
}

static Fact *find_twin(const Shadow *shadow, const Fact *fact, const uint32_t *ids) {
  const Bucket *by_subject = table_payload(&shadow->buckets[BY_SUBJECT], ids[BY_SUBJECT]);
  const Bucket *by_object = table_payload(&shadow->buckets[BY_OBJECT], ids[BY_OBJECT]);
  int index = by_subject->count <= by_object->count ? BY_SUBJECT : BY_OBJECT;
  Fact *twin = (index == BY_SUBJECT ? by_subject : by_object)->first;
  while (twin && (twin->triple.s != fact->triple.s || twin->triple.o != fact->triple.o ||
                  twin->member->event.stream != fact->member->event.stream))
    twin = twin->links[index].next;
  return twin;
}

static uint32_t bucket_for(Shadow *shadow, const Fact *fact, int index) {
  const Triple *triple = &fact->triple;
  const Term key[] = {triple->p, index == BY_SUBJECT ? triple->s : triple->o};
  return table_insert(&shadow->buckets[index], key, &(bool){false});
}

void shadow_make_index(Shadow *shadow, int index) {
  shadow->has_index[index] = true;
  SHADOW_MEMBERS_EACH (member, shadow)
    for (Fact *fact = member->facts; fact < member->facts + member->fact_count; fact++)
      link_fact(shadow, fact, index, bucket_for(shadow, fact, index));
}

static void allow_repeats(Shadow *shadow) {
  shadow->has_no_repeats = false;
  shadow->engine->network->windows_without_repeats--;
  rosters_free(&shadow->rosters);
  for (int index = 0; index < FACT_INDEXES; index++)
    if (!shadow->has_index[index])
      shadow_make_index(shadow, index);
}

static void index_fact(Shadow *shadow, Fact *fact) {
  fact->newer = fact->older = NULL;
  if (shadow->has_no_repeats) {
    for (int index = 0; index < FACT_INDEXES; index++)
      if (shadow->has_index[index])
        link_fact(shadow, fact, index, bucket_for(shadow, fact, index));
    return;
  }
  const uint32_t ids[] = {bucket_for(shadow, fact, BY_SUBJECT),
                          bucket_for(shadow, fact, BY_OBJECT)};
  fact->older = find_twin(shadow, fact, ids);
  if (fact->older)
    fact->older->newer = fact;
  for (int index = 0; index < FACT_INDEXES; index++) {
    link_fact(shadow, fact, index, ids[index]);
    if (fact->older)
      unlink_fact(shadow, fact->older, index);
  }
}

static void unindex_fact(Shadow *shadow, const Fact *fact) {
  if (fact->older)
    fact->older->newer = fact->newer;
  if (fact->newer) {
    fact->newer->older = fact->older;
    return;
  }
  for (int index = 0; index < FACT_INDEXES; index++) {
    if (fact->older)
      link_fact(shadow, fact->older, index, fact->links[index].bucket);
    if (shadow->has_index[index])
      unlink_fact(shadow, fact, index);
  }
}

static MemberList *list_of(const Member *member) {
  return member->is_live ? &member->lane->live : &member->lane->pending;
}

static void attach(Member *member) {
  MemberList *list = list_of(member);
  Member *before = list->first && member->stamp >= list->first->stamp ? list->last : NULL;
  while (before && before->stamp > member->stamp)
    before = before->previous;
  member->previous = before;
  member->next = before ? before->next : list->first;
  *(before ? &before->next : &list->first) = member;
  *(member->next ? &member->next->previous : &list->last) = member;
  member->lane->shadow->live_count += member->is_live;
  for (size_t i = 0; member->is_live && i < member->fact_count; i++)
    index_fact(member->lane->shadow, &member->facts[i]);
  if (member->is_live && member->lane->shadow->rosters.key_predicate)
    rosters_change(&member->lane->shadow->rosters, member, 1);
}

static void detach(Member *member) {
  MemberList *list = list_of(member);
  *(member->previous ? &member->previous->next : &list->first) = member->next;
  *(member->next ? &member->next->previous : &list->last) = member->previous;
  member->lane->shadow->live_count -= member->is_live;
  for (size_t i = 0; member->is_live && i < member->fact_count; i++)
    unindex_fact(member->lane->shadow, &member->facts[i]);
  if (member->is_live && member->lane->shadow->rosters.key_predicate)
    rosters_change(&member->lane->shadow->rosters, member, -1);
}

static WeirEngine *engine_of(const Member *member) {
  return member->lane->shadow->engine;
}

static void log_change(Member *member, UndoStep step) {
  Undo *undo = &engine_of(member)->network->undo;
  if (undo->is_on)
    undo_add(undo, step, member, 0);
}

static void undo_add_member(void *member, const uint64_t *words) {
  (void)words;
  detach(member);
  member_free(engine_of(member)->dict, member);
}

static void undo_show(void *object, const uint64_t *words) {
  (void)words;
  Member *member = object;
  detach(member);
  member->is_live = false;
  attach(member);
}

static void undo_drop(void *member, const uint64_t *words) {
  (void)words;
  engine_of(member)->provenance->lineage->dropped.count--;
  attach(member);
}

static bool is_kept(const Shadow *shadow, Term predicate) {
  VEC_EACH (wanted, shadow->predicates)
    if (*wanted == predicate)
      return true;
  return shadow->keeps_all_triples;
}

Member *member_add(ShadowLane *lane, const Member *present, int64_t stamp, const Triple *only) {
  Shadow *shadow = lane->shadow;
  const Event *event = &present->event;
  size_t count = 0, meta_count = shadow->indexes_names ? event->meta_count : 0;
  for (size_t i = 0; i < event->count; i++)
    count += is_kept(shadow, event->triples[i].p);
  if (shadow->has_no_repeats && (!shadow->engine->network->subjects_are_new || count > SMALL_EVENT))
    allow_repeats(shadow);
  size_t fact_count = (only ? 1 : count) + shadow->indexes_names;
  Member *member =
      mem_alloc(sizeof *member + fact_count * sizeof(Fact) + (count + meta_count) * sizeof(Triple));
  Triple *triples = (Triple *)(member->facts + fact_count), *next = triples;
  for (size_t i = 0; i < event->count; i++)
    if (is_kept(shadow, event->triples[i].p))
      *next++ = event->triples[i];
  for (size_t i = 0; i < meta_count; i++)
    *next++ = event->meta[i];
  *member = (Member){
      present->origin,
      {event->name, event->stream, event->time, triples, count, triples + count, meta_count},
      lane,
      .stamp = stamp,
      .fact_count = fact_count};
  for (size_t i = 0; i < fact_count; i++) {
    bool is_name = i + shadow->indexes_names == fact_count && shadow->indexes_names;
    member->facts[i].triple = is_name ? (Triple){event->name, 0, event->name}
                              : only  ? *only
                                      : triples[i];
    member->facts[i].member = member;
  }
  term_retain(event->name);
  terms_retain((const Term *)triples, 3 * (count + meta_count));
  attach(member);
  log_change(member, undo_add_member);
  return member;
}

void member_show(Member *member) {
  detach(member);
  member->is_live = true;
  attach(member);
  log_change(member, undo_show);
}

void member_drop(Member *member) {
  Shadow *shadow = member->lane->shadow;
  shadow->misses_events &= shadow->window.kind == WINDOW_PARTITION || !shadow->stream;
  detach(member);
  VEC_PUSH(engine_of(member)->provenance->lineage->dropped, member);
  log_change(member, undo_drop);
}

void member_free(Dict *dict, Member *member) {
  const Event *event = &member->event;
  term_release(dict, event->name);
  terms_release(dict, (const Term *)event->triples, 3 * (event->count + event->meta_count));
  mem_free(member);
}
