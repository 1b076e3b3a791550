/* Finding sources in a registry.
 *
 *   Needs needs = {0};
 *   needs_add_pattern(&needs, service->inputs[0]);
 *   FoundSources sources = {0};
 *   registry_find(client, &needs, NULL, &sources, &error);       once, or
 *   while (!stopping)                                            on a thread of its own
 *     if (registry_follow(client, &needs, &stop, &sources, &error) == WEIR_OK)
 *       ... the endpoints have changed ...
 *
 * Any thread may call, and the calls block. They need remote_start. Anyone who may register can
 * name any endpoint, so an endpoint is no more allowed for being found: check remote_permits.
 *
 * A client that holds tokens tells the registry nothing of its needs, which would betray what its
 * private entries are about. It takes all the entries that it may read, and matches them itself. */
#ifndef WEIR_CONNECT_REGISTRY_CLIENT_H
#define WEIR_CONNECT_REGISTRY_CLIENT_H

#include "connect/registry/needs.h"
#include "connect/registry/seal.h"
#include "connect/remote.h"

typedef struct RegistryClient RegistryClient;

/* It borrows the URL and the tokens, and what the options point to. Nothing is sent yet. */
RegistryClient *registry_client_new(const char *url, const ReaderTokens *tokens,
                                    const RemoteOptions *options);
void registry_client_free(RegistryClient *client);

typedef struct {
  SourceEntry entry;
  bool is_private;
  WeirTime lease_end; /* a steady_time; the provider may have renewed it since */
} FoundSource;

/* Sorted by endpoint, and no endpoint comes twice. All zero is a list that has not been filled. */
typedef struct {
  FoundSource *items;
  size_t count, capacity;
  char version[HEX_SIZE]; /* of the registry's answer; empty until there has been one */
} FoundSources;

FoundSources found_sources_copy(const FoundSources *sources);
void found_sources_free(FoundSources *sources);

/* Polled about once a second while a call waits. */
typedef struct {
  bool (*should_stop)(void *data);
  void *data;
} RegistryStop;

/* Replaces the list with the sources that meet the needs; on failure it is unchanged. `stop` may be
 * NULL. An answer is used again until the first of its leases ends, five minutes at most, or until
 * one of its endpoints is reported. An answer with no source is not. */
WeirStatus registry_find(RegistryClient *client, const Needs *needs, const RegistryStop *stop,
                         FoundSources *sources, WeirError *error);

/* As registry_find, but it always asks, and waits until the endpoints are other than those in the
 * list. The registry tells it at once. With a list that has not been filled it does not wait.
 *
 * WEIR_STOPPED if `stop` says so. If the registry cannot be reached it fails after a pause of a
 * second, so that it may be called in a loop; the sources that were known are then still the best
 * guess. */
WeirStatus registry_follow(RegistryClient *client, const Needs *needs, const RegistryStop *stop,
                           FoundSources *sources, WeirError *error);

/* A request to the endpoint has failed: forgets the answers that hold it. It does not block. */
void registry_report_failure(RegistryClient *client, const char *endpoint);

#endif
