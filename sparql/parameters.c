#include "sparql/parameters.h"

#include <stdlib.h>

#include "base/error.h"
#include "rdf/chars.h"
#include "sparql/parse/lexer.h"

static const char *const type_names[PARAMETER_TYPE_COUNT] = {
    "iri", "stream", "graph", "number", "integer", "boolean", "duration", "time", "string", "term"};

const char *parameter_type_name(ParameterType type) {
  return type_names[type];
}

const ParameterDeclaration *declarations_find(const Declarations *declarations, const char *name,
                                              size_t length) {
  VEC_EACH (each, declarations->parameters)
    if (slice_is((Slice){name, length}, each->name))
      return each;
  return NULL;
}

typedef struct {
  Declarations *out;
  Slice text;
  Buffer summary;
  WeirStatus status;
  WeirError *error;
  const char *file;
} Reading;

static void refuse(Reading *reading, const char *place, const char *cause, Slice name) {
  reading->status = error_set(reading->error, WEIR_BAD_SYNTAX, "parameter '%.*s' %s",
                              slice_shown(name), name.text, cause);
  error_locate(reading->error, reading->file, reading->text.text, reading->text.length,
               (size_t)(place - reading->text.text));
}

static const char *keep(Reading *reading, Slice slice) {
  return arena_text(&reading->out->arena, slice.text, slice.length);
}

static bool has_sigil(Slice word) {
  return word.length && (word.text[0] == '$' || word.text[0] == '?');
}

/* Takes the word that leads `rest`, which an '=' ends too. */
static Slice take_name(Slice *rest) {
  Slice ahead = *rest;
  Slice word = slice_take_word(&ahead);
  const char *equals = memchr(word.text, '=', word.length);
  word.length = equals && word.text[0] != '<' ? (size_t)(equals - word.text) : word.length;
  *rest = slice_trim(slice_after(*rest, word.length));
  return word;
}

/* Takes "= value" if that leads `rest`. A quoted value may hold spaces. */
static const char *take_default(Reading *reading, Slice *rest) {
  if (!rest->length || rest->text[0] != '=')
    return NULL;
  *rest = slice_trim(slice_after(*rest, 1));
  Token first = lexer_read_token(*rest, 0);
  size_t length = first.kind == TOKEN_STRING ? first.end : 0;
  while (length < rest->length && !char_is_space((unsigned char)rest->text[length]))
    length++;
  const char *value = keep(reading, (Slice){rest->text, length});
  *rest = slice_trim(slice_after(*rest, length));
  return value;
}

static void declare(Reading *reading, Slice name, ParameterType type, const char *default_value,
                    Slice description) {
  if (!name.length || lexer_variable_end(name, 0) != name.length)
    refuse(reading, name.text, "does not have the name of a variable", name);
  else if (slice_is(name, "instance"))
    refuse(reading, name.text, "is predeclared", name);
  else if (declarations_find(reading->out, name.text, name.length))
    refuse(reading, name.text, "is declared twice", name);
  else if (reading->out->parameters.count == PARAMETERS_MAX)
    refuse(reading, name.text, "is past the limit of 200 parameters", name);
  else
    VEC_PUSH(reading->out->parameters,
             (ParameterDeclaration){keep(reading, name), type, default_value,
                                    keep(reading, description),
                                    (size_t)(name.text - reading->text.text)});
}

static void read_parameter(Reading *reading, Slice rest) {
  Slice name = take_name(&rest);
  Slice type_name = take_name(&rest);
  for (ParameterType type = 0; type < PARAMETER_TYPE_COUNT; type++)
    if (slice_is_keyword(type_name, type_names[type])) {
      const char *default_value = take_default(reading, &rest);
      declare(reading, slice_after(name, has_sigil(name)), type, default_value, rest);
      return;
    }
  VEC_PUSH(reading->out->ignored, (size_t)(name.text - reading->text.text));
}

static PortDeclaration read_port(Reading *reading, Slice rest) {
  Slice name = take_name(&rest);
  const char *default_value = take_default(reading, &rest);
  if (name.length && name.text[0] == '$' && !slice_is(name, "$instance") &&
      (default_value || !declarations_find(reading->out, name.text + 1, name.length - 1)))
    declare(reading, slice_after(name, 1), PARAMETER_STREAM, default_value, rest);
  return (PortDeclaration){keep(reading, name), keep(reading, rest)};
}

static void read_parameters(void *data, Slice tag, Slice rest) {
  Reading *reading = data;
  if (reading->status == WEIR_OK && slice_is(tag, "@param"))
    read_parameter(reading, rest);
}

static void read_others(void *data, Slice tag, Slice rest) {
  Reading *reading = data;
  if (reading->status != WEIR_OK)
    return;
  if (slice_is(tag, "@input")) {
    VEC_PUSH(reading->out->inputs, read_port(reading, rest));
  } else if (slice_is(tag, "@output")) {
    VEC_PUSH(reading->out->outputs, read_port(reading, rest));
  } else if (slice_is(tag, "@summary")) {
    buffer_add_string(&reading->summary, reading->summary.length ? " " : "");
    buffer_add(&reading->summary, rest.text, rest.length);
  }
}

static int compare_offsets(const void *left, const void *right) {
  size_t a = ((const ParameterDeclaration *)left)->offset;
  size_t b = ((const ParameterDeclaration *)right)->offset;
  return (a > b) - (a < b);
}

WeirStatus declarations_read(const WeirSource *source, Declarations *out, WeirError *error) {
  *out = (Declarations){0};
  Reading reading = {.out = out,
                     .text = lexer_without_mark((Slice){source->text, source->length}),
                     .error = error,
                     .file = source->file};
  lexer_each_annotation(reading.text, read_parameters, &reading);
  lexer_each_annotation(reading.text, read_others, &reading);
  if (out->parameters.count)
    qsort(out->parameters.items, out->parameters.count, sizeof *out->parameters.items,
          compare_offsets);
  if (reading.summary.length)
    out->summary = arena_text(&out->arena, reading.summary.bytes, reading.summary.length);
  buffer_free(&reading.summary);
  return reading.status;
}

void declarations_free(Declarations *declarations) {
  VEC_FREE(declarations->parameters);
  VEC_FREE(declarations->inputs);
  VEC_FREE(declarations->outputs);
  VEC_FREE(declarations->ignored);
  arena_free(&declarations->arena);
}
