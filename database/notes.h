/* Small named records beside the log, for what is no part of the engine's state.
 *
 * Their table is made by the first one, and a program that does not know it passes it by. */
#ifndef WEIR_DATABASE_NOTES_H
#define WEIR_DATABASE_NOTES_H

#include "database/database.h"

/* Adds or replaces it. */
WeirStatus database_put_note(Database *database, const char *kind, const char *name,
                             const Buffer *data, WeirError *error);
WeirStatus database_drop_notes(Database *database, const char *kind, const char *const *names,
                               size_t count, WeirError *error);

/* Returns false if the note makes no sense, which counts as damage. It must not use the database.
 */
typedef bool (*NoteSink)(void *data, const char *name, Buffer *note);

/* In the order in which they were first put. */
WeirStatus database_read_notes(Database *database, const char *kind, NoteSink sink, void *data,
                               WeirError *error);

#endif
