#include "cli/planning.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "rdf/load.h"
#include "sparql/parser.h"

enum { DATA_QUADS_MAX = 200000 };

const char *option_text_or_json(void *is_json, const char *value) {
  int choice = option_choice(value, (const char *[]){"text", "json", NULL});
  *(bool *)is_json = choice == 1;
  return choice < 0 ? "expected text or json" : NULL;
}

static const char *take_name(void *name, const char *value) {
  return is_plain_word(value) ? option_text(name, value)
                              : "expected up to 100 letters, digits, '.', '_' or '-'";
}

const Option planning_options[] = {
    {"--query", "FILE", "the same as an operand", setup_take_statements, offsetof(Planning, setup),
     'q'},
    {"--rules", "FILE|NAME", "the same, or a rule set of the library", setup_take_statements,
     offsetof(Planning, setup), 'r'},
    {"--set", "NAME=VALUE", "give a parameter to the file before it", setup_take_parameter,
     offsetof(Planning, setup), 0},
    {"--data", "[IRI=]FILE", "send RDF along with the parts that read it", option_list,
     offsetof(Planning, setup.data), 'd'},
    {"--name", "NAME", "of the deployment (that of the first file)", take_name,
     offsetof(Planning, name), 0},
    {"--to", "NODE", NULL, option_text, offsetof(Planning, destination), 0},
    {"--deliver-to", "NODE", "where results go, unless the catalogue says", option_text,
     offsetof(Planning, destination), 0},
    {"--out", "DIR", "write each part's SPARQL, SQL or C there", option_text,
     offsetof(Planning, folder), 0},
    {"--format", "FORMAT", "text or json (text)", option_text_or_json, offsetof(Planning, is_json),
     'f'},
    {0}};

bool catalogue_open(const char *path, Catalogue **out) {
  WeirError error;
  if (!path)
    complain("give the catalogue of nodes and streams, with --catalogue FILE");
  else if (!(*out = catalogue_read(path, &error)))
    print_error(&error);
  return path && *out;
}

static WeirStatus add_quad(Planning *planning, Quad quad) {
  if (planning->request.data.count >= DATA_QUADS_MAX)
    return WEIR_LIMIT;
  VEC_PUSH(planning->request.data, quad);
  return WEIR_OK;
}

static WeirStatus refuse_much_data(WeirError *error) {
  return error_set(error, WEIR_LIMIT,
                   "a global query can bring %d triples (fixed limit global-query); load more on a "
                   "node, and use place:holds",
                   DATA_QUADS_MAX);
}

typedef struct {
  Planning *planning;
  Term graph;
} DataTarget;

static WeirStatus keep_quad(void *data, const Quad *quad) {
  const DataTarget *target = data;
  return add_quad(
      target->planning,
      (Quad){quad->s, quad->p, quad->o, quad->g == TERM_DEFAULT_GRAPH ? target->graph : quad->g});
}

static WeirStatus load_data(void *data, const char *path, const char *graph, WeirError *error) {
  Planning *planning = data;
  Dict *dict = planning->catalogue->dict;
  DataTarget target = {planning, graph ? dict_iri_string(dict, graph) : TERM_DEFAULT_GRAPH};
  LoadOptions options = {.scope = planning->scripts.count + planning->request.data.count + 1,
                         .dict = dict,
                         .sink = keep_quad,
                         .data = &target};
  WeirStatus status = load_file(path, &options, error);
  return status != WEIR_OK && planning->request.data.count >= DATA_QUADS_MAX
             ? refuse_much_data(error)
             : status;
}

static WeirStatus add_statement(Planning *planning, const Statement *statement, WeirError *error) {
  if (statement->where) {
    VEC_PUSH(planning->request.statements, statement);
    return WEIR_OK;
  }
  for (size_t i = 0; statement->kind == STATEMENT_INSERT_DATA && i < statement->inserts.count;
       i++) {
    const QuadPattern *quad = &statement->inserts.quads[i];
    if (quad->stream.term)
      break;
    if (add_quad(planning, (Quad){quad->s.term, quad->p.term, quad->o.term,
                                  quad->graph.term ? quad->graph.term : TERM_DEFAULT_GRAPH}))
      return refuse_much_data(error);
    if (i + 1 == statement->inserts.count)
      return WEIR_OK;
  }
  if (statement->kind == STATEMENT_INSERT_DATA && !statement->inserts.count)
    return WEIR_OK;
  return script_error(
      statement->script, statement->offset, error, WEIR_UNSUPPORTED,
      "this cannot be placed: the only set-up that can is INSERT DATA into the store");
}

