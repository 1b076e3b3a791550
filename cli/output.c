#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/messages.h"

Output output_standard(void) {
  return (Output){.descriptor = STDOUT_FILENO, .name = "standard output"};
}

bool output_spares_database(const char *path) {
  static const char magic[] = "SQLite format 3";
  char start[sizeof magic];
  struct stat file;
  if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
    return true;
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return true;
  bool is_database = read(descriptor, start, sizeof start) == (ssize_t)sizeof start &&
                     memcmp(start, magic, sizeof magic) == 0;
  (void)close(descriptor);
  if (is_database)
    complain("cannot write %s: it is a database or a backup, which would be lost", path);
  return !is_database;
}

bool output_open(Output *out, const char *path) {
  *out = output_standard();
  if (strcmp(path, "-") == 0)
    return true;
  if (!output_spares_database(path))
    return false;
  out->name = path;
  out->descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (out->descriptor < 0)
    complain("cannot write %s: %s", path, strerror(errno));
  return out->descriptor >= 0;
}

bool output_flush(Output *out) {
  size_t done = 0;
  while (done < out->text.length && !out->failure) {
    ssize_t written = write(out->descriptor, out->text.bytes + done, out->text.length - done);
    if (written >= 0)
      done += (size_t)written;
    else if (errno == EAGAIN) /* the parent process left the descriptor non-blocking */
      (void)poll(&(struct pollfd){.fd = out->descriptor, .events = POLLOUT}, 1, -1);
    else if (errno != EINTR)
      out->failure = errno;
  }
  out->text.length = 0;
  return !out->failure;
}

int output_close(Output *out, int status) {
  output_flush(out);
  buffer_free(&out->text);
  /* Network file systems report a full disk only at the close. */
  if (out->descriptor != STDOUT_FILENO && close(out->descriptor) != 0 && !out->failure)
    out->failure = errno;
  if (!out->failure)
    return status;
  if (out->failure == EPIPE)
    return STATUS_SIGNAL + SIGPIPE;
  complain("cannot write %s: %s", out->name, strerror(out->failure));
  return STATUS_FAILED;
}
