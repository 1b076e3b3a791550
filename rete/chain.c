#include "rete/chain.h"

#include "base/breach.h"
#include "base/hash.h"
#include "rdf/calendar.h"
#include "rdf/order.h"
#include "sparql/eval.h"

/* Up to this many triples, looking at all of them is quicker than a search. */
enum { SMALL_EVENT = 32 };

static inline bool go_on(Step *step, Run *run) {
  return step->next->function(step->next, run);
}

static bool run_triple(Step *step, Run *run) {
  Term *slots = run->slots;
  const Term s = slots[step->in[0]], p = slots[step->in[1]], o = slots[step->in[2]];
  const Triple *triples = run->network->event->triples;
  size_t count = run->network->event->count;
  if (UNLIKELY(count > SMALL_EVENT))
    triples = network_event_range(run->network, s, o, &count);
  for (size_t i = 0; i < count; i++) {
    const Triple *triple = &triples[i];
    if ((triple->p != p && p) || (triple->s != s && s) || (triple->o != o && o))
      continue;
    slots[step->out[0]] = triple->s;
    slots[step->out[1]] = triple->p;
    slots[step->out[2]] = triple->o;
    if (--run->budget < 0 || !go_on(step, run))
      return false;
  }
  return true;
}

typedef struct {
  Step *step;
  Run *run;
} Frame;

static bool visit_quad(void *data, const Quad *quad) {
  Step *step = ((Frame *)data)->step;
  Run *run = ((Frame *)data)->run;
  const Quad *change = run->change;
  if (step->skips_change && change && quad->s == change->s && quad->p == change->p &&
      quad->o == change->o && quad->g == change->g)
    return true;
  run->slots[step->out[0]] = quad->s;
  run->slots[step->out[1]] = quad->p;
  run->slots[step->out[2]] = quad->o;
  run->slots[step->out[3]] = quad->g;
  return --run->budget >= 0 && go_on(step, run);
}

static bool run_quad(Step *step, Run *run) {
  const Term *slots = run->slots;
  Quad pattern = {slots[step->in[0]], slots[step->in[1]], slots[step->in[2]], slots[step->in[3]]};
  return store_scan(step->store, &pattern, visit_quad, &(Frame){step, run});
}

static inline bool each_bag_row(Step *step, Run *run, size_t index, const Term *key) {
  const Bag *bag = step->bag;
  const int64_t weight = run->weight;
  Term *row = run->slots + step->out[0];
  bool goes_on = true;
  for (uint32_t id = bag_first(bag, index, key); id && goes_on;) {
    const BagEntry *entry = bag_entry(bag, id);
    words_copy(row, bag_row(bag, id), bag->rows.key_words);
    id = entry->links[index].next;
    if (__builtin_mul_overflow(weight, entry->weight, &run->weight))
      run->budget = 0;
    goes_on = --run->budget >= 0 && go_on(step, run);
  }
  run->weight = weight;
  return goes_on;
}

static bool run_bag(Step *step, Run *run) {
  /* The slots for the row are free until one is found, and a key is no wider than a row. */
  Term *key = run->slots + step->out[0];
  row_gather(key, run->slots, step->list);
  return each_bag_row(step, run, step->index, key);
}

void chain_prefetch(const Chain *chain) {
  const Step *step = chain->first;
  if (step->function != run_bag || !step->bag->rows.count)
    return;
  ROW_BUFFER(key);
  row_gather(key, chain->slots, step->list);
  table_prefetch(&step->bag->indexes.items[step->index].buckets, key);
}

static bool run_loose_bag(Step *step, Run *run) {
  const Term key = run->slots[step->in[0]], unbound = 0;
  if (!key)
    return each_bag_row(step, run, step->whole_index, &unbound);
  return each_bag_row(step, run, step->index, &key) &&
         each_bag_row(step, run, step->index, &unbound);
}

static bool run_values(Step *step, Run *run) {
  for (size_t i = 0; i < step->row_count; i++) {
    words_copy(run->slots + step->out[0], step->rows + i * step->row_width, step->row_width);
    if (--run->budget < 0 || !go_on(step, run))
      return false;
  }
  return true;
}

static WeirStatus visit_solution(void *data, const Term *row) {
  Step *step = ((Frame *)data)->step;
  Run *run = ((Frame *)data)->run;
  row_gather(run->slots + step->out[0], row, step->list);
  return --run->budget >= 0 && go_on(step, run) ? WEIR_OK : WEIR_STOPPED;
}

static bool run_evaluate(Step *step, Run *run) {
  Network *network = run->network;
  EvalOptions options = {.store = network->store,
                         .dict = network->dict,
                         .now = network->now,
                         .seed = network->entropy};
  return eval_in_event(step->statement, step->pattern, network->event, &options, visit_solution,
                       &(Frame){step, run}) == WEIR_OK;
}

static bool run_event(Step *step, Run *run) {
  const Network *network = run->network;
  run->slots[step->out[0]] = network->event->name;
  run->slots[step->out[1]] = network->event->stream;
  run->slots[step->out[2]] = term_inline_integer((int64_t)network->event_serial);
  return go_on(step, run);
}

static bool run_fact(Step *step, Run *run) {
  EventFact fact = {.kind = step->fact};
  if (step->fact == EVENT_META)
    fact.property = run->slots[step->in[0]];
  run->slots[step->out[0]] = event_fact_value(&fact, run->network->event, run->network->dict);
  return go_on(step, run);
}

static bool run_merge(Step *step, Run *run) {
  Term a = run->slots[step->in[0]], b = run->slots[step->in[1]];
  if (a != b && a && b)
    return true;
  run->slots[step->out[0]] = a ? a : b;
  return go_on(step, run);
}

