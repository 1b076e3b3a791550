#include "server/journal.h"

#include <time.h>

#include "server/archiver.h"
#include "server/log.h"
#include "server/sections.h"
#include "server/topic.h"

enum {
  UNAWAITED_BYTES_MAX = 1 << 20, /* that may wait for a commit though nothing waits for them */
  QUEUED_BYTES_MAX = 64 << 20,
  CHECKPOINT_BYTES_MIN = 16 << 20,
  CHECKPOINT_TIME_RATIO = 4,
  PAUSE_RATIO = 3 /* while input comes, a checkpoint has the disk for a quarter of the time */
};
#define CHECKPOINT_WORK_MIN (2 * WEIR_SECOND)

typedef struct {
  Task task;
  Journal *journal;
  Capture *capture;
  uint64_t position, bytes;
  uint64_t commits_seen;
  WeirDuration time;
  WeirError error;
  _Atomic bool is_over;
} Saving;

struct Journal {
  State *state;
  JournalOutput output;
  pthread_t thread;
  Pool *saver;

  /* The tick thread's. */
  Commit pending;
  uint64_t position;     /* of the end of what has been handed over */
  uint64_t saved, tried; /* the positions of the last checkpoint, and the last attempt */
  uint64_t saved_bytes, checkpoints;
  WeirDuration work, saving_time;
  bool wants_checkpoint;
  Saving *saving;

  pthread_mutex_t lock;
  pthread_cond_t has_work, has_written;
  Commit queued;
  TaskList waiting;
  uint64_t written; /* the position that is on disk */
  _Atomic uint64_t commits;
  bool is_due, is_writing, is_stopping;
  WeirError failure;
  Task alarm;
};

/* With the lock held, which keeps the order. */
static void post(Journal *journal, TaskList *tasks) {
  if (journal->output.mailbox)
    mailbox_post_all(journal->output.mailbox, tasks);
  else
    notes_drop(tasks);
}

/* With the lock held. */
static void fail(Journal *journal, const WeirError *why) {
  if (journal->failure.status)
    return;
  journal->failure = *why;
  if (journal->output.mailbox)
    mailbox_post(journal->output.mailbox, &journal->alarm, journal->output.on_failure);
  pthread_cond_broadcast(&journal->has_written);
}

static bool is_empty(const Commit *commit) {
  return !commit->log.length && !commit->segments.count;
}

/* Called with the lock held, which it gives up meanwhile. */
static void write_queued(Journal *journal) {
  Commit commit = journal->queued;
  TaskList tasks = journal->waiting;
  journal->queued = (Commit){0};
  journal->waiting = (TaskList){0};
  journal->is_due = false;
  journal->is_writing = true;
  bool writes = !journal->failure.status && !is_empty(&commit);
  size_t length = commit.log.length;
  pthread_mutex_unlock(&journal->lock);
  WeirError error;
  WeirStatus status = writes ? database_commit(journal->state->database, &commit, &error) : WEIR_OK;
  commit_free(&commit);
  pthread_mutex_lock(&journal->lock);
  if (status != WEIR_OK)
    fail(journal, &error);
  journal->commits += writes;
  journal->written += length;
  journal->is_writing = false;
  post(journal, &tasks);
  pthread_cond_broadcast(&journal->has_written);
}

static void *run_commits(void *data) {
  Journal *journal = data;
  pthread_mutex_lock(&journal->lock);
  while (!journal->is_stopping) {
    if (journal->is_due)
      write_queued(journal);
    else
      pthread_cond_wait(&journal->has_work, &journal->lock);
  }
  pthread_mutex_unlock(&journal->lock);
  return NULL;
}

static void hand_over(Journal *journal, bool is_awaited) {
  archiver_close_segments(journal->state->archiver);
  journal->position += journal->pending.log.length;
  pthread_mutex_lock(&journal->lock);
  while (journal->queued.log.length > QUEUED_BYTES_MAX)
    pthread_cond_wait(&journal->has_written, &journal->lock);
  commit_move(&journal->queued, &journal->pending);
  tasks_move(&journal->waiting, &journal->state->outbox);
  if (!journal->output.mailbox || (!journal->is_writing && is_empty(&journal->queued)))
    post(journal, &journal->waiting);
  journal->is_due |= is_awaited || journal->waiting.first || journal->queued.segments.count ||
                     journal->queued.log.length > UNAWAITED_BYTES_MAX;
  bool must_wake = journal->is_due && !journal->is_writing;
  pthread_mutex_unlock(&journal->lock);
  if (must_wake)
    pthread_cond_signal(&journal->has_work);
}

