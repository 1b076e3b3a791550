/* Triple patterns, in events, shadows and the store. */
#include "engine/provenance/search.h"

/* Guesses at the size of a scan of the store. */
enum { STORED_BY_SUBJECT = 2, STORED_BY_OBJECT = 16, STORED_OTHERWISE = 1024 };

static bool matches(Triple pattern, const Triple *triple) {
  return (!pattern.p || pattern.p == triple->p) && (!pattern.s || pattern.s == triple->s) &&
         (!pattern.o || pattern.o == triple->o);
}

bool pattern_admits(const TriplePattern *pattern, const Triple *triple) {
  const Atom atoms[] = {pattern->s, pattern->p, pattern->o};
  const Term terms[] = {triple->s, triple->p, triple->o};
  for (size_t i = 0; i < 3; i++) {
    size_t next = (i + 1) % 3;
    bool repeats = !atoms[i].term && !atoms[next].term && atoms[i].var == atoms[next].var;
    if ((atoms[i].term && atoms[i].term != terms[i]) || (repeats && terms[i] != terms[next]))
      return false;
  }
  return true;
}

static void scan_event(Search *search, const Member *member, Triple pattern) {
  const Clue *clue = NULL;
  for (size_t i = 0; i < member->event.count; i++) {
    if (!matches(pattern, &member->event.triples[i]))
      continue;
    clue = clue ? clue : clue_of_event(search, member);
    search->budget--;
    VEC_PUSH(search->found, (Found){member->event.triples[i], clue});
  }
}

static bool offer_quad(void *data, const Quad *quad) {
  Search *search = data;
  Clue *clue = arena_alloc(&search->arena, sizeof *clue);
  *clue = (Clue){CLUE_QUAD, .quad = *quad};
  VEC_PUSH(search->found, (Found){{quad->s, quad->p, quad->o}, clue});
  return --search->budget >= 0;
}

void search_scan_store(Search *search, Term graph, Triple pattern) {
  store_scan(search->engine->store, &(Quad){pattern.s, pattern.p, pattern.o, graph}, offer_quad,
             search);
}

static void offer_fact(Search *search, const Fact *fact, Term stream, Triple pattern) {
  if (!matches(pattern, &fact->triple) || (stream && fact->member->event.stream != stream))
    return;
  Clue *clue = arena_alloc(&search->arena, sizeof *clue);
  clue->kind = CLUE_FACT;
  clue->newest = fact->member->origin.number;
  clue->fact = fact;
  VEC_PUSH(search->found, (Found){fact->triple, clue});
}

/* Returns the index that has the shorter list for the pattern, or FACT_INDEXES if neither has one.
 */
static int choose_bucket(Shadow *shadow, Triple pattern, Bucket *bucket) {
  int index = FACT_INDEXES;
  *bucket = (Bucket){.count = shadow->live_count};
  if (pattern.p && pattern.s)
    *bucket = shadow_bucket(shadow, index = BY_SUBJECT, pattern.p, pattern.s);
  if (!pattern.p || !pattern.o || (pattern.s && bucket->count <= 1))
    return index;
  Bucket other = shadow_bucket(shadow, BY_OBJECT, pattern.p, pattern.o);
  if (pattern.s && other.count >= bucket->count)
    return index;
  *bucket = other;
  return BY_OBJECT;
}

static void scan_shadow(Search *search, Shadow *shadow, Term stream, Triple pattern) {
  Bucket bucket;
  int index = choose_bucket(shadow, pattern, &bucket);
  search->budget -= (int64_t)bucket.count;
  if (search->budget < 0)
    return;
  if (index != FACT_INDEXES) {
    for (const Fact *fact = bucket.first; fact; fact = fact->links[index].next)
      offer_fact(search, fact, stream, pattern);
    return;
  }
  SHADOW_LANES_EACH (lane, shadow)
    for (const Member *member = lane->live.last; member; member = member->previous)
      for (size_t i = 0; i < member->fact_count; i++)
        if (!member->facts[i].newer && member->facts[i].triple.p)
          offer_fact(search, &member->facts[i], stream, pattern);
}

static void drop_repeats(Search *search, size_t first) {
  Table seen;
  table_init(&seen, 3, 0);
  size_t kept = first;
  for (size_t i = first; i < search->found.count; i++) {
    const Triple *triple = &search->found.items[i].triple;
    bool is_new = false;
    table_insert(&seen, (const Term[]){triple->s, triple->p, triple->o}, &is_new);
    if (is_new)
      search->found.items[kept++] = search->found.items[i];
  }
  search->found.count = kept;
  table_free(&seen);
}

/* Stored graphs come first: a triple that one of them has needs no event. */
static void scan_default(Search *search, Triple pattern) {
  const Dataset *dataset = &search->statement->dataset;
  size_t first = search->found.count;
  if (!dataset->has_default)
    search_scan_store(search, TERM_DEFAULT_GRAPH, pattern);
  for (size_t i = 0; i < dataset->default_count; i++)
    search_scan_store(search, dataset->defaults[i], pattern);
  for (size_t i = 0; i < dataset->stream_count; i++) {
    Shadow *shadow = search_shadow(search, &dataset->streams[i]);
    if (shadow)
      scan_shadow(search, shadow, 0, pattern);
    else if (search->present && search->present->event.stream == dataset->streams[i].stream.term)
      scan_event(search, search->present, pattern);
  }
  if (search->found.count > first + 1 && (dataset->default_count > 1 || dataset->stream_count))
    drop_repeats(search, first);
}

