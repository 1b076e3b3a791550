#include "database/connection.h"

#include "base/error.h"

WeirStatus database_damaged(const Database *database, WeirError *error, const char *format, ...) {
  WeirError cause;
  va_list arguments;
  va_start(arguments, format);
  error_vset(&cause, WEIR_BAD_INPUT, format, arguments);
  va_end(arguments);
  return error_set(error, WEIR_BAD_INPUT,
                   "the database %s is damaged: %s. 'weir restore' brings back a backup",
                   database->file, cause.message);
}

bool session_check(Database *database, int result) {
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE ||
      !session_is_well(database))
    return session_is_well(database);
  const char *message = sqlite3_errcode(database->sqlite) == result
                            ? sqlite3_errmsg(database->sqlite)
                            : sqlite3_errstr(result);
  if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB || result == SQLITE_ERROR ||
      result == SQLITE_CONSTRAINT)
    database_damaged(database, &database->failure, "%s", message);
  else
    error_set(&database->failure, result == SQLITE_FULL ? WEIR_LIMIT : WEIR_IO,
              "cannot use the database %s: %s", database->file, message);
  return false;
}

static sqlite3_stmt *cached(Database *database, const char *text) {
  VEC_EACH (each, database->cache)
    if (each->text == text)
      return each->statement;
  sqlite3_stmt *statement = NULL;
  if (session_check(database, sqlite3_prepare_v2(database->sqlite, text, -1, &statement, NULL)))
    VEC_PUSH(database->cache, (CachedStatement){text, statement});
  return statement;
}

sqlite3_stmt *sql(Database *database, const char *text, const char *types, ...) {
  sqlite3_stmt *statement = session_is_well(database) ? cached(database, text) : NULL;
  va_list arguments;
  va_start(arguments, types);
  for (int i = 0; statement && types[i]; i++) {
    int result = SQLITE_OK;
    if (types[i] == 'i') {
      result = sqlite3_bind_int64(statement, i + 1, va_arg(arguments, int64_t));
    } else if (types[i] == 't') {
      result = sqlite3_bind_text(statement, i + 1, va_arg(arguments, const char *), -1, NULL);
    } else {
      const char *bytes = va_arg(arguments, const char *);
      result = sqlite3_bind_blob64(statement, i + 1, bytes ? bytes : "", va_arg(arguments, size_t),
                                   NULL);
    }
    session_check(database, result);
  }
  va_end(arguments);
  return statement;
}

bool sql_step(Database *database, sqlite3_stmt *statement) {
  int result = session_is_well(database) ? sqlite3_step(statement) : SQLITE_DONE;
  if (result == SQLITE_ROW)
    return true;
  session_check(database, result);
  sqlite3_reset(statement);
  return false;
}

uint64_t sql_run(Database *database, sqlite3_stmt *statement) {
  uint64_t number = 0;
  while (sql_step(database, statement))
    number = sql_number(statement, 0);
  return number;
}

const char *sql_text(sqlite3_stmt *statement, int column) {
  const unsigned char *text = sqlite3_column_text(statement, column);
  return text ? (const char *)text : "";
}

void session_begin(Database *database) {
  pthread_mutex_lock(&database->mutex);
  database->failure.status = WEIR_OK;
  database->extent_before = database->extent;
  if (database->lock_file >= 0)
    sql_run(database, sql(database, "BEGIN IMMEDIATE", ""));
}

WeirStatus session_end(Database *database, WeirError *error) {
  if (database->lock_file >= 0) {
    sql_run(database, sql(database, "COMMIT", ""));
    if (session_is_well(database))
      database_mark_progress(database);
    else if (!sqlite3_get_autocommit(database->sqlite))
      sqlite3_exec(database->sqlite, "ROLLBACK", NULL, NULL, NULL);
  }
  WeirStatus status = database->failure.status;
  if (status != WEIR_OK)
    database->extent = database->extent_before;
  if (status != WEIR_OK && error)
    *error = database->failure;
  pthread_mutex_unlock(&database->mutex);
  return status;
}

char *path_join(const char *start, const char *separator, const char *end) {
  Buffer path = {0};
  buffer_printf(&path, "%s%s%s", start, separator, end);
  return path.bytes;
}

int sqlite_open_file(const char *file, int flags, sqlite3 **out) {
  char *path = path_join(file[0] == '/' ? "" : "./", "", file);
  int result = sqlite3_open_v2(path, out, flags | SQLITE_OPEN_NOMUTEX, NULL);
  mem_free(path);
  return result;
}
