/* Digests that cannot fail. */
#ifndef WEIR_BASE_SHA_H
#define WEIR_BASE_SHA_H

#include <stddef.h>

enum { SHA1_BYTES = 20, SHA256_BYTES = 32 };

void sha1_of(const void *bytes, size_t length, unsigned char out[SHA1_BYTES]);
void sha256_of(const void *bytes, size_t length, unsigned char out[SHA256_BYTES]);

#endif