void search_scan(Search *search, const Site *site, Triple pattern) {
  if (search->budget < 0)
    return;
  if (site->event)
    scan_event(search, site->event, pattern);
  else if (site->graph)
    search_scan_store(search, site->graph, pattern);
  else if (site->shadow)
    scan_shadow(search, site->shadow, site->stream, pattern);
  else if (!site->is_in_stream)
    scan_default(search, pattern);
}

static size_t estimate_shadow(Shadow *shadow, Triple pattern) {
  Bucket bucket = {.count = 1};
  if (shadow)
    choose_bucket(shadow, pattern, &bucket);
  return bucket.count;
}

static size_t estimate_scan(const Search *search, const Site *site, Triple pattern) {
  const Dataset *dataset = &search->statement->dataset;
  if (site->event)
    return pattern.s || pattern.o ? 1 : 2;
  if (site->is_in_stream)
    return estimate_shadow(site->shadow, pattern);
  size_t count = pattern.s ? STORED_BY_SUBJECT : pattern.o ? STORED_BY_OBJECT : STORED_OTHERWISE;
  for (size_t i = 0; !site->graph && i < dataset->stream_count; i++)
    count += estimate_shadow(search_shadow(search, &dataset->streams[i]), pattern);
  return count;
}

const TriplePattern *search_guide(Search *search, const Op *op, const Site *site, const Term *hints,
                                  size_t *estimate) {
  const TriplePattern *best = NULL;
  *estimate = SIZE_MAX;
  for (size_t i = 0; i<op->pattern_count && * estimate> 1; i++) {
    size_t count = estimate_scan(search, site, pattern_under(&op->patterns[i], hints));
    if (count < *estimate) {
      *estimate = count;
      best = &op->patterns[i];
    }
  }
  bool needs_first = op->kind == OP_FILTER || op->kind == OP_EXTEND || op->kind == OP_LEFT_JOIN ||
                     op->kind == OP_MINUS;
  for (size_t i = 0; i < (op->kind == OP_JOIN ? op->input_count : needs_first); i++) {
    size_t count = 0;
    const TriplePattern *guide = search_guide(search, op->inputs[i], site, hints, &count);
    if (count < *estimate) {
      *estimate = count;
      best = guide;
    }
  }
  return best;
}

typedef struct {
  Search *search;
  const Op *op;
  const Site *site;
  Term *known;                   /* the hints, and what the patterns so far have bound */
  const TriplePattern **pending; /* in any order */
  Solutions out;
} Matching;

static void add_match(Matching *matching, const Clue *clue) {
  Solution *solution = search_solution(matching->search, matching->site->outer, clue);
  for (size_t i = 0; i < matching->op->pattern_count; i++) {
    const TriplePattern *pattern = &matching->op->patterns[i];
    const Atom atoms[] = {pattern->s, pattern->p, pattern->o};
    for (size_t at = 0; at < COUNT_OF(atoms); at++)
      if (!atoms[at].term)
        solution->row[atoms[at].var] = matching->known[atoms[at].var];
  }
  solutions_add(&matching->out, solution);
}

/* Moves the cheapest of the pending patterns to the end. */
static const TriplePattern *take_cheapest(Matching *matching, size_t count) {
  const TriplePattern **pending = matching->pending;
  size_t best = 0, least = SIZE_MAX;
  for (size_t i = 0; count > 1 && i < count && least > 1; i++) {
    size_t estimate =
        estimate_scan(matching->search, matching->site, pattern_under(pending[i], matching->known));
    best = estimate < least ? i : best;
    least = estimate < least ? estimate : least;
  }
  const TriplePattern *cheapest = pending[best];
  pending[best] = pending[count - 1];
  return pending[count - 1] = cheapest;
}

static void match_rest(Matching *matching, size_t count, const Clue *clue) {
  if (!count) {
    add_match(matching, clue);
    return;
  }
  Search *search = matching->search;
  Term *known = matching->known;
  const TriplePattern *pattern = take_cheapest(matching, count);
  Triple wanted = pattern_under(pattern, known);
  size_t first = search->found.count;
  search_scan(search, matching->site, wanted);
  for (size_t i = first, end = search->found.count; i < end && search->budget >= 0; i++) {
    Found found = search->found.items[i];
    if (atom_bind(pattern->s, known, found.triple.s) &&
        atom_bind(pattern->p, known, found.triple.p) &&
        atom_bind(pattern->o, known, found.triple.o))
      match_rest(matching, count - 1, clue_both(search, clue, found.clue));
    if (!wanted.s)
      known[pattern->s.var] = 0;
    if (!wanted.p)
      known[pattern->p.var] = 0;
    if (!wanted.o)
      known[pattern->o.var] = 0;
  }
  search->found.count = first;
}

Solution *solve_triples(Search *search, const Op *op, const Site *site, const Term *hints) {
  Matching matching = {search, op, site, search_row(search, hints),
                       .pending = arena_alloc(&search->arena, op->pattern_count * sizeof(void *))};
  for (size_t i = 0; i < op->pattern_count; i++)
    matching.pending[i] = &op->patterns[i];
  match_rest(&matching, op->pattern_count, NULL);
  return matching.out.first;
}
