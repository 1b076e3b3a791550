/* Functions on dates, times and durations. */
#include "rdf/arithmetic.h"
#include "rdf/vocab.h"
#include "sparql/value.h"

typedef enum {
  FIELD_YEAR,
  FIELD_MONTH,
  FIELD_DAY,
  FIELD_HOURS,
  FIELD_MINUTES,
  FIELD_SECONDS
} Field;

static const Moment *moment_argument(const Call *call) {
  return value_decode(&call->args[0]) == VALUE_MOMENT ? &call->args[0].moment : NULL;
}

static void run_now(const Call *call, Value *result) {
  if (call->context->now == WEIR_NO_TIME)
    return;
  result->moment =
      (Moment){call->context->now * (ATTOS_PER_SECOND / WEIR_SECOND), 0, true, TYPE_DATE_TIME};
  value_finish(result, VALUE_MOMENT, true);
}

static void run_field(const Call *call, Value *result) {
  const Moment *moment = moment_argument(call);
  Field field = (Field)call_variant(call);
  if (!moment || moment->datatype == (field <= FIELD_DAY ? TYPE_TIME : TYPE_DATE))
    return;
  MomentFields fields = moment_fields(moment);
  const int64_t values[] = {fields.year, fields.month, fields.day, fields.hour, fields.minute};
  if (field == FIELD_SECONDS)
    call_return_plain_decimal(
        call, result,
        number_exact(fields.second * ATTOS_PER_SECOND + fields.attos, ATTO_SCALE, NUMBER_DECIMAL));
  else
    value_set_term(result, term_inline_integer(values[field]));
}

static void run_timezone(const Call *call, Value *result) {
  const Moment *moment = moment_argument(call);
  if (!moment)
    return;
  result->duration = (Duration){moment->zone * ATTOS_PER_MINUTE, 0, TYPE_DAY_TIME_DURATION};
  value_finish(result, VALUE_DURATION, moment->has_zone);
}

static void run_tz(const Call *call, Value *result) {
  const Moment *moment = moment_argument(call);
  char text[8];
  if (moment)
    call_return_string(call, result, text, moment_format_zone(moment, text), NULL);
}

/* As fn:adjust-dateTime-to-timezone: a moment with no zone is given this one, and any other is
 * shown in it. The empty string in place of a zone takes the zone away. */
static void run_adjust(const Call *call, Value *result) {
  const Moment *moment = moment_argument(call);
  Value *zone = &call->args[1];
  bool has_zone = value_decode(zone) == VALUE_DURATION;
  if (!moment || (has_zone ? zone->duration.months != 0
                           : !value_is_simple_string(zone) || zone->string.length != 0))
    return;
  Int128 offset = has_zone ? zone->duration.attos : 0;
  Int128 minutes = offset / ATTOS_PER_MINUTE;
  if (offset % ATTOS_PER_MINUTE || minutes > ZONE_MINUTES_MAX || minutes < -ZONE_MINUTES_MAX)
    return;
  Int128 local = has_zone && moment->has_zone ? moment->instant + offset : moment_local(moment);
  value_finish(result, VALUE_MOMENT,
               moment_from_local(local, moment->datatype, has_zone, (int)minutes, &result->moment));
}

static void return_seconds(Int128 attos, Value *result) {
  /* Most times are whole milliseconds, and with fewer places later arithmetic stays in a word. */
  Int128 millis = attos / ATTOS_PER_MILLISECOND;
  value_set_number(result, millis * ATTOS_PER_MILLISECOND == attos
                               ? number_exact(millis, 3, NUMBER_DECIMAL)
                               : number_exact(attos, ATTO_SCALE, NUMBER_DECIMAL));
}

static void run_seconds(const Call *call, Value *result) {
  Value *value = &call->args[0];
  if (value_decode(value) == VALUE_DURATION && !value->duration.months)
    return_seconds(value->duration.attos, result);
}

static void run_epoch_seconds(const Call *call, Value *result) {
  const Moment *moment = moment_argument(call);
  if (moment && moment->datatype != TYPE_TIME)
    return_seconds(moment->instant, result);
}

/* From a number of seconds. The variant is the kind of the result. */
static void run_from_seconds(const Call *call, Value *result) {
  const Number unit = number_exact(ATTOS_PER_SECOND, 0, NUMBER_INTEGER);
  Number attos;
  if (value_decode(&call->args[0]) != VALUE_NUMBER ||
      !number_convert(&call->args[0].number, NUMBER_DECIMAL, &attos) ||
      !number_multiply(&attos, &unit, &attos) || !number_convert(&attos, NUMBER_INTEGER, &attos))
    return;
  if (call_variant(call) == VALUE_MOMENT) {
    value_finish(result, VALUE_MOMENT,
                 moment_from_local(attos.digits, TYPE_DATE_TIME, true, 0, &result->moment));
  } else {
    result->duration = (Duration){attos.digits, 0, TYPE_DAY_TIME_DURATION};
    value_finish(result, VALUE_DURATION, xsd_duration_is_valid(&result->duration));
  }
}

const Builtin time_builtins[] = {
    {"NOW", 0, 0, BUILTIN_TIMED, CALL_OTHER, run_now, 0},
    {"YEAR", 1, 1, 0, CALL_OTHER, run_field, FIELD_YEAR},
    {"MONTH", 1, 1, 0, CALL_OTHER, run_field, FIELD_MONTH},
    {"DAY", 1, 1, 0, CALL_OTHER, run_field, FIELD_DAY},
    {"HOURS", 1, 1, 0, CALL_OTHER, run_field, FIELD_HOURS},
    {"MINUTES", 1, 1, 0, CALL_OTHER, run_field, FIELD_MINUTES},
    {"SECONDS", 1, 1, 0, CALL_OTHER, run_field, FIELD_SECONDS},
    {"TIMEZONE", 1, 1, 0, CALL_OTHER, run_timezone, 0},
    {"TZ", 1, 1, 0, CALL_OTHER, run_tz, 0},
    {"ADJUST", 2, 2, 0, CALL_OTHER, run_adjust, 0},
    {NS_WEIR "seconds", 1, 1, 0, CALL_OTHER, run_seconds, 0},
    {NS_WEIR "epochSeconds", 1, 1, 0, CALL_OTHER, run_epoch_seconds, 0},
    {NS_WEIR "duration", 1, 1, 0, CALL_OTHER, run_from_seconds, VALUE_DURATION},
    {NS_WEIR "dateTime", 1, 1, 0, CALL_OTHER, run_from_seconds, VALUE_MOMENT},
    {0}};
