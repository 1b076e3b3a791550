/* A transaction: an input, and the ticks of the events that it causes rules to emit. Its output is
 * published at the end, or else all of it is taken back. */
#ifndef WEIR_ENGINE_TRANSACTION_H
#define WEIR_ENGINE_TRANSACTION_H

#include "engine/state.h"

/* A transaction that cannot fail, because no statement writes, keeps no undo log unless asked. */
void transaction_begin(WeirEngine *engine, WeirClock *clock, WeirTime time, bool may_fail);

/* Runs the ticks of the queued events, and returns the transaction's status. */
WeirStatus transaction_drain(WeirEngine *engine);

void transaction_commit(WeirEngine *engine);
void transaction_roll_back(WeirEngine *engine);

/* Drains, and then commits or rolls back. On failure it copies the cause to `error`. */
WeirStatus transaction_end(WeirEngine *engine, WeirError *error);

/* Runs a change that must stand, such as a move of a clock. If rules or views run away on it, it is
 * taken back, reported, and made again with the rules muted. If views still do, the busiest has
 * passed a limit, and it is made without that one. `change` starts the first tick. */
void transaction_force(WeirEngine *engine, WeirClock *clock, WeirTime time,
                       void (*change)(WeirEngine *engine, void *data), void *data);

/* Ends the transaction's ticks if memory has run out and they can be taken back. Others are
 * finished on the reserve, and it is the next input that is refused. */
void transaction_check_memory(WeirEngine *engine);
/* The same, from work too large for the reserve to see it through, so for a forced change too. */
void transaction_check_growth(WeirEngine *engine);

/* Ends the transaction's ticks, naming the statements that fired from `since_round` on. */
PRINTF_LIKE(3, 4)
void transaction_run_away(WeirEngine *engine, uint64_t since_round, const char *format, ...);

#endif
