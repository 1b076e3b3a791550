/* Requests that read the archive. These are for a reading's `write`. */
#ifndef WEIR_SERVER_ARCHIVE_H
#define WEIR_SERVER_ARCHIVE_H

#include "server/reading.h"

/* Loads the reading's history, if the statement reads streams and the server has a database. With
 * `events=N` that is a page of events, and the answer links to the next. */
bool archive_load_history(Reading *reading, const Statement *statement);

#endif
