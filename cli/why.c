/* weir why: where something came from, or what depended on it, from files or a database. */
#include "engine/provenance/why.h"

#include "cli/commands.h"
#include "cli/database_options.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/stored.h"
#include "connect/graphviz.h"
#include "engine/provenance/provenance.h"
#include "rdf/calendar.h"
#include "rdf/vocab.h"

typedef struct {
  Strings operands, files;
  const char *database, *format, *output;
  WhyQuestion question;
} Settings;

static const char *take_time(void *time, const char *value) {
  return time_parse(value, strlen(value), 0, time);
}

static const Option options[] = {
    {"--provenance", "FILE", "read provenance from a file, such as 'weir run' writes", option_list,
     offsetof(Settings, files), 'p'},
    {"--db", "DIR", "read it from this database, which a server may have open", option_database,
     offsetof(Settings, database), 0},
    {"--at", "TIME", "as things were at this time", take_time, offsetof(Settings, question.at), 0},
    {"--forward", NULL, "list what depended on it", option_flag,
     offsetof(Settings, question.is_forward), 0},
    {"--from", "TIME", "with --forward, on its events from this time", take_time,
     offsetof(Settings, question.from), 0},
    {"--to", "TIME", "and before this one", take_time, offsetof(Settings, question.to), 0},
    {"--format", "FORMAT", "text, svg, png, dot, or a syntax such as turtle or trig", option_text,
     offsetof(Settings, format), 'f'},
    {"--output", "FILE", "write to a file, in the format of its extension", option_text,
     offsetof(Settings, output), 'o'},
    {0}};

typedef enum { AS_RDF = -1, AS_TEXT, AS_TREE, AS_TXT, AS_DOT, AS_SVG, AS_PNG } Shape;

static Shape shape_of(const char *format) {
  return (Shape)option_choice(format,
                              (const char *[]){"text", "tree", "txt", "dot", "svg", "png", NULL});
}

static bool check_settings(Settings *settings) {
  const WhyQuestion *question = &settings->question;
  const char *extension = settings->output ? strrchr(settings->output, '.') : NULL;
  if (!settings->format)
    settings->format = extension ? extension + 1 : "text";
  for (size_t i = 1; i < settings->operands.count; i++)
    VEC_PUSH(settings->files, settings->operands.items[i]);
  if (!settings->operands.count)
    complain("there is nothing to explain: give an IRI; 'weir why --help' has examples");
  else if (!settings->files.count && !settings->database)
    complain("give the provenance to read, with --provenance FILE or --db DIR; 'weir run' writes "
             "either");
  else if (shape_of(settings->format) == AS_RDF &&
           !graph_format_find(settings->format, strlen(settings->format), &(GraphFormat){0}))
    complain("there is no format '%s': expected text, svg, png, dot, turtle, trig, ntriples, "
             "nquads, rdfxml or jsonld",
             settings->format);
  else if (why_refusal(question))
    complain("%s", why_refusal(question));
  else
    return true;
  return false;
}

typedef struct {
  VEC(Quad) quads;
  Term account; /* of triples in no named graph */
} Loading;

static WeirStatus collect(void *data, const Quad *quad) {
  Loading *loading = data;
  VEC_PUSH(loading->quads, *quad);
  if (!quad->g || quad->g == TERM_DEFAULT_GRAPH)
    VEC_LAST(loading->quads).g = loading->account;
  return WEIR_OK;
}

static bool load(const Settings *settings, Dict *dict, Store *store) {
  const Strings *files = &settings->files;
  Loading loading = {.account = dict_iri_string(dict, NS_WEIR "anonymousAccount")};
#ifdef HAVE_SERVER
  if (settings->database && !stored_provenance(settings->database, dict, collect, &loading))
    return false;
#endif
  WeirError error;
  WeirStatus status = WEIR_OK;
  for (size_t i = 0; status == WEIR_OK && i < files->count; i++)
    status = load_file(files->items[i],
                       &(LoadOptions){.scope = i, .dict = dict, .sink = collect, .data = &loading},
                       &error);
  if (status == WEIR_OK)
    store_insert_all(store, loading.quads.items, loading.quads.count);
  else
    print_error(&error);
  VEC_FREE(loading.quads);
  return status == WEIR_OK;
}

typedef struct {
  GraphWriter *writer;
  WeirError *error;
} Writing;

static WeirStatus write_quad_to(void *data, const Quad *quad) {
  const Writing *writing = data;
  return graph_writer_add(writing->writer, quad, writing->error);
}

static WeirStatus render(Why *why, const char *name, Buffer *out, WeirError *error) {
  Shape shape = shape_of(name);
  WeirStatus status = WEIR_OK;
  GraphFormat format;
  if (shape == AS_RDF && graph_format_find(name, strlen(name), &format)) {
    Writing writing = {graph_writer_new(format, out), error};
    provenance_offer_prefixes(writing.writer, NULL);
    status = why_write_quads(why, write_quad_to, &writing);
    graph_writer_finish(writing.writer);
    graph_writer_free(writing.writer);
  } else if (shape == AS_SVG || shape == AS_PNG) {
    Buffer dot = {0};
    why_write_dot(why, &dot);
    status = graphviz_draw(&dot, name, out, error);
    buffer_free(&dot);
  } else {
    (shape == AS_DOT ? why_write_dot : why_write_text)(why, out);
  }
  return status;
}

static int answer(const Settings *settings, Why *why) {
  Buffer text = {0};
  WeirError error;
  Output out;
  int status = STATUS_FAILED;
  if (render(why, settings->format, &text, &error) != WEIR_OK) {
    print_error(&error);
  } else if (output_open(&out, settings->output ? settings->output : "-")) {
    buffer_add(&out.text, text.bytes, text.length);
    status = output_close(&out, STATUS_OK);
  }
  buffer_free(&text);
  return status;
}

static int ask(Settings *settings) {
  const char *argument = settings->operands.items[0];
  char *iri = iri_argument(argument, strlen(argument));
  Dict *dict = dict_new_private();
  Store *store = store_new(NULL);
  int status = STATUS_REFUSED;
  settings->question.iri = iri;
  if (load(settings, dict, store)) {
    Why *why = why_ask(store, dict, &settings->question);
    if (!why)
      complain(
          "the provenance does not mention <%s>. Events and rows are in it only with --lineage",
          iri);
    status = why ? answer(settings, why) : STATUS_FAILED;
    why_free(why);
  }
  store_free(store);
  dict_free(dict);
  mem_free(iri);
  return status;
}

int command_why(int argc, char **argv) {
  Settings settings = {.question = {.at = WEIR_NEVER, .from = WEIR_NO_TIME, .to = WEIR_NEVER}};
  CommandLine line = {
      .usage = "[OPTION]... IRI [FILE]...",
      .about = "Shows the events, sensors, settings and statements that a result came from, as\n"
               "they were at the time. With --forward, lists what depended on a sensor.\n",
      .examples =
          "  weir run --lineage --provenance run.trig --query hot.rq readings.trig\n"
          "  weir why urn:weir:5f2c9a01b7e3:entity-42 run.trig\n"
          "  weir why http://example.org/alerts run.trig --output alerts.svg\n"
          "  weir why --forward http://example.org/sensor7 --from 2026-01-01T08:00:00Z run.trig\n",
      .groups = OPTION_GROUPS({options, &settings}),
      .take_operand = option_list,
      .operands = &settings.operands};
  int status = STATUS_REFUSED;
  if (options_parse(&line, argc, argv, &status) && check_settings(&settings))
    status = ask(&settings);
  VEC_FREE(settings.operands);
  VEC_FREE(settings.files);
  return status;
}
