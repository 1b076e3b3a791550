#include "placement/c_values.h"

#include <math.h>

#define MAGNITUDE_MAX 4e18
#define EXACT_MAX 9e15 /* of a constant, which is kept in a double */
/* weir cuts a quotient off after 18 places. Below this, two that differ do so before that. */
#define DENOMINATOR_MAX 9e17
enum { PLACES_MAX = 17 };

#define SAY(...) arena_printf(self->arena, __VA_ARGS__)

void c_line(CWriter *self, const char *format, ...) {
  self->depth -= *format == '}';
  buffer_printf(self->out, "%*s", (int)(2 * self->depth), "");
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(self->out, format, arguments);
  va_end(arguments);
  self->depth += self->out->length && self->out->bytes[self->out->length - 1] == '{';
  buffer_add_char(self->out, '\n');
}

void c_refuse(CWriter *self, const char *obstacle) {
  self->obstacle = self->obstacle ? self->obstacle : obstacle;
}

static CValue refused(CWriter *self, const char *obstacle) {
  c_refuse(self, obstacle);
  return (CValue){C_NUMBER, .text = "0"};
}

unsigned c_size(double low, double high) {
  double magnitude = fmax(-low, high);
  return magnitude <= INT16_MAX ? 2 : magnitude <= INT32_MAX ? 4 : 8;
}

const char *c_type(double low, double high) {
  return c_size(low, high) == 2 ? "int16_t" : c_size(low, high) == 4 ? "int32_t" : "int64_t";
}

/* C gives a decimal constant the first type that holds it. */
const char *c_integer(CWriter *self, double value) {
  return value < 0 ? SAY("(%.0f)", value) : SAY("%.0f", fabs(value));
}

static double magnitude_of(CValue value) {
  return fmax(-value.low, value.high);
}

CValue c_keep(CWriter *self, CValue value) {
  if (magnitude_of(value) > MAGNITUDE_MAX || value.places > PLACES_MAX)
    return refused(self, "computes a number that may not fit 64 bits; narrow the ranges of its "
                         "attributes");
  const char *name = SAY("v%u", ++self->locals), *type = c_type(value.low, value.high);
  if (value.valid) {
    value.low = fmin(0, value.low);
    value.high = fmax(0, value.high);
    c_line(self, "const %s %s = %s ? (%s)(%s) : 0;", type, name, value.valid, type, value.text);
  } else {
    c_line(self, "const %s %s = (%s)(%s);", type, name, type, value.text);
  }
  value.text = name;
  return value;
}

/* Validity is kept in a constant of its own, so that its text does not grow. */
static const char *both(CWriter *self, const char *a, const char *b) {
  if (!a || !b || a == b)
    return a ? a : b;
  const char *name = SAY("v%u", ++self->locals);
  c_line(self, "const bool %s = %s && %s;", name, a, b);
  return name;
}

/* One operand is cast to a type that holds the result, so nothing overflows on the way. */
static CValue arithmetic(CWriter *self, CValue a, char sign, CValue b) {
  CValue result = {C_NUMBER, .valid = both(self, a.valid, b.valid),
                   .places = sign == '*' ? a.places + b.places : a.places,
                   .is_decimal = a.is_decimal || b.is_decimal};
  if (sign == '*') {
    result.low = fmin(fmin(a.low * b.low, a.low * b.high), fmin(a.high * b.low, a.high * b.high));
    result.high = fmax(fmax(a.low * b.low, a.low * b.high), fmax(a.high * b.low, a.high * b.high));
  } else {
    result.low = sign == '+' ? a.low + b.low : a.low - b.high;
    result.high = sign == '+' ? a.high + b.high : a.high - b.low;
  }
  double widest = fmax(magnitude_of(result), magnitude_of(a));
  result.text = SAY("(%s)%s %c %s", c_type(0, widest), a.text, sign, b.text);
  return c_keep(self, result);
}

static CValue whole(CWriter *self, double value) {
  return (CValue){C_NUMBER, c_integer(self, value), .low = value, .high = value};
}

static bool is_constant(CValue value) {
  return value.kind == C_NUMBER && !value.valid && strchr("(0123456789", *value.text);
}

