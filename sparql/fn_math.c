/* XPath's math: functions, which are also in weir:, and distance on the Earth. */
#include <math.h>

#include "rdf/vocab.h"
#include "sparql/value.h"

#define EARTH_RADIUS 6371008.8 /* the mean, in metres */

typedef enum { SQRT, EXP, EXP10, LOG, LOG10, SIN, COS, TAN, ASIN, ACOS, ATAN } Unary;

static bool real_arguments(const Call *call, double *out) {
  for (size_t i = 0; i < call_count(call); i++) {
    if (value_decode(&call->args[i]) != VALUE_NUMBER)
      return false;
    out[i] = number_to_real(&call->args[i].number, NUMBER_DOUBLE);
  }
  return true;
}

static void return_double(Value *result, double value) {
  value_set_number(result, number_real(value, NUMBER_DOUBLE));
}

static double power_of_ten(double exponent) {
  return pow(10, exponent);
}

static void run_pi(const Call *call, Value *result) {
  (void)call;
  return_double(result, M_PI);
}

static void run_unary(const Call *call, Value *result) {
  static double (*const functions[])(double) = {
      [SQRT] = sqrt, [EXP] = exp,     [EXP10] = power_of_ten,
      [LOG] = log,   [LOG10] = log10, [SIN] = sin,
      [COS] = cos,   [TAN] = tan,     [ASIN] = asin,
      [ACOS] = acos, [ATAN] = atan};
  double x = 0;
  if (real_arguments(call, &x))
    return_double(result, functions[call_variant(call)](x));
}

/* The variant is true for pow, and false for atan2. */
static void run_binary(const Call *call, Value *result) {
  double x[2] = {0};
  if (real_arguments(call, x))
    return_double(result, call_variant(call) ? pow(x[0], x[1]) : atan2(x[0], x[1]));
}

/* Vincenty's formula for a sphere, which stays accurate for near and for opposite points. */
static void run_distance(const Call *call, Value *result) {
  double degrees[4] = {0};
  if (!real_arguments(call, degrees) || !(fabs(degrees[0]) <= 90 && fabs(degrees[2]) <= 90) ||
      !isfinite(degrees[3] - degrees[1]))
    return;
  double from = degrees[0] * M_PI / 180;
  double to = degrees[2] * M_PI / 180;
  double turn = (degrees[3] - degrees[1]) * M_PI / 180;
  double across = hypot(cos(to) * sin(turn), cos(from) * sin(to) - sin(from) * cos(to) * cos(turn));
  double along = sin(from) * sin(to) + cos(from) * cos(to) * cos(turn);
  return_double(result, EARTH_RADIUS * atan2(across, along));
}

#define MATH_IN(space, name, count, run, variant)                                                  \
  { space name, count, count, 0, CALL_OTHER, run, variant }
#define MATH(...) MATH_IN(NS_MATH, __VA_ARGS__), MATH_IN(NS_WEIR, __VA_ARGS__)

const Builtin math_builtins[] = {MATH("pi", 0, run_pi, 0),
                                 MATH("sqrt", 1, run_unary, SQRT),
                                 MATH("exp", 1, run_unary, EXP),
                                 MATH("exp10", 1, run_unary, EXP10),
                                 MATH("log", 1, run_unary, LOG),
                                 MATH("log10", 1, run_unary, LOG10),
                                 MATH("sin", 1, run_unary, SIN),
                                 MATH("cos", 1, run_unary, COS),
                                 MATH("tan", 1, run_unary, TAN),
                                 MATH("asin", 1, run_unary, ASIN),
                                 MATH("acos", 1, run_unary, ACOS),
                                 MATH("atan", 1, run_unary, ATAN),
                                 MATH("pow", 2, run_binary, true),
                                 MATH("atan2", 2, run_binary, false),
                                 MATH_IN(NS_WEIR, "distance", 4, run_distance, 0),
                                 {0}};
