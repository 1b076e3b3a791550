#include "server/command.h"

#include <stdlib.h>
#include <strings.h>

#include "base/hash.h"
#include "connect/event_reader.h"
#include "rdf/batch.h"
#include "rdf/chars.h"
#include "rdf/decoder.h"
#include "rdf/iri.h"
#include "rdf/vocab.h"
#include "server/entry.h"
#include "server/parts.h"
#include "server/small_text.h"
#include "sparql/parser.h"

enum { IRI_PARAMETER_BYTES_MAX = 2048, WARNINGS_BYTES_MAX = 2048 };

void command_free(Command *command) {
  mem_free(command->agent);
  mem_free(command->acts_as);
  mem_free(command->target);
  mem_free(command->clock);
  mem_free(command->id);
  mem_free(command->source);
  mem_free(command->base);
  form_free(&command->dataset);
  form_free(&command->parameters);
  buffer_free(&command->text);
  VEC_EACH (document, command->documents) {
    mem_free(document->name);
    mem_free(document->base);
    mem_free(document->failure);
    buffer_free(&document->text);
  }
  VEC_FREE(command->documents);
}

void command_from_source(Command *command, const WeirSource *source) {
  const char *slash = strrchr(source->file, '/');
  const char *name = slash ? slash + 1 : source->file;
  const char *dot = strrchr(name, '.');
  *command = (Command){.kind = COMMAND_REGISTER,
                       .target = source->name         ? mem_string(source->name)
                                 : dot && dot != name ? mem_text(name, (size_t)(dot - name))
                                                      : mem_string(name),
                       .source = mem_string(source->file),
                       .base = mem_string(source->base),
                       .mode = source->mode};
  if (source->copy > 1) {
    Buffer numbered = {0};
    buffer_printf(&numbered, "%s-%u", command->target, source->copy);
    mem_free(command->target);
    command->target = numbered.bytes;
  }
  buffer_add(&command->text, source->text, source->length);
  for (size_t i = 0; i < source->parameter_count; i++)
    form_add(&command->parameters, source->parameters[i].name, source->parameters[i].value);
}

const char *const table_parameters[] = {"date-order", "decimal", "time-column", "sensor", NULL};

static void keep_warning(void *data, const WeirError *warning) {
  Buffer *warnings = data;
  if (warnings->length < WARNINGS_BYTES_MAX)
    buffer_printf(warnings, "%sline %u: %s", warnings->length ? "\n" : "", warning->line,
                  warning->message);
}

static bool read_table_options(const Command *command, TableOptions *tables, Problem *problem) {
  const Form *given = &command->parameters;
  const char *order = form_get(given, "date-order");
  const char *decimal = form_get(given, "decimal");
  const char *refusal = order ? date_order_take(&tables->spelling.dates, order) : NULL;
  if (refusal)
    return problem_set(problem, HTTP_BAD_REQUEST, "date-order: %s", refusal);
  refusal = decimal ? decimal_take(&tables->spelling.decimal, decimal) : NULL;
  if (refusal)
    return problem_set(problem, HTTP_BAD_REQUEST, "decimal: %s", refusal);
  if (form_get(given, "time-column"))
    tables->time_column = form_get(given, "time-column");
  if (form_get(given, "sensor"))
    tables->sensor = form_get(given, "sensor");
  const char *sensor = form_get(given, PARAMETER_DEFAULT_SENSOR);
  const char *old_lines = form_get(given, PARAMETER_OLD_LINES);
  tables->default_sensor = sensor ? sensor : command->target;
  tables->old_lines = old_lines ? (unsigned)strtoul(old_lines, NULL, 10) : 0;
  tables->is_expected = form_get(given, PARAMETER_TABLE);
  return true;
}

static void drop_old_events(WeirBatch *batch, const char *marks) {
  size_t kept = 0;
  VEC_EACH (item, batch->items) {
    if (*marks != '1' || item->error)
      batch->items.items[kept++] = *item;
    marks += *marks != '\0';
  }
  batch->items.count = kept;
}

