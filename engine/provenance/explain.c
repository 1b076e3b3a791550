/* The cause of one row.
 *
 * Of several ways to an equal row, the one with the newest event comes first, as that is the one
 * that has just appeared. Where there are too many to list, the search starts from the event of the
 * tick instead. Where that fails too, the row points at spans of its windows. */
#include "base/hash.h"
#include "base/sort.h"
#include "engine/provenance/lineage.h"
#include "sparql/scope.h"

enum { QUICK_BUDGET = 128 };

typedef VEC(const Solution *) Ways;

typedef struct {
  Lineage *lineage;
  const WeirStatement *statement;
  const Term *row;
  size_t width;
  const Term *hints;
  Ways ways;
} Question;

static bool gives_row(const Question *question, const Solution *solution) {
  for (size_t i = 0; i < question->width; i++)
    if (solution->row[question->statement->compiled.vars[i]] != question->row[i])
      return false;
  return true;
}

static uint64_t newest_in(const Solution *solution) {
  return solution->clue ? solution->clue->newest : 0;
}

static Solution *solve(const Question *question, const Term *hints) {
  return search_solve(&question->lineage->search, question->statement->trace->pattern, &(Site){0},
                      hints);
}

static bool is_known_way(const Question *question, size_t count, const Solution *solution) {
  for (size_t i = 0; i < count && i < QUICK_BUDGET; i++)
    if (words_equal(question->ways.items[i]->row, solution->row,
                    question->statement->algebra->variable_count))
      return true;
  return false;
}

/* Each match of one of the operator's patterns in the event gives further hints. */
static bool start_from_event(const Op *op, void *data) {
  Question *question = data;
  Search *search = &question->lineage->search;
  const Member *present = search->present;
  for (size_t i = 0; i < op->pattern_count * present->event.count && search->budget >= 0; i++) {
    const TriplePattern *pattern = &op->patterns[i / present->event.count];
    const Triple *triple = &present->event.triples[i % present->event.count];
    if (!pattern_admits(pattern, triple))
      continue;
    Term *hints = search_row(search, question->hints);
    if (!atom_bind(pattern->s, hints, triple->s) || !atom_bind(pattern->p, hints, triple->p) ||
        !atom_bind(pattern->o, hints, triple->o) ||
        words_equal(hints, question->hints, search->statement->variable_count))
      continue;
    int64_t budget = search->budget;
    size_t known = question->ways.count;
    search->budget = budget < QUICK_BUDGET * QUICK_BUDGET ? budget : QUICK_BUDGET * QUICK_BUDGET;
    budget -= search->budget;
    SOLUTIONS_EACH (solution, solve(question, hints))
      if (gives_row(question, solution) && newest_in(solution) == present->origin.number &&
          !is_known_way(question, known, solution))
        VEC_PUSH(question->ways, solution);
    search->budget = budget + (search->budget > 0 ? search->budget : 0);
    if (question->ways.count)
      break;
  }
  return false;
}

/* Returns false if it ran out of its budget. */
static bool find_all_ways(Question *question, int64_t budget) {
  question->lineage->search.budget = budget;
  SOLUTIONS_EACH (solution, solve(question, question->hints))
    if (gives_row(question, solution))
      VEC_PUSH(question->ways, solution);
  return question->lineage->search.budget >= 0;
}

static int compare_ways(const void *a, const void *b, void *context) {
  (void)context;
  uint64_t first = newest_in(*(Solution *const *)a), second = newest_in(*(Solution *const *)b);
  return (first < second) - (first > second);
}

static void find_ways(Question *question) {
  Search *search = &question->lineage->search;
  const Trace *trace = question->statement->trace;
  if (!search->present || question->statement->compiled.outlet->kind.is_gated) {
    find_all_ways(question, trace->budget);
  } else if (!find_all_ways(question, QUICK_BUDGET)) {
    search->budget = trace->budget;
    op_any_local(trace->pattern, start_from_event, question);
    if (!question->ways.count)
      find_all_ways(question, trace->budget);
  }
  if (question->ways.count > 1)
    sort_items((void *)question->ways.items, question->ways.count, sizeof(Solution *), compare_ways,
               NULL);
}

