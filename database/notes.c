#include "database/notes.h"

#include "base/hash.h"
#include "database/blob.h"

static uint64_t note_seed(const char *name) {
  return hash_bytes(name, strlen(name), 0);
}

static bool has_notes(Database *database) {
  return sql_run(database, sql(database, "SELECT 1 FROM sqlite_schema WHERE name = 'note'", ""));
}

WeirStatus database_put_note(Database *database, const char *kind, const char *name,
                             const Buffer *data, WeirError *error) {
  session_begin(database);
  if (!has_notes(database))
    sql_run(database, sql(database,
                          "CREATE TABLE note (kind TEXT, name TEXT, sum INTEGER, data BLOB, "
                          "UNIQUE (kind, name))",
                          ""));
  sql_run(database, sql(database,
                        "INSERT INTO note VALUES (?1, ?2, ?3, ?4) "
                        "ON CONFLICT DO UPDATE SET sum = ?3, data = ?4",
                        "ttib", kind, name, hash_bytes(data->bytes, data->length, note_seed(name)),
                        data->bytes, data->length));
  return session_end(database, error);
}

WeirStatus database_drop_notes(Database *database, const char *kind, const char *const *names,
                               size_t count, WeirError *error) {
  session_begin(database);
  for (size_t i = has_notes(database) ? 0 : count; i < count; i++)
    sql_run(database,
            sql(database, "DELETE FROM note WHERE kind = ? AND name = ?", "tt", kind, names[i]));
  return session_end(database, error);
}

WeirStatus database_read_notes(Database *database, const char *kind, NoteSink sink, void *data,
                               WeirError *error) {
  session_begin(database);
  sqlite3_stmt *rows =
      has_notes(database)
          ? sql(database, "SELECT name, data, sum FROM note WHERE kind = ? ORDER BY rowid", "t",
                kind)
          : NULL;
  Buffer note = {0};
  while (rows && sql_step(database, rows)) {
    const char *name = sql_text(rows, 0);
    note.length = 0;
    blob_read(database, rows, 1, note_seed(name), &note);
    if (session_is_well(database) && !sink(data, name, &note))
      database_damaged(database, &database->failure, "a stored %s cannot be read", kind);
  }
  buffer_free(&note);
  return session_end(database, error);
}
