/* A thread that deals with one endpoint for one SERVICE. It touches nothing of the engine: it has
 * copies of what it needs, and sends its answers as records. */
#ifndef WEIR_CONNECT_FOLLOW_WATCHER_H
#define WEIR_CONNECT_FOLLOW_WATCHER_H

#include <pthread.h>

#include "connect/follow/follower.h"
#include "connect/registry/needs.h"
#include "engine/service.h"
#include "rete/service.h"
#include "sparql/parse/lexer.h"
#include "sparql/service.h"

typedef struct Watcher Watcher;
typedef VEC(uint32_t) KeyIds;

typedef struct Message {
  struct Message *next;
  Watcher *watcher;
  Buffer record;
  KeyIds keys; /* of a lookup: those that it answers */
  bool is_failure;
} Message;

/* What watchers share with the engine's thread. */
typedef struct {
  FollowerOptions options;
  pthread_mutex_t lock;
  pthread_cond_t has_work;
  Message *first, *last;
  _Atomic bool is_due; /* follower_pump has work */
} Exchange;

typedef struct {
  uint32_t id;
  Buffer terms; /* as a record */
} WantedKey;

struct Watcher {
  Exchange *exchange;
  pthread_t thread;
  _Atomic bool is_cancelled, is_done;
  _Atomic bool unsubscribes; /* nobody will resume */
  _Atomic uint64_t requests, answers, failures;
  _Atomic bool is_failing;

  /* These never change. */
  ServiceAddress address;
  ServiceManner manner; /* with its period filled in */
  bool is_silent, has_constant_endpoint;
  Arena arena;
  const char *endpoint;
  Slice pattern;
  const char **names; /* of the key's values, the other columns, and the key's number */
  Needs needs;
  RemoteOptions remotes;

  char *cursor; /* the thread's */
  WeirError last_failure;

  /* Under the exchange's lock. */
  pthread_cond_t changed;
  size_t unread_bytes;
  VEC(WantedKey) wanted;

  bool is_in_use; /* the engine thread's */
};

void exchange_init(Exchange *exchange, const FollowerOptions *options);
void exchange_destroy(Exchange *exchange);
void exchange_wake(Exchange *exchange);
Message *exchange_take(Exchange *exchange); /* NULL if there is none */
void message_free(Message *message);

/* NULL if no thread can be started. `cursor` may be NULL. */
Watcher *watcher_start(Exchange *exchange, const ServiceAddress *address, const ServiceNode *node,
                       Term endpoint, const char *cursor);

/* False if too many keys wait already. Signal `changed` after the last. */
bool watcher_look_up(Watcher *watcher, uint32_t id, const Term *key);
void watcher_cancel(Watcher *watcher, bool unsubscribes);

/* Waits for the thread. None of its messages may be taken afterwards. */
void watcher_free(Watcher *watcher);

/* The rest is for its own thread. */

/* A reply's rows on their way to a record. */
typedef struct {
  Watcher *watcher;
  Dict *dict;
  Term endpoint;
  RecordWriter writer;
} Draft;

Draft draft_start(Watcher *watcher);
void draft_free(Draft *draft);

/* For the pattern with no key, and a sink that takes the draft. `query` holds the text. */
ServiceCall draft_call(Draft *draft, Buffer *query,
                       WeirStatus (*sink)(void *data, const Term *row));

/* Takes the record, and `keys` unless that is NULL. It waits while the engine is far behind. */
void draft_send(Draft *draft, KeyIds *keys, bool is_failure);

AnswerKind watcher_failure_kind(const Watcher *watcher, WeirStatus status);
void watcher_count_failure(Watcher *watcher);

/* Of the endpoint as a whole. One that has been told is only counted. */
void watcher_fail(Watcher *watcher, const WeirError *error);
void watcher_succeed(Watcher *watcher);

/* Returns false if it is cancelled. */
bool watcher_sleep(Watcher *watcher, WeirDuration duration);

void watch_pattern(Watcher *watcher);
void watch_sources(Watcher *watcher);
void watch_keys(Watcher *watcher);

/* Returns when the subscription has ended. `is_lost`: it had run well, and the connection went. */
WeirStatus watcher_subscribe(Watcher *watcher, const char *url, bool *is_lost, WeirError *error);

#endif
