/* Statements that can affect each other form a component, which is divided as one or not at all. */
#include "cluster/plan.h"

#include <string.h>

#include "base/disjoint.h"
#include "base/sort.h"
#include "engine/remote.h"
#include "rdf/vocab.h"
#include "sparql/builtin.h"

enum { KEYED_PARTS_MAX = 8 }; /* each has engines of its own, with their copies of the store */

typedef struct {
  ClusterPlan *plan;
  Member *members;
  size_t count;
  size_t *parent; /* a forest of the components */
  bool *is_active;
  QuadClasses state;
} Planning;

static bool is_writer(const Uses *uses) {
  return uses->writes.count || uses->emits.count;
}

static bool feeds(const Uses *from, const Uses *to) {
  VEC_EACH (stream, from->emits)
    if (terms_cover(&to->streams, *stream))
      return true;
  return false;
}

static bool affects(const Uses *from, const Uses *to) {
  return feeds(from, to) || quad_classes_overlap(&from->writes, &to->reads) ||
         quad_classes_overlap(&from->writes, &to->writes);
}

static const Streaming *streaming_of(const Member *member) {
  return &member->statement->compiled.streaming;
}

/* What no event reaches, such as a view of static data, did all its work when it was registered. */
static void find_components(Planning *self, bool retains_events) {
  VEC(size_t) waiting = {0};
  for (size_t i = 0; i < self->count; i++) {
    self->parent[i] = i;
    self->is_active[i] = retains_events || self->members[i].uses.streams.count;
    if (self->is_active[i])
      VEC_PUSH(waiting, i);
  }
  while (waiting.count) {
    size_t from = VEC_POP(waiting);
    const Uses *uses = &self->members[from].uses;
    VEC_EACH (quads, uses->writes)
      VEC_PUSH(self->state, *quads);
    for (size_t to = 0; is_writer(uses) && to < self->count; to++) {
      if (!affects(uses, &self->members[to].uses))
        continue;
      disjoint_join(self->parent, from, to);
      if (!self->is_active[to])
        VEC_PUSH(waiting, to);
      self->is_active[to] = true;
    }
  }
  VEC_FREE(waiting);
}

static bool emits_at_closes(const Member *member) {
  return member->uses.emits.count && streaming_of(member)->is_stepped;
}

static bool reads_late_events(const Uses *uses) {
  VEC_EACH (stream, uses->streams)
    if (*stream && strcmp(term_entry(*stream)->text, NS_WEIR "late") == 0)
      return true;
  return false;
}

/* Ticks other than an input's own are not told to other engines, so what shares them stays
 * together. Emitted events wait in one queue. One that is emitted at a close takes the expiries of
 * that instant into its tick. And random values follow from the number of ticks since an input. */
static void join_over_ticks(Planning *self) {
  bool takes_expiries = false, counts_ticks = false;
  for (size_t i = 0; i < self->count; i++) {
    const Member *member = &self->members[i];
    takes_expiries |= emits_at_closes(member);
    counts_ticks |= self->is_active[i] && member->uses.flags & BUILTIN_RANDOM &&
                    (streaming_of(member)->has_window || !streaming_of(member)->is_per_event);
  }
  size_t first = SIZE_MAX;
  for (size_t i = 0; i < self->count; i++) {
    const Member *member = &self->members[i];
    const Uses *uses = &member->uses;
    bool shares =
        uses->emits.count || uses->sees_every_stream || reads_late_events(uses) ||
        (takes_expiries && uses->has_sliding_window) ||
        (counts_ticks && (streaming_of(member)->has_window || uses->flags & BUILTIN_RANDOM));
    if (!shares || !self->is_active[i])
      continue;
    first = first == SIZE_MAX ? i : first;
    disjoint_join(self->parent, first, i);
  }
}

/* A rule that is read only in a tick's first round cannot be set off again through the store. */
static bool sets_off(const Member *from, const Member *to) {
  return feeds(&from->uses, &to->uses) ||
         (!to->statement->compiled.outlet->kind.is_gated &&
          quad_classes_overlap(&from->uses.writes, &to->uses.reads));
}

/* A writer on or behind a cycle of them, or NULL. Those that none sets off are peeled away. */
static const Member *find_cycle(const Planning *self) {
  VEC(const Member *) left = {0};
  for (size_t i = 0; i < self->count; i++)
    if (self->is_active[i] && is_writer(&self->members[i].uses))
      VEC_PUSH(left, &self->members[i]);
  size_t *causes = mem_zalloc(left.count + 1, sizeof *causes);
  VEC(size_t) peeled = {0};
  for (size_t to = 0; to < left.count; to++) {
    VEC_EACH (from, left)
      causes[to] += sets_off(*from, left.items[to]);
    if (!causes[to])
      VEC_PUSH(peeled, to);
  }
  while (peeled.count) {
    const Member *from = left.items[VEC_POP(peeled)];
    for (size_t to = 0; to < left.count; to++)
      if (causes[to] && sets_off(from, left.items[to]) && !--causes[to])
        VEC_PUSH(peeled, to);
  }
  const Member *found = NULL;
  for (size_t i = left.count; i--;)
    found = causes[i] ? left.items[i] : found;
  mem_free(causes);
  VEC_FREE(peeled);
  VEC_FREE(left);
  return found;
}