/* The row is known to be a group, so its aggregates need not be worked out again. */
static bool find_group(const Question *question, const Clue **clue, Cause *cause) {
  Search *search = &question->lineage->search;
  const Op *group = question->statement->trace->group;
  if (question->statement->trace->star_key)
    return star_group_read(question->lineage, question->statement->trace,
                           question->hints[group->vars[0]], cause);
  Term *hints = search_row(search, NULL);
  for (size_t i = 0; i < group->var_count; i++)
    hints[group->vars[i]] = question->hints[group->vars[i]];
  search->budget = question->statement->trace->budget;
  bool has_member = false;
  SOLUTIONS_EACH (member, solve(question, hints)) {
    bool belongs = true;
    for (size_t i = 0; i < group->var_count; i++)
      belongs &= member->row[group->vars[i]] == hints[group->vars[i]];
    *clue = belongs ? clue_both(search, *clue, member->clue) : *clue;
    has_member |= belongs;
  }
  return search->budget >= 0 && (has_member || !group->var_count);
}

/* Where no subject repeats, a row that shows each star's subject thereby names its events. */
static bool find_by_subjects(const Question *question, const Clue **clue) {
  const Trace *trace = question->statement->trace;
  Search *search = &question->lineage->search;
  const Clue *found = NULL;
  if (!trace->joins_only_windows)
    return false;
  VEC_EACH (block, trace->blocks) {
    const TriplePattern *arm = block->shown_arm;
    Term subject = arm && block->shadow->has_no_repeats ? question->hints[arm->s.var] : 0;
    const Fact *fact =
        subject ? shadow_bucket(block->shadow, BY_SUBJECT, arm->p.term, subject).first : NULL;
    if (!fact)
      return false;
    found = clue_both(search, found, clue_of_event(search, fact->member));
  }
  *clue = found;
  return found;
}

static Span span_of(const Lineage *lineage, const Shadow *shadow) {
  bool is_timed = shadow->window.kind == WINDOW_RANGE;
  Span span = {shadow->stream, WEIR_NEVER, WEIR_NO_TIME, UINT64_MAX, lineage->next_number - 1};
  uint64_t last = 0;
  SHADOW_LANES_EACH (lane, shadow) {
    const Member *oldest = lane->live.first, *newest = lane->live.last;
    if (!oldest)
      continue;
    span.from = oldest->event.time < span.from ? oldest->event.time : span.from;
    span.to = newest->event.time > span.to ? newest->event.time : span.to;
    span.first = oldest->origin.number < span.first ? oldest->origin.number : span.first;
    last = newest->origin.number > last ? newest->origin.number : last;
  }
  /* Late events put a time window's members out of the order of their numbers. */
  if (is_timed)
    span.first = shadow->first_number;
  else
    span = (Span){span.stream, WEIR_NO_TIME, WEIR_NO_TIME, span.first, last};
  return span;
}

static void give_up(Lineage *lineage, const Trace *trace, Cause *cause) {
  cause->is_approximate = true;
  VEC_EACH (block, trace->blocks)
    if (block->shadow->live_count)
      VEC_PUSH(lineage->spans, span_of(lineage, block->shadow));
  cause->span_count = lineage->spans.count - cause->first_span;
  const Dataset *dataset = &cause->statement->algebra->dataset;
  if (trace->reads_store && !dataset->has_default)
    VEC_PUSH(lineage->graphs, TERM_DEFAULT_GRAPH);
  for (size_t i = 0; trace->reads_store && i < dataset->default_count; i++)
    VEC_PUSH(lineage->graphs, dataset->defaults[i]);
}

static void start_reading(Lineage *lineage, const WeirStatement *statement) {
  const WeirEngine *engine = lineage->engine;
  Search *search = &lineage->search;
  const Trace *trace = statement->trace;
  /* The shadows and the store stay as they are only while one statement is read. */
  uint64_t moment = engine->stats.rounds * 2 + (engine->network->event != NULL);
  if (lineage->read != statement || lineage->read_tick != engine->stats.ticks ||
      lineage->read_round != moment || !lineage->unused.count) {
    arena_reset(&search->arena);
    if (lineage->unused.count)
      table_clear(&lineage->unused);
    VEC_EACH (block, trace->blocks)
      shadow_sync(block->shadow);
  }
  lineage->read = statement;
  lineage->read_tick = engine->stats.ticks;
  lineage->read_round = moment;
  search->statement = statement->algebra;
  search->blocks = trace->blocks.items;
  search->block_count = trace->blocks.count;
  search->present = engine->network->event && lineage->is_event_traced ? lineage->present : NULL;
}

