/* Casts (SPARQL 1.1 section 17.5, and XPath's rules). The variant is the target's Datatype. */
#include <math.h>

#include "rdf/arithmetic.h"
#include "rdf/chars.h"
#include "rdf/order.h"
#include "rdf/vocab.h"
#include "sparql/value.h"

static Datatype target(const Call *call) {
  return (Datatype)call_variant(call);
}

/* Decodes the argument. A simple string loses the white space around it. */
static Value *source(const Call *call) {
  Value *value = &call->args[0];
  String *string = &value->string;
  if (!value_is_simple_string(value))
    return value;
  while (string->length && char_is_space((unsigned char)string->text[string->length - 1]))
    string->length--;
  for (; string->length && char_is_space((unsigned char)*string->text); string->length--)
    string->text++;
  return value;
}

/* XPath writes a double of everyday size as a decimal. */
static size_t format_number(Number number, char out[NUMBER_TEXT_SIZE]) {
  if (!number_is_exact(&number)) {
    double size = fabs(number.real);
    if (size == 0) {
      out[0] = '-';
      size_t length = signbit(number.real) ? 2 : 1;
      out[length - 1] = '0';
      return length;
    }
    if (!(size >= number_real(1e-6, number.type).real && size < 1e6))
      return number_format(&number, out);
    number_convert(&number, NUMBER_DECIMAL, &number);
  }
  return number_format_plain(&number, out);
}

static void run_to_string(const Call *call, Value *result) {
  Value *value = &call->args[0];
  ValueKind kind = value_decode(value);
  if (kind == VALUE_NUMBER && !value->number.text) {
    char text[NUMBER_TEXT_SIZE];
    call_return_string(call, result, text, format_number(value->number, text), NULL);
    return;
  }
  /* Without its own term, a value is spelled in canonical form. */
  if (kind == VALUE_BOOLEAN)
    value->term = term_boolean(value->boolean);
  else if (kind == VALUE_MOMENT || kind == VALUE_DURATION)
    value->term = 0;
  result->string = value_lexical(call, value);
  value_finish(result, VALUE_STRING, value_term_kind(value) != WEIR_BLANK);
}

static void run_to_boolean(const Call *call, Value *result) {
  Value *value = source(call);
  bool parsed = false;
  if (value->kind == VALUE_BOOLEAN || value->kind == VALUE_NUMBER)
    value_set_truth(result, value_truth(value));
  else if (value_is_simple_string(value) &&
           boolean_parse(value->string.text, value->string.length, &parsed))
    value_set_truth(result, (Truth)parsed);
}

static void run_to_number(const Call *call, Value *result) {
  Value *value = source(call);
  Datatype datatype = target(call);
  NumberType type = datatype == TYPE_DOUBLE    ? NUMBER_DOUBLE
                    : datatype == TYPE_FLOAT   ? NUMBER_FLOAT
                    : datatype == TYPE_DECIMAL ? NUMBER_DECIMAL
                                               : NUMBER_INTEGER;
  Number number;
  if (value->kind == VALUE_NUMBER)
    number = value->number;
  else if (value->kind == VALUE_BOOLEAN)
    number = number_exact(value->boolean, 0, NUMBER_INTEGER);
  else if (!value_is_simple_string(value) ||
           !number_parse(value->string.text, value->string.length, datatype, &number))
    return;
  if (!number_convert(&number, type, &number))
    return;
  if (datatype <= TYPE_INTEGER) {
    value_set_number(result, number);
    return;
  }
  char text[NUMBER_TEXT_SIZE];
  size_t length = number_format(&number, text);
  if (number_parse(text, length, datatype, &number))
    value_set_term(result, dict_literal(call->context->dict, text, length, datatype));
}

