/* Percent-encoding (RFC 3986, section 2.1). */
#ifndef WEIR_RDF_PERCENT_H
#define WEIR_RDF_PERCENT_H

#include "base/buffer.h"

/* Appends the text, with every byte encoded but ASCII letters, digits and those of `kept`. */
void percent_encode_but(Buffer *out, const char *text, size_t length, const char *kept);

/* The same, keeping -._~ */
void percent_encode_bytes(Buffer *out, const char *text, size_t length);

#endif
