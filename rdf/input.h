/* The text of a file or pipe as UTF-8, a chunk at a time.
 *
 * The content decides, not the name: gzip (of any number of members) is unpacked, UTF-16 is
 * converted, and a byte order mark is dropped. Chunks may end within a character. */
#ifndef WEIR_RDF_INPUT_H
#define WEIR_RDF_INPUT_H

#include <stdbool.h>

#include "base/buffer.h"
#include "weir/status.h"

typedef struct Input Input;

/* "-" is standard input. On failure *out is NULL, and the error names the path and the cause. */
WeirStatus input_open(const char *path, Input **out, WeirError *error);

/* The descriptor is borrowed. `name` is for errors, and is copied. */
Input *input_from_descriptor(int descriptor, const char *name);
void input_close(Input *input);

/* Gives the next chunk, borrowed until the next call. It calls read(2) at most once, so it does
 * not block if poll(2) found the descriptor readable or input_has_buffered is true. The chunk may
 * be empty: only input_has_ended tells the end. A failure (such as gzip data that is cut short)
 * comes after all the text before it, and ends the input. */
WeirStatus input_read(Input *input, const char **bytes, size_t *length, WeirError *error);

bool input_has_ended(const Input *input);

/* True if the next input_read does not touch the descriptor, so that polling it would be wrong. */
bool input_has_buffered(const Input *input);
int input_descriptor(const Input *input);

/* Bytes taken from the descriptor, and the size of a regular file (else 0), to show progress. */
uint64_t input_position(const Input *input);
uint64_t input_size(const Input *input);

/* Appends a whole file's text; fails if it is longer than `limit` bytes. */
WeirStatus input_read_file(const char *path, size_t limit, Buffer *out, WeirError *error);

#endif
