/* Giving the system back the pages that malloc holds free.
 *
 * glibc has a heap for each thread, and each stays as large as it has ever been. What is kept for a
 * while, such as the notes to resume from, is made by whichever thread has the tick, and that
 * follows the load. So it wanders from heap to heap, and would come to be resident in all. */
#ifndef WEIR_SERVER_HEAP_H
#define WEIR_SERVER_HEAP_H

#include "weir/status.h"

/* Returns the steady_time at which to call it again: late enough for it to take no more than a
 * thousandth of the time, as other threads may have to wait for it. */
WeirTime heap_trim(void);

#endif
