#include "engine/emit.h"

#include "base/sort.h"
#include "engine/provenance/hooks.h"
#include "engine/remote.h"
#include "engine/stream.h"
#include "engine/tick.h"
#include "engine/transaction.h"
#include "rdf/order.h"
#include "sparql/template.h"

/* A runaway is blamed on the rules that fired in this share of its rounds, at the end. */
enum { BLAMED_SHARE = 4, TRIPLES_PER_EVENT = 4 };

static void run_away(WeirEngine *engine, const char *what, const char *limit) {
  uint64_t rounds = engine->stats.rounds - engine->transaction.first_round;
  transaction_run_away(engine, engine->stats.rounds - rounds / BLAMED_SHARE,
                       "rules emitted too many %s (%s)", what, limit);
}

void emit_match(WeirEngine *engine, const WeirStatement *rule, uint64_t named_group) {
  Round *round = &engine->round;
  const Template *inserts = &rule->algebra->inserts;
  uint64_t own_group = ++round->groups;
  for (size_t i = 0; i < inserts->count; i++) {
    const QuadPattern *pattern = &inserts->quads[i];
    Term stream = atom_is_variable(pattern->stream) ? rule->solution[pattern->stream.var]
                                                    : pattern->stream.term;
    Quad quad;
    if (term_kind(stream) != WEIR_IRI || !template_quad(pattern, rule->solution, &quad))
      continue;
    bool is_named = quad.g != TERM_DEFAULT_GRAPH;
    VEC_PUSH(round->emitted, (EmittedTriple){stream,
                                             is_named ? quad.g : 0,
                                             is_named ? named_group : own_group,
                                             {quad.s, quad.p, quad.o}});
  }
  if (round->emitted.count > limit_of(LIMIT_EMITTED_EVENTS) * TRIPLES_PER_EVENT)
    run_away(engine, "triples in one round", LIMIT_LABEL(LIMIT_EMITTED_EVENTS));
  transaction_check_memory(engine);
}

/* Labels of new blank nodes follow from the seed, so they are looked at last of all. */
static int compare_terms(Term a, Term b, bool with_labels) {
  if (a == b || (!with_labels && term_kind(a) == WEIR_BLANK && term_kind(b) == WEIR_BLANK))
    return 0;
  return term_compare(a, b);
}

static int compare_triples(const Triple *a, const Triple *b, bool with_labels) {
  int order = compare_terms(a->s, b->s, with_labels);
  order = order ? order : compare_terms(a->p, b->p, with_labels);
  return order ? order : compare_terms(a->o, b->o, with_labels);
}

static int compare_events_of(const EmittedTriple *a, const EmittedTriple *b) {
  if (a->group != b->group)
    return a->group < b->group ? -1 : 1;
  if (a->stream != b->stream)
    return a->stream < b->stream ? -1 : 1;
  return (a->name > b->name) - (a->name < b->name);
}

static int compare_emitted(const void *first, const void *second, void *context) {
  (void)context;
  const EmittedTriple *a = first, *b = second;
  int order = compare_events_of(a, b);
  order = order ? order : compare_triples(&a->triple, &b->triple, false);
  return order ? order : compare_triples(&a->triple, &b->triple, true);
}

static int compare_queued(const void *first, const void *second, void *context) {
  (void)context;
  const Event *a = &((const QueuedEvent *)first)->event, *b = &((const QueuedEvent *)second)->event;
  int order = compare_terms(a->stream, b->stream, true);
  for (int with_labels = 0; !order && with_labels < 2; with_labels++) {
    for (size_t i = 0; !order && i < a->count && i < b->count; i++)
      order = compare_triples(&a->triples[i], &b->triples[i], with_labels);
    order = order ? order : (a->count > b->count) - (a->count < b->count);
    order = order ? order : compare_terms(a->name, b->name, with_labels);
  }
  return order;
}

static void queue(Transaction *transaction, Term stream, Term name, const Triple *triples,
                  size_t count) {
  Event event = {name, stream, transaction->time, triples, count, NULL, 0};
  VEC_PUSH(transaction->queue, (QueuedEvent){event, transaction->generation + 1});
}

void emit_event(WeirEngine *engine, Term stream, const Triple *triples, size_t count) {
  Transaction *transaction = &engine->transaction;
  queue(transaction, stream, 0, arena_copy(&transaction->arena, triples, count * sizeof *triples),
        count);
}

void emit_queue_round(WeirEngine *engine) {
  Transaction *transaction = &engine->transaction;
  EmittedTriple *emitted = engine->round.emitted.items;
  size_t total = engine->round.emitted.count, first_event = transaction->queue.count;
  sort_items(emitted, total, sizeof *emitted, compare_emitted, NULL);
  Triple *triples = arena_alloc(&transaction->arena, total * sizeof *triples);
  for (size_t first = 0, end = 0; first < total; first = end) {
    size_t count = 0;
    for (; end < total && compare_events_of(&emitted[first], &emitted[end]) == 0; end++)
      if (!count || compare_triples(&triples[count - 1], &emitted[end].triple, true) != 0)
        triples[count++] = emitted[end].triple;
    queue(transaction, emitted[first].stream, emitted[first].name, triples, count);
    if (UNLIKELY(engine->lineage != NULL))
      lineage_queued(engine, &emitted[first], triples);
    triples += count;
  }
  engine->round.emitted.count = 0;
  sort_items(transaction->queue.items + first_event, transaction->queue.count - first_event,
             sizeof(QueuedEvent), compare_queued, NULL);
  if (transaction->generation >= limit_of(LIMIT_GENERATIONS))
    run_away(engine, "generations of events", LIMIT_LABEL(LIMIT_GENERATIONS));
  else if (transaction->queue.count > limit_of(LIMIT_EMITTED_EVENTS))
    run_away(engine, "events", LIMIT_LABEL(LIMIT_EMITTED_EVENTS));
}

void emit_run(WeirEngine *engine, QueuedEvent queued) {
  Transaction *transaction = &engine->transaction;
  WeirStream *stream = stream_of(engine, queued.event.stream);
  if (UNLIKELY(stream_is_provenance(stream))) {
    transaction_run_away(engine, transaction->first_round,
                         "only the engine emits on weir:provenance");
    return;
  }
  if (UNLIKELY(!stream->clock)) {
    if (!stream->emitters && engine->streams.count > STREAMS_MAX) {
      run_away(engine, "different streams", "fixed limit rule-streams");
      return;
    }
    stream_set_clock(stream, transaction->clock);
  }
  if (!queued.event.name && stream_needs_names(stream))
    queued.event.name = dict_fresh_blank(engine->dict, network_draw(engine->network, 1, 0), 0);
  transaction->generation = queued.generation;
  if (UNLIKELY(engine->tap != NULL))
    engine->tap->event(engine->tap,
                       &(Input){stream, queued.event, "", 0, transaction->is_from_close});
  tick_event(engine, stream, &queued.event);
}
