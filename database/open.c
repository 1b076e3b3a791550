/* Opening, making and closing a database. Nothing is written until it is known to be ours, of a
 * format that we read, and whole. */
#define _DEFAULT_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "database/connection.h"

enum {
  APPLICATION_ID = 0x77656972, /* "weir" */
  HEADER_BYTES = 100,
  HEADER_FORMAT_AT = 60,
  HEADER_APPLICATION_AT = 68,
  BUSY_MILLISECONDS = 30000,
  MARK_SIZE = 24
};

/* Blobs come last, so that the other columns are read without them. */
static const char schema[] =
    "CREATE TABLE log (finish INTEGER PRIMARY KEY, sum INTEGER, data BLOB);"
    "CREATE TABLE part (id INTEGER PRIMARY KEY, section TEXT, sum INTEGER, data BLOB);"
    "CREATE TABLE head (position INTEGER, first_part INTEGER, last_part INTEGER,"
    " last_event INTEGER);"
    "INSERT INTO head VALUES (0, 1, 0, 0);"
    "CREATE TABLE archive (stream TEXT PRIMARY KEY, age INTEGER, size INTEGER, bytes INTEGER);"
    "CREATE TABLE segment (last INTEGER PRIMARY KEY, first INTEGER, stream TEXT,"
    " earliest INTEGER, latest INTEGER, archived INTEGER, sum INTEGER, data BLOB);"
    "CREATE INDEX segment_by_number ON segment (stream);"
    "CREATE INDEX segment_by_time ON segment (stream, latest, earliest);";

static Database *database_new(char *file) {
  Database *database = MEM_NEW(Database);
  database->file = file;
  database->lock_file = -1;
  pthread_mutex_init(&database->mutex, NULL);
  return database;
}

void database_close(Database *database) {
  if (!database)
    return;
  VEC_EACH (each, database->cache)
    sqlite3_finalize(each->statement);
  sqlite3_close(database->sqlite);
  if (database->lock_file >= 0)
    (void)close(database->lock_file);
  pthread_mutex_destroy(&database->mutex);
  VEC_FREE(database->cache);
  buffer_free(&database->packed);
  mem_free(database->file);
  mem_free(database);
}

static Database *opened(Database *database, WeirError *error) {
  if (session_is_well(database))
    return database;
  if (error)
    *error = database->failure;
  database_close(database);
  return NULL;
}

static bool fail_with_errno(Database *database, const char *verb, const char *path) {
  error_set(&database->failure, WEIR_IO, "cannot %s %s: %s", verb, path, strerror(errno));
  return false;
}

static bool check_format(Database *database, uint64_t application, uint64_t format) {
  if (!session_is_well(database))
    return false;
  if (application != APPLICATION_ID || !format)
    error_set(&database->failure, WEIR_BAD_INPUT, "%s is damaged, or is no database of weir's",
              database->file);
  else if (format > DATABASE_FORMAT)
    error_set(&database->failure, WEIR_UNSUPPORTED,
              "the database %s has format %" PRIu64 ", from a newer weir; this one reads up to "
              "format %d",
              database->file, format, DATABASE_FORMAT);
  return session_is_well(database);
}

