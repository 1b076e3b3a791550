/* From units to the copies that must run, with their feeds and rates. */
#include "placement/layout.h"

#include "base/disjoint.h"
#include "base/error.h"
#include "base/table.h"
#include "placement/targets.h"

enum { COPIES_MAX = 2000, ORDER_STEPS_MAX = 1000 };

typedef VEC(Feed) Feeds;

static const Terms *regions_of(Layout *layout, const Feed *feed) {
  if (feed->producer)
    return &feed->producer->regions;
  /* A node's events arrive together, so it is a region too. */
  Terms *regions = ARENA_NEW(layout->arena, Terms);
  ARENA_PUSH(layout->arena, *regions, feed->origin->site->iri);
  VEC_EACH (region, feed->origin->regions)
    ARENA_PUSH(layout->arena, *regions, *region);
  return regions;
}

static RegionKey key_of(const Layout *layout, const Feed *feed) {
  if (feed->origin)
    return catalogue_stream(layout->query.catalogue, feed->stream)->region_key;
  VEC_EACH (each, feed->producer->keys)
    if (each->name == feed->stream)
      return each->key;
  return 0;
}

static bool measured_rate(const Layout *layout, Measurement subject, double *rate) {
  const Measurement *measurement = ledger_measurement(layout->query.catalogue, &subject);
  if (measurement)
    *rate = measurement->rate;
  return measurement;
}

static Feed feed_from(Layout *layout, Copy *producer, size_t output, Term stream) {
  return (Feed){stream, .producer = producer, output, producer->outputs.items[output].rate,
                .signature = arena_printf(layout->arena, "%s/%zu", producer->signature, output)};
}

static void add_feeds(Layout *layout, Term stream, bool with_sources, Feeds *feeds) {
  const StreamFacts *facts = catalogue_stream(layout->query.catalogue, stream);
  for (size_t i = 0; facts && with_sources && i < facts->origins.count; i++) {
    const Origin *origin = &facts->origins.items[i];
    Feed feed = {stream, origin, .rate = origin->rate,
                 .signature = arena_printf(layout->arena, "%s %s", term_entry(stream)->text,
                                           term_entry(origin->site->iri)->text)};
    measured_rate(layout, (Measurement){stream, .site = origin->site}, &feed.rate);
    ARENA_PUSH(layout->arena, *feeds, feed);
  }
  VEC_EACH (copy, layout->copies)
    for (size_t i = 0; i < (*copy)->outputs.count; i++)
      if ((*copy)->outputs.items[i].stream == stream)
        ARENA_PUSH(layout->arena, *feeds, feed_from(layout, *copy, i, stream));
}

static const char *any_name(void *data, Term stream) {
  (void)data;
  return local_name(stream);
}

static Portability portability_of(const Layout *layout, ForeignPart part) {
  Portability portability = {.obstacles = {NULL, "", ""}};
  bool exists[SITE_C + 1] = {0};
  VEC_EACH (site, layout->query.catalogue->sites)
    exists[(*site)->kind] = true;
  part.query = &layout->query;
  part.label = part.name = "part";
  part.stream_name = any_name;
  Buffer text = {0};
  if (exists[SITE_C])
    portability.obstacles[SITE_C] = target_write_c(&part, &text, &portability.memory);
  part.jobs += part.job_count ? part.job_count - 1 : 0;
  if (exists[SITE_SQL])
    portability.obstacles[SITE_SQL] = target_write_sql(&part, &text);
  buffer_free(&text);
  return portability;
}

static void add_gates(Layout *layout, const Unit *unit, Term stream, Feed *feeds, size_t count) {
  const Gate *gate = gate_new(&layout->query, unit, stream);
  if (!gate)
    return;
  const char *digest = gate_digest(&layout->query, gate, stream);
  double share = gate_selectivity(&layout->query, gate);
  Portability portability =
      portability_of(layout, (ForeignPart){.gate = gate, .jobs = &(const Job *){0}});
  for (Feed *feed = feeds; feed < feeds + count; feed++) {
    feed->gate = gate;
    feed->gate_portability = portability;
    if (feed->producer)
      feed->gate_portability.obstacles[SITE_C] = "filters what is no source";
    feed->gate_signature = digest_of_text(
        layout->arena, arena_printf(layout->arena, "gate %s %s", digest, feed->signature));
    feed->gated_rate = feed->rate * share;
    feed->is_gate_measured =
        measured_rate(layout, (Measurement){.signature = feed->gate_signature}, &feed->gated_rate);
  }
}

