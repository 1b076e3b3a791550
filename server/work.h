/* Handing work from thread to thread.
 *
 * A task is embedded in what it works on. It is in at most one list at a time, and whoever holds
 * the task owns that object, so nothing but the lists needs a lock. */
#ifndef WEIR_SERVER_WORK_H
#define WEIR_SERVER_WORK_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#include "connect/system_time.h"
#include "connect/threads.h"

#define CONTAINER_OF(pointer, Type, member)                                                        \
  ((Type *)(void *)((char *)(pointer)-offsetof(Type, member)))

typedef struct Task Task;

/* `place` is the Server on the network thread, the State on the tick thread, NULL in a pool. */
typedef void (*TaskRun)(Task *task, void *place);

struct Task {
  Task *next;
  TaskRun run;
};

/* First in, first out. All zero is an empty list. */
typedef struct {
  Task *first, *last;
} TaskList;

void tasks_add(TaskList *list, Task *task, TaskRun run);
Task *tasks_take(TaskList *list); /* NULL if it is empty */
void tasks_move(TaskList *to, TaskList *from);

/* Runs the tasks, and those that they add to the list. */
void tasks_run(TaskList *list, void *place);

/* Tasks for the thread that made the mailbox, from any thread. */
typedef struct {
  pthread_mutex_t lock;
  TaskList tasks;
  pthread_t owner;
  void (*wake)(void *data); /* called by other threads; the owner looks before it sleeps */
  void *data;
} Mailbox;

void mailbox_init(Mailbox *mailbox, void (*wake)(void *data), void *data);
void mailbox_destroy(Mailbox *mailbox);
void mailbox_post(Mailbox *mailbox, Task *task, TaskRun run);
void mailbox_post_all(Mailbox *mailbox, TaskList *tasks);

/* Runs what has been posted so far. Returns whether there was anything. */
bool mailbox_run(Mailbox *mailbox, void *place);

/* Threads that are started as they are needed, up to a number. */
typedef struct Pool Pool;

/* Background threads yield the processor to others, but are not starved of it. */
Pool *pool_new(const char *name, size_t threads_max, bool is_background);
void pool_submit(Pool *pool, Task *task, TaskRun run);

/* Waits for the tasks that were submitted. */
void pool_free(Pool *pool);

/* A link of a circular list whose head is a link too. */
typedef struct Link {
  struct Link *previous, *next;
} Link;

static inline void link_init(Link *link) {
  link->previous = link->next = link;
}

/* Of a head: the list is empty. Of a member: it is in no list. */
static inline bool link_is_alone(const Link *link) {
  return link->next == link;
}

static inline void link_remove(Link *link) {
  link->previous->next = link->next;
  link->next->previous = link->previous;
  link_init(link);
}

/* Does nothing if the link is in a list already. */
static inline void link_append(Link *head, Link *link) {
  if (!link_is_alone(link))
    return;
  *link = (Link){head->previous, head};
  head->previous->next = link;
  head->previous = link;
}

/* The body may remove `each`, and no other link. */
#define LINK_EACH(each, head)                                                                      \
  for (Link *each = (head)->next, *each##_next = (each)->next; (each) != (head);                   \
       (each) = each##_next, each##_next = (each)->next)

#endif