static bool is_stateless(const Member *member) {
  return !streaming_of(member)->has_window && !streaming_of(member)->is_stepped &&
         !member->uses.writes.count;
}

static void set_split(Member *member, SplitKind split, const Member *culprit, const char *reason) {
  member->split = split;
  member->culprit = culprit ? culprit->statement : NULL;
  member->reason = reason;
}

static void divide_component(Planning *self, Member **members, size_t count, bool may_hop) {
  const Member *culprit = NULL;
  const char *reason = NULL;
  bool has_state = false;
  for (size_t i = 0; i < count; i++)
    has_state |= !is_stateless(members[i]);
  for (size_t i = 0; has_state && !reason && i < count; i++) {
    culprit = members[i];
    reason = reads_late_events(&culprit->uses) ? "reads the late events of every stream"
                                               : key_find(culprit->statement, &culprit->uses,
                                                          &self->state, may_hop, &members[i]->key);
  }
  for (size_t i = 0; i < count; i++)
    set_split(members[i],
              !has_state ? SPLIT_BY_EVENT
              : reason   ? SPLIT_NONE
                         : SPLIT_BY_KEY,
              culprit, reason);
}

static bool go_by_subject(const KeyRoutes *routes) {
  VEC_EACH (route, *routes)
    if (route->kind != BY_SUBJECT || route->hop_count)
      return false;
  return true;
}

/* More routes are never wrong, but they must not send an event to more partitions. */
static bool routes_agree(const KeyRoutes *a, const KeyRoutes *b) {
  bool same = a->count == b->count;
  for (size_t i = 0; same && i < a->count; i++)
    same = routes_have(b, &a->items[i]);
  return same || (go_by_subject(a) && go_by_subject(b));
}

/* NULL if there are too many. */
static Part *part_for(ClusterPlan *plan, SplitKind split, const KeyRoutes *routes) {
  size_t keyed = 0;
  VEC_EACH (part, plan->parts) {
    if (part->split == split && (split != SPLIT_BY_KEY || routes_agree(&part->routes, routes)))
      return part;
    keyed += part->split == SPLIT_BY_KEY;
  }
  if (split == SPLIT_BY_KEY && keyed == KEYED_PARTS_MAX)
    return NULL;
  VEC_PUSH(plan->parts, (Part){.split = split});
  return &VEC_LAST(plan->parts);
}

static void place_component(ClusterPlan *plan, Member **members, size_t count) {
  KeyRoutes routes = {0};
  for (size_t i = 0; members[0]->split == SPLIT_BY_KEY && i < count; i++)
    VEC_EACH (route, members[i]->key.routes)
      routes_add_new(&routes, route);
  Part *part = part_for(plan, members[0]->split, &routes);
  for (size_t i = 0; !part && i < count; i++)
    set_split(members[i], SPLIT_NONE, members[i], "has a key, but eight others are in use");
  if (!part) {
    routes.count = 0;
    part = part_for(plan, SPLIT_NONE, &routes);
  }
  VEC_EACH (route, routes) {
    routes_add_new(&part->routes, route);
    part->copies_events |= route->kind == TO_ALL;
  }
  VEC_FREE(routes);
  for (size_t i = 0; i < count; i++) {
    const Uses *uses = &members[i]->uses;
    VEC_PUSH(part->members, members[i]);
    VEC_EACH (stream, uses->streams)
      terms_add_new(&part->streams, *stream);
    if (plan->may_fail || reads_late_events(uses) ||
        (part->split == SPLIT_NONE && uses->flags & BUILTIN_RANDOM))
      terms_add_new(&part->streams, 0);
    VEC_EACH (quads, uses->reads)
      VEC_PUSH(part->reads, *quads);
    part->writes |= uses->writes.count != 0;
  }
}

static int compare_members(const void *a, const void *b, void *context) {
  (void)context;
  return *(Member *const *)a < *(Member *const *)b ? -1 : 1;
}

/* NULL if a worker can run it. Else why not, as the end of a sentence about it. */
static const char *needs_coordinator(const WeirStatement *statement) {
  if (statement->program->viewer)
    return "has only an agent's rights";
  if (statement->trace)
    return "has lineage";
  if (statement->program->engine->options.trace)
    return "is traced";
  if (statement->is_fed_by_provenance)
    return "reads weir:provenance";
  return statement->services ? "calls a SERVICE" : NULL;
}

