/* Gets the answers that an engine's standing statements lack, and keeps them up to date.
 *
 * Each endpoint of each SERVICE has a thread, which does all the waiting. The engine's thread only
 * takes their answers, and decides what is to be asked and what is to be forgotten. */
#ifndef WEIR_CONNECT_FOLLOW_FOLLOWER_H
#define WEIR_CONNECT_FOLLOW_FOLLOWER_H

#include "connect/remote.h"
#include "weir/engine.h"

typedef struct Follower Follower;
struct RegistryClient;

typedef struct {
  const RemoteOptions *remotes;    /* borrowed */
  struct RegistryClient *registry; /* borrowed; may be NULL */
  bool is_patient;                 /* events wait for a constant endpoint until it is back */
  bool may_resume;                 /* at the end, subscriptions are left to linger */
  /* Hands a record to engine_answer, by way of the log if there is one. It may take the bytes. */
  void (*apply)(void *data, Buffer *record);
  void *apply_data;
  void (*wake)(void *data); /* on any thread: follower_pump has work. May be NULL */
  void *wake_data;
} FollowerOptions;

/* The engine allows services, and outlasts it. It needs remote_start. */
Follower *follower_new(WeirEngine *engine, const FollowerOptions *options);
void follower_free(Follower *follower);

/* On the engine's thread, after each input and each `wake`. With nothing to do it costs two loads.
 */
void follower_pump(Follower *follower);

/* For a caller with no `wake`: returns when there is work, or at the steady_time. */
void follower_wait(Follower *follower, WeirTime deadline);

typedef struct {
  char *endpoint;
  uint64_t requests; /* queries, and subscriptions begun or resumed */
  uint64_t answers, failures;
  uint64_t followed, failing; /* SERVICE blocks, now */
} EndpointStats;

/* On the engine's thread. The sink must not call the follower. */
void follower_each_endpoint(Follower *follower,
                            void (*sink)(void *data, const EndpointStats *stats), void *data);

#endif
