/* The options of the subcommands that use workers. */
#ifndef WEIR_CLI_CLUSTER_OPTIONS_H
#define WEIR_CLI_CLUSTER_OPTIONS_H

#include "cli/options.h"
#include "cluster/cluster.h"

/* --cluster, --workers, --partitions, --cluster-wait and --cluster-checkpoint, into ClusterOptions.
 */
extern const Option cluster_options[];

/* The taker of --cluster, for a const char *. */
const char *option_cluster(void *url, const char *value);

/* Fills in the defaults. Complains and returns false if they do not go together. */
bool cluster_options_complete(ClusterOptions *options);

/* Has warnings printed, and a wait for workers ended by a signal. */
ClusterOptions cluster_options_for_run(const ClusterOptions *options);

#endif
