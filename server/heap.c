#include "server/heap.h"

#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "connect/system_time.h"

enum { REST_FACTOR = 1000 };
#define REST_MIN (2 * WEIR_SECOND)

WeirTime heap_trim(void) {
  WeirTime started = system_time(CLOCK_THREAD_CPUTIME_ID);
#ifdef __GLIBC__
  (void)malloc_trim(0);
#endif
  return steady_time() + REST_MIN + REST_FACTOR * (system_time(CLOCK_THREAD_CPUTIME_ID) - started);
}
