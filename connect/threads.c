#define _GNU_SOURCE
#include "connect/threads.h"

#include <signal.h>

enum { STACK_BYTES = 16 << 20, SMALL_STACK_BYTES = 2 << 20 };

static bool start(pthread_t *thread, const char *name, size_t stack_bytes, void *(*run)(void *),
                  void *data) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  bool started = pthread_create(thread, &attributes, run, data) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_attr_destroy(&attributes);
  if (started)
    pthread_setname_np(*thread, name);
  return started;
}

bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *data) {
  return start(thread, name, STACK_BYTES, run, data);
}

bool thread_start_small(pthread_t *thread, const char *name, void *(*run)(void *), void *data) {
  return start(thread, name, SMALL_STACK_BYTES, run, data);
}
