/* How weir run drives its engine: directly, by commands that a database logs, or with workers. */
#ifndef WEIR_CLI_DRIVER_H
#define WEIR_CLI_DRIVER_H

#include "cli/merge.h"
#include "cli/setup.h"
#include "cluster/cluster.h"
#include "server/options.h"

typedef struct Driver Driver;

/* Those that can fail complain, and return false or NULL. */
struct Driver {
  WeirEngine *engine;
  WeirClock *clock;
  uint64_t scope; /* for readers: no earlier run has had it */

  const WeirProgram *(*set_up)(Driver *driver, const Setup *setup); /* all the statements */
  void (*feed)(Driver *driver, WeirStream *stream, const Slice *slice);
  void (*advance)(Driver *driver, WeirTime time);
  void (*finish)(Driver *driver); /* the end of input */
  bool (*sync)(Driver *driver);   /* if not NULL, output may be shown only after it */
  bool (*close)(Driver *driver);  /* frees it and the engine */
  void (*answer)(Driver *driver, Buffer *record); /* as FollowerOptions' `apply` */
  struct Follower *follower;                      /* see run_services.h */

  /* NULL unless reports come some time after their input. The first gives all that are owed. The
   * second, at the end, brings the engine's counters up to date, and its store if asked to. */
  void (*catch_up)(Driver *driver);
  bool (*collect)(Driver *driver, bool with_store);
  bool fails_late; /* and so may the failure of an event */
};

struct Remotes;

/* With an engine in this process and no database. Other drivers may start from it. */
Driver driver_direct(const Setup *setup, const Timing *timing, const struct Remotes *remotes);

/* All the arguments must outlast it. */
Driver *driver_open(const Setup *setup, const Timing *timing, const DatabaseOptions *database,
                    const struct Remotes *remotes, const ClusterOptions *cluster);

#endif
