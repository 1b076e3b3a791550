/* Checking and copying whole databases, and the care that new files need to outlast a power cut. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "database/connection.h"

static WeirStatus cannot_write(const char *path, int cause, WeirError *error) {
  return error_set(error, WEIR_IO, "cannot write %s: %s", path, strerror(cause));
}

static WeirStatus sync_path(const char *path, WeirError *error) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  /* Some file systems cannot sync a folder, and need not. */
  int cause = file < 0 || (fsync(file) != 0 && errno != EINVAL) ? errno : 0;
  if (file >= 0)
    (void)close(file);
  return cause ? cannot_write(path, cause, error) : WEIR_OK;
}

static WeirStatus sync_parent(const char *path, WeirError *error) {
  char *copy = mem_string(path);
  WeirStatus status = sync_path(dirname(copy), error);
  mem_free(copy);
  return status;
}

static WeirStatus check_absent(const char *file, WeirError *error) {
  struct stat status;
  return lstat(file, &status) == 0 ? cannot_write(file, EEXIST, error) : WEIR_OK;
}

WeirStatus file_publish(const char *draft, const char *file, WeirError *error) {
  if (sync_path(draft, error) != WEIR_OK || check_absent(file, error) != WEIR_OK)
    return WEIR_IO;
  return rename(draft, file) != 0 ? cannot_write(file, errno, error) : sync_parent(file, error);
}

WeirStatus folder_make(const char *folder, WeirError *error) {
  if (mkdir(folder, S_IRWXU) == 0)
    return sync_parent(folder, error);
  struct stat status;
  int cause = errno != EEXIST || stat(folder, &status) != 0 ? errno
              : S_ISDIR(status.st_mode)                     ? 0
                                                            : ENOTDIR;
  return cause ? error_set(error, WEIR_IO, "cannot make the folder %s: %s", folder, strerror(cause))
               : WEIR_OK;
}

WeirStatus database_check_pages(Database *reader, WeirError *error) {
  session_begin(reader);
  sqlite3_stmt *verdict = sql(reader, "PRAGMA integrity_check(1)", "");
  while (sql_step(reader, verdict))
    if (strcmp(sql_text(verdict, 0), "ok") != 0)
      database_damaged(reader, &reader->failure, "%s", sql_text(verdict, 0));
  return session_end(reader, error);
}

/* The copy has no write-ahead log, so that reading it makes no file beside it. */
static int copy_pages(Database *reader, const char *file) {
  sqlite3 *copy = NULL;
  int result = sqlite_open_file(file, SQLITE_OPEN_READWRITE, &copy);
  if (result == SQLITE_OK)
    result = sqlite3_exec(copy, "PRAGMA journal_mode = OFF", NULL, NULL, NULL);
  if (result == SQLITE_OK) {
    sqlite3_backup *backup = sqlite3_backup_init(copy, "main", reader->sqlite, "main");
    result = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(copy);
    sqlite3_backup_finish(backup);
  }
  if (result == SQLITE_DONE)
    result =
        sqlite3_exec(copy, "PRAGMA user_version; PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
  sqlite3_close(copy);
  return result;
}

WeirStatus database_copy_to_file(Database *reader, const char *file, WeirError *error) {
  if (check_absent(file, error) != WEIR_OK)
    return WEIR_IO;
  char *draft = path_join(file, ".", "XXXXXX");
  int descriptor = mkstemp(draft);
  WeirStatus status = descriptor < 0 ? cannot_write(file, errno, error) : WEIR_OK;
  if (descriptor >= 0) {
    (void)close(descriptor);
    int result = copy_pages(reader, draft);
    status = result == SQLITE_OK ? file_publish(draft, file, error)
                                 : error_set(error, WEIR_IO, "cannot copy %s to %s: %s",
                                             reader->file, file, sqlite3_errstr(result));
    if (status != WEIR_OK)
      (void)unlink(draft);
  }
  mem_free(draft);
  return status;
}

static bool is_empty(const char *folder) {
  DIR *entries = opendir(folder);
  if (!entries)
    return false;
  const struct dirent *entry = readdir(entries);
  while (entry && (entry->d_name[0] == '.' || strcmp(entry->d_name, "lost+found") == 0))
    entry = readdir(entries);
  bool has_none = !entry;
  (void)closedir(entries);
  return has_none;
}

WeirStatus database_copy_to_folder(Database *reader, const char *folder, WeirError *error) {
  if (folder_make(folder, error) != WEIR_OK)
    return WEIR_IO;
  if (!is_empty(folder))
    return error_set(error, WEIR_IO, "the folder %s is not empty; restore into a new one", folder);
  char *file = path_join(folder, "/", DATABASE_FILE);
  WeirStatus status = database_copy_to_file(reader, file, error);
  mem_free(file);
  return status;
}
