#include "engine/transaction.h"

#include "base/error.h"
#include "engine/access/viewer.h"
#include "engine/emit.h"
#include "engine/outbox.h"
#include "engine/program.h"
#include "engine/provenance/hooks.h"
#include "engine/remote.h"
#include "engine/tick.h"
#include "engine/view.h"
#include "rete/kept.h"

enum { TRANSACTIONS_PER_SWEEP = 64, QUEUE_KEPT = 1 << 16 };

void transaction_begin(WeirEngine *engine, WeirClock *clock, WeirTime time, bool may_fail) {
  Transaction *transaction = &engine->transaction;
  transaction->clock = clock;
  transaction->time = time;
  transaction->is_from_close = transaction->mutes_rules = transaction->is_silent = false;
  transaction->is_forced = false;
  transaction->breach_mark = breach_mark();
  transaction->status = WEIR_OK;
  transaction->generation = 0;
  transaction->changes = transaction->changes_max = 0;
  transaction->first_round = engine->stats.rounds + 1;
  engine->network->undo.is_on = may_fail || engine->writers;
}

void transaction_check_growth(WeirEngine *engine) {
  Transaction *transaction = &engine->transaction;
  if (breach_is_possible(transaction->breach_mark) && transaction->status == WEIR_OK &&
      engine->network->undo.is_on)
    transaction->status = breach_of_memory(transaction->breach_mark, &transaction->error);
}

void transaction_check_memory(WeirEngine *engine) {
  if (breach_is_possible(engine->transaction.breach_mark) && !engine->transaction.is_forced)
    transaction_check_growth(engine);
}

WeirStatus transaction_drain(WeirEngine *engine) {
  Transaction *transaction = &engine->transaction;
  for (size_t next = 0; next < transaction->queue.count && transaction->status == WEIR_OK; next++)
    emit_run(engine, transaction->queue.items[next]);
  transaction_check_memory(engine);
  return transaction->status;
}

static void clean_up(WeirEngine *engine) {
  Transaction *transaction = &engine->transaction;
  transaction->queue.count = 0;
  if (transaction->arena.chunks)
    arena_reset(&transaction->arena);
  if (UNLIKELY(transaction->queue.capacity > QUEUE_KEPT))
    VEC_FREE(transaction->queue);
  if (UNLIKELY(engine->network->broken_count != engine->broken_handled))
    programs_evict_broken(engine);
  if (++engine->unswept == TRANSACTIONS_PER_SWEEP) {
    engine->unswept = 0;
    if (engine->network->claims_until_sweep < 0)
      network_sweep_claims(engine->network);
    if (engine->access)
      access_sweep(engine);
    dict_sweep(engine->dict);
  }
}

/* To refuse the input would let one statement keep it from all the others. A stream may have many
 * such events, so fewer and fewer of them are told. */
static void warn_of_breach(WeirEngine *engine) {
  WeirError cause, warning;
  if (breach_of_expression(engine->transaction.breach_mark, &cause) == WEIR_OK)
    return;
  uint64_t count = ++engine->breaches;
  error_set(&warning, WEIR_LIMIT, "%s, so it has no value. Inputs with such a value: %llu",
            cause.message, (unsigned long long)count);
  if (!(count & (count - 1)))
    engine_tell(engine, WEIR_NOTICE_WARNING, &warning);
}

void transaction_commit(WeirEngine *engine) {
  if (breach_is_possible(engine->transaction.breach_mark))
    warn_of_breach(engine);
  undo_forget(&engine->network->undo);
  engine->stats.emitted += engine->transaction.queue.count;
  if (UNLIKELY(engine->lineage != NULL))
    lineage_commit(engine);
  if (UNLIKELY(engine->tap != NULL))
    engine->tap->end(engine->tap, true);
  outbox_publish(engine);
  clean_up(engine);
  if (UNLIKELY(engine->has_provenance_news) && !engine->defers_eviction)
    provenance_announce(engine);
}

