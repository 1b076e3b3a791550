#include "cli/setup.h"

#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "cli/library.h"
#include "cli/messages.h"
#include "cli/statement_file.h"
#include "placement/catalogue.h"

const char *setup_take_statements(void *setup, const char *value) {
  VEC_PUSH(((Setup *)setup)->statements, (StatementArgument){.argument = value});
  return NULL;
}

const char *setup_take_parameter(void *field, const char *value) {
  Setup *setup = field;
  const char *equals = strchr(value, '=');
  if (!equals || equals == value)
    return "expected NAME=VALUE";
  if (!setup->statements.count)
    return "it must follow the --rules or the file that it applies to";
  WeirParameter parameter = {mem_text(value, (size_t)(equals - value)), equals + 1};
  VEC_PUSH(VEC_LAST(setup->statements).parameters, parameter);
  return NULL;
}

static const char *take_retention(void *retain_events, const char *value) {
  int choice = option_choice(value, (const char *[]){"drop", "keep", NULL});
  *(bool *)retain_events = choice == 1;
  return choice < 0 ? "expected keep or drop" : NULL;
}

static const char *take_dialect(void *instans, const char *value) {
  *(bool *)instans = strcmp(value, "instans") == 0;
  return *(bool *)instans ? NULL : "expected instans; other dialects are recognised from the text";
}

static const char *take_vocabulary(void *vocabulary, const char *value) {
  int choice = option_choice(value, (const char *[]){"both", "prov", "opm", NULL});
  *(WeirVocabulary *)vocabulary = choice < 0 ? WEIR_PROV_AND_OPM : (WeirVocabulary)choice;
  return choice < 0 ? "expected prov, opm or both" : NULL;
}

static const char *take_lineage_kept(void *count, const char *value) {
  const char *refusal = option_uint64(count, value);
  return refusal || *(uint64_t *)count ? refusal : "expected a number above 0";
}

const Option setup_options[] = {
    {"--data", "[IRI=]FILE", "load RDF into the default graph, or into graph IRI", option_list,
     offsetof(Setup, data), 'd'},
    {"--query", "FILE", "register the statements of a file", setup_take_statements, 0, 'q'},
    {"--rules", "FILE|NAME", "the same, or a rule set of the library", setup_take_statements, 0,
     'r'},
    {"--set", "NAME=VALUE", "give a parameter to the --rules before it", setup_take_parameter, 0,
     0},
    {"--retain", "keep", "add each event to the store's graph of its name", take_retention,
     offsetof(Setup, engine.retain_events), 0},
    {"--dialect", "instans", "read rule files as INSTANS does", take_dialect,
     offsetof(Setup, engine.instans), 0},
    {"--seed", "N", "fix the values of RAND, BNODE and UUID", option_uint64,
     offsetof(Setup, engine.seed), 0},
    {"--lineage", NULL, "record which events each result came from", option_flag,
     offsetof(Setup, engine.lineage), 0},
    {"--lineage-keep", "N", "keep about this many records of lineage (50000)", take_lineage_kept,
     offsetof(Setup, engine.lineage_kept), 0},
    {"--vocabulary", "NAME", "write provenance in prov, opm or both (both)", take_vocabulary,
     offsetof(Setup, engine.vocabulary), 0},
    {0}};

const Option translation_options[] = {
    {"--set", "NAME=VALUE", "give a parameter to the file before it", setup_take_parameter, 0, 0},
    {"--dialect", "instans", "read the file as INSTANS does; its translation needs this too",
     take_dialect, offsetof(Setup, engine.instans), 0},
    {0}};

const Option base_options[] = {{"--base", "IRI", "the base of names in .pasn, .smc and .aql files",
                                option_iri, offsetof(Setup, base), 0},
                               {"--catalogue", "FILE",
                                "nodes, links and streams, with the attributes of sources",
                                option_text, offsetof(Setup, catalogue_path), 0},
                               {0}};

