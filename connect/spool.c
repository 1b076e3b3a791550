/* A spool is a file of lines and a record of how many bytes are sent. Once all are, it is emptied;
 * until then, the space of those that are sent is given back as a hole.
 *
 * The record need not be synced. An old one only repeats lines, and one from before the file was
 * emptied is known by its hash of the first line. */
#define _GNU_SOURCE /* NOLINT: for fallocate */
#include "connect/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "base/error.h"
#include "base/hash.h"
#include "connect/files.h"

enum {
  STEP_BYTES = 4096,
  EMPTIED_FROM_BYTES = 64 << 10,
  HOLE_BYTES_MIN = 16 << 20,
  UNSENT_BYTES_MAX = 1 << 30
};

typedef struct {
  uint64_t bytes;
  uint64_t start_hash; /* 0 if it is not known */
} Sent;

struct Spool {
  pthread_mutex_t lock; /* of the numbers, and of changes to the file */
  int descriptor;
  Buffer record_path;
  Sent sent;
  uint64_t hole_end, synced, size;
  bool needs_rewrite; /* of the lines after `synced` */
};

static void read_start(const Spool *spool, uint64_t offset, Buffer *start) {
  file_read_at(spool->descriptor, offset, SPOOL_START_BYTES, start);
  const char *end = memchr(buffer_string(start), '\n', start->length);
  start->length = end ? (size_t)(end - start->bytes) : start->length;
}

static uint64_t hash_start(const Spool *spool) {
  Buffer start = {0};
  read_start(spool, 0, &start);
  uint64_t hash = hash_bytes(start.bytes, start.length, 0) | 1;
  buffer_free(&start);
  return hash;
}

/* Sets `size` to the end of the last whole line. A crash may have torn the one after it, and a
 * power cut may have left zeros in place of what was not synced. */
static bool find_end(Spool *spool) {
  Buffer step = {0};
  bool is_read = true;
  spool->size = spool->sent.bytes;
  for (uint64_t at = spool->size; is_read; at += step.length) {
    step.length = 0;
    is_read = file_read_at(spool->descriptor, at, EMPTIED_FROM_BYTES, &step);
    size_t sound = strlen(buffer_string(&step));
    const char *end = memrchr(step.bytes, '\n', sound);
    spool->size = end ? at + (uint64_t)(end - step.bytes) + 1 : spool->size;
    if (sound < EMPTIED_FROM_BYTES)
      break;
  }
  buffer_free(&step);
  return is_read;
}

static uint64_t last_line_offset(const Spool *spool) {
  char step[STEP_BYTES];
  for (uint64_t end = spool->size - 1, length = 0; end; end -= length) {
    length = end < sizeof step ? end : sizeof step;
    ssize_t got = pread(spool->descriptor, step, length, (off_t)(end - length));
    const char *found = got > 0 ? memrchr(step, '\n', (size_t)got) : NULL;
    if (found)
      return end - length + (uint64_t)(found - step) + 1;
  }
  return 0;
}

static bool recover(Spool *spool, Buffer *last) {
  Sent *sent = &spool->sent;
  record_read(spool->record_path.bytes, sent, sizeof *sent);
  if ((off_t)sent->bytes > lseek(spool->descriptor, 0, SEEK_END) ||
      (sent->start_hash && sent->start_hash != hash_start(spool)))
    *sent = (Sent){0};
  if (!find_end(spool) || ftruncate(spool->descriptor, (off_t)spool->size) != 0 ||
      fdatasync(spool->descriptor) != 0)
    return false;
  spool->synced = spool->size;
  if (spool->size)
    read_start(spool, last_line_offset(spool), last);
  return true;
}

Spool *spool_open(const char *path, Buffer *last, WeirError *error) {
  Spool *spool = MEM_NEW(Spool);
  pthread_mutex_init(&spool->lock, NULL);
  buffer_printf(&spool->record_path, "%s.sent", path);
  spool->descriptor = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (spool->descriptor < 0 || !recover(spool, last) || !file_sync_name(path))
    file_write_failure(path, error);
  else if (record_commit(spool->record_path.bytes, &spool->sent, sizeof(Sent), error) == WEIR_OK)
    return spool;
  spool_close(spool);
  return NULL;
}

void spool_close(Spool *spool) {
  if (!spool)
    return;
  if (spool->descriptor >= 0)
    (void)close(spool->descriptor);
  pthread_mutex_destroy(&spool->lock);
  buffer_free(&spool->record_path);
  mem_free(spool);
}