size_t copy_chain(const Copy *copy, const Job *jobs[CHAIN_MAX]) {
  size_t count = 0;
  for (const Copy *at = copy; at; at = at->feeds.items->producer)
    if (at->feeds.count != 1 || at->unit->jobs.count != 1 || ++count > CHAIN_MAX)
      return 0;
  size_t index = count;
  for (const Copy *at = copy; at; at = at->feeds.items->producer)
    jobs[--index] = at->unit->jobs.items[0];
  return count;
}

static bool feeds_stepped_window(const Layout *layout, const Unit *unit) {
  Terms reached = {0};
  VEC_EACH (stream, unit->emits)
    terms_add(layout->arena, &reached, *stream);
  VEC_EACH (other, layout->query.units) {
    if (!terms_meet(&(*other)->reads, &reached))
      continue;
    VEC_EACH (job, (*other)->jobs)
      if ((*job)->is_stepped)
        return true;
    VEC_EACH (stream, (*other)->emits)
      terms_add(layout->arena, &reached, *stream);
  }
  return false;
}

static Portability portability_of_copy(const Layout *layout, const Copy *copy) {
  const Job *first = copy->unit->jobs.items[0], *jobs[CHAIN_MAX] = {first};
  size_t count = copy_chain(copy, jobs);
  Portability portability =
      portability_of(layout, (ForeignPart){.jobs = jobs, .job_count = count ? count : 1});
  const char **obstacles = portability.obstacles;
  if (!count)
    obstacles[SITE_C] = "has more than one input";
  if (copy->unit->jobs.count > 1 || terms_meet(&first->emits, &first->reads))
    obstacles[SITE_SQL] = obstacles[SITE_C] =
        "is made of rules that share state or feed each other";
  if (first->is_stepped && feeds_stepped_window(layout, copy->unit)) {
    obstacles[SITE_SQL] = "has a stepped window that feeds another";
    obstacles[SITE_C] = first->is_partial ? obstacles[SITE_C] : obstacles[SITE_SQL];
  }
  return portability;
}

static Copy *add_copy(Layout *layout, Copy model, const char *digest) {
  Copy *copy = arena_copy(layout->arena, &model, sizeof model);
  Buffer text = {0};
  buffer_add_string(&text, digest);
  VEC_EACH (feed, copy->feeds)
    buffer_printf(&text, "\n%zu %s", copy->unit ? terms_find(&copy->unit->reads, feed->stream) : 0,
                  feed->signature);
  copy->signature = digest_of_text(layout->arena, buffer_string(&text));
  buffer_free(&text);
  copy->index = layout->copies.count;
  ARENA_PUSH(layout->arena, layout->copies, copy);
  return copy;
}

static void add_outputs(Layout *layout, Copy *copy, double share) {
  const Unit *unit = copy->unit;
  Rates rates = {.share = share};
  VEC_EACH (feed, copy->feeds)
    ARENA_PUSH(layout->arena, rates.streams, (StreamRate){feed->stream, feed->rate});
  VEC_EACH (job, unit->jobs) {
    double rate = job_rate(&layout->query, *job, &rates);
    VEC_EACH (stream, (*job)->emits)
      ARENA_PUSH(layout->arena, rates.streams, (StreamRate){*stream, rate});
  }
  VEC_EACH (stream, unit->emits)
    ARENA_PUSH(layout->arena, copy->outputs,
               (CopyOutput){*stream, .rate = rates_of(&rates, *stream)});
  VEC_EACH (job, unit->jobs)
    if (job_reports(*job))
      ARENA_PUSH(layout->arena, copy->outputs,
                 (CopyOutput){.job = *job, .rate = job_rate(&layout->query, *job, &rates)});
  for (size_t i = 0; i < copy->outputs.count; i++)
    copy->outputs.items[i].is_measured =
        measured_rate(layout, (Measurement){.signature = copy->signature, .output = i},
                      &copy->outputs.items[i].rate);
}

static const char *label_of(Layout *layout, const Unit *unit) {
  Buffer label = {0};
  for (size_t i = 0; i < unit->jobs.count && i < 3; i++)
    buffer_printf(&label, "%s%s", i ? ", " : "", unit->jobs.items[i]->statement->name);
  if (unit->jobs.count > 3)
    buffer_printf(&label, " and %zu more", unit->jobs.count - 3);
  return arena_keep(layout->arena, &label);
}

typedef struct {
  KeyedNames keys; /* the streams that are divided, and then those emitted */
  size_t *groups;  /* by feed; a group goes by its first feed. EVERY_GROUP if it is not divided */
  size_t count;
} Division;

#define EVERY_GROUP SIZE_MAX

