#include "engine/access/viewer.h"

#include "engine/tick.h"
#include "engine/transaction.h"
#include "engine/view.h"

static Access *access_of(WeirEngine *engine) {
  if (!engine->access)
    engine->access = MEM_NEW(Access);
  return engine->access;
}

Policy *engine_policy(const WeirEngine *engine) {
  return engine->access ? engine->access->policy : NULL;
}

Grants *engine_grants(const WeirEngine *engine, const char *agent, const Store *store) {
  Policy *policy = engine_policy(engine);
  return agent && policy ? grants_new(policy, agent, store) : NULL;
}

Grants *viewer_grants(const Viewer *viewer) {
  return viewer->grants;
}

static Grants *present_grants(const Viewer *viewer) {
  return engine_grants(viewer->engine, term_entry(viewer->lens.name)->text, viewer->engine->store);
}

static bool holds_predicate(const Viewer *viewer, Term predicate) {
  return table_find(&viewer->predicates, &predicate) || table_find(&viewer->predicates, &(Term){0});
}

static bool may_read(const Viewer *viewer, const Quad *quad) {
  return !viewer->grants || grants_show_quad(viewer->grants, quad);
}

static bool judge_stored(void *data, const Quad *quad) {
  Viewer *viewer = data;
  if (holds_predicate(viewer, quad->p))
    (may_read(viewer, quad) ? lens_insert : lens_remove)(&viewer->lens, quad);
  return true;
}

static void judge_matches(Viewer *viewer, Quad pattern) {
  store_scan(viewer->engine->store, &pattern, judge_stored, viewer);
  pattern.g = TERM_DEFAULT_GRAPH;
  store_scan(viewer->engine->store, &pattern, judge_stored, viewer);
}

static void forget_predicate(void *data, const uint64_t *predicate) {
  Viewer *viewer = data;
  table_remove(&viewer->predicates, table_find(&viewer->predicates, predicate));
  term_release(viewer->engine->dict, *predicate);
}

/* Quads that a node watches already may be waiting for access_update, and are left to it. */
static bool load_new(void *data, const Quad *quad) {
  Viewer *viewer = data;
  if (!table_find(&viewer->predicates, &quad->p) && may_read(viewer, quad))
    lens_insert(&viewer->lens, quad);
  return true;
}

static void want(Lens *lens, Term predicate) {
  Viewer *viewer = (Viewer *)lens;
  if (holds_predicate(viewer, predicate))
    return;
  store_scan(viewer->engine->store, &(Quad){.p = predicate}, load_new, viewer);
  store_scan(viewer->engine->store, &(Quad){.p = predicate, .g = TERM_DEFAULT_GRAPH}, load_new,
             viewer);
  table_insert(&viewer->predicates, &predicate, &(bool){false});
  term_retain(predicate);
  if (lens->network->undo.is_on)
    *undo_add(&lens->network->undo, forget_predicate, viewer, 1) = predicate;
}

static const Event *see(Lens *lens, const Event *event) {
  Grants *grants = ((Viewer *)lens)->grants;
  return grants ? grants_see(grants, event) : event;
}

static void note_change(QuadWatch *watch, const Quad *quad, int64_t weight) {
  (void)weight;
  WeirEngine *engine = ((AccessWatch *)watch)->engine;
  Access *access = engine->access;
  const Policy *policy = access->policy;
  VEC_PUSH(access->changed, *quad);
  terms_retain((const Term[]){quad->s, quad->p, quad->o, quad->g}, 4);
  access->must_ask |=
      policy && (policy->asks_any_predicate || termset_has(&policy->asked, quad->p));
  engine->access_is_due = true;
}

static void forget_changes(WeirEngine *engine) {
  Access *access = engine->access;
  VEC_EACH (quad, access->changed)
    terms_release(engine->dict, (const Term[]){quad->s, quad->p, quad->o, quad->g}, 4);
  access->changed.count = 0;
  access->must_ask = engine->access_is_due = false;
}

static void watch_store(WeirEngine *engine, void (*change)(Network *, QuadWatch *)) {
  for (size_t i = 0; i < COUNT_OF(engine->access->watches); i++) {
    engine->access->watches[i] =
        (AccessWatch){{{.g = i ? TERM_DEFAULT_GRAPH : 0}, note_change}, engine};
    change(engine->network, &engine->access->watches[i].watch);
  }
}