static uint32_t big_endian(const unsigned char *at) {
  return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

/* SQLite would make files beside it, and take an empty one for a new database. Closing a file
 * drops the process's locks on it, so no connection to it may be open. */
static bool check_header(Database *database) {
  unsigned char header[HEADER_BYTES] = {0};
  int file = open(database->file, O_RDONLY | O_CLOEXEC);
  bool is_read = file >= 0 && read(file, header, sizeof header) >= 0;
  if (!is_read)
    fail_with_errno(database, "read the database", database->file);
  if (file >= 0)
    (void)close(file);
  return check_format(database, big_endian(header + HEADER_APPLICATION_AT),
                      big_endian(header + HEADER_FORMAT_AT));
}

/* It never goes back. */
static uint64_t progress_of(const Database *database) {
  return database->extent.log_end + database->extent.last_part;
}

/* It is not synced: it need only never be ahead of the database. */
void database_mark_progress(const Database *database) {
  char mark[MARK_SIZE];
  int length = snprintf(mark, sizeof mark, "%020" PRIu64 "\n", progress_of(database));
  (void)!pwrite(database->lock_file, mark, (size_t)length, 0);
}

/* A writer may be changing it, so it is read until it holds still. */
static uint64_t read_mark(const char *folder) {
  char marks[2][MARK_SIZE] = {"", "?"};
  char *path = path_join(folder, "/", LOCK_FILE);
  int file = open(path, O_RDONLY | O_CLOEXEC);
  mem_free(path);
  if (file < 0)
    return 0;
  for (int turn = 0; memcmp(marks[0], marks[1], MARK_SIZE) != 0; turn = !turn) {
    memset(marks[turn], 0, MARK_SIZE);
    (void)!pread(file, marks[turn], MARK_SIZE - 1, 0);
  }
  (void)close(file);
  return strtoull(marks[0], NULL, 10);
}

static bool run_script(Database *database, const char *script) {
  return session_is_well(database) &&
         session_check(database, sqlite3_exec(database->sqlite, script, NULL, NULL, NULL));
}

static void read_extent(Database *database) {
  Extent *extent = &database->extent;
  sqlite3_stmt *head =
      sql(database,
          "SELECT position, first_part, last_part, max(position, ifnull((SELECT max(finish) FROM "
          "log), 0)), ifnull((SELECT max(id) FROM part), 0) + 1 FROM head",
          "");
  while (sql_step(database, head))
    *extent = (Extent){.position = sql_number(head, 0),
                       .first_part = sql_number(head, 1),
                       .last_part = sql_number(head, 2),
                       .log_end = sql_number(head, 3),
                       .next_part = sql_number(head, 4)};
  if (!extent->next_part && session_is_well(database))
    database_damaged(database, &database->failure, "it does not say where its checkpoint is");
}

static bool check_progress(Database *database, uint64_t mark) {
  if (session_is_well(database) && progress_of(database) < mark)
    database_damaged(database, &database->failure,
                     "it lacks input that was acknowledged (delete " LOCK_FILE
                     " to go on without it)");
  return session_is_well(database);
}

/* Leaves a transaction open. Closing the connection changes no file. */
static bool connect_to(Database *database, int flags) {
  if (!session_check(database, sqlite_open_file(database->file, flags, &database->sqlite)))
    return false;
  sqlite3_db_config(database->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
  sqlite3_busy_timeout(database->sqlite, BUSY_MILLISECONDS);
  run_script(database, "PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON; BEGIN");
  uint64_t application = sql_run(database, sql(database, "PRAGMA application_id", ""));
  if (check_format(database, application,
                   sql_run(database, sql(database, "PRAGMA user_version", ""))))
    read_extent(database);
  return session_is_well(database);
}

Database *database_open_reader(const char *path, WeirError *error) {
  struct stat status;
  bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
  Database *database =
      database_new(is_folder ? path_join(path, "/", DATABASE_FILE) : mem_string(path));
  uint64_t mark = is_folder ? read_mark(path) : 0;
  if (check_header(database) && connect_to(database, SQLITE_OPEN_READONLY))
    check_progress(database, mark);
  return opened(database, error);
}

Database *database_open_beside(const Database *open, WeirError *error) {
  Database *database = database_new(mem_string(open->file));
  connect_to(database, SQLITE_OPEN_READONLY);
  return opened(database, error);
}

static bool lock(Database *database, const char *folder) {
  char *path = path_join(folder, "/", LOCK_FILE);
  database->lock_file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (database->lock_file < 0)
    fail_with_errno(database, "open", path);
  else if (flock(database->lock_file, LOCK_EX | LOCK_NB) != 0)
    error_set(&database->failure, WEIR_IO, "cannot lock the database %s: %s", folder,
              errno == EWOULDBLOCK ? "it is in use by another process" : strerror(errno));
  mem_free(path);
  return session_is_well(database);
}

/* Under another name, so that a database is never found half made. */
static bool create(Database *database) {
  char *draft = path_join(database->file, ".", "new");
  Buffer script = {0};
  buffer_printf(&script,
                "PRAGMA page_size = 8192; PRAGMA journal_mode = OFF; BEGIN;"
                "PRAGMA application_id = %d; PRAGMA user_version = %d; %s COMMIT",
                APPLICATION_ID, DATABASE_FORMAT, schema);
  (void)unlink(draft);
  session_check(database, sqlite_open_file(draft, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE,
                                           &database->sqlite));
  run_script(database, buffer_string(&script));
  sqlite3_close(database->sqlite);
  database->sqlite = NULL;
  if (session_is_well(database))
    file_publish(draft, database->file, &database->failure);
  buffer_free(&script);
  mem_free(draft);
  return session_is_well(database);
}

static bool is_absent(const char *path) {
  return access(path, F_OK) != 0 && errno == ENOENT;
}

static bool create_if_new(Database *database, uint64_t mark) {
  if (!is_absent(database->file))
    return true;
  char *recent = path_join(database->file, "-", "wal");
  if (mark || !is_absent(recent))
    database_damaged(
        database, &database->failure,
        "it is missing from a folder that has had one (empty the folder to start anew)");
  mem_free(recent);
  return session_is_well(database) && create(database);
}

Database *database_open_writer(const char *folder, WeirError *error) {
  Database *database = database_new(path_join(folder, "/", DATABASE_FILE));
  if (folder_make(folder, &database->failure) != WEIR_OK ||
      (!is_absent(database->file) && !check_header(database)) || !lock(database, folder))
    return opened(database, error);
  uint64_t mark = read_mark(folder);
  /* Debian's SQLite overwrites what is deleted, which would write the whole log twice. */
  if (create_if_new(database, mark) && connect_to(database, SQLITE_OPEN_READWRITE) &&
      check_progress(database, mark) &&
      run_script(database, "COMMIT; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                           "PRAGMA secure_delete = OFF; PRAGMA journal_size_limit = 16777216"))
    sqlite3_db_config(database->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
  return opened(database, error);
}
