/* The server: one port, one network thread, one tick thread, and pools beside them.
 *
 * The thread that makes a server is its network thread. It alone touches sockets, requests and
 * this struct, of which other threads use only `options`, `mailbox` and `is_cancelled`. */
#ifndef WEIR_SERVER_SERVER_H
#define WEIR_SERVER_SERVER_H

#include "server/hub.h"
#include "server/ticker.h"
#include "server/websocket.h"

/* Of a message that is no data, but asks for something. */
enum { CONTROL_BYTES_MAX = 1 << 20 };

typedef struct {
  uint64_t connections, sockets, subscriptions, readings;
  uint64_t waiting_bytes; /* of input that is arriving, or has not been answered */
  uint64_t note_bytes;
  uint64_t notifications, dropped, registrations;
  uint64_t responses[10]; /* by the status's first digit */
} Counters;

struct Server {
  const ServerOptions *options;
  char *url;
  uint64_t connections_max;
  Tokens tokens;
  Counters counters;
  uint64_t scope;
  size_t jobs; /* that other threads have, and will hand back */

  State *state; /* the ticker's, once that has started */
  Ticker *ticker;
  Pool *parsers, *fetchers, *readers, *senders;
  Mailbox mailbox;

  uv_loop_t loop;
  uv_async_t wake;
  uv_prepare_t before_sleep;
  uv_timer_t sweeper;
  uv_signal_t signals[3];
  Http *http;
  Sockets *sockets;
  Hub *hub;
  struct Connectors *connectors;
  struct Registry *registry; /* never changes, so any thread may reach its table */
  Holds holds;               /* the connectors' */
  Link event_streams;
  WeirTime last_heartbeat, next_trim;
  bool is_sweeping_parts;

  bool has_lost_disk;        /* what the ticks hand over from now on is not on disk */
  bool is_stopping;          /* no more input is taken */
  _Atomic bool is_cancelled; /* the same, for other threads */
  WeirTime farewell_ends;    /* once all input is answered: when clients that linger are cut off */
};

/* Reads the tokens and takes the port, but answers nobody yet. NULL on failure. */
Server *server_new(const ServerOptions *options, WeirError *error);
void server_free(Server *server);

/* Calls `ready`, and serves until SIGTERM or SIGINT, or until its database cannot be written.
 * SIGHUP reads the tokens again. Before it, the caller may load data into the state and register
 * sets. */
WeirStatus server_run(Server *server, void (*ready)(const char *url), WeirError *error);

/* For whatever comes from the ticks: sets the problem if that is not on disk. */
bool server_check_disk(const Server *server, Problem *problem);

/* For the blank nodes of one command: no other, in this run or another, has it. */
uint64_t server_new_scope(Server *server);

/* Whether input that others have waiting fills the budget. `own` is the caller's share. */
bool server_is_full(const Server *server, size_t own);

#endif