Viewer *viewer_open(WeirEngine *engine, const char *agent) {
  Access *access = access_of(engine);
  Term name = dict_iri_string(engine->dict, agent);
  VEC_EACH (each, access->viewers) {
    if ((*each)->lens.name == name) {
      (*each)->users++;
      return *each;
    }
  }
  Viewer *viewer = MEM_NEW(Viewer);
  Lens *lens = &viewer->lens;
  lens_init(lens, engine->network);
  const Policy *fixed = access->is_fixed ? access->policy : NULL;
  lens->name = name;
  lens->type = !fixed || fixed->classes.count ? dict_iri_string(engine->dict, NS_RDF "type") : 0;
  lens->see = see;
  lens->want = want;
  lens->keeps_events = !fixed || fixed->classes.count || fixed->queries.count;
  terms_retain((const Term[]){lens->name, lens->type}, 2);
  viewer->engine = engine;
  viewer->users = 1;
  viewer->grants = present_grants(viewer);
  table_init(&viewer->predicates, 1, 0);
  if (!access->viewers.count)
    watch_store(engine, network_watch);
  VEC_PUSH(access->viewers, viewer);
  return viewer;
}

void viewer_close(Viewer *viewer) {
  if (!viewer || --viewer->users)
    return;
  WeirEngine *engine = viewer->engine;
  VEC_REMOVE(engine->access->viewers, viewer);
  if (!engine->access->viewers.count)
    watch_store(engine, network_unwatch);
  TABLE_EACH (id, &viewer->predicates)
    term_release(engine->dict, *table_key(&viewer->predicates, id));
  terms_release(engine->dict, (const Term[]){viewer->lens.name, viewer->lens.type}, 2);
  table_free(&viewer->predicates);
  VEC_FREE(viewer->retyped);
  grants_free(viewer->grants);
  lens_free(&viewer->lens);
  mem_free(viewer);
}

/* Returns whether they have changed. */
static bool renew_grants(Viewer *viewer) {
  Grants *grants = present_grants(viewer);
  if (grants_equal(grants, viewer->grants)) {
    grants_free(grants);
    return false;
  }
  /* What the lens shows of a present event lies in the old ones. */
  viewer->lens.has_seen = false;
  grants_free(viewer->grants);
  viewer->grants = grants;
  return true;
}

static void take_change(Viewer *viewer, const Quad *quad) {
  const Policy *policy = engine_policy(viewer->engine);
  if (holds_predicate(viewer, quad->p)) {
    bool is_visible = store_contains(viewer->engine->store, quad) && may_read(viewer, quad);
    (is_visible ? lens_insert : lens_remove)(&viewer->lens, quad);
  }
  if (!viewer->grants || quad->p != policy->type || !termset_has(&policy->classes, quad->o) ||
      !grants_depend_on(viewer->grants, quad->o))
    return;
  VEC_PUSH(viewer->retyped, *quad);
  if (!viewer->predicates.count)
    return;
  judge_matches(viewer, (Quad){.s = quad->s});
  judge_matches(viewer, (Quad){.o = quad->s});
}

static void update_store(Viewer *viewer, bool has_new_grants) {
  if (has_new_grants) {
    viewer->is_regranted = true;
    if (table_find(&viewer->predicates, &(Term){0}))
      judge_matches(viewer, (Quad){0});
    else
      TABLE_EACH (id, &viewer->predicates)
        judge_matches(viewer, (Quad){.p = *table_key(&viewer->predicates, id)});
  }
  VEC_EACH (quad, viewer->engine->access->changed)
    take_change(viewer, quad);
}

static bool mentions_any(const Triple *triples, size_t count, const Table *terms) {
  for (size_t i = 0; i < count; i++)
    if (table_find(terms, &triples[i].s) || table_find(terms, &triples[i].o))
      return true;
  return false;
}

static bool concerns_any(const Quads *retyped, const KeptEvents *events) {
  Table resources;
  table_init(&resources, 1, 0);
  VEC_EACH (quad, *retyped)
    table_insert(&resources, &quad->s, &(bool){false});
  bool concerns = false;
  for (size_t i = 0; !concerns && i < events->count; i++) {
    const Event *event = &events->items[i]->event;
    concerns = mentions_any(event->triples, event->count, &resources) ||
               mentions_any(event->meta, event->meta_count, &resources);
  }
  table_free(&resources);
  return concerns;
}

/* The events are those of all windows, as a checkpoint holds them, so that an engine which is
 * restored from one has the same rows. */
