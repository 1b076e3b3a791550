/* Subscriptions, on the network thread.
 *
 * Each topic's notes form one chain, and a subscription is a cursor on it, so a note costs the same
 * memory however many have yet to read it. The end of the chain is kept for clients that resume.
 * A connection whose cursors fall too far behind loses the subscription that it cannot follow. */
#ifndef WEIR_SERVER_HUB_H
#define WEIR_SERVER_HUB_H

#include "server/command.h"
#include "server/holds.h"
#include "server/http.h"

typedef struct Hub Hub;

/* One connection's end of the hub. Its functions must not call the hub. */
typedef struct Outlet Outlet;

typedef struct {
  /* `spuid` is NULL if the message is no place to resume from. */
  void (*send)(Outlet *outlet, const Buffer *json, const char *spuid, uint64_t sequence);
  void (*refuse)(Outlet *outlet, const Buffer *json, const Problem *problem);
  void (*wake)(Outlet *outlet); /* outlet_pull has something */
} OutletKind;

struct Outlet {
  const OutletKind *kind;
  Server *server;
  Link subscriptions, ready;
  size_t pending;   /* subscriptions that the tick thread has not answered */
  uint64_t backlog; /* bytes */
};

/* What a client asks for; all borrowed. It names one of `sparql`, `query` and `stream`, or resumes,
 * or both. */
typedef struct {
  const Agent *agent;
  const char *alias;
  const char *sparql, *mode, *from;
  const Form *dataset;
  const char *query, *statement;
  const char *stream;
  const char *topic, *region; /* of state components; they stand for a text in `sparql` */
  bool may_register;          /* the agent has the admin right */
  const char *spuid;
  uint64_t sequence;
  bool skips_result; /* sequence 0 is to have no rows */
} Wish;

void outlet_open(Outlet *outlet, const OutletKind *kind, Server *server);
void outlet_subscribe(Outlet *outlet, const Wish *wish);
void outlet_unsubscribe(Outlet *outlet, const char *spuid, const char *alias);
void outlet_refuse(Outlet *outlet, const char *alias, const Problem *problem);

/* Sends the next notification; false if there is none. */
bool outlet_pull(Outlet *outlet);
void outlet_close(Outlet *outlet);

/* Holds the notes after that one of a subscription. On any thread. */
void hold_subscription(Hold *hold, const char *spuid, uint64_t sequence);

Hub *hub_new(Server *server);
void hub_free(Hub *hub);

/* The task of a Note. */
void hub_receive(Task *task, void *server);

/* Wakes the outlets that have new notes. */
void hub_settle(Hub *hub);

/* A few times a second: lets go of the topics that nobody has come back for. */
void hub_sweep(Hub *hub);

/* Ends the subscriptions whose tokens no longer allow them. */
void hub_check_rights(Hub *hub);

#endif
