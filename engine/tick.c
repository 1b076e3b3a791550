#include "engine/tick.h"

#include "base/hash.h"
#include "base/sort.h"
#include "engine/access/viewer.h"
#include "engine/outbox.h"
#include "engine/provenance/hooks.h"
#include "engine/query.h"
#include "engine/rule.h"
#include "engine/trace.h"
#include "engine/transaction.h"
#include "engine/view.h"
#include "engine/waiting.h"

/* A runaway is blamed on the rules that fired in this share of its rounds, at the end. */
enum { BLAMED_SHARE = 10 };

static void start(WeirEngine *engine) {
  engine->stats.ticks++;
  uint64_t place = (engine->stats.events << 24) + engine->ticks_since_event++;
  network_start_tick(engine->network, engine->transaction.time,
                     hash_mix(engine->options.seed) + place);
}

void tick_start(WeirEngine *engine, const char *cause) {
  start(engine);
  if (UNLIKELY(engine->options.trace))
    trace_tick(engine, cause, NULL);
}

static WeirStatement *statement_of(const Node *outlet) {
  return ((const Outlet *)outlet)->owner;
}

static int compare_numbers(const void *a, const void *b, void *context) {
  (void)context;
  return statement_of(*(Node *const *)a)->number < statement_of(*(Node *const *)b)->number ? -1 : 1;
}

/* In order of registration, so that output does not follow the shape of the network. */
static void read_ready(WeirEngine *engine, ReaderKind kind,
                       void (*read)(WeirEngine *engine, WeirStatement *statement)) {
  NodeList *ready = &engine->network->ready[kind];
  if (ready->count > 1)
    sort_items((void *)ready->items, ready->count, sizeof(Node *), compare_numbers, NULL);
  VEC_EACH (node, *ready) {
    Outlet *outlet = (Outlet *)*node;
    WeirStatement *statement = outlet->owner;
    bool waits = UNLIKELY(statement->services != NULL) && waiting_holds_event(statement->services);
    if (!waits && !statement->is_muted && outlet_read(outlet) && tick_may_act(engine, statement))
      read(engine, statement);
    outlet_discard(outlet);
  }
  ready->count = 0;
}

static void run_out_of_rounds(WeirEngine *engine, uint64_t first_round) {
  uint64_t rounds = engine->stats.rounds - first_round;
  transaction_run_away(engine, engine->stats.rounds - rounds / BLAMED_SHARE,
                       "rules were still firing (%s)", LIMIT_LABEL(LIMIT_ROUNDS));
}

static void settle(WeirEngine *engine, uint64_t first_round) {
  Network *network = engine->network;
  for (;;) {
    network_pass(network);
    if (network->ready[READER_VIEW].count || engine->views.suspects.count ||
        UNLIKELY(network->broken_count))
      views_update(engine);
    if (UNLIKELY(engine->transaction.status != WEIR_OK))
      return;
    if (UNLIKELY(engine->access_is_due) && access_update(engine))
      continue;
    if (!network->ready[READER_RULE].count)
      break;
    uint64_t firings = engine->stats.firings;
    engine->stats.rounds++;
    read_ready(engine, READER_RULE, rule_fire);
    network->rules_have_seen_event = true;
    if (engine->stats.firings == firings)
      engine->stats.rounds--;
    else if (engine->stats.rounds - first_round > limit_of(LIMIT_ROUNDS))
      run_out_of_rounds(engine, first_round);
    transaction_check_memory(engine);
    round_apply(engine);
  }
  if (network->ready[READER_QUERY].count)
    read_ready(engine, READER_QUERY, query_report);
}

void tick_settle(WeirEngine *engine) {
  settle(engine, engine->stats.rounds);
}

/* [NOW]: the event before leaves first, unreported, so that an equal one counts again. */
static void forget_losses(Network *network) {
  network_pass(network);
  for (int kind = READER_RULE; kind <= READER_QUERY; kind++)
    VEC_EACH (node, network->ready[kind])
      if (statement_of(*node)->compiled.mode == WEIR_ISTREAM)
        outlet_forget_losses((Outlet *)*node);
}

void tick_event(WeirEngine *engine, WeirStream *stream, const Event *event) {
  Network *network = engine->network;
  Transaction *transaction = &engine->transaction;
  Timeline *timeline = &transaction->clock->timeline;
  uint64_t first_round = engine->stats.rounds;
  start(engine);
  if (UNLIKELY(engine->options.trace))
    trace_tick(engine, "the event", event);
  if (UNLIKELY(stream->watch || stream->archive || stream->tap))
    outbox_add_event(engine, stream, event);
  if (network_wake(network, stream->channel, event, transaction->is_from_close))
    forget_losses(network);
  /* It retains the event's subjects, so the network must first have seen whether they are new. */
  if (UNLIKELY(engine->lineage != NULL))
    lineage_event(engine, stream, event);
  for (TimerClass class = TIMER_EXPIRY; class <= TIMER_EARLY_EXPIRY; class ++)
    if (timeline_next(timeline, class) <= timeline->now && !timeline->is_ending)
      timeline_expire(timeline, class, timeline->now);
  for (size_t i = 0;
       engine->options.retain_events && !stream->channel->is_apart && i < event->count; i++) {
    const Triple *triple = &event->triples[i];
    views_assert(engine, &(Quad){triple->s, triple->p, triple->o, event->name});
  }
  network_enter(network);
  settle(engine, first_round);
  if (UNLIKELY(transaction->status != WEIR_OK))
    return;
  network_leave(network);
  if (network->dirty_count || UNLIKELY(engine->access_is_due))
    settle(engine, first_round);
}

uint64_t tick_changes_left(WeirEngine *engine) {
  Transaction *transaction = &engine->transaction;
  if (!transaction->changes_max)
    transaction->changes_max = limit_of(LIMIT_STORE_CHANGES) + 10 * store_count(engine->store);
  return transaction->changes < transaction->changes_max
             ? transaction->changes_max - transaction->changes
             : 0;
}

void tick_count_changes(WeirEngine *engine, size_t count) {
  Transaction *transaction = &engine->transaction;
  bool is_too_many = count > tick_changes_left(engine);
  transaction->changes += count;
  if (is_too_many)
    transaction_run_away(engine, transaction->first_round,
                         "rules and views changed the store more than %llu times (%s)",
                         (unsigned long long)transaction->changes_max,
                         LIMIT_LABEL(LIMIT_STORE_CHANGES));
  transaction_check_memory(engine);
}

void tick_find_broken(WeirEngine *engine) {
  NodeList nodes = {0};
  engine->broken_seen = engine->network->broken_count;
  STATEMENTS_EACH (statement, engine) {
    if (!(*statement)->compiled.outlet || (*statement)->is_broken)
      continue;
    nodes.count = 0;
    engine->network->walk++;
    node_collect(&(*statement)->compiled.outlet->node, &nodes);
    VEC_EACH (node, nodes) {
      (*statement)->is_broken |= (*node)->is_broken;
      (*statement)->is_starved |= (*node)->is_starved;
    }
    if ((*statement)->is_broken && (*statement)->algebra->kind == STATEMENT_VIEW)
      engine->views.must_recount = true;
    (*statement)->is_muted |= (*statement)->is_broken;
  }
  VEC_FREE(nodes);
}
