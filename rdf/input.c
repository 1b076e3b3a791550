/* Bytes pass through two stages, each of which may leave them as they are: unpacking, and
 * decoding. A stage decides by the first bytes that reach it, and holds those until it can. */
#include "rdf/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/error.h"
#include "base/limit.h"
#include "rdf/decoder.h"

enum { CHUNK = 256 << 10, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

typedef enum { PACKING_UNKNOWN, PACKING_NONE, PACKING_GZIP } Packing;

struct Input {
  int descriptor;
  bool owns_descriptor, is_exhausted, has_ended;
  char *name;
  uint64_t position, size, unpacked_bytes;
  unsigned char *raw;
  size_t raw_length; /* while the packing is unknown */
  Packing packing;
  z_stream gzip;
  bool is_in_member, gzip_has_more;
  char *unpacked;
  Decoder decoder;
  WeirError failure; /* to be given after the text before it */
};

Input *input_from_descriptor(int descriptor, const char *name) {
  Input *input = MEM_NEW(Input);
  input->descriptor = descriptor;
  input->name = mem_string(name ? name : "");
  input->raw = mem_alloc(CHUNK);
  struct stat status;
  if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
    input->size = (uint64_t)status.st_size;
  return input;
}

static WeirStatus fail_system(const char *name, const char *action, int code, WeirError *error) {
  char cause[128] = "";
  if (strerror_r(code, cause, sizeof cause) != 0)
    cause[0] = '\0';
  error_set(error, WEIR_IO, "cannot %s: %s", action, cause);
  error_place(error, name, 0, 0);
  return WEIR_IO;
}

WeirStatus input_open(const char *path, Input **out, WeirError *error) {
  *out = NULL;
  if (strcmp(path, "-") == 0) {
    *out = input_from_descriptor(STDIN_FILENO, "<stdin>");
    return WEIR_OK;
  }
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return fail_system(path, "open", errno, error);
  struct stat status;
  if (fstat(descriptor, &status) == 0 && S_ISDIR(status.st_mode)) {
    close(descriptor);
    return fail_system(path, "open", EISDIR, error);
  }
  *out = input_from_descriptor(descriptor, path);
  (*out)->owns_descriptor = true;
  return WEIR_OK;
}

void input_close(Input *input) {
  if (!input)
    return;
  if (input->owns_descriptor)
    close(input->descriptor);
  if (input->packing == PACKING_GZIP)
    inflateEnd(&input->gzip);
  decoder_free(&input->decoder);
  mem_free(input->unpacked);
  mem_free(input->raw);
  mem_free(input->name);
  mem_free(input);
}

static void fail_content(Input *input, const char *what, const char *cause) {
  error_set(&input->failure, WEIR_IO, "%s%s", what, cause ? cause : "");
  error_place(&input->failure, input->name, 0, 0);
}

/* Returns how many bytes of `raw` are ready to be used. */
static size_t read_raw(Input *input) {
  size_t held = input->raw_length;
  ssize_t count = read(input->descriptor, input->raw + held, CHUNK - held);
  if (count < 0) {
    if (errno != EINTR && errno != EAGAIN)
      fail_system(input->name, "read", errno, &input->failure);
    return 0;
  }
  input->is_exhausted = count == 0;
  input->position += (uint64_t)count;
  size_t length = held + (size_t)count;
  input->raw_length = 0;
  if (input->packing != PACKING_UNKNOWN)
    return length;
  if (length == 1 && input->raw[0] == 0x1f && !input->is_exhausted) {
    input->raw_length = 1;
    return 0;
  }
  input->packing = PACKING_NONE;
  if (length >= 2 && input->raw[0] == 0x1f && input->raw[1] == 0x8b) {
    if (inflateInit2(&input->gzip, GZIP_WINDOW_BITS) != Z_OK) {
      fail_content(input, "cannot start to unpack gzip data", NULL);
      return 0;
    }
    input->packing = PACKING_GZIP;
    input->unpacked = mem_alloc(CHUNK);
  }
  return length;
}

/* A recording may be of any length, so a bomb is known by how far it expands. */
static void check_expansion(Input *input, size_t unpacked) {
  input->unpacked_bytes += unpacked;
  uint64_t packed = input->position - input->gzip.avail_in;
  if (input->unpacked_bytes <=
      limit_of(LIMIT_UNPACKED_SIZE) + packed * limit_of(LIMIT_UNPACKED_RATIO))
    return;
  error_set(&input->failure, WEIR_LIMIT, "the gzip data expands too far (%s, beyond %s)",
            LIMIT_LABEL(LIMIT_UNPACKED_SIZE), LIMIT_LABEL(LIMIT_UNPACKED_RATIO));
  error_place(&input->failure, input->name, 0, 0);
}

static size_t unpack(Input *input) {
  z_stream *gzip = &input->gzip;
  /* Zeros after a member are padding, as gzip(1) has it. */
  for (; !input->is_in_member && gzip->avail_in && !*gzip->next_in; gzip->avail_in--)
    gzip->next_in++;
  input->is_in_member |= gzip->avail_in > 0;
  gzip->next_out = (unsigned char *)input->unpacked;
  gzip->avail_out = CHUNK;
  int result = input->is_in_member ? inflate(gzip, Z_SYNC_FLUSH) : Z_OK;
  if (result == Z_STREAM_END) {
    input->is_in_member = false;
    inflateReset(gzip);
  } else if (result == Z_MEM_ERROR) {
    fail_content(input, "there is no memory to unpack the gzip data", NULL);
  } else if (result != Z_OK && result != Z_BUF_ERROR) {
    fail_content(input, "the gzip data is damaged: ", gzip->msg);
  } else if (input->is_exhausted && input->is_in_member) {
    fail_content(input, "the gzip data is cut short", NULL);
  }
  input->gzip_has_more = gzip->avail_in || !gzip->avail_out;
  check_expansion(input, CHUNK - gzip->avail_out);
  return CHUNK - gzip->avail_out;
}

WeirStatus input_read(Input *input, const char **bytes, size_t *length, WeirError *error) {
  *bytes = "";
  *length = 0;
  if (input->has_ended)
    return WEIR_OK;
  if (input->failure.status != WEIR_OK) {
    input->has_ended = true;
    if (error)
      *error = input->failure;
    return input->failure.status;
  }
  if (!input->gzip_has_more) {
    *length = read_raw(input);
    *bytes = (const char *)input->raw;
    input->gzip.next_in = input->raw;
    input->gzip.avail_in = (unsigned)*length;
  }
  if (input->packing == PACKING_GZIP) {
    *length = unpack(input);
    *bytes = input->unpacked;
  }
  const char *problem = decoder_convert(&input->decoder, bytes, length, input->is_exhausted);
  if (problem && input->failure.status == WEIR_OK)
    fail_content(input, problem, NULL);
  input->has_ended = input->is_exhausted && input->failure.status == WEIR_OK;
  return WEIR_OK;
}

bool input_has_ended(const Input *input) {
  return input->has_ended;
}

bool input_has_buffered(const Input *input) {
  return input->gzip_has_more || input->failure.status != WEIR_OK || input->has_ended;
}

int input_descriptor(const Input *input) {
  return input->descriptor;
}

uint64_t input_position(const Input *input) {
  return input->position;
}

uint64_t input_size(const Input *input) {
  return input->size;
}

WeirStatus input_read_file(const char *path, size_t limit, Buffer *out, WeirError *error) {
  Input *input = NULL;
  WeirStatus status = input_open(path, &input, error);
  for (size_t total = 0; status == WEIR_OK && !input_has_ended(input);) {
    const char *bytes = NULL;
    size_t length = 0;
    status = input_read(input, &bytes, &length, error);
    total += length;
    buffer_add(out, bytes, length);
    if (total > limit) {
      status =
          error_set(error, WEIR_LIMIT, "the file is longer than the limit of %zu bytes", limit);
      error_place(error, input->name, 0, 0);
    }
  }
  input_close(input);
  return status;
}
