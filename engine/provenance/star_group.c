/* The commonest aggregate, read straight from a shadow's index: one window, one subject, and one
 * of its properties as the key. Every triple of a subject that has all the properties counts, so no
 * solution need be built. */
#include "engine/provenance/lineage.h"

const TriplePattern *star_group_key(const Op *group) {
  const Op *block = group->inputs[0];
  if (group->var_count != 1 || block->kind != OP_STREAM || !block->source.stream.term ||
      block->source.window.kind == WINDOW_NONE || block->source.window.kind == WINDOW_PARTITION ||
      block->inputs[0]->kind != OP_BGP || block->inputs[0]->pattern_count > STAR_GROUP_ARMS_MAX)
    return NULL;
  const TriplePattern *arms = block->inputs[0]->patterns, *key = NULL;
  for (size_t i = 0; i < block->inputs[0]->pattern_count; i++) {
    const TriplePattern *arm = &arms[i];
    if (arm->s.term || arm->s.var != arms[0].s.var || !arm->p.term || arm->o.term ||
        arm->o.var == arm->s.var)
      return NULL;
    for (size_t other = 0; other < i; other++)
      if (arms[other].o.var == arm->o.var)
        return NULL;
    key = arm->o.var == group->vars[0] ? arm : key;
  }
  return key;
}

/* The first statement to ask decides the key. Returns whether they are this statement's. */
static bool use_rosters(Shadow *shadow, const Op *star, const TriplePattern *key) {
  Rosters wanted = {.key_predicate = key->p.term}, *rosters = &shadow->rosters;
  for (size_t i = 0; i < star->pattern_count; i++)
    if (&star->patterns[i] != key)
      wanted.others[wanted.other_count++] = star->patterns[i].p.term;
  if (rosters->key_predicate)
    return rosters->key_predicate == wanted.key_predicate &&
           words_equal(rosters->others, wanted.others, STAR_GROUP_ARMS_MAX);
  *rosters = wanted;
  table_init(&rosters->by_key, 1, sizeof(Roster));
  SHADOW_MEMBERS_EACH (member, shadow)
    rosters_change(rosters, member, 1);
  return true;
}

static bool read_roster(Lineage *lineage, const Table *rosters, Term key, int64_t budget) {
  uint32_t id = table_find(rosters, &key);
  const Roster *roster = id ? table_payload(rosters, id) : NULL;
  if (!roster || roster->cost > budget)
    return false;
  VEC_RESERVE(lineage->sources, roster->events.count);
  for (uint32_t i = roster->events.count; i--;)
    memcpy(&lineage->sources.items[lineage->sources.count++], ring_row(&roster->events, i),
           sizeof(Origin));
  return roster->events.count;
}

bool star_group_read(Lineage *lineage, const Trace *trace, Term key, Cause *cause) {
  const Op *star = trace->pattern->inputs[0];
  Shadow *shadow = trace->blocks.items[0].shadow;
  if (shadow->has_no_repeats && use_rosters(shadow, star, trace->star_key))
    return read_roster(lineage, &shadow->rosters.by_key, key, trace->budget);
  Bucket members = shadow_bucket(shadow, BY_OBJECT, trace->star_key->p.term, key);
  int64_t budget = trace->budget - (int64_t)members.count;
  for (const Fact *member = members.first; member && budget >= 0;
       member = member->links[BY_OBJECT].next) {
    const Fact *arms[STAR_GROUP_ARMS_MAX];
    size_t count = 0;
    bool is_whole = true;
    for (size_t i = 0; is_whole && i < star->pattern_count; i++) {
      if (&star->patterns[i] == trace->star_key)
        continue;
      Bucket arm = shadow_bucket(shadow, BY_SUBJECT, star->patterns[i].p.term, member->triple.s);
      budget -= (int64_t)arm.count;
      arms[count++] = arm.first;
      is_whole = arm.first;
    }
    if (!is_whole || budget < 0)
      continue;
    lineage_read_fact(lineage, member, cause);
    for (size_t i = 0; i < count; i++)
      for (const Fact *fact = arms[i]; fact; fact = fact->links[BY_SUBJECT].next)
        lineage_read_fact(lineage, fact, cause);
  }
  if (budget >= 0)
    return lineage->sources.count > cause->first_source || lineage->choices.count;
  lineage->sources.count = cause->first_source;
  lineage->choices.count = 0;
  return false;
}
