/* The values of a rule set's parameters.
 *
 * A value is read by the lexer on its own, as exactly one term of the declared type, and never
 * meets the text of a statement. It is read at its first use, with the prefixes in force there. */
#include <inttypes.h>

#include "base/hash.h"
#include "base/suggest.h"
#include "rdf/calendar.h"
#include "rdf/chars.h"
#include "rdf/iri.h"
#include "rdf/vocab.h"
#include "sparql/parse/state.h"

static const char instance_name[] = "$instance";

/* NULL if it has none. Of two given values, the later counts. */
static const char *given_value(const Parser *parser, const ParameterDeclaration *parameter) {
  for (size_t i = parser->source->parameter_count; i-- > 0;)
    if (strcmp(parser->source->parameters[i].name, parameter->name) == 0)
      return parser->source->parameters[i].value;
  return parameter->default_value;
}

_Noreturn static void refuse_unknown(Parser *parser, const char *name) {
  Suggestion suggestion = suggestion_start(name, strlen(name));
  Buffer *known = &parser->scratch;
  known->length = 0;
  VEC_EACH (parameter, parser->declarations.parameters) {
    suggestion_consider(&suggestion, parameter->name);
    buffer_printf(known, "%s%s", known->length ? ", " : "; the parameters are ", parameter->name);
  }
  if (suggestion.best)
    parser_refuse(parser, 0, WEIR_BAD_INPUT, "unknown parameter '%s'; did you mean '%s'?", name,
                  suggestion.best);
  parser_refuse(parser, 0, WEIR_BAD_INPUT, "unknown parameter '%s'%s", name,
                known->length ? buffer_string(known) : "; this text declares none with # @param");
}

static Term make_instance(Parser *parser) {
  Slice name = parser_source_name(parser->source);
  uint64_t hash = hash_bytes(name.text, name.length, 0);
  VEC_EACH (parameter, parser->declarations.parameters) {
    const char *value = given_value(parser, parameter);
    hash = hash_combine(hash, hash_bytes(value, strlen(value), 0));
  }
  Buffer *iri = &parser->scratch;
  iri->length = 0;
  buffer_add_string(iri, NS_WEIR "instance:");
  for (size_t i = 0; i < name.length; i++) {
    unsigned char byte = (unsigned char)name.text[i];
    buffer_add_char(iri, (char)(char_is_letter(byte) || char_is_digit(byte) ? byte : '-'));
  }
  buffer_printf(iri, ":%016" PRIx64, hash);
  return parser_iri(parser, buffer_string(iri));
}

void parser_check_arguments(Parser *parser) {
  const Declarations *declared = &parser->declarations;
  VEC_EACH (offset, declared->ignored)
    parser_warn(parser, *offset,
                "this @param declares nothing: after the name comes one of iri, stream, graph, "
                "number, integer, boolean, duration, time, string and term");
  for (size_t i = 0; i < parser->source->parameter_count; i++) {
    const char *name = parser->source->parameters[i].name;
    if (!declarations_find(declared, name, strlen(name)))
      refuse_unknown(parser, name);
  }
  VEC_EACH (parameter, declared->parameters)
    if (!given_value(parser, parameter))
      parser_refuse(parser, parameter->offset, WEIR_BAD_INPUT,
                    "parameter '%s' (%s) is missing: it has no default, so set it", parameter->name,
                    parameter_type_name(parameter->type));
  if (!declared->parameters.count && !declared->inputs.count && !declared->outputs.count &&
      !declared->summary)
    return;
  VEC_EACH (parameter, declared->parameters) {
    parser->scratch.length = 0;
    buffer_printf(&parser->scratch, "%s=%s", parameter->name, given_value(parser, parameter));
    VEC_PUSH(parser->script->settings,
             arena_text(&parser->script->arena, parser->scratch.bytes, parser->scratch.length));
  }
  parser->values = ARENA_ARRAY(&parser->script->arena, Term, declared->parameters.count);
  parser->instance = parser->script->instance = make_instance(parser);
  Slice name = parser_source_name(parser->source);
  parser->script->set_name = arena_text(&parser->script->arena, name.text, name.length);
}

static bool is_one_token(const Parser *parser, TokenKind kind) {
  return parser->token.kind == kind && !parser->token.start &&
         parser->token.end == parser->text.length;
}

