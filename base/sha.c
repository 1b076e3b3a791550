/* In OpenSSL 3, SHA1() and SHA256() allocate and look for a provider, and write nothing if either
 * fails. The older calls do neither. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include "base/sha.h"

#include <openssl/sha.h>

void sha1_of(const void *bytes, size_t length, unsigned char out[SHA1_BYTES]) {
  SHA_CTX context;
  SHA1_Init(&context);
  SHA1_Update(&context, bytes, length);
  SHA1_Final(out, &context);
}

void sha256_of(const void *bytes, size_t length, unsigned char out[SHA256_BYTES]) {
  SHA256_CTX context;
  SHA256_Init(&context);
  SHA256_Update(&context, bytes, length);
  SHA256_Final(out, &context);
}
