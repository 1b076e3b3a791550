/* Functions that test, take apart and make RDF terms (SPARQL 1.1 section 17.4.2). */
#include "base/hash.h"
#include "rdf/chars.h"
#include "rdf/iri.h"
#include "rdf/vocab.h"
#include "sparql/value.h"

static void run_is_kind(const Call *call, Value *result) {
  value_set_truth(result, (Truth)((int)value_term_kind(&call->args[0]) == call_variant(call)));
}

static void run_is_numeric(const Call *call, Value *result) {
  value_set_truth(result, (Truth)(value_decode(&call->args[0]) == VALUE_NUMBER));
}

static void run_str(const Call *call, Value *result) {
  if (value_term_kind(&call->args[0]) == WEIR_BLANK)
    return;
  result->string = value_lexical(call, &call->args[0]);
  value_finish(result, VALUE_STRING, true);
}

static void run_lang(const Call *call, Value *result) {
  Value *value = &call->args[0];
  if (value_term_kind(value) != WEIR_LITERAL)
    return;
  const char *language =
      value_decode(value) == VALUE_STRING && value->string.language ? value->string.language : "";
  value_set_string(result, language, strlen(language), NULL);
}

static void run_datatype(const Call *call, Value *result) {
  Datatype datatype = value_datatype(&call->args[0]);
  if (datatype == TYPE_NONE)
    return;
  const char *iri = datatype == TYPE_OTHER ? entry_suffix(term_entry(call->args[0].term))
                                           : datatype_iri(datatype);
  value_set_term(result, dict_iri_string(call->context->dict, iri));
}

static void run_iri(const Call *call, Value *result) {
  Value *value = &call->args[0];
  if (value_term_kind(value) == WEIR_IRI) {
    value_set_term(result, value->term);
    return;
  }
  if (!value_is_simple_string(value) ||
      !iri_has_valid_characters(value->string.text, value->string.length))
    return;
  Term base = call->expr->term;
  Buffer *iri = call_buffer(call);
  iri_resolve(iri, base ? term_entry(base)->text : NULL, value->string.text, value->string.length);
  if (fits_term(iri->length))
    value_set_term(result, dict_iri(call->context->dict, iri->bytes, iri->length));
}

static void run_strdt(const Call *call, Value *result) {
  if (!value_is_simple_string(&call->args[0]) || value_term_kind(&call->args[1]) != WEIR_IRI)
    return;
  const String *string = &call->args[0].string;
  const TermEntry *datatype = term_entry(call->args[1].term);
  if (strcmp(datatype->text, NS_RDF "langString") != 0)
    value_set_term(result, dict_typed_literal(call->context->dict, string->text, string->length,
                                              datatype->text, datatype->length));
}

static bool is_language_tag(const String *tag) {
  return tag->length && language_tag_length(tag->text, tag->length) == tag->length;
}

static void run_strlang(const Call *call, Value *result) {
  const String *string = &call->args[0].string;
  const String *tag = &call->args[1].string;
  if (value_is_simple_string(&call->args[0]) && value_is_simple_string(&call->args[1]) &&
      is_language_tag(tag))
    value_set_term(result, dict_language_literal(call->context->dict, string->text, string->length,
                                                 tag->text, tag->length));
}

/* The `index`th random word of this call in this solution. */
static uint64_t random_word(const Call *call, uint64_t index) {
  return hash_combine(hash_combine(call->context->entropy, call->expr->offset), index);
}

static void run_bnode(const Call *call, Value *result) {
  const ExprContext *context = call->context;
  if (call_count(call) == 0) {
    value_set_term(result,
                   dict_fresh_blank(context->dict, random_word(call, 0), random_word(call, 1)));
  } else if (value_is_simple_string(&call->args[0])) {
    const String *name = &call->args[0].string;
    value_set_term(result,
                   dict_fresh_blank(context->dict, hash_mix(context->entropy),
                                    hash_bytes(name->text, name->length, context->entropy)));
  }
}

static void run_rand(const Call *call, Value *result) {
  value_set_number(result,
                   number_real((double)(random_word(call, 0) >> 11) * 0x1p-53, NUMBER_DOUBLE));
}

/* A version 4 UUID. The variant is true for an IRI. */
static void run_uuid(const Call *call, Value *result) {
  const uint64_t words[] = {(random_word(call, 0) & ~UINT64_C(0xf000)) | 0x4000,
                            random_word(call, 1) >> 2 | UINT64_C(1) << 63};
  Buffer *text = call_buffer(call);
  buffer_add_string(text, call_variant(call) ? "urn:uuid:" : "");
  for (unsigned i = 0; i < 16; i++) {
    if (i == 4 || i == 6 || i == 8 || i == 10)
      buffer_add_char(text, '-');
    buffer_add_hex(text, &(uint8_t){(uint8_t)(words[i / 8] >> (56 - i % 8 * 8))}, 1);
  }
  if (call_variant(call))
    value_set_term(result, dict_iri(call->context->dict, text->bytes, text->length));
  else
    call_return_string(call, result, text->bytes, text->length, NULL);
}

const Builtin term_builtins[] = {{"ISIRI", 1, 1, 0, CALL_OTHER, run_is_kind, WEIR_IRI},
                                 {"ISURI", 1, 1, 0, CALL_OTHER, run_is_kind, WEIR_IRI},
                                 {"ISBLANK", 1, 1, 0, CALL_OTHER, run_is_kind, WEIR_BLANK},
                                 {"ISLITERAL", 1, 1, 0, CALL_OTHER, run_is_kind, WEIR_LITERAL},
                                 {"ISNUMERIC", 1, 1, 0, CALL_OTHER, run_is_numeric, 0},
                                 {"STR", 1, 1, 0, CALL_OTHER, run_str, 0},
                                 {"LANG", 1, 1, 0, CALL_OTHER, run_lang, 0},
                                 {"DATATYPE", 1, 1, 0, CALL_OTHER, run_datatype, 0},
                                 {"IRI", 1, 1, 0, CALL_IRI, run_iri, 0},
                                 {"URI", 1, 1, 0, CALL_IRI, run_iri, 0},
                                 {"STRDT", 2, 2, 0, CALL_OTHER, run_strdt, 0},
                                 {"STRLANG", 2, 2, 0, CALL_OTHER, run_strlang, 0},
                                 {"BNODE", 0, 1, BUILTIN_RANDOM, CALL_OTHER, run_bnode, 0},
                                 {"RAND", 0, 0, BUILTIN_RANDOM, CALL_OTHER, run_rand, 0},
                                 {"UUID", 0, 0, BUILTIN_RANDOM, CALL_OTHER, run_uuid, true},
                                 {"STRUUID", 0, 0, BUILTIN_RANDOM, CALL_OTHER, run_uuid, false},
                                 {0}};
