#include "base/keyed_hash.h"

#include <sys/random.h>

#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_secret[24];

/* Ahead of the constructors of a program, which may use tables. Where the system has no entropy to
 * give, the places of the stack and of the data are the best there is. */
__attribute__((constructor(101))) static void draw_secret(void) {
  if (getentropy(hash_secret, sizeof hash_secret) != 0)
    for (size_t i = 0; i < sizeof hash_secret / sizeof *hash_secret; i++)
      hash_secret[i] = hash_combine((uintptr_t)&i + i, (uintptr_t)hash_secret);
  hash_secret[1] |= UINT64_C(1) << 63 | 1;
}

/* A seed would only be added to XXH3's public secret, and some inputs collide under many seeds. */
uint64_t keyed_hash_bytes(const void *bytes, size_t length) {
  return XXH3_64bits_withSecret(length ? bytes : "", length, hash_secret, sizeof hash_secret);
}

void keyed_digest(const void *bytes, size_t length, uint64_t out[2]) {
  XXH128_hash_t digest =
      XXH3_128bits_withSecret(length ? bytes : "", length, hash_secret, sizeof hash_secret);
  out[0] = digest.low64;
  out[1] = digest.high64;
}
