/* Hashing. Every function gives the same value on every run and machine, so a table of keys
 * that come from input takes those of keyed_hash.h instead. */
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

#endif