/* The coordinator's own reports could not be put in order among those of workers. */
static bool keep_all_if_needed(Planning *self) {
  const Member *culprit = self->members;
  while (culprit < self->members + self->count && !needs_coordinator(culprit->statement))
    culprit++;
  if (culprit == self->members + self->count)
    return false;
  VEC_EACH (member, self->plan->members) {
    const Member *blamed = needs_coordinator(member->statement) ? member : culprit;
    set_split(member, SPLIT_KEPT, blamed, needs_coordinator(blamed->statement));
  }
  self->plan->keeps_all = culprit;
  return true;
}

static void plan_closed(Planning *self, const WeirEngine *engine) {
  if (keep_all_if_needed(self))
    return;
  find_components(self, engine->options.retain_events);
  join_over_ticks(self);
  const Member *cyclic = find_cycle(self);
  self->plan->may_fail = cyclic != NULL;
  VEC(Member *) component = {0};
  for (size_t root = 0; root < self->count; root++) {
    if (!self->is_active[root])
      set_split(&self->members[root], SPLIT_KEPT, &self->members[root], "depends on no event");
    if (!self->is_active[root] || disjoint_root(self->parent, root) != root)
      continue;
    component.count = 0;
    for (size_t i = root; i < self->count; i++)
      if (disjoint_root(self->parent, i) == root)
        VEC_PUSH(component, &self->members[i]);
    VEC_EACH (member, component) {
      if (cyclic)
        set_split(*member, SPLIT_NONE, cyclic,
                  "may fire without end, and an input is then rolled back for every statement");
      else if (engine->options.retain_events)
        set_split(*member, SPLIT_NONE, *member, "has a store that keeps every event");
    }
    if (!cyclic && !engine->options.retain_events)
      divide_component(self, component.items, component.count, true);
    place_component(self->plan, component.items, component.count);
  }
  VEC_FREE(component);
  if (engine->options.retain_events && self->plan->parts.count) {
    terms_add_new(&self->plan->parts.items[0].streams, 0);
    self->plan->parts.items[0].writes = true;
  }
}

static const char *why_kept(const Member *member, const WeirEngine *engine, const Member *writers,
                            size_t count) {
  const Uses *uses = &member->uses;
  if (is_writer(uses))
    return "changes the store or emits events";
  if (!uses->streams.count)
    return "reads only the store";
  if (uses->sees_every_stream || reads_late_events(uses))
    return "sees the events of every stream";
  if (needs_coordinator(member->statement))
    return needs_coordinator(member->statement);
  if (engine->options.retain_events && uses->reads.count)
    return "reads a store that keeps every event";
  for (size_t i = 0; i < count; i++)
    if (affects(&writers[i].uses, uses) ||
        (emits_at_closes(&writers[i]) && uses->has_sliding_window))
      return "depends on what a rule does";
  return statement_remembers(member->statement, uses->flags);
}

static void plan_open(Planning *self, const WeirEngine *engine) {
  VEC(Member) writers = {0};
  STATEMENTS_EACH (statement, engine) {
    const Statement *algebra = (*statement)->algebra;
    if (algebra->kind == STATEMENT_VIEW || algebra->deletes.count || algebra->inserts.count)
      VEC_PUSH(writers, (Member){*statement, .uses = uses_of(algebra)});
  }
  for (Member *member = self->members; member < self->members + self->count; member++) {
    const char *reason = why_kept(member, engine, writers.items, writers.count);
    set_split(member, SPLIT_KEPT, member, reason);
    if (reason)
      continue;
    divide_component(self, &member, 1, false);
    place_component(self->plan, &member, 1);
  }
  VEC_EACH (writer, writers)
    uses_free(&writer->uses);
  VEC_FREE(writers);
}

ClusterPlan cluster_plan(const WeirProgram *program, bool is_open) {
  ClusterPlan plan = {0};
  VEC_EACH (statement, program->statements)
    VEC_PUSH(plan.members, (Member){*statement, .uses = uses_of((*statement)->algebra)});
  size_t count = plan.members.count;
  Planning self = {&plan, plan.members.items, count, mem_zalloc(count + 1, sizeof(size_t)),
                   .is_active = mem_zalloc(count + 1, sizeof(bool))};
  if (count)
    (is_open ? plan_open : plan_closed)(&self, program->engine);
  VEC_EACH (part, plan.parts)
    sort_items((void *)part->members.items, part->members.count, sizeof(Member *), compare_members,
               NULL);
  mem_free(self.parent);
  mem_free(self.is_active);
  VEC_FREE(self.state);
  return plan;
}

void cluster_plan_free(ClusterPlan *plan) {
  VEC_EACH (member, plan->members) {
    uses_free(&member->uses);
    VEC_FREE(member->key.routes);
  }
  VEC_EACH (part, plan->parts) {
    VEC_FREE(part->members);
    VEC_FREE(part->routes);
    VEC_FREE(part->streams);
    VEC_FREE(part->reads);
  }
  VEC_FREE(plan->members);
  VEC_FREE(plan->parts);
}
