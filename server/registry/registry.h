/* The server's two parts in discovery: it is a registry, and it may announce itself to one.
 * All of this is for the network thread. */
#ifndef WEIR_SERVER_REGISTRY_REGISTRY_H
#define WEIR_SERVER_REGISTRY_REGISTRY_H

#include "server/http.h"
#include "server/registry/table.h"

typedef struct Registry Registry;

/* Once the server has its state. NULL on failure. */
Registry *registry_new(Server *server, WeirError *error);

/* A few times a second, while the ticker runs. */
void registry_sweep(Registry *registry);

/* Ends its threads, and withdraws the announcement. Free it after the ticker has stopped and the
 * mailbox has had its last run. Both accept NULL. */
void registry_stop(Registry *registry);
void registry_free(Registry *registry);

/* A request's work, on the registry's own thread. */
typedef struct RegistryJob RegistryJob;

struct RegistryJob {
  /* Sets the problem, or the status and `out`; or neither, to be run again after a change. */
  void (*run)(RegistryJob *job, RegistryTable *table);
  const Request *request; /* its method, path, query, body and origin may be read */
  char *key, *type;       /* owned: its headers, or NULL */
  Needs needs;
  bool has_needs;
  WeirTime deadline; /* a steady_time, after which `run` must answer; 0 for at once */

  HttpStatus status;
  Buffer out, location;
  Problem problem;

  /* The rest is registry.c's. */
  Task task;
  Link link;
  Registry *registry;
  Request *held;
  uint64_t changes; /* of the table, when it last ran */
  bool is_abandoned;
};

void registry_submit(Request *request, void (*run)(RegistryJob *job, RegistryTable *table),
                     WeirDuration wait);

/* For any thread. */
RegistryTable *registry_table(const Registry *registry);

#endif
