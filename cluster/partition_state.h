/* A partition's insides, shared by its parts. */
#ifndef WEIR_CLUSTER_PARTITION_STATE_H
#define WEIR_CLUSTER_PARTITION_STATE_H

#include "base/limit.h"
#include "cluster/partition.h"
#include "cluster/wire.h"
#include "engine/state.h"

/* The limits that bear on results are the coordinator's. The rest are the worker's own. */
#define JOB_LIMITS LIMIT_MEMORY

struct Partition {
  LimitValues limits;
  VEC(TickMoment) breaks; /* at which statements passed a limit */
  WeirEngine *engine;
  WeirProgram *program; /* NULL once it has passed a limit */

  /* While a round runs. */
  WeirClock *clock;
  HoldingWriter output;
  TickMoment last_moment;
  bool is_in_step; /* else the clock is catching up with it */
  bool moves_clock, has_event;
  int64_t serial;
  size_t retained; /* of the round's terms */
  char *file;      /* of the last event */
};

/* They hold for the whole process, which may serve several coordinators. */
void partition_take_limits(const Partition *partition);

void partition_on_report(void *data, const WeirReport *report);
void partition_on_notice(void *data, WeirNoticeKind kind, const WeirError *notice);
void partition_on_removed(void *data, const WeirError *why);

WeirClockOptions get_clock_options(RecordReader *reader);

#endif