static Term read_iri(Parser *parser) {
  Slice value = parser->text;
  if (is_one_token(parser, TOKEN_IRI))
    return parse_iri(parser);
  const char *colon = memchr(value.text, ':', value.length);
  Slice prefix = {value.text, colon ? (size_t)(colon - value.text) : 0};
  bool has_prefix = colon && parser_namespace(parser, prefix) && strncmp(colon, "://", 3) != 0;
  if (has_prefix && is_one_token(parser, TOKEN_PREFIXED_NAME))
    return parse_iri(parser);
  if (!iri_has_valid_characters(value.text, value.length))
    PARSER_FAIL(parser, 0, "an IRI holds no space or any of <>\"{}|^`\\");
  Buffer *iri = &parser->scratch;
  iri->length = 0;
  if (strncmp(value.text, instance_name, strlen(instance_name)) == 0)
    buffer_printf(iri, "%s%s", term_entry(parser->instance)->text,
                  value.text + strlen(instance_name));
  else if (has_prefix)
    buffer_printf(iri, "%s%s", parser_namespace(parser, prefix), colon + 1);
  else if (iri_is_absolute(value.text, value.length))
    buffer_add(iri, value.text, value.length);
  else
    PARSER_FAIL(parser, 0, "expected an absolute IRI, a prefixed name, or an IRI in <>");
  return parser_iri(parser, buffer_string(iri));
}

static Term read_duration(Parser *parser) {
  WeirDuration duration = 0;
  const char *cause = duration_parse(parser->text.text, parser->text.length, &duration);
  if (cause)
    PARSER_FAIL(parser, 0, "%s", cause);
  return dict_seconds(parser->dict, duration);
}

static Term read_time(Parser *parser) {
  WeirTime time = 0;
  const char *cause = time_parse(parser->text.text, parser->text.length, 0, &time);
  if (cause)
    PARSER_FAIL(parser, 0, "%s", cause);
  return dict_date_time(parser->dict, time);
}

static Term read_constant(Parser *parser, bool is_typed_right, const char *expected) {
  Term term = is_typed_right ? parse_constant(parser) : 0;
  if (!term || parser->previous_end != parser->text.length)
    PARSER_FAIL(parser, 0, "expected %s", expected);
  return term;
}

static Term read_value(Parser *parser, ParameterType type, bool is_default) {
  Slice value = parser->text;
  Token token = parser->token;
  bool is_boolean = parser_at(parser, "true") || parser_at(parser, "false");
  switch (type) {
  case PARAMETER_NUMBER:
    return read_constant(parser, token.kind == TOKEN_NUMBER, "a number");
  case PARAMETER_INTEGER:
    return read_constant(parser, token.kind == TOKEN_NUMBER && token.datatype == TYPE_INTEGER,
                         "a whole number");
  case PARAMETER_BOOLEAN:
    return read_constant(parser, is_boolean, "true or false");
  case PARAMETER_DURATION:
    return read_duration(parser);
  case PARAMETER_TIME:
    return read_time(parser);
  case PARAMETER_STRING:
    return is_default && token.kind == TOKEN_STRING
               ? read_constant(parser, true, "one string")
               : dict_literal(parser->dict, value.text, value.length, TYPE_STRING);
  case PARAMETER_TERM:
    if (is_boolean || token.kind == TOKEN_STRING || token.kind == TOKEN_NUMBER)
      return read_constant(parser, true, "one RDF term");
    if (token.kind == TOKEN_WORD)
      PARSER_FAIL(parser, 0, "expected an IRI or a literal; a string goes in quotes");
    return read_iri(parser);
  default:
    return read_iri(parser);
  }
}

static Term value_of(Parser *parser, const ParameterDeclaration *parameter) {
  Term *known = &parser->values[parameter - parser->declarations.parameters.items];
  if (*known)
    return *known;
  Slice text = parser->text;
  Token token = parser->token;
  size_t previous_end = parser->previous_end;
  const char *value = given_value(parser, parameter);
  parser->text = slice_of(value);
  if (utf8_valid_length(value, parser->text.length) != parser->text.length)
    parser_refuse(parser, parameter->offset, WEIR_BAD_INPUT, "parameter '%s' is not UTF-8",
                  parameter->name);
  parser->reading = parameter;
  parser_seek(parser, 0);
  *known =
      parser_keep(parser, read_value(parser, parameter->type, value == parameter->default_value));
  parser->reading = NULL;
  parser->text = text;
  parser->token = token;
  parser->previous_end = previous_end;
  return *known;
}

Term parser_argument(Parser *parser, Slice variable) {
  if (slice_is(variable, instance_name))
    return parser->instance;
  const ParameterDeclaration *parameter =
      declarations_find(&parser->declarations, variable.text + 1, variable.length - 1);
  return parameter ? value_of(parser, parameter) : 0;
}

void parser_finish_arguments(Parser *parser) {
  VEC_EACH (parameter, parser->declarations.parameters)
    value_of(parser, parameter);
  VEC_EACH (port, parser->declarations.outputs) {
    const ParameterDeclaration *parameter =
        port->name[0] == '$'
            ? declarations_find(&parser->declarations, port->name + 1, strlen(port->name + 1))
            : NULL;
    if (!parameter || parameter->type != PARAMETER_STREAM)
      continue;
    const char *name = arena_text(&parser->script->arena, parameter->name, strlen(parameter->name));
    VEC_PUSH(parser->script->outputs, (ScriptOutput){name, value_of(parser, parameter)});
  }
}
