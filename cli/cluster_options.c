#include "cli/cluster_options.h"

#include "cli/messages.h"
#include "cli/setup.h"
#include "cli/stop.h"
#ifdef HAVE_NATS
#include "connect/nats.h"
#endif

#define USUAL_WAIT (30 * WEIR_SECOND)
#define USUAL_CHECKPOINT_INTERVAL (10 * WEIR_SECOND)

const char *option_cluster(void *url, const char *value) {
#ifdef HAVE_NATS
  const char *scheme = strncmp(value, "tls", strlen("tls")) == 0 ? "tls://" : "nats://";
  if (strncmp(value, scheme, strlen(scheme)) != 0 || !value[strlen(scheme)])
    return "expected the URL of a NATS server, such as nats://localhost:4222";
  const char *path = strchr(value + strlen(scheme), '/');
  if (path && path[1])
    return "a cluster chooses its own subjects, so the URL ends after the host and port";
  const char *refusal = nats_server_refusal(value);
  return refusal ? refusal : option_text(url, value);
#else
  (void)url, (void)value;
  return "this weir was built without NATS, and cannot join a cluster";
#endif
}

static const char *take_count(void *count, const char *value) {
  return option_uint64(count, value) || !*(uint64_t *)count || *(uint64_t *)count > PARTITIONS_MAX
             ? "expected a number from 1 to 64"
             : NULL;
}

#define AT(member) offsetof(ClusterOptions, member)

const Option cluster_options[] = {
    {"--cluster", "URL", "run the statements on the workers of this NATS server", option_cluster,
     AT(url), 0},
    {"--workers", "N", "with --cluster: start only once so many have answered", take_count,
     AT(workers), 0},
    {"--partitions", "N", "with --cluster: divide work so many ways (twice the workers)",
     take_count, AT(partitions), 0},
    {"--cluster-wait", "DURATION", "for workers, or for a broker that has gone (30s)",
     option_time_limit, AT(wait), 0},
    {"--cluster-checkpoint", "DURATION", "between a partition's checkpoints (10s)",
     option_time_limit, AT(checkpoint_interval), 0},
    {0}};

bool cluster_options_complete(ClusterOptions *options) {
  if (!options->url &&
      (options->workers || options->partitions || options->wait || options->checkpoint_interval)) {
    complain("--workers, --partitions, --cluster-wait and --cluster-checkpoint need --cluster");
    return false;
  }
  options->wait = options->wait ? options->wait : USUAL_WAIT;
  if (!options->checkpoint_interval)
    options->checkpoint_interval = USUAL_CHECKPOINT_INTERVAL;
  return true;
}

static void warn(const char *text) {
  caution("%s", text);
}

ClusterOptions cluster_options_for_run(const ClusterOptions *options) {
  ClusterOptions own = *options;
  own.on_warning = warn;
  own.should_stop = stop_is_requested;
  return own;
}
