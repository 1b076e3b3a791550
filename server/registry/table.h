/* The entries that a server holds as a registry. Any thread may call.
 *
 * With a database, an entry is on disk before its provider is answered. Renewals are not written:
 * providers cannot renew while the registry is down, so a restart gives each entry a whole lease.
 */
#ifndef WEIR_SERVER_REGISTRY_TABLE_H
#define WEIR_SERVER_REGISTRY_TABLE_H

#include "connect/registry/needs.h"
#include "connect/registry/seal.h"
#include "database/database.h"
#include "server/form.h"

enum { REGISTRY_ENTRIES_MAX = 10000, REGISTRY_BYTES_MAX = 32 << 20 };

typedef struct RegistryTable RegistryTable;

/* `database` may be NULL. NULL if its entries cannot be read. */
RegistryTable *registry_table_open(Database *database, WeirError *error);
void registry_table_free(RegistryTable *table);

/* Takes the object: a SourceEntry's, or one with "tag" and "sealed". */
bool registry_table_put(RegistryTable *table, const char *id, json_t *content, WeirDuration lease,
                        bool *is_new, Problem *problem);

/* A lease of 0 is as long as the last. Returns the lease, or 0 if there is no such entry. */
WeirDuration registry_table_renew(RegistryTable *table, const char *id, WeirDuration lease);

bool registry_table_remove(RegistryTable *table, const char *id, Problem *problem);

/* Removes the entries whose leases have lapsed. No other call shows them meanwhile. */
void registry_table_expire(RegistryTable *table);

/* These two never wait. The first changes whenever an answer may have. */
uint64_t registry_table_changes(const RegistryTable *table);
bool registry_table_is_due(const RegistryTable *table);

/* Public entries that meet the needs, and private ones with one of the form's `tag` fields. */
typedef struct {
  const Needs *needs;
  const Form *form;
  const char *unless; /* a version, or NULL */
} RegistrySearch;

/* Appends the answer as JSON. Returns false, and appends nothing, if its version is `unless`. */
bool registry_table_find(RegistryTable *table, const RegistrySearch *search, Buffer *out);

/* Appends a public entry as JSON, if there is one. */
bool registry_table_get(RegistryTable *table, const char *id, Buffer *out);

/* States the public entries as source_entry_state does. Each is named by `prefix` and its id. */
void registry_table_state(RegistryTable *table, const char *prefix, Dict *dict, QuadSink sink,
                          void *data);

#endif
