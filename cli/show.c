#include "cli/show.h"

#include "base/buffer.h"
#include "cli/messages.h"
#include "rdf/vocab.h"
#include "sparql/instances.h"
#include "sparql/parameters.h"
#include "sparql/parser.h"
#include "sparql/scope.h"

/* The prefixes are for the printers. */
static const char rule[] =
    "# @input $stream\n"
    "PREFIX rdf: <" NS_RDF "> PREFIX xsd: <" NS_XSD "> PREFIX prov: <" NS_PROV ">\n"
    "CONSTRUCT { GRAPH ?event { ?s ?p ?o } }\n"
    "WHERE { STREAM $stream { GRAPH ?event { ?s ?p ?o } } }\n";

typedef VEC(Script *) Scripts;

/* Does nothing if the stream is shown already. */
static void show(Shows *shows, Sources *sources, const char *name, const char *stream) {
  Buffer text = {0};
  buffer_printf(&text, "<%s>", stream);
  WeirParameter parameter = {"stream", arena_text(&shows->arena, text.bytes, text.length)};
  buffer_free(&text);
  VEC_EACH (source, *sources)
    if (strcmp(source->text, rule) == 0 && strcmp(source->parameters->value, parameter.value) == 0)
      return;
  WeirSource source = {.file = mem_string("--show"),
                       .name = arena_text(&shows->arena, name, strlen(name)),
                       .text = mem_string(rule),
                       .length = strlen(rule),
                       .parameters = arena_copy(&shows->arena, &parameter, sizeof parameter),
                       .parameter_count = 1};
  VEC_PUSH(*sources, source);
}

static bool op_reads(const Op *op, void *stream) {
  return op->kind == OP_STREAM &&
         (atom_is_variable(op->source.stream) || op->source.stream.term == *(const Term *)stream);
}

static bool is_read(const Scripts *scripts, Term stream) {
  VEC_EACH (script, *scripts) {
    VEC_EACH (statement, (*script)->statements)
      if ((*statement)->where && op_any_local((*statement)->where, op_reads, &stream))
        return true;
  }
  return false;
}

static bool declares_outputs(const Sources *sources) {
  bool declares = false;
  for (size_t i = 0; i < sources->count && !declares; i++) {
    Declarations declarations;
    WeirError ignored;
    declares = declarations_read(&sources->items[i], &declarations, &ignored) == WEIR_OK &&
               declarations.outputs.count;
    declarations_free(&declarations);
  }
  return declares;
}

/* False if a source is refused. Registering it will tell why. */
static bool parse_all(const Sources *sources, Dict *dict, Scripts *scripts) {
  ParseOptions options = {.dict = dict, .allow_unknown_functions = true, .instans = true};
  WeirError ignored;
  VEC_EACH (source, *sources) {
    Script *script = NULL;
    if (script_parse(source, &options, &script, &ignored) != WEIR_OK)
      return false;
    VEC_PUSH(*scripts, script);
  }
  return instances_number(scripts->items, scripts->count, &ignored) == WEIR_OK;
}

static void show_loose_outputs(Shows *shows, Sources *sources) {
  Dict *dict = dict_new_private();
  Scripts scripts = {0};
  bool is_parsed = parse_all(sources, dict, &scripts);
  for (size_t i = 0; is_parsed && i < scripts.count; i++) {
    VEC_EACH (output, scripts.items[i]->outputs) {
      if (is_read(&scripts, output->stream))
        continue;
      Buffer name = {0};
      buffer_printf(&name, "%s.%s", scripts.items[i]->set_name, output->name);
      show(shows, sources, buffer_string(&name), term_entry(output->stream)->text);
      buffer_free(&name);
    }
  }
  VEC_EACH (script, scripts)
    script_free(*script);
  VEC_FREE(scripts);
  dict_free(dict);
}

bool shows_add(Shows *shows, const Setup *setup, Sources *sources) {
  if (setup->shows_outputs && declares_outputs(sources))
    show_loose_outputs(shows, sources);
  const char *refusal = NULL;
  for (size_t i = 0; i < setup->shown.count && !refusal; i++) {
    char *stream = iri_argument(setup->shown.items[i], strlen(setup->shown.items[i]));
    refusal = iri_argument_refusal(stream);
    if (refusal)
      complain("--show '%s': %s", setup->shown.items[i], refusal);
    else
      show(shows, sources, stream, stream);
    mem_free(stream);
  }
  return !refusal;
}

void shows_free(Shows *shows) {
  arena_free(&shows->arena);
}
