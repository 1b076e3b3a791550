/* A state that lives in a database: its last checkpoint, with the log applied to it again. */
#ifndef WEIR_SERVER_RECOVERY_H
#define WEIR_SERVER_RECOVERY_H

#include "server/journal.h"

/* The state of the options' database, which is made if need be. NULL on failure. Its outbox starts
 * with the notes that subscribers may resume from. */
State *state_open(const ServerOptions *options, JournalOutput output, WeirError *error);

/* A copy in memory of the state of a reader, which it takes. It goes by the stored options. */
State *state_read(Database *reader, const ServerOptions *options, WeirError *error);

/* Puts all on disk, and ends the writing. Nothing but state_free may follow. */
WeirStatus state_close(State *state, WeirError *error);

/* As weir_engine_load, but a database skips a file whose content it has had. state_save_data must
 * follow the last file, before any command. */
WeirStatus state_load_data(State *state, const char *path, const char *graph, WeirError *error);
WeirStatus state_save_data(State *state, WeirError *error);

#endif