WeirStatus spool_add(Spool *spool, const Buffer *line, WeirError *error) {
  WeirStatus status = WEIR_OK;
  pthread_mutex_lock(&spool->lock);
  if (spool->size - spool->sent.bytes + line->length >= UNSENT_BYTES_MAX)
    status =
        error_set(error, WEIR_LIMIT, "the spool is at its limit of %d bytes", UNSENT_BYTES_MAX);
  else if (!file_add_line(spool->descriptor, line))
    status = file_write_failure("the spool", error);
  else
    spool->size += line->length + 1;
  pthread_mutex_unlock(&spool->lock);
  return status;
}

/* After a failed sync, Linux takes the pages for written, and the next sync passes them over. They
 * may then be evicted too, and read as zeros: those lines are for a restart to recover. */
static bool write_again(Spool *spool) {
  Buffer step = {0};
  pthread_mutex_lock(&spool->lock);
  int flags = fcntl(spool->descriptor, F_GETFL);
  bool is_written = flags >= 0 && fcntl(spool->descriptor, F_SETFL, flags & ~O_APPEND) == 0;
  for (uint64_t at = spool->synced; is_written && at < spool->size; at += step.length) {
    step.length = 0;
    errno = EIO;
    is_written =
        file_read_at(spool->descriptor, at, EMPTIED_FROM_BYTES, &step) && step.length &&
        !memchr(step.bytes, 0, step.length) &&
        pwrite(spool->descriptor, step.bytes, step.length, (off_t)at) == (ssize_t)step.length;
  }
  is_written &= flags >= 0 && fcntl(spool->descriptor, F_SETFL, flags) == 0;
  pthread_mutex_unlock(&spool->lock);
  buffer_free(&step);
  spool->needs_rewrite = !is_written;
  return is_written;
}

/* It cannot be emptied meanwhile, as it has lines that cannot be taken yet. */
WeirStatus spool_sync(Spool *spool, WeirError *error) {
  pthread_mutex_lock(&spool->lock);
  uint64_t size = spool->size;
  bool is_synced = size == spool->synced;
  pthread_mutex_unlock(&spool->lock);
  if (is_synced)
    return WEIR_OK;
  if (spool->needs_rewrite && !write_again(spool))
    return file_write_failure("the spool", error);
  if (fdatasync(spool->descriptor) != 0) {
    WeirStatus status = file_write_failure("the spool", error);
    (void)write_again(spool);
    return status;
  }
  pthread_mutex_lock(&spool->lock);
  spool->synced = size;
  pthread_mutex_unlock(&spool->lock);
  return WEIR_OK;
}

bool spool_first(Spool *spool, size_t bytes, Buffer *lines) {
  pthread_mutex_lock(&spool->lock);
  uint64_t waiting = spool->synced - spool->sent.bytes;
  pthread_mutex_unlock(&spool->lock);
  for (lines->length = 0; lines->length < waiting; bytes = 0) {
    size_t before = lines->length;
    size_t step = bytes ? bytes : STEP_BYTES;
    if (!file_read_at(spool->descriptor, spool->sent.bytes + before,
                      step < waiting - before ? step : waiting - before, lines) ||
        lines->length == before)
      return false;
    const char *end =
        (bytes ? memrchr : memchr)(lines->bytes + before, '\n', lines->length - before);
    if (end) {
      lines->length = (size_t)(end - lines->bytes);
      return true;
    }
  }
  return false;
}

/* The record is synced first, so that no restart begins in the hole. The first line's start stays.
 */
static WeirStatus give_back_space(Spool *spool, WeirError *error) {
  if (record_commit(spool->record_path.bytes, &spool->sent, sizeof(Sent), error) != WEIR_OK)
    return WEIR_IO;
  spool->hole_end = spool->sent.bytes;
#ifdef FALLOC_FL_PUNCH_HOLE
  (void)fallocate(spool->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, STEP_BYTES,
                  (off_t)(spool->hole_end - STEP_BYTES));
#endif
  return WEIR_OK;
}

WeirStatus spool_drop(Spool *spool, const Buffer *lines, WeirError *error) {
  Sent *sent = &spool->sent;
  sent->start_hash = sent->start_hash ? sent->start_hash : hash_start(spool);
  pthread_mutex_lock(&spool->lock);
  sent->bytes += lines->length + 1;
  pthread_mutex_unlock(&spool->lock);
  WeirStatus status = sent->bytes - spool->hole_end >= HOLE_BYTES_MIN
                          ? give_back_space(spool, error)
                          : record_write(spool->record_path.bytes, sent, sizeof *sent, error);
  pthread_mutex_lock(&spool->lock);
  if (sent->bytes == spool->size && spool->size >= EMPTIED_FROM_BYTES &&
      ftruncate(spool->descriptor, 0) == 0) {
    *sent = (Sent){0};
    spool->hole_end = spool->synced = spool->size = 0;
  }
  pthread_mutex_unlock(&spool->lock);
  return status;
}
