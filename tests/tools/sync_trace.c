/* Part of weir-faulty: with WEIR_TRACE_SYNCS, each sync prints "synced PATH" on standard error. */
#define _GNU_SOURCE /* NOLINT: for syscall */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int sync_by(long call, int descriptor) {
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