static CValue with_places(CWriter *self, CValue value, unsigned places) {
  if (value.places >= places)
    return value;
  double factor = pow(10, places - value.places);
  bool is_decimal = value.is_decimal;
  if (is_constant(value) && magnitude_of(value) * factor < EXACT_MAX)
    value = whole(self, value.low * factor);
  else
    value = arithmetic(self, value, '*', whole(self, factor));
  value.places = places;
  value.is_decimal = is_decimal;
  return value;
}

static unsigned more_places(CValue a, CValue b) {
  return a.places > b.places ? a.places : b.places;
}

static bool are_numbers(CWriter *self, CValue a, CValue b) {
  if (a.kind == C_QUOTIENT || b.kind == C_QUOTIENT)
    c_refuse(self, "computes with a quotient or a mean, which C can only compare or give out");
  else if (a.kind != C_NUMBER || b.kind != C_NUMBER)
    c_refuse(self, "computes with something other than numbers");
  return !self->obstacle;
}

CValue c_divide(CWriter *self, CValue left, CValue right) {
  if (!are_numbers(self, left, right))
    return left;
  /* By a constant such as 4 or 10, a decimal stays one. */
  for (unsigned places = 0; is_constant(right) && right.low != 0 && places <= 6; places++) {
    double power = pow(10, places + right.places);
    if (power < EXACT_MAX && fmod(power, right.low) == 0) {
      CValue inverse = whole(self, power / right.low);
      inverse.places = places;
      inverse.is_decimal = true;
      return arithmetic(self, left, '*', inverse);
    }
  }
  unsigned places = more_places(left, right);
  left = with_places(self, left, places);
  right = with_places(self, right, places);
  CValue result = {C_QUOTIENT,
                   left.text,
                   right.text,
                   both(self, left.valid, right.valid),
                   left.low,
                   left.high,
                   fmax(1, magnitude_of(right)),
                   .is_decimal = true};
  if (result.other_high > DENOMINATOR_MAX)
    return refused(self, "divides by a number that is too large");
  if (right.low > 0)
    return result;
  const char *flag = SAY("v%u", ++self->locals);
  c_line(self, "const bool %s = %s != 0;", flag, right.text);
  result.valid = both(self, result.valid, flag);
  result.high = magnitude_of(left);
  result.low = -result.high;
  result.text = SAY("%s < 0 ? -%s : %s", right.text, left.text, left.text);
  result = c_keep(self, result);
  result.other = c_keep(self, (CValue){C_NUMBER,
                                       SAY("%s < 0 ? -%s : %s + !%s", right.text, right.text,
                                           right.text, right.text),
                                       .low = 1, .high = result.other_high})
                     .text;
  return result;
}

static CValue numerator_of(CValue value) {
  return (CValue){C_NUMBER, value.text, .low = value.low, .high = value.high};
}

static CValue denominator_of(CWriter *self, CValue value) {
  return value.kind == C_QUOTIENT
             ? (CValue){C_NUMBER, value.other, .low = 1, .high = value.other_high}
             : whole(self, pow(10, value.places));
}

const char *c_compare(CWriter *self, CValue left, const char *sign, CValue right) {
  if (left.kind > C_QUOTIENT || right.kind > C_QUOTIENT) {
    c_refuse(self, "compares something other than numbers");
  } else if (left.kind == C_NUMBER && right.kind == C_NUMBER) {
    unsigned places = more_places(left, right);
    left = with_places(self, left, places);
    right = with_places(self, right, places);
  } else {
    CValue below_left = denominator_of(self, left), below_right = denominator_of(self, right);
    if (below_left.high * below_right.high > DENOMINATOR_MAX)
      c_refuse(self, "compares quotients that are too fine");
    left = arithmetic(self, numerator_of(left), '*', below_right);
    right = arithmetic(self, numerator_of(right), '*', below_left);
  }
  /* A compiler warns of a comparison whose outcome the types settle. */
  if (c_size(left.low, left.high) != c_size(right.low, right.high)) {
    CValue *narrow = magnitude_of(left) < magnitude_of(right) ? &left : &right;
    double widest = fmax(magnitude_of(left), magnitude_of(right));
    if (!is_constant(*narrow))
      *narrow = c_keep(self, (CValue){C_NUMBER, narrow->text, .high = widest});
  }
  if (strcmp(left.text, right.text) == 0)
    return SAY("((void)%s, %s)", left.text, strchr(sign, '=') && *sign != '!' ? "true" : "false");
  return SAY("(%s %s %s)", left.text, sign, right.text);
}

