/* Functions added through the public API. */
#include "weir/functions.h"

#include "base/error.h"
#include "rdf/chars.h"
#include "rdf/iri.h"
#include "rdf/vocab.h"
#include "sparql/value.h"

typedef struct {
  Builtin builtin; /* first, so that a call leads back here */
  WeirFunction function;
  void *data;
} Added;

struct WeirFunctions {
  Arena arena;
  VEC(const Added *) added;
};

struct WeirCall {
  const Call *call;
  Value *result;
};

WeirFunctions *weir_functions_new(void) {
  return MEM_NEW(WeirFunctions);
}

void weir_functions_free(WeirFunctions *functions) {
  if (!functions)
    return;
  arena_free(&functions->arena);
  VEC_FREE(functions->added);
  mem_free(functions);
}

const Builtin *functions_at(const WeirFunctions *added, size_t index) {
  return added && index < added->added.count ? &added->added.items[index]->builtin : NULL;
}

static void run_added(const Call *call, Value *result) {
  const Added *added = (const Added *)call->expr->builtin;
  added->function(&(WeirCall){call, result}, added->data);
}

static bool is_text(const char *text, size_t length) {
  return length <= TERM_LENGTH_MAX && utf8_valid_length(text, length) == length;
}

static bool is_absolute_iri(const char *iri) {
  size_t length = strlen(iri);
  return is_text(iri, length) && iri_is_absolute(iri, length) &&
         iri_has_valid_characters(iri, length);
}

WeirStatus weir_functions_add(WeirFunctions *functions, const char *iri, unsigned min_arguments,
                              unsigned max_arguments, WeirFunction function, void *data,
                              WeirError *error) {
  if (!is_absolute_iri(iri))
    return error_set(error, WEIR_BAD_INPUT, "a function's name must be an absolute IRI, not <%s>",
                     iri);
  if (builtin_by_iri(functions, iri, strlen(iri)) || strncmp(iri, NS_WEIR, strlen(NS_WEIR)) == 0)
    return error_set(error, WEIR_BAD_INPUT, "the name <%s> is taken", iri);
  if (min_arguments > max_arguments)
    return error_set(error, WEIR_BAD_INPUT, "<%s> cannot take from %u to %u arguments", iri,
                     min_arguments, max_arguments);
  Added *added = ARENA_NEW(&functions->arena, Added);
  added->builtin = (Builtin){.name = arena_text(&functions->arena, iri, strlen(iri)),
                             .min_args = min_arguments,
                             .max_args = max_arguments < ARGUMENTS_UNLIMITED ? max_arguments
                                                                             : ARGUMENTS_UNLIMITED,
                             .run = run_added};
  added->function = function;
  added->data = data;
  VEC_PUSH(functions->added, added);
  return WEIR_OK;
}

size_t weir_call_count(const WeirCall *call) {
  return call_count(call->call);
}

WeirTerm weir_call_term(const WeirCall *call, size_t index) {
  return index < weir_call_count(call)
             ? value_term(&call->call->args[index], call->call->context->dict)
             : 0;
}

bool weir_call_number(const WeirCall *call, size_t index, double *out) {
  if (index >= weir_call_count(call) || value_decode(&call->call->args[index]) != VALUE_NUMBER)
    return false;
  *out = number_to_real(&call->call->args[index].number, NUMBER_DOUBLE);
  return true;
}

void weir_call_return_boolean(WeirCall *call, bool value) {
  value_set_truth(call->result, (Truth)value);
}

void weir_call_return_integer(WeirCall *call, int64_t value) {
  value_set_number(call->result, number_exact(value, 0, NUMBER_INTEGER));
}

void weir_call_return_double(WeirCall *call, double value) {
  value_set_number(call->result, number_real(value, NUMBER_DOUBLE));
}

void weir_call_return_argument(WeirCall *call, size_t index) {
  value_set_term(call->result, weir_call_term(call, index));
}

void weir_call_return_literal(WeirCall *call, const char *text, size_t length,
                              const char *datatype) {
  const char *iri = datatype ? datatype : datatype_iri(TYPE_STRING);
  bool is_valid = is_text(text, length) && is_absolute_iri(iri) &&
                  strcmp(iri, datatype_iri(TYPE_LANG_STRING)) != 0;
  value_set_term(
      call->result,
      is_valid ? dict_typed_literal(call->call->context->dict, text, length, iri, strlen(iri)) : 0);
}

void weir_call_return_iri(WeirCall *call, const char *iri) {
  value_set_term(call->result,
                 is_absolute_iri(iri) ? dict_iri_string(call->call->context->dict, iri) : 0);
}
