#ifndef WEIR_BASE_DIVISOR_H
#define WEIR_BASE_DIVISOR_H

#include <stdint.h>

/* The greatest common divisor of two numbers that are not negative. Everything divides 0. */
static inline int64_t common_divisor(int64_t a, int64_t b) {
  return b ? common_divisor(b, a % b) : a;
}

#endif
