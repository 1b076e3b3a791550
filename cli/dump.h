/* --dump: the store as N-Quads. */
#ifndef WEIR_CLI_DUMP_H
#define WEIR_CLI_DUMP_H

#include "engine/access/grants.h"
#include "store/store.h"

/* Finds out before a long run that its dump could not be written. Complains if so. */
bool dump_is_possible(const char *path);

/* A regular file is replaced only once the dump is whole, so it may be one that --data read.
 * Relative IRIs are resolved against `base`, unless that is NULL. Returns `status` on success, as
 * output_close does. */
int dump_store(const Store *store, const char *base, const char *path, int status);

/* The same, for what the grants show of the store. It frees them; NULL shows all. */
int dump_granted(const Store *store, Grants *grants, const char *base, const char *path,
                 int status);

#endif
