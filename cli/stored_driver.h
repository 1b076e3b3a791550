/* The driver of weir run --db: each step is a command that the database logs. */
#ifndef WEIR_CLI_STORED_DRIVER_H
#define WEIR_CLI_STORED_DRIVER_H

#include "cli/driver.h"

Driver *stored_driver_open(const Setup *setup, const Timing *timing,
                           const DatabaseOptions *database, const struct Remotes *remotes,
                           const ClusterOptions *cluster);

#endif
