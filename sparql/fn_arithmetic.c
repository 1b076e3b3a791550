/* + - * / on numbers, times and durations, and rounding. */
#include "rdf/arithmetic.h"
#include "sparql/value.h"

typedef enum { ADD, SUBTRACT, MULTIPLY, DIVIDE } Operation;

static inline bool calculate(Operation operation, const Number *a, const Number *b, Number *out) {
  switch (operation) {
  case ADD:
    return number_add(a, b, out);
  case SUBTRACT:
    return number_subtract(a, b, out);
  case MULTIPLY:
    return number_multiply(a, b, out);
  default:
    return number_divide(a, b, out);
  }
}

static Duration negated(Duration duration) {
  return (Duration){-duration.attos, -duration.months, duration.datatype};
}

static bool add_durations(const Duration *a, const Duration *b, Duration *out) {
  *out = (Duration){a->attos + b->attos, a->months + b->months,
                    a->datatype == b->datatype ? a->datatype : TYPE_DURATION};
  return SIGN_OF_DIFFERENCE(out->attos, 0) * SIGN_OF_DIFFERENCE(out->months, 0) >= 0 &&
         xsd_duration_is_valid(out);
}

static bool scale_part(Int128 part, Operation operation, const Number *factor, Int128 *out) {
  Number number = number_exact(part, 0, NUMBER_DECIMAL);
  if (!calculate(operation, &number, factor, &number) ||
      !number_round(&number, ROUND_HALF_UP, &number))
    return false;
  *out = number.digits;
  return true;
}

static bool scale_duration(const Duration *duration, Operation operation, Number factor,
                           Duration *out) {
  Int128 months = 0;
  *out = *duration;
  if (!number_convert(&factor, NUMBER_DECIMAL, &factor) ||
      !scale_part(duration->months, operation, &factor, &months) ||
      !scale_part(duration->attos, operation, &factor, &out->attos))
    return false;
  out->months = (int64_t)months;
  return out->months == months && xsd_duration_is_valid(out);
}

/* Months and seconds have no ratio, so both durations must be of one of them alone. */
static bool divide_durations(const Duration *a, const Duration *b, Number *out) {
  Number dividend = number_exact(a->attos + a->months, 0, NUMBER_DECIMAL);
  Number divisor = number_exact(b->attos + b->months, 0, NUMBER_DECIMAL);
  return !((a->months || b->months) && (a->attos || b->attos)) &&
         number_divide(&dividend, &divisor, out);
}

static void calculate_with_moment(Operation operation, const Moment *moment, const Value *other,
                                  Value *result) {
  if (other->kind == VALUE_DURATION && operation <= SUBTRACT) {
    Duration duration = operation == ADD ? other->duration : negated(other->duration);
    bool has_months = duration.months || duration.datatype == TYPE_YEAR_MONTH_DURATION;
    value_finish(result, VALUE_MOMENT,
                 !(moment->datatype == TYPE_TIME && has_months) &&
                     moment_add(moment, &duration, &result->moment));
  } else if (other->kind == VALUE_MOMENT && operation == SUBTRACT) {
    result->duration =
        (Duration){moment->instant - other->moment.instant, 0, TYPE_DAY_TIME_DURATION};
    value_finish(result, VALUE_DURATION, moment->datatype == other->moment.datatype);
  }
}

static void calculate_with_duration(Operation operation, const Duration *duration,
                                    const Value *other, Value *result) {
  if (other->kind == VALUE_DURATION && operation <= SUBTRACT) {
    Duration addend = operation == ADD ? other->duration : negated(other->duration);
    value_finish(result, VALUE_DURATION, add_durations(duration, &addend, &result->duration));
  } else if (other->kind == VALUE_DURATION && operation == DIVIDE) {
    value_finish(result, VALUE_NUMBER,
                 divide_durations(duration, &other->duration, &result->number));
  } else if (other->kind == VALUE_NUMBER && operation >= MULTIPLY) {
    value_finish(result, VALUE_DURATION,
                 scale_duration(duration, operation, other->number, &result->duration));
  }
}