static void update_windows(Viewer *viewer) {
  WeirEngine *engine = viewer->engine;
  KeptEvents events = {0};
  network_pass(engine->network);
  network_needed_events(engine->network, &events);
  if (viewer->is_regranted || concerns_any(&viewer->retyped, &events)) {
    network_refill_lens(engine->network, &viewer->lens, &events);
    network_pass(engine->network);
    STATEMENTS_EACH (statement, engine)
      if ((*statement)->program->viewer == viewer)
        outlet_arm((*statement)->compiled.outlet);
    VEC_EACH (kept, events)
      if (engine->network->undo.is_on)
        VEC_PUSH(engine->access->held, *kept);
    events.count = engine->network->undo.is_on ? 0 : events.count;
  }
  kept_events_free(engine->dict, &events);
  viewer->is_regranted = false;
  viewer->retyped.count = 0;
}

/* A restricted view can derive the very class that hides its input. */
static void count_update(WeirEngine *engine) {
  Access *access = engine->access;
  access->updates = access->tick == engine->stats.ticks ? access->updates + 1 : 0;
  access->tick = engine->stats.ticks;
  if (access->updates > 2 * limit_of(LIMIT_ROUNDS))
    transaction_run_away(engine, engine->transaction.first_round,
                         "what an agent may read was still changing (%s)",
                         LIMIT_LABEL(LIMIT_ROUNDS));
}

bool access_update(WeirEngine *engine) {
  Access *access = engine->access;
  bool has_changes = access->changed.count || access->must_ask;
  /* Views are barred while their nodes are still at rest. */
  VEC(bool) is_renewed = {0};
  for (size_t i = 0; access->must_ask && i < access->viewers.count; i++) {
    VEC_PUSH(is_renewed, renew_grants(access->viewers.items[i]));
    if (VEC_LAST(is_renewed))
      access_review_statements(access->viewers.items[i]);
  }
  for (size_t i = 0; has_changes && i < access->viewers.count; i++)
    update_store(access->viewers.items[i], i < is_renewed.count && is_renewed.items[i]);
  VEC_FREE(is_renewed);
  forget_changes(engine);
  VEC_EACH (each, access->viewers) {
    if (!(*each)->is_regranted && !(*each)->retyped.count)
      continue;
    if (engine->network->event)
      engine->access_is_due = true;
    else
      update_windows(*each);
    has_changes |= !engine->network->event;
  }
  if (engine->views.candidates.count) {
    network_pass(engine->network);
    views_update(engine);
  }
  if (has_changes)
    count_update(engine);
  return has_changes;
}

void access_roll_back(WeirEngine *engine) {
  Access *access = engine->access;
  VEC_EACH (each, access->viewers) {
    if (access->must_ask)
      renew_grants(*each);
    (*each)->is_regranted = false;
    (*each)->retyped.count = 0;
  }
  forget_changes(engine);
}

void access_sweep(WeirEngine *engine) {
  kept_events_free(engine->dict, &engine->access->held);
  if (!engine->access->changed.count)
    VEC_FREE(engine->access->changed);
}

/* If rules run away on the new policy, the roll-back needs the old one. */
static void restore_policy(void *object, const uint64_t *words) {
  Access *access = object;
  access->policy = (Policy *)(uintptr_t)words[0];
  access->must_ask = true;
}

static void adopt(WeirEngine *engine, void *policy) {
  tick_start(engine, "the policy changes");
  if (engine->network->undo.is_on)
    *undo_add(&engine->network->undo, restore_policy, engine->access, 1) =
        (uintptr_t)engine->access->policy;
  engine->access->policy = policy;
  engine->access->must_ask = engine->access_is_due = true;
  access_update(engine);
  tick_settle(engine);
}

/* Only these are in the log, so nothing else may decide whether there is a tick. */
static bool has_restricted_programs(const WeirEngine *engine) {
  VEC_EACH (program, engine->programs)
    if ((*program)->viewer)
      return true;
  return false;
}

void engine_set_policy(WeirEngine *engine, Policy *policy) {
  Access *access = access_of(engine);
  Policy *old = access->policy;
  if (policy)
    policy_retain(policy);
  if (has_restricted_programs(engine)) {
    transaction_force(engine, engine->last_moved, engine_now(engine), adopt, policy);
  } else {
    access->policy = policy;
    VEC_EACH (viewer, access->viewers)
      renew_grants(*viewer);
  }
  policy_free(old);
}

void engine_fix_policy(WeirEngine *engine) {
  access_of(engine)->is_fixed = true;
}

void access_free(WeirEngine *engine) {
  Access *access = engine->access;
  if (!access)
    return;
  forget_changes(engine);
  kept_events_free(engine->dict, &access->held);
  policy_free(access->policy);
  VEC_FREE(access->viewers);
  VEC_FREE(access->changed);
  mem_free(access);
}
