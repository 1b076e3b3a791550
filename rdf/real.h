/* Doubles and floats to and from decimal digits: correctly rounded, whatever the C locale. */
#ifndef WEIR_RDF_REAL_H
#define WEIR_RDF_REAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/wide.h"

enum { POWER_OF_TEN_MAX = 38 };
extern const Int128 powers_of_ten[POWER_OF_TEN_MAX + 1];

/* Writes the digits with no terminator, and returns their number, at most 39. */
size_t digits_write(Uint128 value, char *out);

/* Drops up to `most` zeros from the end of a positive number, and returns how many it dropped. */
unsigned digits_trim(uint64_t *digits, unsigned most);

/* In each of these, `is_float` rounds to single precision. */

/* The nearest to digits * 10^exponent. */
double real_from_digits(Uint128 digits, int exponent, bool is_float);

/* False unless the text is in the lexical space of xsd:double. */
bool real_parse(const char *text, size_t length, bool is_float, double *out);

/* The fewest digits that read back as this positive finite number, as digits * 10^exponent. */
uint64_t real_to_digits(double value, bool is_float, int *exponent);

/* Writes the canonical form, such as 1.5E2, with no terminator, and returns its length. */
enum { REAL_TEXT_SIZE = 32 };
size_t real_format(double value, bool is_float, char out[REAL_TEXT_SIZE]);

/* Writes a finite number as an xsd:decimal with every digit exact, and returns its length. */
enum { REAL_EXPANSION_SIZE = 1200 };
size_t real_expand(double value, char out[REAL_EXPANSION_SIZE]);

#endif
