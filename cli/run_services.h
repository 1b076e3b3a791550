/* SERVICE in weir run. A recorded run waits for its answers, so that its output follows from its
 * input and from what the endpoints hold. A live one takes them as they come. */
#ifndef WEIR_CLI_RUN_SERVICES_H
#define WEIR_CLI_RUN_SERVICES_H

#include "cli/driver.h"
#include "engine/service.h"

#ifdef HAVE_SERVER
#include "cli/remotes.h"
#include "connect/follow/follower.h"

/* For an engine with no database, before the statements are registered.
 * The remotes are complete, and outlast the driver. */
void run_services_allow(Driver *driver, const Remotes *remotes);

/* After they are. It leaves `driver->follower` NULL unless one of them has a SERVICE. */
void run_services_start(Driver *driver, const Remotes *remotes, bool is_live);
void run_services_stop(Driver *driver);

/* Takes the answers that have come, and goes on while `is_waiting`, unless that is NULL. */
void run_services_take(Driver *driver, bool (*is_waiting)(const WeirEngine *engine));
#else
typedef struct Remotes Remotes;

static inline void run_services_allow(Driver *driver, const Remotes *remotes) {
  (void)driver, (void)remotes;
}

static inline void run_services_start(Driver *driver, const Remotes *remotes, bool is_live) {
  (void)driver, (void)remotes, (void)is_live;
}

static inline void run_services_stop(Driver *driver) {
  (void)driver;
}

static inline void run_services_take(Driver *driver, bool (*is_waiting)(const WeirEngine *engine)) {
  (void)driver, (void)is_waiting;
}
#endif

#endif
