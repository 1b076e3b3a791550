/* Hashes for tables whose keys come from input. They follow from a secret that each process draws
 * at its start, so keys that collide cannot be worked out beforehand.
 *
 * Nothing that is stored, sent or shown may depend on them, not even an order. */
#ifndef WEIR_BASE_KEYED_HASH_H
#define WEIR_BASE_KEYED_HASH_H

#include <stddef.h>
#include <stdint.h>

extern uint64_t hash_secret[24];

uint64_t keyed_hash_bytes(const void *bytes, size_t length);

/* Both halves of a product with a secret. With the low half alone, a change in the top bit of one
 * word could be undone in the next word, whatever the secret. */
static inline uint64_t keyed_hash_add(uint64_t hash, uint64_t word) {
#ifdef __SIZEOF_INT128__
  __extension__ unsigned __int128 product = (unsigned __int128)(hash ^ word) * hash_secret[1];
  return (uint64_t)product ^ (uint64_t)(product >> 64);
#else
  return keyed_hash_bytes((const uint64_t[]){hash, word}, 2 * sizeof word);
#endif
}

static inline uint32_t hash_words(const uint64_t *words, size_t count) {
  uint64_t hash = hash_secret[0];
  for (size_t i = 0; i < count; i++)
    hash = keyed_hash_add(hash, words[i]);
  return (uint32_t)((hash * UINT64_C(0xbf58476d1ce4e5b9)) >> 32);
}

/* Two words that stand for the text, in a table that keeps no text. */
void keyed_digest(const void *bytes, size_t length, uint64_t out[2]);

#endif
