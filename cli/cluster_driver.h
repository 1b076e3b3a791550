/* The driver of weir run --cluster. Only with HAVE_NATS. */
#ifndef WEIR_CLI_CLUSTER_DRIVER_H
#define WEIR_CLI_CLUSTER_DRIVER_H

#include "cli/driver.h"

Driver *cluster_driver_open(const Setup *setup, const Timing *timing, const struct Remotes *remotes,
                            const ClusterOptions *options);

#endif
