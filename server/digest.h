/* What clients can neither make collide nor guess. */
#ifndef WEIR_SERVER_DIGEST_H
#define WEIR_SERVER_DIGEST_H

#include <stddef.h>
#include <stdint.h>

/* SHA-256, for keys that a client must not be able to make collide. */
enum { SHA256_WORDS = 4 };
typedef struct {
  uint64_t words[SHA256_WORDS];
} Sha256;

Sha256 digest_of(const void *bytes, size_t length);

/* From the system's source of secrets. */
uint64_t random_word(void);

#endif
