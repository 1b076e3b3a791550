/* Hashing. Every function gives the same value on every run and machine. */
#ifndef WEIR_BASE_HASH_H
#define WEIR_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(const void *bytes, size_t length, uint64_t seed);

/* The finaliser of SplitMix64: every bit of the result depends on every bit of `word`. */
static inline uint64_t hash_mix(uint64_t word) {
  word = (word ^ (word >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
  word = (word ^ (word >> 27)) * UINT64_C(0x94d049bb133111eb);
  return word ^ (word >> 31);
}

static inline uint64_t hash_combine(uint64_t hash, uint64_t word) {
  return hash_mix(hash + UINT64_C(0x9e3779b97f4a7c15)) ^ hash_mix(word + hash);
}

/* Quick, and good enough for a table. */
static inline uint32_t hash_words(const uint64_t *words, size_t count) {
  uint64_t hash = 0;
  for (size_t i = 0; i < count; i++) {
    hash = (hash ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
    hash ^= hash >> 29;
  }
  return (uint32_t)((hash * UINT64_C(0xbf58476d1ce4e5b9)) >> 32);
}

#endif
