#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "cli/commands.h"
#include "cli/messages.h"

enum { BYTES_KEPT = 2 << 20 };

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

bool path_is_gzip(const char *path) {
  const char *dot = strrchr(path, '.');
  return dot && strcasecmp(dot, ".gz") == 0;
}

Output output_to(int descriptor, const char *path) {
  enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, MEMORY_LEVEL = 8 };
  Output out = {.descriptor = descriptor, .name = path};
  if (descriptor < 0 || !path_is_gzip(path))
    return out;
  out.packer = MEM_NEW(z_stream);
  if (deflateInit2(out.packer, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    out.failure = ENOMEM;
  return out;
}

bool output_open(Output *out, const char *path) {
  *out = output_standard();
  if (strcmp(path, "-") == 0)
    return true;
  if (!output_spares_database(path))
    return false;
  *out = output_to(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), path);
  if (out->descriptor < 0)
    complain("cannot write %s: %s", path, strerror(errno));
  return out->descriptor >= 0;
}

static void write_bytes(Output *out, const char *bytes, size_t length) {
  size_t done = 0;
  while (done < length && !out->failure) {
    ssize_t written = write(out->descriptor, bytes + done, length - done);
    if (written >= 0)
      done += (size_t)written;
    else if (errno == EAGAIN) /* the parent process left the descriptor non-blocking */
      (void)poll(&(struct pollfd){.fd = out->descriptor, .events = POLLOUT}, 1, -1);
    else if (errno != EINTR)
      out->failure = errno;
  }
}

static void write_packed(Output *out, char *bytes, size_t length, int flush) {
  char packed[OUTPUT_SPILL_SIZE];
  z_stream *packer = out->packer;
  packer->next_in = (Bytef *)bytes;
  do {
    size_t step = length < OUTPUT_SPILL_SIZE ? length : OUTPUT_SPILL_SIZE;
    if (!packer->avail_in) {
      packer->avail_in = (uInt)step;
      length -= step;
    }
    packer->next_out = (Bytef *)packed;
    packer->avail_out = sizeof packed;
    if (deflate(packer, length ? Z_NO_FLUSH : flush) == Z_STREAM_ERROR)
      out->failure = out->failure ? out->failure : EIO;
    write_bytes(out, packed, sizeof packed - packer->avail_out);
  } while (!out->failure && (length || !packer->avail_out));
}

bool output_flush(Output *out) {
  if (!out->packer)
    write_bytes(out, out->text.bytes, out->text.length);
  else if (out->text.length)
    write_packed(out, out->text.bytes, out->text.length, Z_SYNC_FLUSH);
  out->text.length = 0;
  if (out->text.capacity > BYTES_KEPT)
    buffer_free(&out->text);
  return !out->failure;
}

int output_close(Output *out, int status) {
  output_flush(out);
  buffer_free(&out->text);
  if (out->packer) {
    write_packed(out, NULL, 0, Z_FINISH);
    deflateEnd(out->packer);
    mem_free(out->packer);
    out->packer = NULL;
  }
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
