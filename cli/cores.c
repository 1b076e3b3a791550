#define _GNU_SOURCE /* sched_getaffinity */
#include "cli/cores.h"

#include <sched.h>

unsigned core_count(void) {
  cpu_set_t cores;
  /* It fails only on a machine with more cores than the set can hold. */
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores)
                                                         : CPU_SETSIZE;
}