/* Feeds that share a region go to one copy. */
static void group_feeds(Layout *layout, const Feeds *feeds, const Terms *divided,
                        Division *division) {
  size_t *groups = division->groups = ARENA_ARRAY(layout->arena, size_t, feeds->count + 1);
  Table owners;
  table_init(&owners, 1, sizeof(size_t));
  for (size_t i = 0; i < feeds->count; i++) {
    groups[i] = terms_have(divided, feeds->items[i].stream) ? i : EVERY_GROUP;
    const Terms *regions = groups[i] == i ? regions_of(layout, &feeds->items[i]) : &(Terms){0};
    VEC_EACH (region, *regions) {
      bool is_new = false;
      size_t *owner = table_payload(&owners, table_insert(&owners, region, &is_new));
      *owner = is_new ? i : *owner;
      disjoint_join(groups, *owner, i);
    }
  }
  table_free(&owners);
  for (size_t i = 0; i < feeds->count; i++) {
    groups[i] = groups[i] == EVERY_GROUP ? EVERY_GROUP : disjoint_root(groups, i);
    division->count += groups[i] == i;
  }
}

/* Whether a later unit would notice if the regions' events of one instant changed places. */
static bool order_shows(Layout *layout, const Unit *unit, const KeyedNames *keys, size_t *steps) {
  if (++*steps > ORDER_STEPS_MAX)
    return true;
  VEC_EACH (each, layout->query.units) {
    const Unit *reader = *each;
    if (reader == unit || !terms_meet(&reader->reads, &unit->emits))
      continue;
    KeyedNames own = {0};
    VEC_EACH (key, *keys)
      if (terms_have(&unit->emits, key->name) && terms_have(&reader->reads, key->name))
        ARENA_PUSH(layout->arena, own, *key);
    bool minds = false, passes_on = false;
    VEC_EACH (job, reader->jobs) {
      minds |= (*job)->minds_order || (*job)->graphs_written.count;
      passes_on |= (*job)->minds_order || !(*job)->is_stepped;
    }
    bool keeps_apart = unit_splits(&layout->query, reader, &own);
    if ((minds && !keeps_apart) || (passes_on && order_shows(layout, reader, &own, steps)))
      return true;
  }
  return false;
}

/* A close, or an event that every copy gets, makes several regions emit at the same instant. */
static bool emits_at_once(const Unit *unit, const Terms *divided) {
  VEC_EACH (job, unit->jobs)
    if ((*job)->is_stepped)
      return true;
  return divided->count < unit->reads.count;
}

static bool try_division(Layout *layout, const Unit *unit, const Feeds *feeds, const Terms *divided,
                         Division *out) {
  Division division = {0};
  VEC_EACH (stream, *divided) {
    RegionKey key = 0;
    bool is_first = true;
    VEC_EACH (feed, *feeds) {
      if (feed->stream != *stream)
        continue;
      key = is_first || key == key_of(layout, feed) ? key_of(layout, feed) : 0;
      is_first = false;
    }
    ARENA_PUSH(layout->arena, division.keys, (KeyedName){*stream, key});
  }
  group_feeds(layout, feeds, divided, &division);
  if (division.count < 2 || !unit_splits(&layout->query, unit, &division.keys) ||
      (emits_at_once(unit, divided) && order_shows(layout, unit, &division.keys, &(size_t){0})))
    return false;
  *out = division;
  return true;
}

/* Gates do all that splitting could for a query that looks at one event at a time. */
static bool gains_by_splitting(const Layout *layout, const Unit *unit) {
  const Job *job = unit->jobs.items[0];
  const StreamFacts *sink = catalogue_sink(layout->query.catalogue, job->statement->name);
  return unit->emits.count || unit->graphs.count || job->has_window || (sink && sink->stays);
}

/* It tries all its streams, then those with several feeds, and then each of those alone. */
static bool find_division(Layout *layout, const Unit *unit, const Feeds *feeds, Division *out) {
  Terms several = {0};
  for (size_t i = 1; i < feeds->count; i++)
    if (feeds->items[i].stream == feeds->items[i - 1].stream)
      terms_add(layout->arena, &several, feeds->items[i].stream);
  if (!gains_by_splitting(layout, unit))
    return false;
  if (try_division(layout, unit, feeds, &unit->reads, out) ||
      try_division(layout, unit, feeds, &several, out))
    return true;
  VEC_EACH (stream, several)
    if (try_division(layout, unit, feeds, &(Terms){stream, 1, 1}, out))
      return true;
  return false;
}

