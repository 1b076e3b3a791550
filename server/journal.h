/* The writing of a state's database, beside the ticks.
 *
 * Nothing leaves the state before the commands that came before it are on disk. One thread commits
 * all that has gathered since its last commit, so the syncs do not grow with the load. Another
 * writes checkpoints.
 *
 * After a failed write the state is ahead of the disk for good: nothing more is written, and the
 * network thread is told before it is given anything else. All functions are for the tick thread.
 */
#ifndef WEIR_SERVER_JOURNAL_H
#define WEIR_SERVER_JOURNAL_H

#include "server/state.h"

/* Where the outbox goes. With no mailbox it holds only notes, which are dropped. */
typedef struct {
  Mailbox *mailbox;
  TaskRun on_failure;
  Holds holds;
} JournalOutput;

/* For a state that has been recovered from `stored`. NULL if no thread can be started. */
Journal *journal_start(State *state, const Stored *stored, JournalOutput output);

/* Ends with a checkpoint, unless there has been a failure, and returns that. */
WeirStatus journal_stop(Journal *journal, WeirError *error);

/* Where commands and archived events are added. */
Commit *journal_pending(Journal *journal);

/* Between commands: sends the outbox after what is pending, and begins a checkpoint if one is due.
 * `work` is the time that the commands took, and would take again. */
void journal_release(Journal *journal, WeirDuration work);

/* The same, and waits until all is on disk. */
WeirStatus journal_sync(Journal *journal, WeirError *error);

/* Writes one now, for a change that is not in the log. */
WeirStatus journal_checkpoint(Journal *journal, WeirError *error);

/* Makes one due. */
void journal_want_checkpoint(Journal *journal);

/* As if a write had failed: for a state that is no longer what its commands make of it. */
void journal_fail(Journal *journal, const WeirError *why);

/* On any thread, once on_failure has run. */
const WeirError *journal_failure(const Journal *journal);

typedef struct {
  uint64_t commits, checkpoints;
  uint64_t log_bytes, checkpoint_bytes; /* that a restart would read */
  bool is_saving;
} JournalStats;

JournalStats journal_stats(Journal *journal);

#endif
