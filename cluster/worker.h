/* A worker: runs the partitions that coordinators give it, one round at a time, on one thread. */
#ifndef WEIR_CLUSTER_WORKER_H
#define WEIR_CLUSTER_WORKER_H

#include <stdbool.h>

#include "weir/status.h"

typedef struct {
  const char *url, *name;
  void (*on_ready)(const char *name);
  void (*on_news)(const char *line);
  bool (*should_stop)(void);
} WorkerOptions;

/* Returns once it should stop. It fails only if it cannot join: later, it waits for the broker. */
WeirStatus worker_run(const WorkerOptions *options, WeirError *error);

#endif
