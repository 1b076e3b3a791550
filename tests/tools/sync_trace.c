/* Part of weir-faulty: with WEIR_TRACE_SYNCS, each sync prints "synced PATH" on standard error.
 *
 * With WEIR_FAIL_SYNC, the first sync of an appended file that is not empty fails. As on Linux, the
 * next one succeeds, and the data is lost unless it has been written again. */
#define _GNU_SOURCE /* NOLINT: for syscall */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The failure sets the file's time to zero, which any write changes. */
static bool fails(int descriptor) {
  static atomic_flag has_failed = ATOMIC_FLAG_INIT;
  struct stat file;
  if (!(fcntl(descriptor, F_GETFL) & O_APPEND) || fstat(descriptor, &file) != 0 || !file.st_size)
    return false;
  if (!file.st_mtime)
    return ftruncate(descriptor, 0) != 0;
  return !atomic_flag_test_and_set(&has_failed) &&
         futimens(descriptor, (struct timespec[2]){0}) == 0;
}

static int sync_by(long call, int descriptor) {
  if (getenv("WEIR_FAIL_SYNC") && fails(descriptor)) {
    errno = EIO;
    return -1;
  }
  if (getenv("WEIR_TRACE_SYNCS")) {
    char link[64], path[PATH_MAX] = "";
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (readlink(link, path, sizeof path - 1) > 0)
      (void)fprintf(stderr, "synced %s\n", path);
  }
  return (int)syscall(call, descriptor);
}

int fsync(int descriptor) { /* NOLINT: the header names its parameter otherwise */
  return sync_by(SYS_fsync, descriptor);
}

int fdatasync(int descriptor) { /* NOLINT: likewise */
  return sync_by(SYS_fdatasync, descriptor);
}
