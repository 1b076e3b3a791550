/* How a server is set up. It borrows all of this, and never changes it. */
#ifndef WEIR_SERVER_OPTIONS_H
#define WEIR_SERVER_OPTIONS_H

#include "weir/engine.h"

typedef struct {
  const char *const *items;
  size_t count;
} NameList;

/* The limits that an operator sets. The fixed ones stand in the modules that keep them. */
typedef struct {
  uint64_t message_bytes; /* of a request's body, a WebSocket message or a fetched document */
  uint64_t connections;
  uint64_t subscriptions;
  uint64_t backlog_bytes;  /* of notifications that one connection has not taken */
  uint64_t query_bytes;    /* held by one query, one-shot or standing */
  uint64_t query_work;     /* rows, for one operator and one change */
  WeirDuration query_time; /* of a one-shot query or an update */
  WeirDuration linger;     /* of a subscription whose client has gone */
} Limits;

typedef struct {
  const char *bind; /* an address, or a name for one */
  uint64_t port;
  const char *base; /* may be NULL */
  const char *tokens_file;
  unsigned anonymous_rights;
  bool allow_open; /* to bind beyond loopback with no tokens */
  const char *certificate_file, *key_file;
  NameList allowed_origins, allowed_hosts, allowed_remotes;
  Limits limits;

  WeirEngineOptions engine; /* the server adds the sinks */
  WeirClockOptions clock;   /* `live` puts every stream that names no clock on the live one */
  WeirReaderOptions reader; /* for its time_property and zone_minutes */
} ServerOptions;

#endif
