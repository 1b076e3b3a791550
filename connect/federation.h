/* SERVICE over HTTP: a client of the SPARQL 1.1 Protocol, within what the operator allows. */
#ifndef WEIR_CONNECT_FEDERATION_H
#define WEIR_CONNECT_FEDERATION_H

#include "connect/remote.h"
#include "sparql/service.h"

/* For one thread at a time. */
typedef struct {
  ServiceClient client;
  const RemoteOptions *options;
  uint64_t replies;
} Federation;

/* Readies it, and returns its client. The options give the allowed URLs, the credentials and the
 * limits of each request, and are borrowed. */
const ServiceClient *federation_client(Federation *federation, const RemoteOptions *options);

#endif
