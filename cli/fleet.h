/* The weir nodes of a catalogue, as weir deploy and weir status reach them, and its ledger. */
#ifndef WEIR_CLI_FLEET_H
#define WEIR_CLI_FLEET_H

#include "cli/client.h"
#include "placement/catalogue.h"

typedef struct {
  bool was_asked;
  json_t *parts; /* what it last listed; NULL if it did not answer */
  Buffer failure;
} FleetNode;

typedef struct {
  const char *token_file, *ca_file;
  WeirDuration timeout;

  Catalogue *catalogue;
  Client client;
  FleetNode *nodes; /* by the index of a site */
  int lock;
} Fleet;

/* --token-file, --ca-file and --timeout, into a Fleet. */
extern const Option fleet_options[];

Fleet fleet_defaults(void);
void fleet_free(Fleet *fleet);

/* Waits until no other weir is changing the catalogue's ledger, and keeps them from it until the
 * fleet is freed. Call it before the catalogue is read. The path may be NULL. */
void fleet_lock(Fleet *fleet, const char *catalogue_path);

/* These two complain if they fail. */
bool fleet_start(Fleet *fleet, Catalogue *catalogue);
bool fleet_save_ledger(const Fleet *fleet);

/* Returns the answer's status, or 0 if there was none. Then, or after a refusal, the node has a
 * failure. `outlet` and `body` may be NULL. */
long fleet_call(Fleet *fleet, const Site *site, const char *method, const char *part,
                const char *outlet, const Buffer *body);

/* Has the node list its parts, unless it has been asked and `again` is false. */
bool fleet_ask(Fleet *fleet, const Site *site, bool again);
const char *fleet_failure(Fleet *fleet, const Site *site);

/* As last listed; NULL if it was not. */
const json_t *fleet_part(const Fleet *fleet, const Site *site, const char *id);

/* The first outlet of the part that leads to the other, from the `*index`-th on; or NULL. */
const json_t *listed_outlet(const json_t *part, const char *to, size_t *index);

#endif