/* The result, if it and both operands are inline numbers; else 0. */
static inline Term calculate_inline(Operation operation, Term a, Term b) {
  if (!term_is_inline_number(a) || !term_is_inline_number(b) || operation == DIVIDE)
    return 0;
  int64_t left = term_inline_digits(a);
  int64_t right = operation == SUBTRACT ? -term_inline_digits(b) : term_inline_digits(b);
  unsigned scale = term_inline_scale(a);
  unsigned other = term_inline_scale(b);
  Int128 digits = 0;
  if (operation == MULTIPLY) {
    digits = (Int128)left * right;
    scale += other;
  } else if (scale >= other) {
    digits = left + (Int128)right * (int64_t)powers_of_ten[scale - other];
  } else {
    digits = (Int128)left * (int64_t)powers_of_ten[other - scale] + right;
    scale = other;
  }
  return term_try_number(digits, scale, term_tag(a) == TAG_INTEGER && term_tag(b) == TAG_INTEGER);
}

static void run_binary(const Call *call, Value *result) {
  Operation operation = (Operation)call_variant(call);
  Value *a = &call->args[0];
  Value *b = &call->args[1];
  result->term = calculate_inline(operation, a->term, b->term);
  if (result->term)
    return;
  ValueKind left = value_decode(a);
  ValueKind right = value_decode(b);
  if (left == VALUE_NUMBER && right == VALUE_NUMBER)
    value_finish(result, VALUE_NUMBER,
                 calculate(operation, &a->number, &b->number, &result->number));
  else if (left == VALUE_MOMENT)
    calculate_with_moment(operation, &a->moment, b, result);
  else if (right == VALUE_MOMENT && operation == ADD)
    calculate_with_moment(operation, &b->moment, a, result);
  else if (left == VALUE_DURATION)
    calculate_with_duration(operation, &a->duration, b, result);
  else if (right == VALUE_DURATION && operation == MULTIPLY)
    calculate_with_duration(operation, &b->duration, a, result);
}

typedef enum { SIGN_KEEP, SIGN_FLIP, SIGN_DROP } SignChange;

static void run_sign(const Call *call, Value *result) {
  Value *value = &call->args[0];
  SignChange change = (SignChange)call_variant(call);
  if (term_is_inline_number(value->term)) {
    int64_t digits = term_inline_digits(value->term);
    bool flips = change == SIGN_FLIP || (change == SIGN_DROP && digits < 0);
    result->term = calculate_inline(flips ? SUBTRACT : ADD, term_inline_integer(0), value->term);
    if (result->term)
      return;
  }
  if (value_decode(value) == VALUE_NUMBER) {
    const Number *number = &value->number;
    bool is_negative =
        number_is_exact(number) ? number->digits < 0 : __builtin_signbit(number->real);
    value_finish(result, VALUE_NUMBER,
                 change == SIGN_FLIP || (change == SIGN_DROP && is_negative)
                     ? number_negate(number, &result->number)
                     : number_convert(number, number->type, &result->number));
  } else if (value->kind == VALUE_DURATION) {
    Duration duration = value->duration;
    bool is_negative = duration.attos < 0 || duration.months < 0;
    result->duration =
        change == SIGN_FLIP || (change == SIGN_DROP && is_negative) ? negated(duration) : duration;
    value_finish(result, VALUE_DURATION, true);
  }
}

static void run_round(const Call *call, Value *result) {
  Number rounded;
  if (value_decode(&call->args[0]) != VALUE_NUMBER ||
      !number_round(&call->args[0].number, (Rounding)call_variant(call), &rounded))
    return;
  if (rounded.type == NUMBER_DECIMAL)
    call_return_plain_decimal(call, result, rounded);
  else
    value_set_number(result, rounded);
}

const Builtin arithmetic_builtins[] = {
    {"+", 2, 2, BUILTIN_OPERATOR, CALL_OTHER, run_binary, ADD},
    {"-", 2, 2, BUILTIN_OPERATOR, CALL_OTHER, run_binary, SUBTRACT},
    {"*", 2, 2, BUILTIN_OPERATOR, CALL_OTHER, run_binary, MULTIPLY},
    {"/", 2, 2, BUILTIN_OPERATOR, CALL_OTHER, run_binary, DIVIDE},
    {"u+", 1, 1, BUILTIN_OPERATOR, CALL_OTHER, run_sign, SIGN_KEEP},
    {"u-", 1, 1, BUILTIN_OPERATOR, CALL_OTHER, run_sign, SIGN_FLIP},
    {"ABS", 1, 1, 0, CALL_OTHER, run_sign, SIGN_DROP},
    {"CEIL", 1, 1, 0, CALL_OTHER, run_round, ROUND_UP},
    {"FLOOR", 1, 1, 0, CALL_OTHER, run_round, ROUND_DOWN},
    {"ROUND", 1, 1, 0, CALL_OTHER, run_round, ROUND_HALF_UP},
    {0}};
