/* From clues to the entities and graphs that they stand for.
 *
 * A triple that several events of a window hold needs only one of them. An event that is needed
 * anyway is preferred, then the newest, and a choice that later ones make needless is dropped. */
#include "base/sort.h"
#include "engine/provenance/lineage.h"
#include "rdf/order.h"

enum { TWINS_TRIED = 1024, CHOICES_PRUNED = 16 };

static int compare_origins(const void *a, const void *b, void *context) {
  (void)context;
  uint64_t first = ((const Origin *)a)->number, second = ((const Origin *)b)->number;
  return (first < second) - (first > second);
}

static int compare_graphs(const void *a, const void *b, void *context) {
  (void)context;
  return term_compare(*(const Term *)a, *(const Term *)b);
}

/* The newest first, which is about the order in which they are found. */
static void tidy_sources(Lineage *lineage, Cause *cause) {
  Origin *sources = lineage->sources.items + cause->first_source;
  size_t count = lineage->sources.count - cause->first_source, kept = count != 0;
  bool is_sorted = true;
  for (size_t i = 1; i < count; i++)
    is_sorted &= sources[i - 1].number >= sources[i].number;
  if (!is_sorted)
    sort_items(sources, count, sizeof *sources, compare_origins, NULL);
  for (size_t i = 1; i < count; i++)
    if (sources[i].number != sources[kept - 1].number)
      sources[kept++] = sources[i];
  cause->source_count = kept;
  lineage->sources.count = cause->first_source + kept;
}

void lineage_tidy_cause(Lineage *lineage, Cause *cause) {
  tidy_sources(lineage, cause);
  Term *graphs = lineage->graphs.items + cause->first_graph;
  size_t count = lineage->graphs.count - cause->first_graph, kept = count != 0;
  if (count > 1)
    sort_items(graphs, count, sizeof *graphs, compare_graphs, NULL);
  for (size_t i = 1; i < count; i++)
    if (graphs[i] != graphs[kept - 1])
      graphs[kept++] = graphs[i];
  cause->graph_count = kept;
  lineage->graphs.count = cause->first_graph + kept;
}

static void add_source(Lineage *lineage, const Cause *cause, const Origin *origin) {
  if (lineage->sources.count == cause->first_source ||
      VEC_LAST(lineage->sources).number != origin->number)
    VEC_PUSH(lineage->sources, *origin);
}

static void read_quad(Lineage *lineage, const Cause *cause, const Quad *quad) {
  uint32_t id = table_find(&lineage->writers, (const Term[]){quad->s, quad->p, quad->o, quad->g});
  if (id)
    add_source(lineage, cause, table_payload(&lineage->writers, id));
  else if (lineage->graphs.count == cause->first_graph || VEC_LAST(lineage->graphs) != quad->g)
    VEC_PUSH(lineage->graphs, quad->g);
}

/* The cause's own sources are sorted, and the chosen ones follow them. */
static bool is_source(const Lineage *lineage, const Cause *cause, uint64_t number) {
  const Origin *sources = lineage->sources.items + cause->first_source;
  size_t low = 0, count = lineage->sources.count - cause->first_source;
  for (size_t high = cause->source_count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (sources[middle].number > number)
      low = middle + 1;
    else
      high = middle;
  }
  if (low < cause->source_count && sources[low].number == number)
    return true;
  for (size_t i = count; i > cause->source_count && count - i < CHOICES_PRUNED; i--)
    if (sources[i - 1].number == number)
      return true;
  return false;
}

static bool is_covered(const Lineage *lineage, const Cause *cause, const Fact *fact) {
  for (int tried = 0; fact && tried < TWINS_TRIED; fact = fact->older, tried++)
    if (is_source(lineage, cause, fact->member->origin.number))
      return true;
  return false;
}

static bool covers_all(const Lineage *lineage, const Cause *cause) {
  VEC_EACH (fact, lineage->choices)
    if (!is_covered(lineage, cause, *fact))
      return false;
  return true;
}

static void choose_events(Lineage *lineage, Cause *cause) {
  tidy_sources(lineage, cause);
  size_t first = lineage->sources.count;
  VEC_EACH (fact, lineage->choices)
    if (*fact && !is_covered(lineage, cause, *fact))
      VEC_PUSH(lineage->sources, (*fact)->member->origin);
  size_t chosen = lineage->sources.count - first;
  for (size_t i = lineage->sources.count; chosen > 1 && chosen <= CHOICES_PRUNED && i-- > first;) {
    Origin tried = lineage->sources.items[i];
    lineage->sources.items[i] = VEC_LAST(lineage->sources);
    lineage->sources.count--;
    if (!covers_all(lineage, cause))
      VEC_PUSH(lineage->sources, tried);
  }
  lineage->choices.count = 0;
}

void lineage_read_fact(Lineage *lineage, const Fact *fact, const Cause *cause) {
  if (fact->older)
    VEC_PUSH(lineage->choices, fact);
  else
    add_source(lineage, cause, &fact->member->origin);
}

void lineage_read_clues(Lineage *lineage, const Clue *clue, Cause *cause) {
  while (clue) {
    if (clue->kind == CLUE_BOTH) {
      VEC_PUSH(lineage->open_clues, clue->parts[1]);
      clue = clue->parts[0];
      continue;
    }
    if (clue->kind == CLUE_QUAD)
      read_quad(lineage, cause, &clue->quad);
    else if (clue->kind == CLUE_EVENT)
      add_source(lineage, cause, &clue->event->origin);
    else
      lineage_read_fact(lineage, clue->fact, cause);
    clue = lineage->open_clues.count ? VEC_POP(lineage->open_clues) : NULL;
  }
  if (lineage->choices.count)
    choose_events(lineage, cause);
  lineage_tidy_cause(lineage, cause);
}
