/* Exact binary numbers, wide enough for any sum of squares of doubles.
 *
 * A value is its limbs times 2^(64 exponent). The lowest and the highest limb are never zero, so
 * equal values have equal forms, and an operation costs the span of the bits that are in use.
 * Callers keep that span within WIDE_LIMBS. */
#ifndef WEIR_BASE_WIDE_H
#define WEIR_BASE_WIDE_H

#include <stdbool.h>
#include <stdint.h>

/* Aligned like a word, so that they can stand in rows and table payloads. */
typedef __int128 Int128 __attribute__((aligned(8)));
typedef unsigned __int128 Uint128 __attribute__((aligned(8)));

enum { WIDE_LIMBS = 80 };

typedef struct {
  int count, exponent;
  bool negative;
  uint64_t limbs[WIDE_LIMBS]; /* lowest first */
} Wide;

void wide_from_integer(Wide *out, Int128 value);
void wide_from_double(Wide *out, double finite);

void wide_add(Wide *sum, const Wide *addend);
void wide_multiply(Wide *product, const Wide *a, const Wide *b); /* `product` is neither factor */
void wide_scale(Wide *value, int64_t factor);

/* Keeps the quotient's limbs from 2^(64 lowest) up, and returns whether anything was cut off.
 * `lowest` is at most the value's exponent. */
bool wide_divide(Wide *value, uint64_t divisor, int lowest);

/* For a whole number. False if it needs more than 127 bits. */
bool wide_to_integer(const Wide *value, Int128 *out);

/* The nearest double. `was_cut` says that the true magnitude is slightly greater. */
double wide_to_double(const Wide *value, bool was_cut);

/* A value on the heap, in no more room than it has needed. NULL is zero. Free it with mem_free. */
typedef struct KeptWide KeptWide;

void wide_load(Wide *out, const KeptWide *kept);
void wide_keep(KeptWide **kept, const Wide *value);
void wide_accumulate(KeptWide **kept, const Wide *addend);

#endif