static void run_to_moment(const Call *call, Value *result) {
  Value *value = source(call);
  const Moment *from = &value->moment;
  Datatype datatype = target(call);
  if (value_is_simple_string(value)) {
    value_finish(result, VALUE_MOMENT,
                 moment_parse(value->string.text, value->string.length, datatype, &result->moment));
  } else if (value->kind == VALUE_MOMENT) {
    bool has_the_parts = from->datatype == TYPE_DATE_TIME ||
                         (from->datatype == TYPE_TIME) == (datatype == TYPE_TIME);
    value_finish(result, VALUE_MOMENT,
                 has_the_parts && moment_from_local(moment_local(from), datatype, from->has_zone,
                                                    from->zone, &result->moment));
  }
}

static void run_to_duration(const Call *call, Value *result) {
  Value *value = source(call);
  Datatype datatype = target(call);
  if (value_is_simple_string(value)) {
    value_finish(
        result, VALUE_DURATION,
        xsd_duration_parse(value->string.text, value->string.length, datatype, &result->duration));
  } else if (value->kind == VALUE_DURATION) {
    result->duration = (Duration){datatype == TYPE_YEAR_MONTH_DURATION ? 0 : value->duration.attos,
                                  datatype == TYPE_DAY_TIME_DURATION ? 0 : value->duration.months,
                                  (uint8_t)datatype};
    value_finish(result, VALUE_DURATION, true);
  }
}

/* A float or a double counts as the decimal that it shows, if there is one. */
static void run_canonical(const Call *call, Value *result) {
  Value *value = &call->args[0];
  if (term_tag(value->term) == TAG_INTEGER || value_decode(value) != VALUE_NUMBER ||
      value->number.text) {
    *result = *value;
    return;
  }
  Number given = value->number, exact = given;
  if (!number_is_exact(&given) && (!number_convert(&given, NUMBER_DECIMAL, &exact) ||
                                   number_to_real(&exact, given.type) != given.real)) {
    value_set_number(result, number_real(given.real, NUMBER_DOUBLE));
    return;
  }
  number_trim(&exact);
  value_set_number(result, number_exact(exact.digits, exact.scale,
                                        exact.scale ? NUMBER_DECIMAL : NUMBER_INTEGER));
}

#define CAST(name, run, datatype)                                                                  \
  { NS_XSD name, 1, 1, 0, CALL_OTHER, run, datatype }

const Builtin cast_builtins[] = {
    CAST("string", run_to_string, TYPE_STRING),
    CAST("boolean", run_to_boolean, TYPE_BOOLEAN),
    CAST("double", run_to_number, TYPE_DOUBLE),
    CAST("float", run_to_number, TYPE_FLOAT),
    CAST("decimal", run_to_number, TYPE_DECIMAL),
    CAST("integer", run_to_number, TYPE_INTEGER),
    CAST("long", run_to_number, TYPE_LONG),
    CAST("int", run_to_number, TYPE_INT),
    CAST("short", run_to_number, TYPE_SHORT),
    CAST("byte", run_to_number, TYPE_BYTE),
    CAST("unsignedLong", run_to_number, TYPE_UNSIGNED_LONG),
    CAST("unsignedInt", run_to_number, TYPE_UNSIGNED_INT),
    CAST("unsignedShort", run_to_number, TYPE_UNSIGNED_SHORT),
    CAST("unsignedByte", run_to_number, TYPE_UNSIGNED_BYTE),
    CAST("nonPositiveInteger", run_to_number, TYPE_NON_POSITIVE_INTEGER),
    CAST("negativeInteger", run_to_number, TYPE_NEGATIVE_INTEGER),
    CAST("nonNegativeInteger", run_to_number, TYPE_NON_NEGATIVE_INTEGER),
    CAST("positiveInteger", run_to_number, TYPE_POSITIVE_INTEGER),
    CAST("dateTime", run_to_moment, TYPE_DATE_TIME),
    CAST("date", run_to_moment, TYPE_DATE),
    CAST("time", run_to_moment, TYPE_TIME),
    CAST("duration", run_to_duration, TYPE_DURATION),
    CAST("dayTimeDuration", run_to_duration, TYPE_DAY_TIME_DURATION),
    CAST("yearMonthDuration", run_to_duration, TYPE_YEAR_MONTH_DURATION),
    {NS_WEIR "canonical", 1, 1, 0, CALL_OTHER, run_canonical, 0},
    {0}};