static bool prepare_events(const Command *command, const ServerOptions *options, Prepared *prepared,
                           Problem *problem) {
  WeirReaderOptions settings = options->reader;
  settings.syntax = command->syntax;
  settings.name = command->source;
  settings.base = command->base;
  settings.scope = command->scope;
  TableOptions tables = options->tables;
  tables.on_warning = keep_warning;
  tables.data = &prepared->warnings;
  if (!read_table_options(command, &tables, problem))
    return false;
  bool has_rows = false;
  const char *text = command->text.length ? command->text.bytes : "";
  size_t length = command->text.length;
  Decoder decoder = {0};
  const char *refusal = decoder_convert(&decoder, &text, &length, true);
  if (!refusal) {
    if (settings.syntax == WEIR_SYNTAX_GUESS)
      settings.syntax = syntax_of_text(text, length);
    EventReader *reader = event_reader_new(&settings, &tables);
    event_reader_push(reader, text, length);
    event_reader_end(reader);
    prepared->batch = event_reader_take(reader);
    has_rows = event_reader_has_rows(reader);
    event_reader_free(reader);
  }
  decoder_free(&decoder);
  if (refusal)
    return problem_set(problem, HTTP_BAD_REQUEST, "%s", refusal);
  /* RDF is taken whole or not at all. A logger's file cannot be sent again without its bad row. */
  const WeirBatch *batch = prepared->batch;
  if (batch && batch->errors.count && (!has_rows || batch->errors.count == batch->items.count)) {
    problem->error = batch->errors.items[0];
    return problem_check(problem, problem->error.status);
  }
  const char *marks = form_get(&command->parameters, PARAMETER_OLD_EVENTS);
  if (batch && marks)
    drop_old_events(prepared->batch, marks);
  if (command->id)
    prepared->content = digest_of(command->text.bytes, command->text.length);
  return true;
}

WeirStatus command_read(const Command *command, const Document *document, Dict *dict, QuadSink sink,
                        void *data, WeirError *error) {
  LoadOptions options = {
      .syntax = document->syntax,
      .name = document->name,
      .base = document->base,
      .scope = hash_combine(command->scope, (uint64_t)(document - command->documents.items)),
      .dict = dict,
      .sink = sink,
      .data = data};
  return load_text(document->text.length ? document->text.bytes : "", document->text.length,
                   &options, error);
}

static WeirStatus keep_quad(void *data, const Quad *quad) {
  Prepared *prepared = data;
  VEC_PUSH(prepared->quads, *quad);
  return WEIR_OK;
}

static bool prepare_graph(const Command *command, Prepared *prepared, Problem *problem) {
  prepared->terms = dict_new_private();
  VEC_EACH (document, command->documents)
    if (!problem_check(problem, command_read(command, document, prepared->terms, keep_quad,
                                             prepared, &problem->error)))
      return false;
  Term graph = command->target && command->target[0]
                   ? dict_iri_string(prepared->terms, command->target)
                   : TERM_DEFAULT_GRAPH;
  VEC_EACH (quad, prepared->quads) {
    if (!quad->g || quad->g == TERM_DEFAULT_GRAPH)
      quad->g = graph;
    else if (command->target && quad->g != graph)
      return problem_set(problem, HTTP_BAD_REQUEST,
                         "the body names another graph than the request does; "
                         "POST a dataset to /store with no graph");
  }
  return true;
}

bool command_prepare(const Command *command, const ServerOptions *options, Prepared *prepared,
                     Problem *problem) {
  if (command->kind == COMMAND_EVENTS)
    return prepare_events(command, options, prepared, problem);
  if (command->kind == COMMAND_LINK_MESSAGE)
    return link_message_check(&command->text, problem);
  if (command->kind == COMMAND_FEED) {
    prepared->lent = prepared->batch = feed_read(command);
    prepared->count = prepared->batch ? weir_batch_count(prepared->batch) : 0;
    return prepared->batch || problem_set(problem, HTTP_BAD_REQUEST, "the events are malformed");
  }
  if (command->kind == COMMAND_GRAPH_ADD || command->kind == COMMAND_GRAPH_REPLACE)
    return prepare_graph(command, prepared, problem);
  return true;
}

void prepared_free(Prepared *prepared) {
  buffer_free(&prepared->warnings);
  if (prepared->batch)
    weir_batch_free(prepared->batch);
  if (prepared->terms)
    dict_free(prepared->terms);
  VEC_FREE(prepared->quads);
  *prepared = (Prepared){0};
}

bool form_take_settings(const Form *query, Form *parameters, Problem *problem) {
  VEC_EACH (field, *query) {
    if (strcmp(field->name, "set") != 0)
      continue;
    const char *equals = strchr(field->value, '=');
    if (!equals || equals == field->value)
      return problem_set(problem, HTTP_BAD_REQUEST, "expected set=NAME=VALUE");
    VEC_PUSH(*parameters, (Field){mem_text(field->value, (size_t)(equals - field->value)),
                                  mem_string(equals + 1)});
  }
  return true;
}