Setup setup_defaults(void) {
  Setup setup = {0};
  if (getentropy(&setup.engine.seed, sizeof setup.engine.seed) != 0)
    setup.engine.seed = (uint64_t)time(NULL) << 22 ^ (uint64_t)getpid();
  return setup;
}

void setup_free(Setup *setup) {
  VEC_EACH (statement, setup->statements) {
    VEC_EACH (parameter, statement->parameters)
      mem_free((char *)parameter->name);
    VEC_FREE(statement->parameters);
  }
  VEC_FREE(setup->statements);
  VEC_FREE(setup->data);
  mem_free(setup->base);
  VEC_FREE(setup->shown);
}

static bool read_file_or_set(const char *argument, WeirSource *source) {
  if (strpbrk(argument, "./") || argument_names_file(argument))
    return statement_file_read(argument, source);
  Library library = library_list();
  const RuleSet *set = library_find(&library, argument);
  bool is_read = set && statement_file_read(set->path, source);
  library_free(&library);
  return is_read;
}

/* A set is given again to run with other parameters. Without any, the repeat is a mistake, which
 * the engine refuses. */
static unsigned copy_number(const Sources *earlier, const WeirSource *source) {
  unsigned copy = 1;
  VEC_EACH (other, *earlier)
    copy += strcmp(other->file, source->file) == 0 &&
            (other->parameter_count || source->parameter_count);
  return copy;
}

/* What the engine then says of the statements points into the translation, and says so. */
static bool translate_small(WeirSource *source, WeirSource *written, LanguageContext *context) {
  if (language_of(source) == LANGUAGE_SPARQL)
    return true;
  Buffer text = {0};
  WeirError error;
  if (language_translate(source, context, &text, &error) != WEIR_OK) {
    print_error(&error);
    return false;
  }
  Buffer file = {0};
  buffer_printf(&file, "%s (translated)", source->file);
  *written = *source;
  VEC_PUSH(context->library, (KnownText){.source = *written});
  *source = (WeirSource){
      .file = buffer_string(&file), .text = buffer_string(&text), .length = text.length};
  return true;
}

static bool read_statements(const Setup *setup, Sources *sources, Sources *written,
                            LanguageContext *context) {
  VEC_EACH (statement, setup->statements) {
    WeirSource source = {.parameters = statement->parameters.items,
                         .parameter_count = statement->parameters.count};
    if (!read_file_or_set(statement->argument, &source))
      return false;
    source.copy = copy_number(sources, &source);
    VEC_PUSH(*sources, source);
    VEC_PUSH(*written, (WeirSource){0});
    context->may_show_nothing = setup->is_served || statement != &VEC_LAST(setup->statements);
    if (!translate_small(&VEC_LAST(*sources), &VEC_LAST(*written), context))
      return false;
  }
  return true;
}

bool setup_read_written(const Setup *setup, Sources *sources, Sources *written) {
  /* A server gives the warnings itself. */
  LanguageContext context = {.base = setup->base,
                             .agent = setup->access.agent,
                             .warn = setup->is_served ? NULL : print_warning_to,
                             .expected = setup->expected,
                             .is_placed = setup->is_placed,
                             .seen = setup->seen};
  WeirError error;
  Catalogue *own = NULL;
  if (setup->catalogue_path && !setup->declared.at &&
      !(own = catalogue_read(setup->catalogue_path, &error))) {
    print_error(&error);
    return false;
  }
  context.declared = own ? catalogue_lookup(own) : setup->declared;
  bool is_read = read_statements(setup, sources, written, &context);
  catalogue_free(own);
  language_context_free(&context);
  return is_read;
}

bool setup_read_statements(const Setup *setup, Sources *sources) {
  Sources written = {0};
  bool is_read = setup_read_written(setup, sources, &written);
  sources_free(&written);
  return is_read;
}

void sources_free(Sources *sources) {
  VEC_EACH (source, *sources)
    statement_file_free(source);
  VEC_FREE(*sources);
}