void transaction_roll_back(WeirEngine *engine) {
  Network *network = engine->network;
  network_undo(network);
  if (engine->access)
    access_roll_back(engine);
  if (engine->lineage)
    lineage_roll_back(engine);
  if (engine->tap)
    engine->tap->end(engine->tap, false);
  network_discard_news(network);
  engine->round.deletes.count = engine->round.inserts.count = engine->round.emitted.count = 0;
  views_roll_back(&engine->views);
  engine->stats.rolled_back += engine->transaction.status == WEIR_ROLLED_BACK;
  outbox_clear(&engine->transaction.outbox);
  clean_up(engine);
}

WeirStatus transaction_end(WeirEngine *engine, WeirError *error) {
  WeirStatus status = transaction_drain(engine);
  if (LIKELY(status == WEIR_OK)) {
    transaction_commit(engine);
    return status;
  }
  if (error)
    *error = engine->transaction.error;
  transaction_roll_back(engine);
  return status;
}

/* No statement may go before the change is made again, as the change may be of its timers. */
static void roll_back_forced(WeirEngine *engine) {
  bool was_deferring = engine->defers_eviction;
  engine->defers_eviction = true;
  transaction_roll_back(engine);
  engine->defers_eviction = was_deferring;
}

static WeirStatement *busiest_view(const WeirEngine *engine) {
  WeirStatement *busiest = NULL;
  uint64_t most = 0;
  STATEMENTS_EACH (each, engine) {
    uint64_t firings = (*each)->firings - (*each)->firings_before;
    if ((*each)->algebra->kind == STATEMENT_VIEW && !(*each)->is_broken && firings > most) {
      busiest = *each;
      most = firings;
    }
  }
  return busiest;
}

NEVER_INLINE void insist(WeirEngine *engine, WeirClock *clock, WeirTime time,
                         void (*change)(WeirEngine *engine, void *data), void *data) {
  roll_back_forced(engine);
  engine_tell(engine, WEIR_NOTICE_FAILURE, &engine->transaction.error);
  for (;;) {
    STATEMENTS_EACH (each, engine)
      (*each)->firings_before = (*each)->firings;
    transaction_begin(engine, clock, time, false);
    engine->transaction.mutes_rules = engine->transaction.is_forced = true;
    change(engine, data);
    WeirStatement *culprit = engine->transaction.status != WEIR_OK ? busiest_view(engine) : NULL;
    if (!culprit)
      break;
    roll_back_forced(engine);
    node_break(&culprit->compiled.outlet->node);
    tick_find_broken(engine);
  }
  network_pass(engine->network);
  transaction_commit(engine);
}

void transaction_force(WeirEngine *engine, WeirClock *clock, WeirTime time,
                       void (*change)(WeirEngine *engine, void *data), void *data) {
  transaction_begin(engine, clock, time, false);
  engine->transaction.is_forced = true;
  change(engine, data);
  if (LIKELY(transaction_drain(engine) == WEIR_OK))
    transaction_commit(engine);
  else
    insist(engine, clock, time, change, data);
}

void transaction_run_away(WeirEngine *engine, uint64_t since_round, const char *format, ...) {
  Transaction *transaction = &engine->transaction;
  if (transaction->status != WEIR_OK)
    return;
  Buffer cause = {0}, names = {0};
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(&cause, format, arguments);
  va_end(arguments);
  STATEMENTS_EACH (statement, engine)
    if ((*statement)->fired_round >= since_round && statement_writes(*statement))
      buffer_printf(&names, "%s%s", names.length ? ", " : "", (*statement)->algebra->name);
  transaction->status = error_set(&transaction->error, WEIR_ROLLED_BACK,
                                  "rolled back, because %s. The rules involved: %s",
                                  buffer_string(&cause), buffer_string(&names));
  buffer_free(&cause);
  buffer_free(&names);
}
