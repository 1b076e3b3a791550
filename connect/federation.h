/* SERVICE over HTTP: a client of the SPARQL 1.1 Protocol, within what the operator allows. */
#ifndef WEIR_CONNECT_FEDERATION_H
#define WEIR_CONNECT_FEDERATION_H

#include "connect/remote.h"
#include "sparql/service.h"

struct RegistryClient;

/* For one thread at a time. */
typedef struct {
  ServiceClient client;
  const RemoteOptions *options;
  struct RegistryClient *registry;
  uint64_t replies;
} Federation;

/* Readies it, and returns its client. The options give the allowed URLs, the credentials and the
 * limits of each request. They are borrowed, as is the registry, which may be NULL. */
const ServiceClient *federation_client(Federation *federation, const RemoteOptions *options,
                                       struct RegistryClient *registry);

/* Whether a standing statement may name the endpoint. It may be a WebSocket, too. */
WeirStatus federation_may_follow(const RemoteOptions *options,
                                 const struct RegistryClient *registry, const char *endpoint,
                                 WeirError *error);

/* Whether SERVICE ALL calls an endpoint that the registry has found. Whoever may register must not
 * be able to make every such statement fail, so one that is not allowed is left out. */
bool federation_takes_source(const RemoteOptions *options, const char *endpoint);

/* Makes the request. The reply is to be freed either way. */
WeirStatus federation_fetch(const RemoteOptions *options, const ServiceCall *call,
                            RemoteDocument *reply, WeirError *error);

/* The same, and reads the reply with its blank nodes in `scope`. */
WeirStatus federation_ask(const RemoteOptions *options, const ServiceCall *call, uint64_t scope,
                          WeirError *error);

/* A scope that is the same whenever this query goes to this endpoint. */
uint64_t federation_scope(const ServiceCall *call);

#endif
