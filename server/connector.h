/* Live sources and outputs. Each has a thread of its own, which may block.
 *
 * A source hands the server one message at a time, and notes its progress only once that is
 * applied. An output is a subscriber whose notifications go through a spool. So a crash may repeat
 * a message, but skips none. */
#ifndef WEIR_SERVER_CONNECTOR_H
#define WEIR_SERVER_CONNECTOR_H

#include "connect/spool.h"
#include "server/hub.h"
#include "server/state.h"
#include "server/topic.h"

/* The last notification that an output has spooled. All zero if there is none. */
typedef struct {
  uint64_t sequence;
  char spuid[SPUID_SIZE];
} Bookmark;

typedef struct {
  Server *server;
  const ConnectorOptions *options;
  char *label; /* for the log: it holds no password or secret path */
  pthread_t thread;
  bool has_thread;
  char trouble[sizeof(WeirError)]; /* the last that was logged */

  pthread_mutex_t lock;
  pthread_cond_t changed;
  bool is_woken, is_closed;

  /* A source's message, which is the network thread's until `is_answered`. */
  Task task;
  Command *message;
  Outcome outcome;
  bool is_answered;

  /* An output's. */
  Spool *spool;
  Bookmark bookmark;      /* changed by the network thread, with `lock` */
  pthread_mutex_t saving; /* of syncing the spool, and of the next two */
  Bookmark saved;
  Hold *hold;

  /* The rest is the network thread's. */
  Outlet outlet;
  WeirTime subscribe_at;  /* WEIR_NEVER while it is subscribed */
  uint64_t registrations; /* the server's count of them when it last tried */
  bool was_refused;
} Connector;

/* On the network thread. */

typedef struct Connectors Connectors;

/* Opens the spool folder, and starts nothing. NULL on failure. */
Connectors *connectors_new(Server *server, WeirError *error);

/* Spools new notifications. Sources start here, once outputs have subscribed. */
void connectors_settle(Connectors *connectors);

/* Ends the threads. Free them after the mailbox's last run. Both accept NULL. */
void connectors_stop(Connectors *connectors);
void connectors_free(Connectors *connectors);

bool connector_open_output(Connector *connector, WeirError *error);
void connector_close_output(Connector *connector);
void connector_settle_output(Connector *connector);

/* On a connector's thread. */

void run_file_source(Connector *connector);
void run_poll_source(Connector *connector);
void run_broker_source(Connector *connector);
void run_output(Connector *connector);

/* Returns early if it is woken, and false if the server stops. */
bool connector_sleep(Connector *connector, WeirDuration duration);
void connector_wake(Connector *connector); /* on any thread */

/* Logs the trouble unless it is the same as the last; NULL says that it is over. */
void connector_trouble(Connector *connector, const WeirError *error);

/* The wait before another try: twice the last, up to half a minute. The first follows 0. */
WeirDuration connector_next_delay(WeirDuration last);

/* What tells it from other connectors, also after a restart. */
uint64_t connector_hash(const Connector *connector);

/* The path of one of the connector's files in the spool folder, owned by the caller. */
char *connector_path(const Connector *connector, const char *key);

/* Takes the command's source, text, id and parameters, and waits until it is applied or refused.
 * A refusal is logged, with `line_shift` added to its line. False if the server could not take it.
 */
bool connector_publish(Connector *connector, Command *message, uint64_t line_shift);

#endif
