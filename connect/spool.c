/* A spool is a file of lines and a record of how many bytes are sent. Once all are, it is emptied.
 */
#include "connect/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/error.h"

enum { STEP_BYTES = 4096, SPOOL_BYTES_MAX = 1 << 30 };

struct Spool {
  pthread_mutex_t lock; /* of `size`, and of changes to the file */
  int descriptor;
  Buffer record_path;
  uint64_t sent, synced, size;
};

bool file_read_at(int descriptor, uint64_t offset, size_t length, Buffer *out) {
  while (length) {
    ssize_t got = pread(descriptor, buffer_reserve(out, length), length, (off_t)offset);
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

void record_read(const char *path, void *record, size_t size) {
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0 || read(descriptor, record, size) != (ssize_t)size)
    memset(record, 0, size);
  if (descriptor >= 0)
    (void)close(descriptor);
}

static WeirStatus failure(const char *path, WeirError *error) {
  return error_set(error, WEIR_IO, "cannot write %s: %s", path, strerror(errno));
}

WeirStatus record_write(const char *path, const void *record, size_t size, WeirError *error) {
  int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  WeirStatus status = descriptor >= 0 && write(descriptor, record, size) == (ssize_t)size
                          ? WEIR_OK
                          : failure(path, error);
  if (descriptor >= 0)
    (void)close(descriptor);
  return status;
}

/* Where the last whole line ends: a crash may have torn the one after it. */
static uint64_t whole_size(int descriptor) {
  off_t size = lseek(descriptor, 0, SEEK_END);
  for (char byte = 0; size > 0 && pread(descriptor, &byte, 1, size - 1) == 1 && byte != '\n';)
    size--;
  return size > 0 ? (uint64_t)size : 0;
}

Spool *spool_open(const char *path, WeirError *error) {
  Spool *spool = MEM_NEW(Spool);
  pthread_mutex_init(&spool->lock, NULL);
  buffer_printf(&spool->record_path, "%s.sent", path);
  spool->descriptor = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  spool->size = whole_size(spool->descriptor);
  record_read(spool->record_path.bytes, &spool->sent, sizeof spool->sent);
  spool->sent = spool->sent > spool->size ? 0 : spool->sent;
  if (spool->descriptor < 0 || ftruncate(spool->descriptor, (off_t)spool->size) != 0)
    failure(path, error);
  else if (record_write(spool->record_path.bytes, &spool->sent, sizeof spool->sent, error) ==
           WEIR_OK)
    return spool;
  spool_close(spool);
  return NULL;
}

void spool_close(Spool *spool) {
  if (!spool)
    return;
  if (spool->descriptor >= 0) {
    (void)fdatasync(spool->descriptor);
    (void)close(spool->descriptor);
  }
  pthread_mutex_destroy(&spool->lock);
  buffer_free(&spool->record_path);
  mem_free(spool);
}

WeirStatus spool_add(Spool *spool, const Buffer *line, WeirError *error) {
  WeirStatus status = WEIR_OK;
  pthread_mutex_lock(&spool->lock);
  if (spool->size + line->length >= SPOOL_BYTES_MAX)
    status = error_set(error, WEIR_LIMIT, "the spool is at its limit of %d bytes", SPOOL_BYTES_MAX);
  else if (!file_add_line(spool->descriptor, line))
    status = failure("the spool", error);
  else
    spool->size += line->length + 1;
  pthread_mutex_unlock(&spool->lock);
  return status;
}

bool spool_first(Spool *spool, Buffer *line) {
  pthread_mutex_lock(&spool->lock);
  uint64_t size = spool->size;
  pthread_mutex_unlock(&spool->lock);
  if (size > spool->synced)
    (void)fdatasync(spool->descriptor);
  spool->synced = size;
  for (line->length = 0; spool->sent + line->length < size;) {
    size_t before = line->length;
    if (!file_read_at(spool->descriptor, spool->sent + before, STEP_BYTES, line) ||
        line->length == before)
      return false;
    const char *end = memchr(line->bytes + before, '\n', line->length - before);
    if (end) {
      line->length = (size_t)(end - line->bytes);
      return true;
    }
  }
  return false;
}

WeirStatus spool_drop(Spool *spool, const Buffer *line, WeirError *error) {
  pthread_mutex_lock(&spool->lock);
  spool->sent += line->length + 1;
  if (spool->sent == spool->size && ftruncate(spool->descriptor, 0) == 0)
    spool->sent = spool->synced = spool->size = 0;
  WeirStatus status =
      record_write(spool->record_path.bytes, &spool->sent, sizeof spool->sent, error);
  pthread_mutex_unlock(&spool->lock);
  return status;
}
