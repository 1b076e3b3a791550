/* A coordinator: has workers run an engine's statements, and publishes their reports through that
 * engine, in the order that it would have given them itself.
 *
 * The engine is fed and its clocks are moved as ever. Reports come later, from the calls here, none
 * of which may be made from a report's sink. All is for the engine's thread. */
#ifndef WEIR_CLUSTER_CLUSTER_H
#define WEIR_CLUSTER_CLUSTER_H

#include "weir/engine.h"

enum { PARTITIONS_MAX = 64 };

typedef struct {
  const char *url;     /* NULL for no cluster */
  uint64_t workers;    /* to wait for at the start; 0 takes those that answer the first call */
  uint64_t partitions; /* of what is divided; 0 goes by the number of workers */
  WeirDuration wait;   /* for workers, while there is none */
  WeirDuration checkpoint_interval;
  void (*on_warning)(const char *text);
  bool (*should_stop)(void); /* waiting for workers; may be NULL */
} ClusterOptions;

typedef struct Cluster Cluster;

/* Finds the workers, and only then stores anything in the broker. The engine has had no event. With
 * `is_open`, see cluster_plan. */
Cluster *cluster_open(WeirEngine *engine, const ClusterOptions *options, bool is_open,
                      WeirError *error);

/* After the engine's last use, and before it is freed. */
void cluster_close(Cluster *cluster);

/* Hands over what it can of a program, and takes back the queries that its rules reach. On failure,
 * all of the program stays. */
WeirStatus cluster_adopt(Cluster *cluster, const WeirProgram *program, WeirError *error);

/* Whether workers may roll an input back, and so give a notice of failure. */
bool cluster_may_fail(const Cluster *cluster);

/* Publishes the reports that have come, and waits if the workers are far behind. */
void cluster_keep_up(Cluster *cluster);

/* Publishes all reports up to the clocks' present times. */
void cluster_catch_up(Cluster *cluster);

/* In place of weir_clock_finish and weir_clock_reset. They catch up. */
void cluster_finish(Cluster *cluster, WeirClock *clock);
void cluster_reset(Cluster *cluster, WeirClock *clock);

/* Once, at the end: adds what the workers counted to the engine's counters and, `with_store`, what
 * their rules did to its store. */
void cluster_collect(Cluster *cluster, bool with_store);

/* NULL unless the workers cannot go on. No report comes after that. */
const WeirError *cluster_failure(const Cluster *cluster);

/* After catching up, with the engine at rest: removes the programs that have failed on the workers,
 * and with them the cluster's failure. */
void cluster_evict_failed(Cluster *cluster);

#endif
