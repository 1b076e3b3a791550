#include "server/digest.h"

#include <openssl/rand.h>
#include <stdlib.h>

#include "base/sha.h"

Sha256 digest_of(const void *bytes, size_t length) {
  Sha256 digest;
  sha256_of(bytes, length, (unsigned char *)digest.words);
  return digest;
}

uint64_t random_word(void) {
  uint64_t word = 0;
  if (RAND_bytes((unsigned char *)&word, sizeof word) != 1)
    abort();
  return word;
}
