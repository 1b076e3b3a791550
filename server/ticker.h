/* The tick thread: it runs tasks on the state, one at a time and in order, and moves the live clock
 * when something is due. Whatever they put in the outbox is released from one place.
 *
 * The queue is bounded by those who fill it: each connection has a few tasks under way at most,
 * and the bytes of all of them count against one budget. */
#ifndef WEIR_SERVER_TICKER_H
#define WEIR_SERVER_TICKER_H

#include "server/state.h"

typedef struct Ticker Ticker;

/* NULL if the thread cannot be started. */
Ticker *ticker_start(State *state, Mailbox *network);

/* Runs the tasks that have been submitted, and ends the thread. */
void ticker_stop(Ticker *ticker);

void ticker_submit(Ticker *ticker, Task *task, TaskRun run);

/* For a task that should take microseconds. Waking a thread and being woken by it takes longer than
 * that, so if the tick thread is asleep and such tasks have lately been quick, the caller takes its
 * turn for it and runs the task at once. */
void ticker_submit_quick(Ticker *ticker, Task *task, TaskRun run);

#endif
