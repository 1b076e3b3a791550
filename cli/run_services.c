#include "cli/run_services.h"

#include "cli/stop.h"
#include "connect/federation.h"
#include "connect/system_time.h"

#define NAP (100 * WEIR_MILLISECOND) /* between looks for a request to stop */

static WeirStatus permits(void *data, const char *endpoint, WeirError *error) {
  const Remotes *remotes = data;
  return federation_may_follow(&remotes->options, remotes->registry, endpoint, error);
}

void run_services_allow(Driver *driver, const Remotes *remotes) {
  engine_allow_services(driver->engine, permits, (void *)remotes);
}

static void apply(void *data, Buffer *record) {
  Driver *driver = data;
  driver->answer(driver, record);
}

void run_services_start(Driver *driver, const Remotes *remotes, bool is_live) {
  if (!engine_services(driver->engine)->statements.count)
    return;
  driver->follower = follower_new(driver->engine, &(FollowerOptions){.remotes = &remotes->options,
                                                                     .registry = remotes->registry,
                                                                     .is_patient = is_live,
                                                                     .apply = apply,
                                                                     .apply_data = driver});
}

void run_services_stop(Driver *driver) {
  follower_free(driver->follower);
  driver->follower = NULL;
}

void run_services_take(Driver *driver, bool (*is_waiting)(const WeirEngine *engine)) {
  if (!driver->follower)
    return;
  follower_pump(driver->follower);
  while (is_waiting && is_waiting(driver->engine) && !stop_is_requested()) {
    follower_wait(driver->follower, steady_time() + NAP);
    follower_pump(driver->follower);
  }
}
