/* GRAPH and STREAM: the inner pattern, once for each graph, event or stream that may fit. */
#include "engine/provenance/search.h"
#include "sparql/eval.h"

typedef VEC(const Member *) Candidates;

static void add_twins(Search *search, const Fact *fact, Term stream, Candidates *out) {
  for (; fact && --search->budget >= 0; fact = fact->older) {
    if (fact->member->visit != search->visit && (!stream || fact->member->event.stream == stream))
      VEC_PUSH(*out, fact->member);
    fact->member->visit = search->visit;
  }
}

/* The events of the site in which the operator may have a solution. */
static Candidates find_events(Search *search, const Op *op, Term name, const Site *site,
                              const Term *hints) {
  Candidates out = {0};
  if (!site->shadow) {
    if (site->event)
      VEC_PUSH(out, site->event);
    return out;
  }
  search->visit++;
  if (name) {
    for (const Fact *fact = shadow_bucket(site->shadow, BY_SUBJECT, 0, name).first; fact;
         fact = fact->links[BY_SUBJECT].next)
      add_twins(search, fact, site->stream, &out);
    return out;
  }
  Site whole = {.is_in_stream = true, .shadow = site->shadow, .stream = site->stream};
  const TriplePattern *guide = search_guide(search, op, &whole, hints, &(size_t){0});
  if (guide) {
    size_t first = search->found.count;
    search_scan(search, &whole, pattern_under(guide, hints));
    for (size_t i = first; i < search->found.count; i++)
      add_twins(search, search->found.items[i].clue->fact, site->stream, &out);
    search->found.count = first;
    return out;
  }
  SHADOW_LANES_EACH (lane, site->shadow)
    for (const Member *member = lane->live.last; member && --search->budget >= 0;
         member = member->previous)
      if (!site->stream || member->event.stream == site->stream)
        VEC_PUSH(out, member);
  return out;
}

static bool bind_event(const Search *search, const Op *graph, const Event *event, Term *row) {
  bool agrees = atom_bind(graph->name, row, event->name);
  for (size_t i = 0; agrees && i < graph->fact_count; i++) {
    Term value = event_fact_value(&graph->facts[i], event, search->engine->dict);
    agrees = !value || atom_bind(atom_variable(graph->facts[i].var), row, value);
  }
  return agrees;
}

static void solve_in_event(Search *search, const Op *graph, Site site, const Member *member,
                           const Term *hints, Solutions *out) {
  Term *narrowed = search_row(search, hints);
  site.event = member;
  if (!bind_event(search, graph, &member->event, narrowed))
    return;
  SOLUTIONS_EACH (solution, search_solve(search, graph->inputs[0], &site, narrowed)) {
    solution->clue = clue_both(search, solution->clue, clue_of_event(search, member));
    if (bind_event(search, graph, &member->event, solution->row))
      solutions_add(out, solution);
  }
}

static void solve_in_stored(Search *search, const Op *graph, const Site *outside, Term name,
                            const Term *hints, Solutions *out) {
  Term *narrowed = search_row(search, hints);
  Site site = {.graph = name, .outer = outside->outer};
  if (!atom_bind(graph->name, narrowed, name) ||
      !dataset_has_named(&search->statement->dataset, name))
    return;
  SOLUTIONS_EACH (solution, search_solve(search, graph->inputs[0], &site, narrowed))
    if (atom_bind(graph->name, solution->row, name))
      solutions_add(out, solution);
}

static void solve_in_store(Search *search, const Op *op, const Site *site, const Term *hints,
                           Solutions *out) {
  const Store *store = search->engine->store;
  Term name = atom_value(op->name, hints);
  if (name) {
    if (store_has_graph(store, name))
      solve_in_stored(search, op, site, name, hints, out);
    return;
  }
  const TriplePattern *guide = search_guide(
      search, op->inputs[0], &(Site){.graph = TERM_DEFAULT_GRAPH}, hints, &(size_t){0});
  Triple wanted = guide ? pattern_under(guide, hints) : (Triple){0};
  Table seen;
  table_init(&seen, 1, 0);
  size_t first = search->found.count;
  search_scan_store(search, 0, wanted);
  for (size_t i = first; i < search->found.count; i++) {
    Quad quad = search->found.items[i].clue->quad;
    bool is_new = false;
    table_insert(&seen, &quad.g, &is_new);
    if (is_new)
      solve_in_stored(search, op, site, quad.g, hints, out);
  }
  search->found.count = first;
  table_free(&seen);
}

Solution *solve_graph(Search *search, const Op *op, const Site *site, const Term *hints) {
  Solutions out = {0};
  if (site->is_in_stream) {
    Candidates events =
        find_events(search, op->inputs[0], atom_value(op->name, hints), site, hints);
    VEC_EACH (event, events)
      solve_in_event(search, op, *site, *event, hints, &out);
    VEC_FREE(events);
    return out.first;
  }
  if (search->present && atom_is_variable(op->name) && !search->statement->dataset.has_named &&
      !search->engine->options.retain_events)
    solve_in_event(search, op, (Site){.outer = site->outer}, search->present, hints, &out);
  solve_in_store(search, op, site, hints, &out);
  return out.first;
}

static bool has_lane_key(const Window *window, const Member *member, const Term *row) {
  const Term *key = table_key(&member->lane->shadow->lanes, member->lane->id) + 1;
  for (size_t i = 0; i < window->key_count; i++)
    if (row[window->keys[i]] != key[i])
      return false;
  return true;
}

static Solution *solve_partitions(Search *search, const Op *op, const Site *site,
                                  const Term *hints) {
  Solutions out = {0};
  const Op *inner = op->inputs[0];
  Candidates events =
      find_events(search, inner->kind == OP_GRAPH ? inner->inputs[0] : inner, 0, site, hints);
  VEC_EACH (event, events) {
    Site alone = {*event, .is_in_stream = true, .outer = site->outer};
    SOLUTIONS_EACH (solution, search_solve(search, inner, &alone, hints))
      if (has_lane_key(&op->source.window, *event, solution->row))
        solutions_add(&out, solution);
  }
  VEC_FREE(events);
  return out.first;
}

static void solve_on_stream(Search *search, const Op *op, const Site *site, const Term *hints,
                            Solutions *out) {
  Term known = atom_value(op->source.stream, hints);
  if (known && known != site->stream)
    return;
  SOLUTIONS_EACH (solution, op->source.window.kind == WINDOW_PARTITION
                                ? solve_partitions(search, op, site, hints)
                                : search_solve(search, op->inputs[0], site, hints))
    if (atom_bind(op->source.stream, solution->row, site->stream))
      solutions_add(out, solution);
}

Solution *solve_stream(Search *search, const Op *op, const Site *site, const Term *hints) {
  const Member *present = search->present;
  Site inside = {.is_in_stream = true,
                 .shadow = search_shadow(search, &op->source),
                 .stream = op->source.stream.term,
                 .outer = site->outer};
  if (!inside.shadow && present && (!inside.stream || inside.stream == present->event.stream)) {
    inside.event = present;
    inside.stream = present->event.stream;
  }
  Solutions out = {0};
  if (inside.stream) {
    solve_on_stream(search, op, &inside, hints, &out);
  } else if (inside.shadow) {
    Table seen;
    table_init(&seen, 1, 0);
    SHADOW_LANES_EACH (lane, inside.shadow) {
      bool is_new = false;
      inside.stream = lane->channel->stream;
      if (lane->live.first && table_insert(&seen, &inside.stream, &is_new) && is_new)
        solve_on_stream(search, op, &inside, hints, &out);
    }
    table_free(&seen);
  }
  return out.first;
}