/* Both sides are kept, as the one that is not needed may have had constants declared for it. */
static CValue truth(CWriter *self, const char *is_true, const char *is_false) {
  const char *name = SAY("v%u", ++self->locals);
  c_line(self, "const int8_t %s = %s ? 1 : %s;", name, is_true,
         is_false ? SAY("%s ? 0 : -1", is_false) : "0");
  return (CValue){C_TRUTH, SAY("(%s == 1)", name), SAY("(%s == 0)", name),
                  .valid = is_false ? SAY("(%s >= 0)", name) : NULL};
}

static CValue comparison(CWriter *self, CValue left, const char *sign, CValue right) {
  const char *holds = c_compare(self, left, strcmp(sign, "=") == 0 ? "==" : sign, right);
  const char *valid = both(self, left.valid, right.valid);
  return truth(self, valid ? SAY("%s && %s", valid, holds) : holds, valid);
}

static CValue as_truth(CWriter *self, CValue value) {
  return value.kind == C_TRUTH ? value : comparison(self, value, "!=", whole(self, 0));
}

static CValue c_expr(CWriter *self, const Expr *expr);

static CValue connect(CWriter *self, CValue a, bool is_and, CValue b) {
  return truth(self, SAY("(%s %s %s)", a.text, is_and ? "&&" : "||", b.text),
               a.valid || b.valid ? SAY("(%s %s %s)", a.other, is_and ? "||" : "&&", b.other)
                                  : NULL);
}

static CValue negated(CValue value) {
  return (CValue){C_TRUTH, value.other, value.text, .valid = value.valid};
}

static CValue rounded(CWriter *self, CValue value, const char *name) {
  if (!value.places || !are_numbers(self, value, value))
    return arithmetic(self, value, '+', whole(self, 0));
  double unit = pow(10, value.places);
  double lift = *name == 'C' ? unit - 1 : *name == 'R' ? unit / 2 : 0;
  value = arithmetic(self, value, '+', whole(self, lift));
  self->divides_down = true;
  /* SPARQL gives a whole decimal, which weir prints with no point. */
  return c_keep(self, (CValue){C_NUMBER, SAY("floor_divide(%s, %.0f)", value.text, unit),
                               .valid = value.valid, .low = floor(value.low / unit) - 1,
                               .high = floor(value.high / unit) + 1, .is_decimal = true,
                               .is_as_read = true});
}

static CValue unary(CWriter *self, const char *name, CValue value) {
  if (strcmp(name, "!") == 0)
    return negated(as_truth(self, value));
  if (strcmp(name, "BOUND") == 0) {
    c_line(self, "(void)%s;", value.text);
    if (value.kind == C_QUOTIENT)
      c_line(self, "(void)%s;", value.other);
    return value.valid ? truth(self, value.valid, NULL) : c_constant(self, TERM_TRUE);
  }
  if (!are_numbers(self, value, value))
    return value;
  if (strcmp(name, "u-") == 0 || strcmp(name, "u+") == 0)
    return arithmetic(self, value, '*', whole(self, name[1] == '-' ? -1 : 1));
  if (strcmp(name, NS_WEIR "canonical") == 0) {
    /* With places, it would be an integer for some values and a decimal for others. */
    if (value.places)
      return refused(self, "takes a number with decimal places as a key");
    value.is_decimal = false;
    return value;
  }
  if (strcmp(name, "ABS") == 0)
    return c_keep(self,
                  (CValue){C_NUMBER, SAY("%s < 0 ? -%s : %s", value.text, value.text, value.text),
                           .valid = value.valid, .high = magnitude_of(value),
                           .places = value.places, .is_decimal = value.is_decimal});
  CValue result = rounded(self, value, name);
  result.is_as_read = true;
  return result;
}

