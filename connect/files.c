#include "connect/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/error.h"

bool file_read_at(int descriptor, uint64_t offset, size_t length, Buffer *out) {
  while (length) {
    ssize_t got = pread(descriptor, buffer_reserve(out, length), length, (off_t)offset);
    if (got < 0 && errno == EINTR)
      continue;
    if (got <= 0)
      return got == 0;
    out->length += (size_t)got;
    offset += (size_t)got;
    length -= (size_t)got;
  }
  return true;
}

bool file_add_line(int descriptor, const Buffer *text) {
  struct iovec parts[] = {{text->bytes, text->length}, {"\n", 1}};
  ssize_t written = writev(descriptor, parts, COUNT_OF(parts));
  if (written == (ssize_t)text->length + 1)
    return true;
  if (written > 0 && ftruncate(descriptor, lseek(descriptor, 0, SEEK_END) - written) == 0)
    errno = ENOSPC;
  return false;
}

bool file_sync_name(const char *path) {
  const char *slash = strrchr(path, '/');
  char *folder = slash ? mem_text(path, (size_t)(slash - path) + 1) : mem_string(".");
  int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  mem_free(folder);
  if (descriptor < 0)
    return errno == EACCES; /* a folder that can only be written to */
  bool is_synced = fsync(descriptor) == 0 || errno == EINVAL;
  (void)close(descriptor);
  return is_synced;
}

void record_read(const char *path, void *record, size_t size) {
  memset(record, 0, size);
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return;
  if (read(descriptor, record, size) < 0)
    memset(record, 0, size);
  (void)close(descriptor);
}

WeirStatus file_write_failure(const char *path, WeirError *error) {
  return error_set(error, WEIR_IO, "cannot write %s: %s", path, strerror(errno));
}

static WeirStatus write_record(const char *path, const void *record, size_t size, bool syncs,
                               WeirError *error) {
  int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (descriptor < 0)
    return file_write_failure(path, error);
  bool is_new = syncs && lseek(descriptor, 0, SEEK_END) == 0;
  errno = ENOSPC; /* a short write sets none */
  bool is_written = pwrite(descriptor, record, size, 0) == (ssize_t)size &&
                    (!syncs || fdatasync(descriptor) == 0) && (!is_new || file_sync_name(path));
  WeirStatus status = is_written ? WEIR_OK : file_write_failure(path, error);
  (void)close(descriptor);
  return status;
}

WeirStatus record_write(const char *path, const void *record, size_t size, WeirError *error) {
  return write_record(path, record, size, false, error);
}

WeirStatus record_commit(const char *path, const void *record, size_t size, WeirError *error) {
  return write_record(path, record, size, true, error);
}
