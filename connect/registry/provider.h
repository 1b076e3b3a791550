/* Keeping one source's entry in a registry. For one thread at a time; the calls block. */
#ifndef WEIR_CONNECT_REGISTRY_PROVIDER_H
#define WEIR_CONNECT_REGISTRY_PROVIDER_H

#include "connect/registry/seal.h"
#include "connect/remote.h"

typedef struct RegistryProvider RegistryProvider;

/* The keys that own its entries follow from the secret seed. It borrows both strings. */
RegistryProvider *registry_provider_new(const char *url, const char *seed, WeirDuration lease,
                                        const RemoteOptions *options);

/* Makes the registry hold the entry for another lease: in the open if `readers` is NULL, else
 * sealed for each of them, and no longer for any other. What the registry has is only renewed. */
WeirStatus registry_provider_announce(RegistryProvider *provider, const SourceEntry *entry,
                                      const ReaderTokens *readers, WeirError *error);

/* Tries for two seconds to remove its entries, and frees it. */
void registry_provider_withdraw(RegistryProvider *provider);

#endif
