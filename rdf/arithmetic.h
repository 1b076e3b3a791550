/* Arithmetic on numbers, with XPath's type promotion. A result follows from the operands' values
 * and types, never from their scale. False is an error: overflow, or an exact division by zero.
 * `out` may be an operand. */
#ifndef WEIR_RDF_ARITHMETIC_H
#define WEIR_RDF_ARITHMETIC_H

#include "rdf/number.h"

bool number_add(const Number *a, const Number *b, Number *out);
bool number_subtract(const Number *a, const Number *b, Number *out);
bool number_multiply(const Number *a, const Number *b, Number *out);

/* An exact quotient is cut off after QUOTIENT_SCALE places, or after as many as `a` has. */
bool number_divide(const Number *a, const Number *b, Number *out);
bool number_negate(const Number *a, Number *out);

typedef enum { ROUND_DOWN, ROUND_UP, ROUND_HALF_UP, ROUND_TO_ZERO } Rounding;

/* To a whole number of the same type. */
bool number_round(const Number *a, Rounding rounding, Number *out);

/* As a cast does. A double becomes the decimal that its canonical form shows. */
bool number_convert(const Number *a, NumberType type, Number *out);

/* Multiplies by 10^places. */
void wide_shift_decimal(Wide *value, unsigned places);

/* The exact number digits / 10^scale, cut to fit. Changes `digits`, a whole number. */
bool number_from_wide(Wide *digits, unsigned scale, NumberType type, Number *out);

#endif
