/* Events that are older than their clock. */
#ifndef WEIR_ENGINE_LATE_H
#define WEIR_ENGINE_LATE_H

#include "engine/clock.h"

/* Counts it, tells the caller, and queues an event about it on weir:late. */
void late_announce(WeirClock *clock, const Input *input);

#endif
