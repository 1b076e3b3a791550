#include "cli/stop.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <unistd.h>

static atomic_bool is_requested;
static atomic_int caught;
static int wake[2] = {-1, -1};

void stop_request(void) {
  if (!atomic_exchange(&is_requested, true))
    (void)!write(wake[1], "", 1);
}

static void on_signal(int number) {
  int saved = errno;
  caught = number;
  stop_request();
  errno = saved;
}

static void catch_once(int number) {
  struct sigaction action;
  /* A shell starts background jobs with SIGINT ignored, and they should leave it so. */
  if (sigaction(number, NULL, &action) != 0 || action.sa_handler == SIG_IGN)
    return;
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  (void)sigaction(number, &action, NULL);
}

void stop_on_signals(void) {
  if (wake[0] >= 0 || pipe(wake) != 0)
    return;
  catch_once(SIGINT);
  catch_once(SIGTERM);
}

bool stop_is_requested(void) {
  return atomic_load_explicit(&is_requested, memory_order_relaxed);
}

int stop_signal(void) {
  return caught;
}

int stop_descriptor(void) {
  return wake[0];
}
