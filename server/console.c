/* The console: its files, and /check, which finds the errors for its editor. */
#include "base/error.h"
#include "server/policy.h"
#include "server/reading.h"
#include "server/routes.h"
#include "server/server.h"
#include "server/small_sets.h"
#include "server/small_text.h"
#include "server/web_files.h"
#include "sparql/parser.h"

/* The editor makes its own style sheets, so those may be inline. No script may. */
#define CONSOLE_POLICY                                                                             \
  "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "                      \
  "img-src 'self' data:; connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"

static const char *type_of(const char *name) {
  static const char *const types[][2] = {{".html", "text/html"},
                                         {".js", "text/javascript"},
                                         {".css", "text/css"},
                                         {".svg", "image/svg+xml"}};
  for (size_t i = 0; i < COUNT_OF(types); i++)
    if (strstr(name, types[i][0]))
      return types[i][1];
  return "text/plain";
}

void handle_console(Request *request) {
  const char *name = route_rest(request)[0] ? route_rest(request) : "index.html";
  const WebFile *file = web_files;
  while (file->name && strcmp(file->name, name) != 0)
    file++;
  if (!file->name) {
    request_fail(request, HTTP_NOT_FOUND, "there is nothing at %s", request->path);
    return;
  }
  Buffer body = {0};
  buffer_add(&body, file->bytes, file->length);
  request_add_header(request, "Content-Security-Policy", CONSOLE_POLICY);
  request_answer(request, HTTP_OK, type_of(name), &body);
}

enum { REMARKS_MAX = 100 };

static void add_remark(Buffer *out, const WeirError *place, const char *message, bool is_warning) {
  json_add_separator(out);
  buffer_add_char(out, '{');
  json_add_text(out, "message", message);
  json_add_count(out, "line", place->line);
  json_add_count(out, "column", place->column);
  json_add_flag(out, "warning", is_warning);
  buffer_add_char(out, '}');
}

static void add_warnings(Buffer *out, const Script *script) {
  size_t count = 0;
  VEC_EACH (note, script->notes) {
    if (!note->is_warning || count++ >= REMARKS_MAX)
      continue;
    WeirError place = {0};
    error_locate(&place, script->file, script->text, script->length, note->offset);
    add_remark(out, &place, note->message, true);
  }
}

static void add_statement(Buffer *out, const Statement *statement) {
  bool is_table = statement->kind == STATEMENT_SELECT || statement->kind == STATEMENT_ASK;
  bool is_graph =
      statement->kind == STATEMENT_DESCRIBE ||
      (statement->kind == STATEMENT_RULE && !statement->inserts.count && !statement->deletes.count);
  json_add_separator(out);
  buffer_add_char(out, '{');
  json_add_flag(out, "writes", !is_table && !is_graph);
  json_add_flag(out, "graph", is_graph);
  buffer_add_char(out, '}');
}

/* The sets whose definitions the text may name, as pairs of name and text in `columns`. */
static bool gather_texts(Reading *reading, State *state) {
  const Buffer *body = &reading->request->body;
  KnownTexts texts = {0};
  if (language_of(&(WeirSource){.text = body->bytes, .length = body->length}) != LANGUAGE_SPARQL)
    small_list_texts(state, &(Command){.acts_as = (char *)reading_restricted(reading)}, &texts);
  VEC_EACH (text, texts) {
    VEC_PUSH(reading->columns, mem_string(text->source.file));
    VEC_PUSH(reading->columns, mem_string(text->source.text));
  }
  VEC_FREE(texts);
  return true;
}

static void add_small_warning(void *out, const WeirError *warning) {
  add_remark(out, warning, warning->message, true);
}

/* What the engine would warn of lies in the translation, and so has no place to be marked. */
static bool write_small_check(Reading *reading, const WeirSource *source,
                              const ParseOptions *options) {
  Buffer *out = &reading->out;
  LanguageContext context = {
      .warn = add_small_warning, .data = out, .is_served = true, .can_wait = true};
  char **texts = reading->columns.items;
  for (size_t i = 0; i < reading->columns.count; i += 2)
    VEC_PUSH(context.library, (KnownText){.source = {.file = texts[i],
                                                     .text = texts[i + 1],
                                                     .length = strlen(texts[i + 1])}});
  Script *script = NULL;
  WeirError error = {0};
  reading->offer = &json_offer;
  buffer_add_string(out, "{\"remarks\":[");
  if (small_parse(source, &context, options, &script, &error) != WEIR_OK)
    add_remark(out, &error, error.message, false);
  buffer_add_string(out, "],\"statements\":[],\"stands\":true}\n");
  script_free(script);
  language_context_free(&context);
  return true;
}

static bool write_check(Reading *reading) {
  const Buffer *body = &reading->request->body;
  Form settings = {0};
  if (!form_take_settings(&reading->request->query, &settings, &reading->problem)) {
    form_free(&settings);
    return false;
  }
  VEC(WeirParameter) parameters = {0};
  VEC_EACH (field, settings)
    VEC_PUSH(parameters, (WeirParameter){field->name, field->value});
  WeirSource source = {.file = "query",
                       .base = reading->subject,
                       .text = body->bytes,
                       .length = body->length,
                       .parameters = parameters.items,
                       .parameter_count = parameters.count};
  ParseOptions options = {.grammar = GRAMMAR_SCRIPT,
                          .dict = reading->dict,
                          .allow_unknown_functions = true,
                          .instans = reading->server->options->engine.instans};
  if (language_of(&source) != LANGUAGE_SPARQL) {
    bool is_written = write_small_check(reading, &source, &options);
    VEC_FREE(parameters);
    form_free(&settings);
    return is_written;
  }
  Script *script = NULL;
  WeirError error = {0};
  bool is_valid = script_parse(&source, &options, &script, &error) == WEIR_OK;
  Buffer *out = &reading->out;
  reading->offer = &json_offer;
  buffer_add_string(out, "{\"remarks\":[");
  if (is_valid)
    add_warnings(out, script);
  else
    add_remark(out, &error, error.message, false);
  buffer_add_string(out, "],\"statements\":[");
  for (size_t i = 0; is_valid && i < script->statements.count; i++)
    add_statement(out, script->statements.items[i]);
  buffer_add_string(out, "]}\n");
  script_free(script);
  VEC_FREE(parameters);
  form_free(&settings);
  return true;
}

void handle_check(Request *request) {
  static const ReadingKind kind = {gather_texts, write_check};
  if (!request_unpack(request))
    return;
  if (request->body.length > CONTROL_BYTES_MAX) {
    request_fail(request, HTTP_TOO_LARGE, "the text is longer than %d bytes", CONTROL_BYTES_MAX);
    return;
  }
  buffer_string(&request->body);
  Reading *reading = reading_new(request, &kind);
  reading->subject = request_base(request);
  reading_start(reading);
}
