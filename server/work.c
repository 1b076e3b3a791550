#define _GNU_SOURCE
#include "server/work.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/vec.h"

enum { BACKGROUND_NICENESS = 5 };

void tasks_add(TaskList *list, Task *task, TaskRun run) {
  *task = (Task){NULL, run};
  tasks_move(list, &(TaskList){task, task});
}

Task *tasks_take(TaskList *list) {
  Task *task = list->first;
  if (task)
    list->first = task->next;
  return task;
}

void tasks_move(TaskList *to, TaskList *from) {
  if (!from->first)
    return;
  if (to->first)
    to->last->next = from->first;
  else
    to->first = from->first;
  to->last = from->last;
  *from = (TaskList){0};
}

void tasks_run(TaskList *list, void *place) {
  for (Task *task = tasks_take(list); task; task = tasks_take(list))
    task->run(task, place);
}

void mailbox_init(Mailbox *mailbox, void (*wake)(void *data), void *data) {
  *mailbox = (Mailbox){.owner = pthread_self(), .wake = wake, .data = data};
  pthread_mutex_init(&mailbox->lock, NULL);
}

void mailbox_destroy(Mailbox *mailbox) {
  pthread_mutex_destroy(&mailbox->lock);
}

void mailbox_post(Mailbox *mailbox, Task *task, TaskRun run) {
  TaskList one = {0};
  tasks_add(&one, task, run);
  mailbox_post_all(mailbox, &one);
}

void mailbox_post_all(Mailbox *mailbox, TaskList *tasks) {
  if (!tasks->first)
    return;
  pthread_mutex_lock(&mailbox->lock);
  tasks_move(&mailbox->tasks, tasks);
  pthread_mutex_unlock(&mailbox->lock);
  if (!pthread_equal(mailbox->owner, pthread_self()))
    mailbox->wake(mailbox->data);
}

bool mailbox_run(Mailbox *mailbox, void *place) {
  TaskList tasks = {0};
  pthread_mutex_lock(&mailbox->lock);
  tasks_move(&tasks, &mailbox->tasks);
  pthread_mutex_unlock(&mailbox->lock);
  bool any = tasks.first;
  tasks_run(&tasks, place);
  return any;
}

struct Pool {
  const char *name;
  size_t threads_max;
  bool is_background;
  pthread_mutex_t lock;
  pthread_cond_t has_work;
  TaskList tasks;
  size_t unfinished; /* tasks waiting or running */
  bool is_closing;
  VEC(pthread_t) threads;
};

static void *pool_work(void *data) {
  Pool *pool = data;
  if (pool->is_background) /* Linux keeps a niceness for each thread. */
    (void)setpriority(PRIO_PROCESS, (id_t)gettid(), BACKGROUND_NICENESS);
  pthread_mutex_lock(&pool->lock);
  while (pool->tasks.first || !pool->is_closing) {
    Task *task = tasks_take(&pool->tasks);
    if (!task) {
      pthread_cond_wait(&pool->has_work, &pool->lock);
      continue;
    }
    pthread_mutex_unlock(&pool->lock);
    task->run(task, NULL);
    pthread_mutex_lock(&pool->lock);
    pool->unfinished--;
  }
  pthread_mutex_unlock(&pool->lock);
  return NULL;
}

Pool *pool_new(const char *name, size_t threads_max, bool is_background) {
  Pool *pool = MEM_NEW(Pool);
  *pool = (Pool){.name = name, .threads_max = threads_max, .is_background = is_background};
  pthread_mutex_init(&pool->lock, NULL);
  pthread_cond_init(&pool->has_work, NULL);
  return pool;
}

void pool_submit(Pool *pool, Task *task, TaskRun run) {
  pthread_mutex_lock(&pool->lock);
  pthread_t thread = 0;
  if (pool->unfinished >= pool->threads.count && pool->threads.count < pool->threads_max &&
      thread_start(&thread, pool->name, pool_work, pool))
    VEC_PUSH(pool->threads, thread);
  if (!pool->threads.count)
    abort(); /* as when memory is exhausted: no thread would ever take the task */
  tasks_add(&pool->tasks, task, run);
  pool->unfinished++;
  pthread_mutex_unlock(&pool->lock);
  pthread_cond_signal(&pool->has_work);
}

void pool_free(Pool *pool) {
  if (!pool)
    return;
  pthread_mutex_lock(&pool->lock);
  pool->is_closing = true;
  pthread_cond_broadcast(&pool->has_work);
  pthread_mutex_unlock(&pool->lock);
  VEC_EACH (thread, pool->threads)
    pthread_join(*thread, NULL);
  VEC_FREE(pool->threads);
  pthread_cond_destroy(&pool->has_work);
  pthread_mutex_destroy(&pool->lock);
  mem_free(pool);
}