bool command_parse(const Command *command, const ServerOptions *options, Dict *dict, Script **out,
                   Problem *problem) {
  VEC(WeirParameter) parameters = {0};
  VEC_EACH (field, command->parameters)
    VEC_PUSH(parameters, (WeirParameter){field->name, field->value});
  bool is_set = command->kind == COMMAND_REGISTER;
  bool is_update = command->kind == COMMAND_UPDATE;
  WeirSource source = {.file = command->source,
                       .name = is_set ? command->target : NULL,
                       .base = command->base,
                       .text = command->text.length ? command->text.bytes : "",
                       .length = command->text.length,
                       .mode = command->mode,
                       .parameters = parameters.items,
                       .parameter_count = parameters.count};
  /* A set's blank nodes follow from its name, so that an unchanged set-up reads as unchanged. */
  ParseOptions settings = {.grammar = is_update ? GRAMMAR_UPDATE : GRAMMAR_SCRIPT,
                           .dict = dict,
                           .allow_unknown_functions = is_update,
                           .stands = !is_update,
                           .only_reports = command->kind == COMMAND_SUBSCRIBE,
                           .instans = !is_update && options->engine.instans,
                           .scope = is_set ? hash_bytes(command->target, strlen(command->target), 0)
                                           : command->scope};
  bool is_small = !is_update && language_of(&source) != LANGUAGE_SPARQL;
  LanguageContext context = small_context(command);
  WeirStatus status = is_small ? small_parse(&source, &context, &settings, out, &problem->error)
                               : script_parse(&source, &settings, out, &problem->error);
  language_context_free(&context);
  VEC_FREE(parameters);
  return problem_check(problem, status);
}

static bool graphs_named(const Form *dataset, const char *name, Script *script, Dict *dict,
                         Term **graphs, size_t *count, Problem *problem) {
  *graphs = ARENA_ARRAY(&script->arena, Term, dataset->count);
  VEC_EACH (field, *dataset) {
    if (strcmp(field->name, name) != 0)
      continue;
    char *iri = iri_parameter(name, field->value, script->base, problem);
    if (!iri)
      return false;
    Term graph = dict_iri_string(dict, iri);
    mem_free(iri);
    size_t place = 0;
    while (place < *count && (*graphs)[place] != graph)
      place++;
    (*graphs)[place] = graph;
    *count += place == *count;
    VEC_PUSH(script->constants, graph);
  }
  return true;
}

bool dataset_apply(const Form *dataset, Script *script, Dict *dict, Problem *problem) {
  if (!form_get(dataset, DATASET_DEFAULT) && !form_get(dataset, DATASET_NAMED))
    return true;
  Dataset given = {.has_default = true, .has_named = true};
  if (!graphs_named(dataset, DATASET_DEFAULT, script, dict, &given.defaults, &given.default_count,
                    problem) ||
      !graphs_named(dataset, DATASET_NAMED, script, dict, &given.named, &given.named_count,
                    problem))
    return false;
  VEC_EACH (each, script->statements) {
    Dataset *own = &(*each)->dataset;
    given.streams = own->streams;
    given.stream_count = own->stream_count;
    *own = given;
  }
  return true;
}

char *iri_parameter(const char *name, const char *value, const char *base, Problem *problem) {
  size_t length = strlen(value);
  if (length >= 2 && value[0] == '<' && value[length - 1] == '>') {
    value++;
    length -= 2;
  }
  if (length > IRI_PARAMETER_BYTES_MAX) {
    problem_set(problem, HTTP_BAD_REQUEST, "%s is longer than %d bytes", name,
                IRI_PARAMETER_BYTES_MAX);
    return NULL;
  }
  if (length && value[0] == ':') {
    problem_set(problem, HTTP_BAD_REQUEST,
                "%s has a prefix that the server cannot know: give the whole IRI", name);
    return NULL;
  }
  if (!length || !iri_has_valid_characters(value, length) ||
      utf8_valid_length(value, length) != length) {
    problem_set(problem, HTTP_BAD_REQUEST, "%s is not an IRI: '%.*s'", name, (int)length, value);
    return NULL;
  }
  Buffer iri = {0};
  if (starts_with(value, "weir:"))
    buffer_printf(&iri, NS_WEIR "%.*s", (int)(length - strlen("weir:")), value + strlen("weir:"));
  else
    iri_resolve(&iri, base, value, length);
  buffer_string(&iri);
  return iri.bytes;
}

static const char *const mode_names[] = {
    [WEIR_MODE_DEFAULT] = "default", [WEIR_PER_EVENT] = "event", [WEIR_RSTREAM] = "rstream",
    [WEIR_ISTREAM] = "istream",      [WEIR_DSTREAM] = "dstream", [WEIR_CHANGES] = "changes"};

const char *mode_name(WeirMode mode) {
  return mode_names[mode];
}

bool mode_parse(const char *name, WeirMode *mode, Problem *problem) {
  *mode = WEIR_MODE_DEFAULT;
  if (!name)
    return true;
  for (*mode = WEIR_RSTREAM; *mode <= WEIR_CHANGES; (*mode)++)
    if (strcasecmp(name, mode_names[*mode]) == 0)
      return true;
  return problem_set(problem, HTTP_BAD_REQUEST,
                     "the mode is one of changes, istream, dstream and rstream, not '%s'", name);
}
