/* Buffered output whose failure is never lost.
 *
 * Append to `text`, call output_spill now and then, and end with output_close. After the first
 * failed write, text is discarded, and output_close gives the status and the message. */
#ifndef WEIR_CLI_OUTPUT_H
#define WEIR_CLI_OUTPUT_H

#include <stdbool.h>

#include "base/buffer.h"

typedef struct {
  Buffer text; /* not yet written */
  int descriptor;
  int failure;               /* the errno of the first failed write, or 0 */
  const char *name;          /* borrowed; for the message */
  struct z_stream_s *packer; /* owned; NULL unless it is written as gzip */
} Output;

Output output_standard(void);

/* Complains and returns false if the file is a database, which no output may replace. */
bool output_spares_database(const char *path);

/* Whether its name says that the file holds gzip. */
bool path_is_gzip(const char *path);

/* Takes the descriptor of the empty file at `path`. The text is packed if the name says so. */
Output output_to(int descriptor, const char *path);

/* Creates or empties the file; "-" is standard output. Complains and returns false if it cannot. */
bool output_open(Output *out, const char *path);

/* Both return false once the output has failed, so that the producer can stop. */
bool output_flush(Output *out);

enum { OUTPUT_SPILL_SIZE = 1 << 16 };
static inline bool output_spill(Output *out) {
  return out->text.length < OUTPUT_SPILL_SIZE ? !out->failure : output_flush(out);
}

/* Flushes and frees. Returns `status` if all was written. Otherwise a closed pipe gives
 * STATUS_SIGNAL + SIGPIPE in silence, and any other failure STATUS_FAILED with a message. */
int output_close(Output *out, int status);

#endif
