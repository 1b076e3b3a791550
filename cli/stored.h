/* Subcommands on a database. They have the server's state, without the server. */
#ifndef WEIR_CLI_STORED_H
#define WEIR_CLI_STORED_H

#include "cli/driver.h"
#include "rdf/load.h"

typedef struct State State;

/* For a subcommand that takes no options of the engine: it goes by the stored ones, and prints
 * warnings. A new database gets those that weir run would have. */
ServerOptions stored_options(const char *folder);

/* These complain, and return NULL or false. */
State *stored_open(const ServerOptions *options);
State *stored_read(const ServerOptions *options); /* a copy in memory, of a folder or a backup */
bool stored_load_data(State *state, const Setup *setup, const Sources *sources);
bool stored_close(State *state); /* frees it */

/* Registers what setup_read_written gave; `sources` may have more at its end. Texts in the small
 * languages go in as they were written, so that they share with later ones. */
WeirStatus stored_register(State *state, const Setup *setup, const Sources *sources,
                           const Sources *written, const _Atomic bool *is_cancelled,
                           WeirError *error);

typedef struct {
  const char *folder, *format, *dump;
  const Strings *data;
  uint64_t seed;
  WeirDuration timeout; /* 0 for none */
  PolicyOptions access; /* with no file, the stored policy counts */
} StoredQuery;

/* Gives all the provenance of a database, with terms of `dict`. Complains if it cannot be read. */
bool stored_provenance(const char *folder, Dict *dict, QuadSink sink, void *data);

/* weir query --db. Returns the exit status. */
int stored_query(const StoredQuery *query, const WeirSource *source);

#endif
