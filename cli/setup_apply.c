#include "cli/setup.h"

#include "base/error.h"
#include "cli/messages.h"
#include "cli/show.h"
#include "cli/spelling.h"
#include "engine/embed.h"
#include "engine/provenance/provenance.h"
#include "rdf/iri.h"
#include "sparql/parser.h"

static void *find_mentioned(const void *script, const char *iri) {
  VEC_EACH (constant, ((const Script *)script)->constants)
    if (term_kind(*constant) == WEIR_IRI && strcmp(term_entry(*constant)->text, iri) == 0)
      return term_entry(*constant)->text;
  return NULL;
}

/* Sets `out` to the IRI that a statement mentions under this name, if one does. */
static WeirStatus resolve_graph(const Setup *setup, const Sources *sources, const char *name,
                                Buffer *out, WeirError *error) {
  ParseOptions options = {
      .dict = dict_new(), .functions = setup->engine.functions, .instans = setup->engine.instans};
  WeirStatus status = WEIR_OK;
  for (size_t i = 0; i < sources->count && status == WEIR_OK && !out->length; i++) {
    Script *script = NULL;
    status = script_parse(&sources->items[i], &options, &script, error);
    const char *iri = script ? spelling_find(script, name, find_mentioned, script) : NULL;
    buffer_add_string(out, iri ? iri : "");
    script_free(script);
  }
  dict_free(options.dict);
  return status;
}

static bool load_data(const Setup *setup, const Sources *sources, const char *argument,
                      DataLoader load, void *target) {
  NamedFile file = named_file_split(argument);
  Buffer resolved = {0};
  WeirError error;
  WeirStatus status = file.iri && !strstr(file.iri, "://")
                          ? resolve_graph(setup, sources, file.iri, &resolved, &error)
                          : WEIR_OK;
  const char *graph = resolved.length ? buffer_string(&resolved) : file.iri;
  const char *refusal = graph && !resolved.length ? iri_argument_refusal(graph) : NULL;
  if (status == WEIR_OK && refusal)
    complain("--data '%s': no statement mentions a graph of this name; %s", argument, refusal);
  else if (status == WEIR_OK)
    status = load(target, file.path, graph, &error);
  if (status != WEIR_OK)
    print_error(&error);
  buffer_free(&resolved);
  mem_free(file.iri);
  return status == WEIR_OK && !refusal;
}

static WeirStatus fetch_local(void *engine, const char *iri, QuadSink sink, void *sink_data,
                              WeirError *error) {
  Buffer path = {0};
  WeirStatus status =
      iri_to_path(&path, iri)
          ? engine_read_file(engine, buffer_string(&path), sink, sink_data, error)
          : error_set(error, WEIR_IO, "LOAD reads only local files here, and <%s> is none", iri);
  buffer_free(&path);
  return status;
}

static WeirStatus load_into_engine(void *engine, const char *path, const char *graph,
                                   WeirError *error) {
  WeirStatus status = weir_engine_load(engine, path, graph, error);
  if (status == WEIR_OK)
    provenance_note_load(engine, path, graph);
  return status;
}

bool setup_load_data(const Setup *setup, const Sources *sources, DataLoader load, void *target) {
  VEC_EACH (argument, setup->data)
    if (!load_data(setup, sources, *argument, load, target))
      return false;
  return true;
}

static bool take_policy(const Setup *setup, WeirEngine *engine) {
  Policy *policy = policy_file_read(setup->access.file, engine_dict(engine));
  if (!policy)
    return false;
  engine_set_policy(engine, policy);
  engine_fix_policy(engine);
  return true;
}

WeirProgram *setup_apply(const Setup *setup, WeirEngine *engine) {
  Sources sources = {0};
  Shows shows = {0};
  bool is_ready = (!setup->access.file || take_policy(setup, engine)) &&
                  setup_read_statements(setup, &sources) && shows_add(&shows, setup, &sources) &&
                  setup_load_data(setup, &sources, load_into_engine, engine);
  WeirProgram *program = NULL;
  RegisterOptions options = register_options_default();
  options.agent = setup->access.agent;
  WeirError error;
  /* Only the statements of the command line may read files, and no request that comes later. */
  engine_set_fetch(engine, fetch_local, engine);
  if (is_ready && engine_register_sources(engine, sources.items, sources.count, &options, NULL,
                                          &program, &error) != WEIR_OK)
    print_error(&error);
  engine_set_fetch(engine, NULL, NULL);
  sources_free(&sources);
  shows_free(&shows);
  return program;
}