static bool is_among(const char *name, const char *list) {
  size_t length = strlen(name);
  for (const char *at = strstr(list, name); at; at = strstr(at + 1, name))
    if (at[-1] == ' ' && at[length] == ' ')
      return true;
  return false;
}

/* SPARQL defines IN as the disjunction of its equalities. */
static CValue membership(CWriter *self, const Expr *call) {
  CValue value = c_expr(self, call->args[0]);
  CValue any = comparison(self, value, "=", c_expr(self, call->args[1]));
  for (size_t i = 2; i < call->arg_count; i++)
    any = connect(self, any, false, comparison(self, value, "=", c_expr(self, call->args[i])));
  return any;
}

static CValue c_call(CWriter *self, const Expr *call) {
  const char *name = call->builtin->name;
  if (call->arg_count > 1 && (strcmp(name, "IN") == 0 || strcmp(name, "NOT IN") == 0))
    return *name == 'I' ? membership(self, call) : negated(membership(self, call));
  if (!is_among(name, " && || ! = != < <= > >= + - * / u+ u- ABS FLOOR CEIL ROUND BOUND " NS_WEIR
                      "canonical "))
    return refused(self, SAY("calls %s, which generated C lacks", name));
  CValue left = c_expr(self, call->args[0]);
  if (call->builtin->kind == CALL_AND || call->builtin->kind == CALL_OR) {
    left = as_truth(self, left);
    for (size_t i = 1; i < call->arg_count; i++)
      left = connect(self, left, *name == '&', as_truth(self, c_expr(self, call->args[i])));
    return left;
  }
  if (call->arg_count == 1)
    return unary(self, name, left);
  CValue right = c_expr(self, call->args[1]);
  if (!strchr("+-*/", *name))
    return comparison(self, left, name, right);
  if (*name == '/')
    return c_divide(self, left, right);
  if (!are_numbers(self, left, right))
    return left;
  unsigned places = *name == '*' ? 0 : more_places(left, right);
  left = with_places(self, left, places);
  return arithmetic(self, left, *name, with_places(self, right, places));
}

CValue c_constant(CWriter *self, Term term) {
  if (term == TERM_TRUE || term == TERM_FALSE)
    return (CValue){C_TRUTH, term == TERM_TRUE ? "true" : "false",
                    .other = term == TERM_TRUE ? "false" : "true"};
  bool is_decimal = term_tag(term) == TAG_DECIMAL;
  double units = (double)(is_decimal ? term_decimal_digits(term) : term_integer_value(term));
  if ((!is_decimal && term_tag(term) != TAG_INTEGER) || fabs(units) > EXACT_MAX)
    return refused(self, "has a constant that is no integer or decimal of up to 15 digits");
  CValue value = whole(self, units);
  value.places = is_decimal ? term_decimal_scale(term) : 0;
  value.is_decimal = is_decimal;
  value.is_as_read = true;
  return value;
}

CValue c_variable(CWriter *self, Var var) {
  if (!self->values[var]) {
    const Expr *definition = tuples_definition(self->tuples, var);
    CValue value = definition ? c_expr(self, definition)
                              : refused(self, "has a variable that is no attribute");
    self->values[var] = arena_copy(self->arena, &value, sizeof value);
  }
  return *self->values[var];
}

static CValue c_expr(CWriter *self, const Expr *expr) {
  if (self->obstacle)
    return refused(self, NULL);
  if (expr->kind == EXPR_CONSTANT)
    return c_constant(self, expr->term);
  return expr->kind == EXPR_VARIABLE ? c_variable(self, expr->var) : c_call(self, expr);
}

/* Of a value that is always there, BOUND is known without code. */
static bool is_sure(const CWriter *self, const Expr *test) {
  if (test->kind != EXPR_CALL || test->builtin->kind != CALL_BOUND)
    return false;
  const CValue *value = self->values[test->args[0]->var];
  return value && !value->valid;
}

const char *c_tests(CWriter *self, const Tests *tests) {
  const char *all = NULL;
  VEC_EACH (test, *tests) {
    if (is_sure(self, *test))
      continue;
    const char *holds = as_truth(self, c_expr(self, *test)).text;
    all = all ? SAY("%s && %s", all, holds) : holds;
  }
  return all;
}
