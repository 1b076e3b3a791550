/* Connections to a NATS server, through libnats. Only with HAVE_NATS. */
#ifndef WEIR_CONNECT_NATS_H
#define WEIR_CONNECT_NATS_H

#include <nats/nats.h>
#include <stdbool.h>

#include "connect/tls_files.h"
#include "weir/status.h"

typedef struct {
  const char *name;   /* that the server shows for this client; may be NULL */
  TlsFiles tls;       /* for tls:// */
  bool reconnects;    /* without end, once it has been connected; else a break closes it */
  bool sends_at_once; /* and does not wait a moment for more to send along */
} NatsChoices;

/* NULL if the host and port of a URL with a scheme are well formed. Else what is wrong. */
const char *nats_server_refusal(const char *url);

/* To nats://[USER:PASSWORD@|TOKEN@]HOST[:PORT], or tls://…; a path is passed over. NULL if it is
 * not reached within a few seconds. End it with natsConnection_Destroy. No thread of libnats takes
 * a signal, and none prints. */
natsConnection *nats_connect(const char *url, const NatsChoices *choices, WeirError *error);

/* WEIR_OK for NATS_OK; else WEIR_IO, with "DOING: what libnats says". */
WeirStatus nats_check(natsStatus status, const char *doing, WeirError *error);

/* At the end, once all that libnats made is destroyed: waits for its threads. */
void nats_stop(void);

#endif
