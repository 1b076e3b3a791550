#include "server/ticker.h"

#include <time.h>

#include "server/following.h"
#include "server/journal.h"

enum { QUICK_STREAK = 8 };
#define QUICK_TIME WEIR_MILLISECOND
#define TIMER_SLACK WEIR_MILLISECOND /* expiries this close together share one wake-up */

struct Ticker {
  State *state;
  Mailbox *network;
  pthread_t thread;

  pthread_mutex_t lock;
  pthread_cond_t changed;
  TaskList tasks;
  bool is_busy; /* some thread has the state */
  bool is_stopping;
  Task answers; /* in `tasks` while `has_answers` */
  bool has_answers;
  unsigned streak;    /* of turns that were quick */
  WeirTime due;       /* when the clock must next be moved */
  WeirTime wake_time; /* of the thread's present sleep */
};

/* Answers and notifications leave the tick thread here, and nowhere else. */
static void release(Ticker *ticker, WeirDuration work) {
  if (ticker->state->journal)
    journal_release(ticker->state->journal, work);
  else
    mailbox_post_all(ticker->network, &ticker->state->outbox);
}

static WeirTime next_due(const State *state) {
  WeirTime due = state_next_due(state);
  return due == WEIR_NEVER ? due : due + TIMER_SLACK;
}

/* Called with the lock held, which it gives up meanwhile. With no task it moves the clock. */
static void take_turn(Ticker *ticker, Task *task) {
  ticker->is_busy = true;
  pthread_mutex_unlock(&ticker->lock);
  WeirTime started = steady_time();
  if (task)
    task->run(task, ticker->state);
  else
    state_apply_own(ticker->state, &(Command){.kind = COMMAND_TIME_PASSES});
  follower_pump(ticker->state->follower);
  WeirDuration work = steady_time() - started;
  bool was_quick = work < QUICK_TIME && !ticker->state->cluster; /* workers may keep it waiting */
  WeirTime due = next_due(ticker->state);
  release(ticker, work);
  pthread_mutex_lock(&ticker->lock);
  ticker->is_busy = false;
  ticker->due = due;
  ticker->streak = was_quick ? ticker->streak + (ticker->streak < QUICK_STREAK) : 0;
}

static void sleep_until(Ticker *ticker, WeirTime time) {
  ticker->wake_time = time;
  if (time == WEIR_NEVER) {
    pthread_cond_wait(&ticker->changed, &ticker->lock);
    return;
  }
  struct timespec until = timespec_of(time);
  pthread_cond_timedwait(&ticker->changed, &ticker->lock, &until);
}

static void *run_ticks(void *data) {
  Ticker *ticker = data;
  pthread_mutex_lock(&ticker->lock);
  while (ticker->tasks.first || !ticker->is_stopping) {
    if (ticker->is_busy)
      sleep_until(ticker, WEIR_NEVER);
    else if (ticker->due <= wall_time())
      take_turn(ticker, NULL);
    else if (!ticker->tasks.first)
      sleep_until(ticker, ticker->due);
    /* Even when the clock is due again at once, as it is under load. */
    if (!ticker->is_busy && ticker->tasks.first)
      take_turn(ticker, tasks_take(&ticker->tasks));
  }
  pthread_mutex_unlock(&ticker->lock);
  return NULL;
}

void ticker_submit(Ticker *ticker, Task *task, TaskRun run) {
  pthread_mutex_lock(&ticker->lock);
  tasks_add(&ticker->tasks, task, run);
  pthread_mutex_unlock(&ticker->lock);
  pthread_cond_signal(&ticker->changed);
}

void ticker_submit_quick(Ticker *ticker, Task *task, TaskRun run) {
  pthread_mutex_lock(&ticker->lock);
  if (ticker->is_busy || ticker->tasks.first || ticker->streak < QUICK_STREAK) {
    tasks_add(&ticker->tasks, task, run);
  } else {
    task->run = run;
    take_turn(ticker, task);
  }
  bool must_wake = ticker->tasks.first || ticker->due < ticker->wake_time;
  pthread_mutex_unlock(&ticker->lock);
  if (must_wake)
    pthread_cond_signal(&ticker->changed);
}

/* The turn itself takes them. */
static void take_answers(Task *task, void *state) {
  (void)state;
  Ticker *ticker = CONTAINER_OF(task, Ticker, answers);
  pthread_mutex_lock(&ticker->lock);
  ticker->has_answers = false;
  pthread_mutex_unlock(&ticker->lock);
}

static void wake_for_answers(void *data) {
  Ticker *ticker = data;
  pthread_mutex_lock(&ticker->lock);
  if (!ticker->has_answers && !ticker->is_stopping)
    tasks_add(&ticker->tasks, &ticker->answers, take_answers);
  ticker->has_answers = true;
  pthread_mutex_unlock(&ticker->lock);
  pthread_cond_signal(&ticker->changed);
}

static void ticker_free(Ticker *ticker) {
  following_stop(ticker->state);
  pthread_cond_destroy(&ticker->changed);
  pthread_mutex_destroy(&ticker->lock);
  mem_free(ticker);
}

Ticker *ticker_start(State *state, Mailbox *network) {
  Ticker *ticker = MEM_NEW(Ticker);
  *ticker = (Ticker){.state = state, .network = network, .due = next_due(state)};
  pthread_mutex_init(&ticker->lock, NULL);
  pthread_cond_init(&ticker->changed, NULL);
  following_start(state, wake_for_answers, ticker);
  wake_for_answers(ticker); /* for the statements that it starts with */
  if (thread_start(&ticker->thread, "weir-ticks", run_ticks, ticker))
    return ticker;
  ticker_free(ticker);
  return NULL;
}

void ticker_stop(Ticker *ticker) {
  if (!ticker)
    return;
  pthread_mutex_lock(&ticker->lock);
  ticker->is_stopping = true;
  pthread_mutex_unlock(&ticker->lock);
  pthread_cond_signal(&ticker->changed);
  pthread_join(ticker->thread, NULL);
  ticker_free(ticker);
}
