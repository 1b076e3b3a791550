/* What the files of this folder share: a connection, and statements whose first failure sticks. */
#ifndef WEIR_DATABASE_CONNECTION_H
#define WEIR_DATABASE_CONNECTION_H

#include <pthread.h>
#include <sqlite3.h>

#include "database/database.h"

#define DATABASE_FILE "weir.db"
#define LOCK_FILE "weir.lock"

typedef struct {
  const char *text;
  sqlite3_stmt *statement;
} CachedStatement;

typedef struct {
  uint64_t log_end;
  uint64_t position, first_part, last_part; /* of the checkpoint */
  uint64_t next_part, draft_first_part;     /* the second is 0 unless one is being written */
} Extent;

struct Database {
  char *file;
  sqlite3 *sqlite;
  int lock_file; /* -1 in a reader */
  VEC(CachedStatement) cache;

  pthread_mutex_t mutex; /* held from session_begin to session_end */
  WeirError failure;     /* of the present session */
  Buffer packed;         /* for blob_pack, within a session */

  Extent extent, extent_before; /* a session that fails puts the second back */
};

/* A session is one transaction of a writer, or some statements of a reader. After a failure its
 * statements do nothing, so only its end needs checking. */
void session_begin(Database *database);
WeirStatus session_end(Database *database, WeirError *error);

static inline bool session_is_well(const Database *database) {
  return database->failure.status == WEIR_OK;
}

/* Makes an SQLite result the session's failure, if it is one. Returns session_is_well. */
bool session_check(Database *database, int result);

/* Binds arguments by `types`: 'i' for a uint64_t or int64_t, 't' for a string, 'b' for a pointer
 * and a size_t. They are borrowed until the statement has run. The text is a literal, and its
 * statement is kept. NULL after a failure. */
sqlite3_stmt *sql(Database *database, const char *text, const char *types, ...);

/* True while there is a row. Step until there is none. */
bool sql_step(Database *database, sqlite3_stmt *statement);

/* Runs it to its end. Returns the first column of its last row, or 0. */
uint64_t sql_run(Database *database, sqlite3_stmt *statement);

static inline uint64_t sql_number(sqlite3_stmt *statement, int column) {
  return (uint64_t)sqlite3_column_int64(statement, column);
}

const char *sql_text(sqlite3_stmt *statement, int column); /* never NULL */

/* Writes how far the database has come to the lock file. Within a session's mutex. */
void database_mark_progress(const Database *database);

void archive_add_segment(Database *database, const Segment *segment);

/* Gives the file its final name, unless that is taken, and syncs the folder. */
WeirStatus file_publish(const char *draft, const char *file, WeirError *error);

/* Unless it is there. */
WeirStatus folder_make(const char *folder, WeirError *error);

/* The caller owns it. */
char *path_join(const char *start, const char *separator, const char *end);

/* SQLite takes some names for options. Returns its result. */
int sqlite_open_file(const char *file, int flags, sqlite3 **out);

#endif