static WeirStatus wait_for(Journal *journal, uint64_t position, bool until_idle, WeirError *error) {
  pthread_mutex_lock(&journal->lock);
  while ((until_idle && (journal->is_due || journal->is_writing)) ||
         (journal->written < position && !journal->failure.status))
    pthread_cond_wait(&journal->has_written, &journal->lock);
  WeirStatus status = journal->failure.status;
  if (status != WEIR_OK && error)
    *error = journal->failure;
  pthread_mutex_unlock(&journal->lock);
  return status;
}

WeirStatus journal_sync(Journal *journal, WeirError *error) {
  hand_over(journal, true);
  return wait_for(journal, journal->position, true, error);
}

/* Leaves the disk to the log for a while, if that is in use. */
static void pause_after(Saving *saving, WeirTime started) {
  uint64_t commits = saving->journal->commits;
  struct timespec pause = timespec_of((steady_time() - started) * PAUSE_RATIO);
  if (commits != saving->commits_seen)
    (void)nanosleep(&pause, NULL);
  saving->commits_seen = commits;
}

static bool save_part(void *data, const char *section, const Buffer *bytes) {
  Saving *saving = data;
  Journal *journal = saving->journal;
  WeirTime started = steady_time();
  if (wait_for(journal, saving->position, false, &saving->error) != WEIR_OK ||
      database_add_part(journal->state->database, section, bytes, &saving->error) != WEIR_OK)
    return false;
  saving->bytes += bytes->length;
  pause_after(saving, started);
  return true;
}

static WeirStatus trim(Saving *saving, WeirError *error) {
  WeirStatus status = WEIR_OK;
  for (bool is_done = false; status == WEIR_OK && !is_done;) {
    WeirTime started = steady_time();
    status = wait_for(saving->journal, 0, false, error);
    if (status == WEIR_OK)
      status = database_trim(saving->journal->state->database, &is_done, error);
    pause_after(saving, started);
  }
  return status;
}

void journal_fail(Journal *journal, const WeirError *why) {
  pthread_mutex_lock(&journal->lock);
  fail(journal, why);
  pthread_mutex_unlock(&journal->lock);
}

/* After a failed sync, later writes may rest on pages that never reached the disk. A full disk
 * does no such harm, and the log may still find room. */
static void check_harm(Journal *journal, const WeirError *error) {
  if (error->status != WEIR_OK && error->status != WEIR_LIMIT)
    journal_fail(journal, error);
}

static void save(Task *task, void *place) {
  (void)place;
  Saving *saving = CONTAINER_OF(task, Saving, task);
  Journal *journal = saving->journal;
  WeirTime started = steady_time();
  if (trim(saving, &saving->error) == WEIR_OK && capture_write(saving->capture, save_part, saving))
    database_finish_checkpoint(journal->state->database, saving->position, &saving->error);
  check_harm(journal, &saving->error);
  WeirError trimming = {0};
  trim(saving, &trimming);
  check_harm(journal, &trimming);
  saving->time = steady_time() - started;
  saving->is_over = true;
}

static void begin_saving(Journal *journal) {
  hand_over(journal, true);
  journal->saving = MEM_NEW(Saving);
  *journal->saving = (Saving){.journal = journal,
                              .capture = capture_take(journal->state),
                              .position = journal->position,
                              .commits_seen = journal->commits};
  journal->tried = journal->position;
  journal->work = 0;
  journal->wants_checkpoint = false;
}