static bool find_clue(Question *question, bool may_repeat, const Clue **clue) {
  Lineage *lineage = question->lineage;
  uint64_t key = may_repeat ? hash_bytes(question->row, question->width * sizeof(Term), 0) : 0;
  uint32_t id = may_repeat ? table_find(&lineage->unused, &key) : 0;
  if (id) {
    Unused *unused = table_payload(&lineage->unused, id);
    *clue = unused->count ? unused->ways[unused->taken++ % unused->count]->clue : NULL;
    return unused->count;
  }
  find_ways(question);
  size_t count = question->ways.count;
  *clue = count ? question->ways.items[0]->clue : NULL;
  if (may_repeat && count > 1) {
    id = table_insert(&lineage->unused, &key, &(bool){false});
    *(Unused *)table_payload(&lineage->unused, id) =
        (Unused){arena_copy(&lineage->search.arena, (void *)question->ways.items,
                            count * sizeof(Solution *)),
                 count, 1};
  }
  VEC_FREE(question->ways);
  return count;
}

static void search_cause(Question *question, bool may_repeat, Cause *cause) {
  Lineage *lineage = question->lineage;
  const WeirStatement *statement = question->statement;
  start_reading(lineage, statement);
  Term *hints = search_row(&lineage->search, NULL);
  for (size_t i = 0; i < question->width; i++)
    hints[statement->compiled.vars[i]] = question->row[i];
  question->hints = hints;
  const Clue *clue = NULL;
  if (!(statement->trace->group
            ? find_group(question, &clue, cause)
            : find_by_subjects(question, &clue) || find_clue(question, may_repeat, &clue)))
    give_up(lineage, statement->trace, cause);
  const Member *present = lineage->search.present;
  if (present &&
      (statement->compiled.streaming.is_per_event || (cause->is_approximate && !cause->span_count)))
    VEC_PUSH(lineage->sources, present->origin);
  VEC_EACH (block, statement->trace->blocks)
    cause->is_approximate |= block->shadow->misses_events;
  lineage_read_clues(lineage, clue, cause);
}

static Cause start_cause(const Lineage *lineage, const WeirStatement *statement) {
  return (Cause){statement, .first_source = lineage->sources.count,
                 .first_graph = lineage->graphs.count, .first_span = lineage->spans.count};
}

size_t lineage_explain(Lineage *lineage, const WeirStatement *statement, const Term *row,
                       size_t width, bool may_repeat) {
  const Trace *trace = statement->trace;
  Cause cause = start_cause(lineage, statement);
  if (trace->is_plain && (!trace->reads_store || !lineage->writers.count) &&
      lineage->engine->network->event) {
    VEC_PUSH(lineage->sources, lineage->present->origin);
    VEC_PUSH(lineage->graphs, TERM_DEFAULT_GRAPH);
    cause.source_count = 1;
    cause.graph_count = trace->reads_store;
  } else {
    search_cause(&(Question){lineage, statement, row, .width = width}, may_repeat, &cause);
  }
  VEC_PUSH(lineage->causes, cause);
  return lineage->causes.count - 1;
}

#define APPEND_OWN(list, first, length)                                                            \
  for (size_t at_ = 0; at_ < (length); at_++) {                                                    \
    __typeof__(*(list).items) item_ = (list).items[(first) + at_];                                 \
    VEC_PUSH(list, item_);                                                                         \
  }

size_t lineage_merge_causes(Lineage *lineage, const size_t *parts, size_t count) {
  if (count == 1)
    return parts[0];
  Cause merged = start_cause(lineage, lineage->causes.items[parts[0]].statement);
  for (size_t i = 0; i < count; i++) {
    const Cause *part = &lineage->causes.items[parts[i]];
    APPEND_OWN(lineage->sources, part->first_source, part->source_count)
    APPEND_OWN(lineage->graphs, part->first_graph, part->graph_count)
    /* The spans of one reading are all the same. */
    APPEND_OWN(lineage->spans, part->first_span, merged.is_approximate ? 0 : part->span_count)
    merged.is_approximate |= part->is_approximate;
  }
  merged.span_count = lineage->spans.count - merged.first_span;
  lineage_tidy_cause(lineage, &merged);
  VEC_PUSH(lineage->causes, merged);
  return lineage->causes.count - 1;
}