static bool run_overlap(Step *step, Run *run) {
  for (const uint32_t *at = step->list.at; at < step->list.at + step->list.count; at += 3)
    if (run->slots[at[0]] && run->slots[at[1]] && term_kind(run->slots[at[2]]) == WEIR_UNBOUND)
      return go_on(step, run);
  return true;
}

static bool run_filter(Step *step, Run *run) {
  return !expr_test(step->expr, run->slots, &run->network->expr) || go_on(step, run);
}

static bool run_bind(Step *step, Run *run) {
  run->slots[step->out[0]] = expr_evaluate(step->expr, run->slots, &run->network->expr);
  return go_on(step, run);
}

static bool run_key(Step *step, Run *run) {
  Term value = run->slots[step->in[0]];
  run->slots[step->out[0]] = value ? value : TAG_MARK;
  return go_on(step, run);
}

static bool run_exact(Step *step, Run *run) {
  Term value = run->slots[step->in[0]];
  run->slots[step->out[0]] = term_equals_only_itself(value) ? value : 0;
  return go_on(step, run);
}

void stamp_make(Network *network, uint64_t salt, uint64_t content, Term out[STAMP_WIDTH]) {
  uint64_t entropy = salt ? network_draw(network, salt, content) : 0;
  out[STAMP_HIGH] = term_inline_integer((int64_t)(entropy >> 32));
  out[STAMP_LOW] = term_inline_integer((int64_t)(entropy & UINT32_MAX));
  out[STAMP_TIME] = network->now == WEIR_NO_TIME ? 0 : term_inline_integer(network->now);
}

static bool run_stamp(Step *step, Run *run) {
  /* Each copy of a row is a solution of its own, with its own random values. */
  const int64_t weight = run->weight;
  uint64_t content = 0;
  for (size_t i = 0; step->salt && i < step->list.count; i++)
    content = hash_combine(content, term_content_hash(run->slots[step->list.at[i]]));
  bool goes_on = true;
  run->weight = 1;
  for (int64_t copy = 0; copy < weight && goes_on; copy++) {
    stamp_make(run->network, step->salt, content, run->slots + step->out[0]);
    goes_on = --run->budget >= 0 && go_on(step, run);
  }
  run->weight = weight;
  return goes_on;
}

static bool run_use_stamp(Step *step, Run *run) {
  const Term *slots = run->slots;
  ExprContext *context = &run->network->expr;
  context->entropy = (uint64_t)term_integer_value(slots[step->in[STAMP_HIGH]]) << 32 |
                     (uint64_t)term_integer_value(slots[step->in[STAMP_LOW]]);
  Term time = slots[step->in[STAMP_TIME]];
  context->now = time ? term_integer_value(time) : WEIR_NO_TIME;
  return go_on(step, run);
}

static bool run_branch(Step *step, size_t index, Run *run) {
  return step->branches[index]->function(step->branches[index], run);
}

static bool run_union(Step *step, Run *run) {
  for (size_t i = 0; i < step->branch_count; i++)
    if (!run_branch(step, i, run))
      return false;
  return true;
}

static bool run_optional(Step *step, Run *run) {
  step->has_rejoined = false;
  if (!run_branch(step, 0, run))
    return false;
  if (step->has_rejoined)
    return true;
  row_gather(run->slots + step->out[0], run->slots, step->list);
  return go_on(step, run);
}

static bool run_rejoin(Step *step, Run *run) {
  step->owner->has_rejoined = true;
  row_gather(run->slots + step->out[0], run->slots, step->list);
  return go_on(step->owner, run);
}

static bool run_exists(Step *step, Run *run) {
  run->slots[step->out[0]] = term_boolean(!run_branch(step, 0, run));
  return run->budget >= 0 && go_on(step, run);
}

static bool run_found(Step *step, Run *run) {
  (void)step;
  (void)run;
  return false;
}

enum { FEW_WORDS = 1 << 20, ROWS_PER_CHECK = 1 << 10 };

NEVER_INLINE bool has_room(Run *run) {
  const Rows *out = run->out;
  if (out->count % ROWS_PER_CHECK || node_must_finish(run->node))
    return true;
  uint64_t bytes = (uint64_t)out->count * (out->width + 1) * sizeof(Term);
  if (bytes > limit_of(LIMIT_QUERY_MEMORY) || !node_finds_memory(run->node))
    run->budget = -1;
  return run->budget >= 0;
}

static bool run_emit(Step *step, Run *run) {
  row_gather(rows_add(run->out, run->weight), run->slots, step->list);
  return LIKELY(run->out->capacity <= FEW_WORDS) || has_room(run);
}

StepFunction step_function(StepKind kind) {
  static const StepFunction functions[] = {
      [STEP_TRIPLE] = run_triple, [STEP_QUAD] = run_quad,
      [STEP_BAG] = run_bag,       [STEP_LOOSE_BAG] = run_loose_bag,
      [STEP_VALUES] = run_values, [STEP_EVALUATE] = run_evaluate,
      [STEP_EVENT] = run_event,   [STEP_FACT] = run_fact,
      [STEP_MERGE] = run_merge,   [STEP_OVERLAP] = run_overlap,
      [STEP_FILTER] = run_filter, [STEP_BIND] = run_bind,
      [STEP_KEY] = run_key,       [STEP_EXACT] = run_exact,
      [STEP_STAMP] = run_stamp,   [STEP_USE_STAMP] = run_use_stamp,
      [STEP_UNION] = run_union,   [STEP_OPTIONAL] = run_optional,
      [STEP_REJOIN] = run_rejoin, [STEP_EXISTS] = run_exists,
      [STEP_FOUND] = run_found,   [STEP_EMIT] = run_emit,
  };
  return functions[kind];
}
