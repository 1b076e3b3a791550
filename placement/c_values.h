/* Expressions as C that gives weir's own numbers, whatever the width of int and double.
 *
 * No floating point is used. A decimal is an integer that counts units of its last place, and a
 * quotient stays a pair of integers until it is compared or printed. Each value has known bounds,
 * which choose its type; what might not fit 64 bits is refused. An expression that fails in SPARQL
 * is a value that is not valid, and then holds 0. */
#ifndef WEIR_PLACEMENT_C_VALUES_H
#define WEIR_PLACEMENT_C_VALUES_H

#include "placement/tuples.h"

typedef enum { C_NUMBER, C_QUOTIENT, C_TRUTH, C_TIME } CKind;

typedef struct {
  CKind kind;
  const char *text;  /* a number's units, a quotient's numerator, or that a truth is true */
  const char *other; /* a quotient's denominator, which is above 0, or that a truth is false */
  const char *valid; /* NULL if it always is */
  double low, high;  /* of `text` */
  double other_high;
  unsigned places; /* of a number, after the point */
  bool is_decimal;
  bool is_as_read; /* it is printed with all its places, as the reading was */
} CValue;

typedef struct {
  Arena *arena;
  Buffer *out; /* takes the declarations that a value needs */
  unsigned depth, locals;
  const char *obstacle;
  const TupleQuery *tuples;
  const CValue **values; /* by variable; a definition's is filled in when it is first needed */
  bool divides_down;     /* the code calls floor_divide */
} CWriter;

PRINTF_LIKE(2, 3) void c_line(CWriter *self, const char *format, ...);
void c_refuse(CWriter *self, const char *obstacle);

const char *c_type(double low, double high);
unsigned c_size(double low, double high);
const char *c_integer(CWriter *self, double value);

/* Declares a constant for the number, whose text is an expression. */
CValue c_keep(CWriter *self, CValue value);

CValue c_variable(CWriter *self, Var var);
CValue c_constant(CWriter *self, Term term);
CValue c_divide(CWriter *self, CValue left, CValue right);

/* An expression that is true if all the tests hold; NULL if they always do. */
const char *c_tests(CWriter *self, const Tests *tests);

/* Whether two valid numbers or quotients stand so, as an expression. */
const char *c_compare(CWriter *self, CValue left, const char *sign, CValue right);

#endif
