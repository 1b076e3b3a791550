/* Turns chunks of UTF-8 or UTF-16 into UTF-8 without a byte order mark.
 *
 * UTF-16 is known by its mark, or by a zero in just one of the first two bytes. Data packed in a
 * way that weir does not unpack is refused by name, which says more than a syntax error would. */
#ifndef WEIR_RDF_DECODER_H
#define WEIR_RDF_DECODER_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

typedef enum { ENCODING_UNKNOWN, ENCODING_UTF8, ENCODING_UTF16_LE, ENCODING_UTF16_BE } Encoding;

/* All zero is a new one. */
typedef struct {
  Encoding encoding;
  Buffer held; /* the first bytes while the encoding is unknown, then part of a character */
  Buffer out;
} Decoder;

void decoder_free(Decoder *decoder);

/* Replaces the chunk by its text, which is either part of it or borrowed until the next call.
 * Returns NULL, or what is wrong with the bytes after that text. */
const char *decoder_convert(Decoder *decoder, const char **bytes, size_t *length, bool is_last);

#endif
