/* Keeps the server's own shape in a registry, from a thread of its own.
 *
 * The shape is looked at a few times a second, and sent when it has changed. Leases are renewed
 * when a third of them has passed, however busy the ticks are. */
#ifndef WEIR_SERVER_REGISTRY_ANNOUNCER_H
#define WEIR_SERVER_REGISTRY_ANNOUNCER_H

#include "connect/registry/entry.h"
#include "server/http.h"

typedef struct AnnounceOptions {
  const char *registry;
  SourceEntry declared;     /* announced whatever the data; the endpoint may be NULL */
  const char *readers_file; /* of tokens, if the entry is private */
  NameList only, hidden;    /* starts of IRIs, which choose among the derived terms */
  WeirDuration lease;
} AnnounceOptions;

typedef struct Announcer Announcer;

/* All of these are for the network thread; see registry.h for their order. */
Announcer *announcer_new(Server *server, WeirError *error);
void announcer_sweep(Announcer *announcer);
void announcer_stop(Announcer *announcer);
void announcer_free(Announcer *announcer);

#endif
