/* How a server is set up. It borrows all of this, and never changes it. */
#ifndef WEIR_SERVER_OPTIONS_H
#define WEIR_SERVER_OPTIONS_H

#include "cluster/cluster.h"
#include "connect/remote.h"
#include "connect/tables/options.h"
#include "connect/tls_files.h"
#include "database/database.h"
#include "dialects/schemas.h"
#include "weir/engine.h"

typedef struct {
  const char *const *items;
  size_t count;
} NameList;

typedef enum {
  CONNECTOR_WATCH,
  CONNECTOR_FOLLOW,
  CONNECTOR_POLL,
  CONNECTOR_BROKER,
  CONNECTOR_OUTPUT
} ConnectorKind;

typedef struct {
  ConnectorKind kind;
  const char *place;  /* a path or a URL */
  char *name;         /* the stream that a source feeds; the query or stream of an output */
  WeirDuration every; /* 0 for the usual */
  TlsFiles tls;
} ConnectorOptions;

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
  const char *folder;           /* NULL keeps all in memory */
  Retentions archives, dropped; /* changes to the streams that the database archives */
  uint64_t checkpoint_bytes;    /* of log between checkpoints; 0 follows the size of the state */
  bool keeps_settings;          /* the stored options of the engine stand, not those given here */
  bool renews_ids;              /* no earlier subscriber may resume */
} DatabaseOptions;

typedef struct {
  const char *bind; /* an address, or a name for one */
  uint64_t port;
  const char *base; /* may be NULL */
  AttributeLookup catalogue;
  const char *tokens_file;
  unsigned anonymous_rights;
  bool allow_open; /* to bind beyond loopback with no tokens */
  const char *certificate_file, *key_file;
  NameList allowed_origins, allowed_hosts;
  RemoteOptions remotes;                  /* for SERVICE; LOAD takes the allowed URLs alone */
  struct RegistryClient *registry;        /* to find sources with; may be NULL */
  const struct AnnounceOptions *announce; /* NULL unless it registers itself */
  Limits limits;
  DatabaseOptions database;
  ClusterOptions cluster;
  /* For a subcommand that has a state and no server. LOAD reads local files, and only a live run
   * follows the wall clock. */
  bool is_offline;

  WeirEngineOptions engine; /* its sinks, if any, hear of named sets after the server has */
  WeirClockOptions clock;   /* `live` puts every stream that names no clock on the live one */
  WeirReaderOptions reader; /* for its time_property and zone_minutes */
  TableOptions tables;

  const ConnectorOptions *connectors;
  size_t connector_count;
  const char *spool_folder;
} ServerOptions;

#endif