static WeirStatus end_saving(Journal *journal, WeirError *error) {
  Saving *saving = journal->saving;
  WeirStatus status = saving->error.status;
  if (status == WEIR_OK) {
    journal->saved = saving->position;
    journal->saved_bytes = saving->bytes;
    journal->saving_time = saving->time;
    journal->checkpoints++;
  } else if (error) {
    *error = saving->error;
  } else {
    log_notice(LOG_LEVEL_WARNING, "checkpoint_failed", &saving->error);
  }
  capture_free(saving->capture, journal->state);
  mem_free(saving);
  journal->saving = NULL;
  return status;
}

/* So the log costs a restart about as much as the checkpoint does, and checkpoints cost the running
 * server a bounded share of what the log does. */
static bool is_checkpoint_due(const Journal *journal) {
  uint64_t bytes = journal->position - journal->tried;
  uint64_t chosen = journal->state->options->database.checkpoint_bytes;
  if (journal->wants_checkpoint || chosen)
    return journal->wants_checkpoint || bytes >= chosen;
  return (bytes >= CHECKPOINT_BYTES_MIN && bytes >= journal->saved_bytes) ||
         (bytes && journal->work >= CHECKPOINT_WORK_MIN &&
          journal->work >= CHECKPOINT_TIME_RATIO * journal->saving_time);
}

void journal_release(Journal *journal, WeirDuration work) {
  journal->work += journal->pending.log.length ? work : 0;
  hand_over(journal, false);
  if (journal->saving && journal->saving->is_over)
    end_saving(journal, NULL);
  if (journal->saving || !is_checkpoint_due(journal))
    return;
  begin_saving(journal);
  if (!journal->saver)
    journal->saver = pool_new("weir-save", 1, true);
  pool_submit(journal->saver, &journal->saving->task, save);
}

static void await_saving(Journal *journal) {
  pool_free(journal->saver);
  journal->saver = NULL;
  if (journal->saving)
    end_saving(journal, NULL);
}

WeirStatus journal_checkpoint(Journal *journal, WeirError *error) {
  await_saving(journal);
  begin_saving(journal);
  save(&journal->saving->task, NULL);
  return end_saving(journal, error);
}

void journal_want_checkpoint(Journal *journal) {
  journal->wants_checkpoint = true;
}

Commit *journal_pending(Journal *journal) {
  return &journal->pending;
}

const WeirError *journal_failure(const Journal *journal) {
  return &journal->failure;
}

JournalStats journal_stats(Journal *journal) {
  if (journal->saving && journal->saving->is_over)
    end_saving(journal, NULL);
  return (JournalStats){journal->commits, journal->checkpoints, journal->position - journal->saved,
                        journal->saved_bytes, journal->saving || journal->wants_checkpoint};
}

static void journal_free(Journal *journal) {
  commit_free(&journal->pending);
  commit_free(&journal->queued);
  pthread_cond_destroy(&journal->has_work);
  pthread_cond_destroy(&journal->has_written);
  pthread_mutex_destroy(&journal->lock);
  mem_free(journal);
}

Journal *journal_start(State *state, const Stored *stored, JournalOutput output) {
  Journal *journal = MEM_NEW(Journal);
  journal->state = state;
  journal->output = output;
  journal->saved = journal->tried = stored->position;
  journal->position = journal->written = stored->position + stored->log.length;
  journal->saved_bytes = stored->bytes;
  pthread_mutex_init(&journal->lock, NULL);
  pthread_cond_init(&journal->has_work, NULL);
  pthread_cond_init(&journal->has_written, NULL);
  if (thread_start(&journal->thread, "weir-log", run_commits, journal))
    return journal;
  journal_free(journal);
  return NULL;
}

WeirStatus journal_stop(Journal *journal, WeirError *error) {
  await_saving(journal);
  if (journal_sync(journal, NULL) == WEIR_OK && journal->position != journal->saved)
    journal_checkpoint(journal, NULL);
  WeirStatus status = journal_sync(journal, error);
  pthread_mutex_lock(&journal->lock);
  journal->is_stopping = true;
  pthread_mutex_unlock(&journal->lock);
  pthread_cond_signal(&journal->has_work);
  pthread_join(journal->thread, NULL);
  /* What was posted, the alarm too, must not outlast the journal. */
  if (journal->output.mailbox)
    mailbox_run(journal->output.mailbox, journal->output.mailbox->data);
  journal_free(journal);
  return status;
}
