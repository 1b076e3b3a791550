#include "cli/cluster_driver.h"

#include "cli/cluster_options.h"
#include "cli/messages.h"
#include "cli/stop.h"
#include "connect/nats.h"
#include "engine/checkpoint.h"

/* Between two looks at the workers. */
enum { EVENTS_AT_ONCE = 1024 };

typedef struct {
  Driver driver;
  ClusterOptions options;
  Cluster *cluster; /* NULL until the statements are known to be good */
  bool has_failed;
} ClusterDriver;

static void check(ClusterDriver *self) {
  if (self->has_failed || !cluster_failure(self->cluster))
    return;
  self->has_failed = true;
  print_error(cluster_failure(self->cluster));
  stop_request();
}

static const WeirProgram *set_up(Driver *driver, const Setup *setup) {
  ClusterDriver *self = (ClusterDriver *)driver;
  const WeirProgram *program = setup_apply(setup, driver->engine);
  if (!program)
    return NULL;
  /* From here on, a signal must not leave checkpoints behind in the broker. */
  stop_on_signals();
  WeirError error;
  self->cluster = cluster_open(driver->engine, &self->options, false, &error);
  if (self->cluster && cluster_adopt(self->cluster, program, &error) == WEIR_OK) {
    driver->fails_late = cluster_may_fail(self->cluster);
    return program;
  }
  print_error(&error);
  return NULL;
}

static void feed(Driver *driver, WeirStream *stream, const Slice *slice) {
  ClusterDriver *self = (ClusterDriver *)driver;
  for (size_t done = 0; done < slice->count && !self->has_failed; done += EVENTS_AT_ONCE) {
    size_t left = slice->count - done;
    weir_stream_feed(stream, driver->clock, slice->batch, slice->first + done,
                     left < EVENTS_AT_ONCE ? left : EVENTS_AT_ONCE);
    cluster_keep_up(self->cluster);
    check(self);
  }
}

static void catch_up(Driver *driver) {
  ClusterDriver *self = (ClusterDriver *)driver;
  if (!self->cluster)
    return;
  cluster_catch_up(self->cluster);
  check(self);
}

static void advance(Driver *driver, WeirTime time) {
  weir_clock_advance(driver->clock, time);
  catch_up(driver);
}

static void finish(Driver *driver) {
  cluster_finish(((ClusterDriver *)driver)->cluster, driver->clock);
  check((ClusterDriver *)driver);
}

static bool collect(Driver *driver, bool with_store) {
  ClusterDriver *self = (ClusterDriver *)driver;
  cluster_collect(self->cluster, with_store);
  check(self);
  return !self->has_failed;
}

static bool close_cluster(Driver *driver) {
  ClusterDriver *self = (ClusterDriver *)driver;
  bool is_whole = !self->has_failed;
  cluster_close(self->cluster);
  nats_stop();
  weir_engine_free(driver->engine);
  mem_free(self);
  return is_whole;
}

Driver *cluster_driver_open(const Setup *setup, const Timing *timing, const struct Remotes *remotes,
                            const ClusterOptions *options) {
  ClusterDriver *self = MEM_NEW(ClusterDriver);
  Driver *driver = &self->driver;
  *driver = driver_direct(setup, timing, remotes);
  engine_keep_events(driver->engine); /* those that rules emit when they are registered */
  self->options = cluster_options_for_run(options);
  driver->set_up = set_up;
  driver->feed = feed;
  driver->advance = advance;
  driver->finish = finish;
  driver->close = close_cluster;
  driver->catch_up = catch_up;
  driver->collect = collect;
  return driver;
}
