#include "sparql/value.h"

#include <math.h>

#include "rdf/order.h"

ExprScratch *expr_scratch(ExprContext *context) {
  if (!context->scratch)
    context->scratch = MEM_NEW(ExprScratch);
  return context->scratch;
}

void *call_alloc(const Call *call, size_t size) {
  ExprScratch *scratch = expr_scratch(call->context);
  scratch->is_used = true;
  return arena_alloc(&scratch->arena, size);
}

Buffer *call_buffer(const Call *call) {
  Buffer *buffer = &expr_scratch(call->context)->buffer;
  buffer->length = 0;
  buffer_reserve(buffer, 1);
  return buffer;
}

void call_return_string(const Call *call, Value *result, const char *text, size_t length,
                        const char *language) {
  if (fits_term(length))
    value_set_string(result, memcpy(call_alloc(call, length), text, length), length, language);
}

void call_return_plain_decimal(const Call *call, Value *result, Number decimal) {
  number_trim(&decimal);
  char text[NUMBER_TEXT_SIZE];
  if (decimal.scale)
    value_set_number(result, decimal);
  else if (decimal.digits <= INLINE_DIGITS_MAX && decimal.digits >= -INLINE_DIGITS_MAX)
    value_set_term(result, term_inline_decimal((int64_t)decimal.digits, 0));
  else
    value_set_term(result, dict_literal(call->context->dict, text,
                                        number_format_plain(&decimal, text), TYPE_DECIMAL));
}

void value_decode_term(Value *value) {
  Term term = value->term;
  const TermEntry *entry = term_entry(term);
  Datatype datatype = term_has_entry(term) ? entry->datatype : TYPE_NONE;
  if (datatype == TYPE_STRING || datatype == TYPE_LANG_STRING) {
    value->string =
        (String){entry->text, entry->length, datatype == TYPE_STRING ? NULL : entry_suffix(entry)};
    value->kind = VALUE_STRING;
  } else if (term_tag(term) == TAG_BOOLEAN) {
    value->boolean = term == TERM_TRUE;
    value->kind = VALUE_BOOLEAN;
  } else if (datatype == TYPE_BOOLEAN) {
    if (boolean_parse(entry->text, entry->length, &value->boolean))
      value->kind = VALUE_BOOLEAN;
  } else if (datatype_is_duration(datatype)) {
    if (term_duration(term, &value->duration))
      value->kind = VALUE_DURATION;
  } else if (term_number(term, &value->number)) {
    value->kind = VALUE_NUMBER;
  } else if (term_moment(term, &value->moment)) {
    value->kind = VALUE_MOMENT;
  }
}

Datatype value_datatype(const Value *value) {
  switch (value->term ? VALUE_TERM : value->kind) {
  case VALUE_NUMBER:
    return number_datatype(&value->number);
  case VALUE_STRING:
    return value->string.language ? TYPE_LANG_STRING : TYPE_STRING;
  case VALUE_MOMENT:
    return value->moment.datatype;
  case VALUE_DURATION:
    return value->duration.datatype;
  default:
    return term_datatype(value->term);
  }
}

/* For a computed number, moment or duration. */
static size_t format_computed(const Value *value, char out[TEMPORAL_TEXT_SIZE]) {
  if (value->kind == VALUE_NUMBER)
    return number_format(&value->number, out);
  return value->kind == VALUE_MOMENT ? moment_format(&value->moment, out)
                                     : xsd_duration_format(&value->duration, out);
}

Term value_term(Value *value, Dict *dict) {
  if (value->term || value->kind == VALUE_TERM)
    return value->term;
  const String *string = &value->string;
  char text[TEMPORAL_TEXT_SIZE];
  if (value->kind == VALUE_NUMBER)
    value->term = dict_number(dict, &value->number);
  else if (value->kind != VALUE_STRING)
    value->term = dict_literal(dict, text, format_computed(value, text), value_datatype(value));
  else if (string->language)
    value->term = dict_language_literal(dict, string->text, string->length, string->language,
                                        strlen(string->language));
  else
    value->term = dict_literal(dict, string->text, string->length, TYPE_STRING);
  return value->term;
}

String value_lexical(const Call *call, const Value *value) {
  if (term_has_entry(value->term))
    return (String){term_entry(value->term)->text, term_entry(value->term)->length, NULL};
  if (value->kind == VALUE_STRING)
    return (String){value->string.text, value->string.length, NULL};
  char *text = call_alloc(call, TEMPORAL_TEXT_SIZE);
  return (String){
      text, value->term ? term_inline_text(value->term, text) : format_computed(value, text), NULL};
}

Truth value_truth(Value *value) {
  if (term_tag(value->term) == TAG_BOOLEAN)
    return (Truth)(value->term == TERM_TRUE);
  const Number *number = &value->number;
  switch (value_decode(value)) {
  case VALUE_BOOLEAN:
    return (Truth)value->boolean;
  case VALUE_NUMBER:
    return (Truth)(number_is_exact(number) ? number->digits || number->text
                                           : number->real != 0 && !isnan(number->real));
  case VALUE_STRING:
    return (Truth)(value->string.length > 0);
  default: {
    /* An ill-formed boolean or number is false (section 17.2.2). */
    Datatype datatype = value_datatype(value);
    return datatype == TYPE_BOOLEAN || datatype_is_numeric(datatype) ? TRUTH_FALSE : TRUTH_ERROR;
  }
  }
}