static void add_unit(Layout *layout, const Unit *unit, bool splits_regions) {
  Feeds feeds = {0};
  VEC_EACH (stream, unit->reads) {
    size_t first = feeds.count;
    add_feeds(layout, *stream, true, &feeds);
    add_gates(layout, unit, *stream, feeds.items + first, feeds.count - first);
  }
  Division division = {.count = 1};
  bool is_split = splits_regions && find_division(layout, unit, &feeds, &division);
  layout->has_split |= is_split;
  const char *digest = unit_digest(&layout->query, unit), *label = label_of(layout, unit);
  for (size_t group = 0, made = 0; made < division.count; group++) {
    if (is_split && division.groups[group] != group)
      continue;
    Copy model = {ROLE_UNIT, .unit = unit, .keys = division.keys};
    model.label =
        is_split ? arena_printf(layout->arena, "%s (%zu of %zu)", label, made + 1, division.count)
                 : label;
    for (size_t i = 0; i < feeds.count; i++) {
      bool is_own = is_split && division.groups[i] == group;
      if (!is_split || is_own || division.groups[i] == EVERY_GROUP)
        ARENA_PUSH(layout->arena, model.feeds, feeds.items[i]);
      const Terms *regions = is_own ? regions_of(layout, &feeds.items[i]) : &(Terms){0};
      VEC_EACH (region, *regions)
        ARENA_PUSH(layout->arena, model.regions, *region);
    }
    Copy *copy = add_copy(layout, model, digest);
    add_outputs(layout, copy, 1 / (double)division.count);
    copy->portability = portability_of_copy(layout, copy);
    made++;
  }
}

/* One copy gathers all the feeds, unless each is to stay where it is. */
static void add_gathering(Layout *layout, Copy model, const Feeds *feeds, const StreamFacts *sink) {
  bool stays = sink && sink->stays;
  model.wanted = stays                       ? NULL
                 : sink && sink->destination ? sink->destination
                                             : layout->request->destination;
  model.stays |= stays;
  model.portability.obstacles[SITE_C] = "gives results to subscribers";
  if (feeds->count > 1 && !stays)
    model.portability.obstacles[SITE_SQL] = "gathers results from several parts";
  for (size_t i = 0; i < (stays ? feeds->count : 1); i++) {
    model.feeds.items = feeds->items + i;
    model.feeds.count = stays ? 1 : feeds->count;
    add_copy(layout, model, model.label);
  }
}

static void add_report(Layout *layout, const Job *job) {
  const char *name = job->statement->name;
  Term stream = dict_iri_string(layout->query.catalogue->dict, NS_WEIR "flow:rows");
  Feeds feeds = {0};
  VEC_EACH (copy, layout->copies)
    for (size_t i = 0; i < (*copy)->outputs.count; i++)
      if ((*copy)->outputs.items[i].job == job)
        ARENA_PUSH(layout->arena, feeds, feed_from(layout, *copy, i, stream));
  Copy model = {ROLE_REPORT, .label = arena_printf(layout->arena, "reports of %s", name),
                .job = job, .stream = stream, .stays = !job_reports_can_travel(job)};
  add_gathering(layout, model, &feeds,
                catalogue_sink(layout->query.catalogue, job->statement->name));
}

/* A stream is delivered if the catalogue asks for it, or if nothing in the query reads it. */
static void add_delivery(Layout *layout, Term stream) {
  const StreamFacts *sink = catalogue_stream(layout->query.catalogue, stream);
  VEC_EACH (job, layout->query.jobs)
    if (!stream_is_sink(sink) && (stream_is_inner(stream) || terms_have(&(*job)->reads, stream)))
      return;
  Feeds feeds = {0};
  add_feeds(layout, stream, false, &feeds);
  Copy model = {ROLE_DELIVERY, .stream = stream,
                .label = arena_printf(layout->arena, "delivery of %s", local_name(stream))};
  add_gathering(layout, model, &feeds, sink);
}

WeirStatus layout_make(Layout *layout, bool splits_regions, WeirError *error) {
  Terms emitted = {0};
  VEC_EACH (unit, layout->query.units) {
    add_unit(layout, *unit, splits_regions);
    VEC_EACH (stream, (*unit)->emits)
      terms_add(layout->arena, &emitted, *stream);
    if (layout->copies.count > COPIES_MAX)
      return error_set(error, WEIR_LIMIT,
                       "a plan is limited to %d copies of rules (fixed limit global-query)",
                       COPIES_MAX);
  }
  VEC_EACH (job, layout->query.jobs)
    if (job_reports(*job))
      add_report(layout, *job);
  VEC_EACH (stream, emitted)
    add_delivery(layout, *stream);
  return WEIR_OK;
}