static WeirStatus parse_sources(Planning *planning, const Sources *sources, WeirError *error) {
  VEC_EACH (source, *sources) {
    ParseOptions options = {
        .dict = planning->catalogue->dict, .stands = true, .scope = planning->scripts.count + 1};
    Script *script = NULL;
    if (script_parse(source, &options, &script, error) != WEIR_OK)
      return error->status;
    VEC_PUSH(planning->scripts, script);
    VEC_EACH (statement, script->statements)
      if (add_statement(planning, *statement, error) != WEIR_OK)
        return error->status;
  }
  return planning->request.statements.count
             ? WEIR_OK
             : error_set(error, WEIR_BAD_INPUT, "there is no query or rule to place");
}

static void on_notice(void *data, WeirNoticeKind kind, const WeirError *notice) {
  (void)data;
  if (kind == WEIR_NOTICE_WARNING)
    print_warning(notice);
}

/* What one engine refuses or warns of is told in the terms of the user's own text. */
static WeirStatus try_on_one_engine(const Sources *sources, WeirError *error) {
  WeirEngine *engine = weir_engine_new(&(WeirEngineOptions){.on_notice = on_notice});
  WeirStatus status =
      weir_engine_register(engine, sources->items, sources->count, NULL, NULL, error);
  weir_engine_free(engine);
  return status;
}

static const char *default_name(Planning *planning) {
  const char *path = planning->setup.statements.items->argument, *slash = strrchr(path, '/');
  const char *start = slash ? slash + 1 : path;
  const char *name = arena_text(&planning->catalogue->arena, start, strcspn(start, "."));
  if (!is_plain_word(name))
    complain("the name of %s cannot be that of a deployment; give one with --name", path);
  return is_plain_word(name) ? name : NULL;
}

static bool read_request(Planning *planning) {
  PlanRequest *request = &planning->request;
  request->catalogue = planning->catalogue;
  planning->setup.declared = catalogue_lookup(planning->catalogue);
  planning->setup.is_placed = true;
  request->name = planning->name ? planning->name : default_name(planning);
  if (planning->destination &&
      !(request->destination = catalogue_site(planning->catalogue, planning->destination))) {
    complain("--deliver-to '%s': the catalogue has no such node", planning->destination);
    return false;
  }
  Sources sources = {0};
  WeirError error;
  bool is_read = request->name && setup_read_statements(&planning->setup, &sources);
  if (is_read && (parse_sources(planning, &sources, &error) != WEIR_OK ||
                  try_on_one_engine(&sources, &error) != WEIR_OK)) {
    print_error(&error);
    is_read = false;
  }
  is_read = is_read && setup_load_data(&planning->setup, &sources, load_data, planning);
  sources_free(&sources);
  return is_read;
}

bool planning_make(Planning *planning) {
  if (!planning->setup.statements.count) {
    complain("there is nothing to place: give a file of statements");
    return false;
  }
  if (!catalogue_open(planning->setup.catalogue_path, &planning->catalogue) ||
      !read_request(planning))
    return false;
  plan_check_sinks(&planning->request, print_warning_to, NULL);
  Buffer details = {0};
  WeirError error;
  planning->plan = plan_new(&planning->request, &details, &error);
  if (!planning->plan)
    print_error(&error);
  for (char *line = details.bytes, *end = NULL; details.length && (end = strchr(line, '\n'));
       line = end + 1) {
    *end = '\0';
    print_line(line);
  }
  buffer_free(&details);
  return planning->plan;
}

static bool save_part(const char *folder, const PlanPart *part) {
  Buffer path = {0};
  buffer_printf(&path, "%s/%s-%s%s", folder, part->site->name, part->id, plan_part_extension(part));
  Output out;
  bool is_saved = output_open(&out, buffer_string(&path));
  if (is_saved) {
    buffer_add_string(&out.text, part->text);
    is_saved = output_close(&out, STATUS_OK) == STATUS_OK;
  }
  buffer_free(&path);
  return is_saved;
}

bool planning_save(const Planning *planning) {
  if (!planning->folder)
    return true;
  if (mkdir(planning->folder, 0777) != 0 && errno != EEXIST) {
    complain("cannot make the folder %s: %s", planning->folder, strerror(errno));
    return false;
  }
  VEC_EACH (part, planning->plan->parts)
    if ((*part)->text && !save_part(planning->folder, *part))
      return false;
  return true;
}

int planning_print(const Planning *planning) {
  Output out = output_standard();
  (planning->is_json ? plan_write_json : plan_write_text)(planning->plan, &out.text);
  return output_close(&out, STATUS_OK);
}

void planning_free(Planning *planning) {
  plan_free(planning->plan);
  VEC_EACH (script, planning->scripts)
    script_free(*script);
  VEC_FREE(planning->scripts);
  VEC_FREE(planning->request.statements);
  VEC_FREE(planning->request.data);
  catalogue_free(planning->catalogue);
  setup_free(&planning->setup);
}
