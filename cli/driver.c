#include "cli/driver.h"

#include "cli/cluster_driver.h"
#include "cli/run_services.h"
#include "cli/stored_driver.h"

static const WeirProgram *set_up(Driver *driver, const Setup *setup) {
  return setup_apply(setup, driver->engine);
}

static void feed(Driver *driver, WeirStream *stream, const Slice *slice) {
  weir_stream_feed(stream, driver->clock, slice->batch, slice->first, slice->count);
}

static void advance(Driver *driver, WeirTime time) {
  weir_clock_advance(driver->clock, time);
}

static void finish(Driver *driver) {
  weir_clock_finish(driver->clock);
}

static void answer(Driver *driver, Buffer *record) {
  engine_answer(driver->engine, record);
}

static bool close_engine(Driver *driver) {
  weir_engine_free(driver->engine);
  mem_free(driver);
  return true;
}

Driver driver_direct(const Setup *setup, const Timing *timing, const Remotes *remotes) {
  WeirEngine *engine = weir_engine_new(&setup->engine);
  Driver driver = {.engine = engine,
                   .clock = weir_clock_new(engine, &timing->clock),
                   .set_up = set_up,
                   .feed = feed,
                   .advance = advance,
                   .finish = finish,
                   .close = close_engine,
                   .answer = answer};
  run_services_allow(&driver, remotes);
  return driver;
}

Driver *driver_open(const Setup *setup, const Timing *timing, const DatabaseOptions *database,
                    const Remotes *remotes, const ClusterOptions *cluster) {
#ifdef HAVE_SERVER
  if (database->folder)
    return stored_driver_open(setup, timing, database, remotes, cluster);
#endif
#ifdef HAVE_NATS
  if (cluster->url)
    return cluster_driver_open(setup, timing, remotes, cluster);
#endif
  (void)database, (void)cluster;
  Driver *driver = MEM_NEW(Driver);
  *driver = driver_direct(setup, timing, remotes);
  return driver;
}
