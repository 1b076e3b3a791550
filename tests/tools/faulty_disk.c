/* A disk that fails, beneath SQLite. Linked with the program's own sources, it makes weir-faulty.
 *
 * WEIR_FAULT is "KIND N": the fault comes at the Nth write, or for `sync` the Nth sync.
 *   full   from then on no file can grow
 *   write  that write stops half way, with an error
 *   sync   it fails, and the writes that it was to secure are lost
 *   power  each write since its file's last sync is lost or not, by chance, and the process dies */
#include <pthread.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/vec.h"

enum { POWER_CUT_STATUS = 99 };

typedef struct {
  sqlite3_file *file;
  sqlite3_int64 offset;
  int length;
  char *before, *after;
} Unsynced;

static struct {
  sqlite3_vfs vfs;
  sqlite3_vfs *real;
  const sqlite3_io_methods *real_methods[2]; /* of files that take locks, and of the rest */
  sqlite3_io_methods faulty_methods[2];
  const char *kind;
  long countdown, at;
  pthread_mutex_t lock;
  VEC(Unsynced) unsynced;
} disk = {.lock = PTHREAD_MUTEX_INITIALIZER};

static const sqlite3_io_methods *real(const sqlite3_file *file) {
  return disk.real_methods[file->pMethods - disk.faulty_methods];
}

static bool is_kind(const char *kind) {
  return strncmp(disk.kind, kind, strlen(kind)) == 0;
}

static void forget_writes(const sqlite3_file *file) {
  size_t kept = 0;
  VEC_EACH (write, disk.unsynced) {
    if (write->file == file)
      mem_free(write->before);
    else
      disk.unsynced.items[kept++] = *write;
  }
  disk.unsynced.count = kept;
}

/* Of one file, or of all. */
static void undo_writes(const sqlite3_file *file) {
  for (size_t i = disk.unsynced.count; i--;) {
    const Unsynced *write = &disk.unsynced.items[i];
    if (!file || write->file == file)
      real(write->file)->xWrite(write->file, write->before, write->length, write->offset);
  }
}

static void cut_power(void) {
  undo_writes(NULL);
  for (size_t i = 0; i < disk.unsynced.count; i++) {
    const Unsynced *write = &disk.unsynced.items[i];
    if (hash_combine((uint64_t)disk.at, i) % 4 < (uint64_t)disk.at % 4)
      real(write->file)->xWrite(write->file, write->after, write->length, write->offset);
  }
  _exit(POWER_CUT_STATUS);
}

static int write_or_fail(sqlite3_file *file, const void *bytes, int length, sqlite3_int64 offset) {
  sqlite3_int64 size = 0;
  real(file)->xFileSize(file, &size);
  disk.countdown -= !is_kind("sync");
  if (is_kind("full") && disk.countdown <= 0 && offset + length > size)
    return SQLITE_FULL;
  if (is_kind("power") && !disk.countdown)
    cut_power();
  char *copies = mem_zalloc(2, (size_t)length);
  real(file)->xRead(file, copies, length, offset);
  memcpy(copies + length, bytes, (size_t)length);
  VEC_PUSH(disk.unsynced, (Unsynced){file, offset, length, copies, copies + length});
  if (!is_kind("write") || disk.countdown)
    return real(file)->xWrite(file, bytes, length, offset);
  real(file)->xWrite(file, bytes, length / 2, offset);
  return SQLITE_IOERR_WRITE;
}

static int faulty_write(sqlite3_file *file, const void *bytes, int length, sqlite3_int64 offset) {
  pthread_mutex_lock(&disk.lock);
  int result = write_or_fail(file, bytes, length, offset);
  pthread_mutex_unlock(&disk.lock);
  return result;
}

static int faulty_sync(sqlite3_file *file, int flags) {
  pthread_mutex_lock(&disk.lock);
  bool fails = is_kind("sync") && !--disk.countdown;
  if (fails)
    undo_writes(file);
  forget_writes(file);
  pthread_mutex_unlock(&disk.lock);
  return fails ? SQLITE_IOERR_FSYNC : real(file)->xSync(file, flags);
}

static int faulty_close(sqlite3_file *file) {
  pthread_mutex_lock(&disk.lock);
  forget_writes(file);
  pthread_mutex_unlock(&disk.lock);
  file->pMethods = real(file);
  return file->pMethods->xClose(file);
}

static int faulty_open(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                       int *out) {
  (void)vfs;
  int result = disk.real->xOpen(disk.real, name, file, flags, out);
  if (result != SQLITE_OK)
    return result;
  size_t family = !(flags & SQLITE_OPEN_MAIN_DB);
  pthread_mutex_lock(&disk.lock);
  if (!disk.real_methods[family]) {
    sqlite3_io_methods *methods = &disk.faulty_methods[family];
    disk.real_methods[family] = file->pMethods;
    *methods = *file->pMethods;
    methods->xWrite = faulty_write;
    methods->xSync = faulty_sync;
    methods->xClose = faulty_close;
  }
  pthread_mutex_unlock(&disk.lock);
  file->pMethods = &disk.faulty_methods[family];
  return result;
}

__attribute__((constructor)) static void install(void) {
  disk.kind = getenv("WEIR_FAULT");
  const char *space = disk.kind ? strchr(disk.kind, ' ') : NULL;
  if (!space)
    return;
  disk.countdown = disk.at = strtol(space, NULL, 10);
  disk.real = sqlite3_vfs_find(NULL);
  disk.vfs = *disk.real;
  disk.vfs.zName = "faulty";
  disk.vfs.xOpen = faulty_open;
  sqlite3_vfs_register(&disk.vfs, 1);
}
