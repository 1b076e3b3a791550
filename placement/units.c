/* The jobs that must run together, in the order in which they feed each other. */
#include "base/error.h"
#include "placement/query.h"

static bool writes_for(const Job *writer, const Job *other) {
  return terms_meet(&writer->graphs_written, &other->graphs_read) ||
         terms_meet(&writer->graphs_written, &other->graphs_written);
}

static void close_transitively(bool *leads, size_t count) {
  for (size_t via = 0; via < count; via++)
    for (size_t from = 0; from < count; from++)
      for (size_t to = 0; leads[from * count + via] && to < count; to++)
        leads[from * count + to] |= leads[via * count + to];
}

/* Where a job reads what its own unit emits, every emitter of that stream joins the unit: else the
 * unit would pass on what it was only given. Returns whether that added anything. */
static bool tie_emitters(const GlobalQuery *query, bool *leads) {
  size_t count = query->jobs.count;
  bool has_added = false;
  for (size_t reader = 0; reader < count; reader++) {
    VEC_EACH (stream, query->jobs.items[reader]->reads) {
      bool is_inside = false;
      for (size_t i = 0; i < count; i++)
        is_inside |= leads[reader * count + i] && terms_have(&query->jobs.items[i]->emits, *stream);
      for (size_t i = 0; is_inside && i < count; i++)
        if (!leads[reader * count + i] && terms_have(&query->jobs.items[i]->emits, *stream))
          has_added = leads[reader * count + i] = true;
    }
  }
  return has_added;
}

/* A square matrix: whether the row's job has an effect on the column's. */
static bool *find_effects(const GlobalQuery *query) {
  size_t count = query->jobs.count;
  bool *leads = ARENA_ARRAY(query->arena, bool, count *count + 1);
  for (size_t from = 0; from < count; from++) {
    for (size_t to = 0; to < count; to++) {
      const Job *one = query->jobs.items[from], *other = query->jobs.items[to];
      leads[from * count + to] = from == to || terms_meet(&one->emits, &other->reads) ||
                                 writes_for(one, other) || writes_for(other, one);
    }
  }
  do
    close_transitively(leads, count);
  while (tie_emitters(query, leads));
  return leads;
}

static WeirStatus complete_unit(GlobalQuery *query, Unit *unit, WeirError *error) {
  Arena *arena = query->arena;
  VEC_EACH (job, unit->jobs) {
    unit->operators |= job_operators(*job);
    VEC_EACH (stream, (*job)->emits)
      terms_add(arena, &unit->emits, *stream);
    VEC_EACH (graph, (*job)->graphs_read)
      terms_add(arena, &unit->graphs, *graph);
    VEC_EACH (graph, (*job)->graphs_written)
      terms_add(arena, &unit->graphs, *graph);
  }
  VEC_EACH (job, unit->jobs) {
    VEC_EACH (stream, (*job)->reads) {
      const StreamFacts *facts = catalogue_stream(query->catalogue, *stream);
      if (!terms_have(&unit->emits, *stream))
        terms_add(arena, &unit->reads, *stream);
      else if (facts && facts->origins.count)
        return error_set(error, WEIR_UNSUPPORTED,
                         "'%.60s' cannot be placed: its rules feed <%.200s>, which is also one of "
                         "their sources",
                         (*job)->statement->name, term_entry(*stream)->text);
    }
  }
  unit->depth = 1;
  VEC_EACH (other, query->units)
    if (terms_meet(&(*other)->emits, &unit->reads) && (*other)->depth >= unit->depth)
      unit->depth = (*other)->depth + 1;
  unit->depth -= unit->jobs.items[0]->is_partial; /* one engine has no such step */
  ARENA_PUSH(arena, query->units, unit);
  return WEIR_OK;
}

static bool waits_for_another(const GlobalQuery *query, const bool *leads, size_t job) {
  size_t count = query->jobs.count;
  for (size_t i = 0; i < count; i++)
    if (leads[i * count + job] && !leads[job * count + i] && !query->jobs.items[i]->unit)
      return true;
  return false;
}

WeirStatus query_form_units(GlobalQuery *query, WeirError *error) {
  size_t count = query->jobs.count;
  const bool *leads = find_effects(query);
  for (size_t left = count, job = 0; left; job = (job + 1) % count) {
    if (query->jobs.items[job]->unit || waits_for_another(query, leads, job))
      continue;
    Unit *unit = ARENA_NEW(query->arena, Unit);
    for (size_t i = 0; i < count; i++) {
      if (!leads[job * count + i] || !leads[i * count + job])
        continue;
      query->jobs.items[i]->unit = unit;
      ARENA_PUSH(query->arena, unit->jobs, query->jobs.items[i]);
      left--;
    }
    if (complete_unit(query, unit, error) != WEIR_OK)
      return error->status;
  }
  return WEIR_OK;
}
