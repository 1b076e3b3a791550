#include "connect/line_file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "connect/files.h"

enum { WAIT_MILLISECONDS = 200 };

bool write_patiently(int descriptor, const char *bytes, size_t length,
                     const _Atomic bool *is_cancelled) {
  while (length) {
    ssize_t written = write(descriptor, bytes, length);
    if (written >= 0) {
      bytes += written;
      length -= (size_t)written;
    } else if ((errno != EAGAIN && errno != EINTR) || *is_cancelled) {
      return false;
    } else {
      (void)poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, WAIT_MILLISECONDS);
    }
  }
  return true;
}

/* A crash in the middle of a write leaves a line with no end, which must not spoil the next. */
static bool end_torn_line(const char *path, int descriptor, off_t size) {
  char last = '\n';
  int reader = size ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (reader < 0)
    return true;
  bool is_torn = pread(reader, &last, 1, size - 1) == 1 && last != '\n';
  (void)close(reader);
  return !is_torn || write(descriptor, "\n", 1) == 1;
}

static bool append(const char *path, int descriptor, const Buffer *text,
                   const _Atomic bool *is_cancelled) {
  struct stat file;
  if (fstat(descriptor, &file) != 0)
    return false;
  if (!S_ISREG(file.st_mode))
    return write_patiently(descriptor, text->bytes, text->length, is_cancelled) &&
           write_patiently(descriptor, "\n", 1, is_cancelled);
  return (file.st_size || file_sync_name(path)) && end_torn_line(path, descriptor, file.st_size) &&
         file_add_line(descriptor, text) && fdatasync(descriptor) == 0;
}

WeirStatus line_file_append(const char *path, const Buffer *text, const _Atomic bool *is_cancelled,
                            WeirError *error) {
  int descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC, 0666);
  WeirStatus status = descriptor >= 0 && append(path, descriptor, text, is_cancelled)
                          ? WEIR_OK
                          : error_set(error, WEIR_IO, "cannot write: %s", strerror(errno));
  if (descriptor >= 0)
    (void)close(descriptor);
  return status;
}
