/* weir query: queries and updates, run once over files. It needs no engine, and as nothing is
 * reclaimed before it ends, the store counts no references. */
#include "base/error.h"
#include "base/limit.h"
#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/database_options.h"
#include "cli/dump.h"
#include "cli/messages.h"
#include "cli/setup.h"
#include "cli/statement_file.h"
#include "cli/stored.h"
#include "connect/system_time.h"
#include "rdf/iri.h"
#include "sparql/parser.h"
#include "sparql/update.h"

#ifdef HAVE_SERVER
#include "cli/remotes.h"
#include "connect/federation.h"
#endif

typedef struct {
  Strings data, files;
  const char *text, *format, *dump, *database;
  char *base;
  uint64_t seed;
  WeirDuration timeout;
  PolicyOptions access;
  const ServiceClient *services; /* NULL in a build without libcurl */
} Settings;

static const Option options[] = {
    {"--data", "[IRI=]FILE", "load RDF into the default graph, or into graph IRI", option_list,
     offsetof(Settings, data), 'd'},
    {"--db", "DIR", "ask or change this database; --data is added to it", option_database,
     offsetof(Settings, database), 0},
    {"--expression", "TEXT", "the query itself, in place of a file", option_text,
     offsetof(Settings, text), 'e'},
    {"--format", "FORMAT", "see above", answer_take_format, offsetof(Settings, format), 'f'},
    {"--dump", "FILE", "write the final store as N-Quads", option_text, offsetof(Settings, dump),
     0},
    {"--base", "IRI", "the base of the query's relative IRIs", option_iri, offsetof(Settings, base),
     0},
    {"--timeout", "DURATION", "give up on a statement after this long", option_duration,
     offsetof(Settings, timeout), 0},
    {"--seed", "N", "fix the values of RAND, BNODE and UUID", option_uint64,
     offsetof(Settings, seed), 0},
    {0}};

typedef struct {
  const Settings *settings;
  Dict *dict;
  Store *store;
  Policy *policy;    /* or NULL */
  VEC(Quad) pending; /* to be inserted together */
  Term graph;        /* where the default graph of the file being read goes */
  uint64_t scopes;   /* of blank nodes, given out so far */
  WeirTime now, deadline;
  uint64_t polls_left;        /* if there is no timeout */
  const Statement *statement; /* being run */
} Session;

static void insert_later(void *data, const Quad *quad) {
  VEC_PUSH(((Session *)data)->pending, *quad);
}

static void remove_now(void *data, const Quad *quad) {
  store_remove(((Session *)data)->store, quad);
}

static void insert_pending(Session *session) {
  store_insert_all(session->store, session->pending.items, session->pending.count);
  VEC_FREE(session->pending);
}

static WeirStatus take_quad(void *data, const Quad *quad) {
  Session *session = data;
  insert_later(session, &(Quad){quad->s, quad->p, quad->o,
                                quad->g == TERM_DEFAULT_GRAPH ? session->graph : quad->g});
  return WEIR_OK;
}

static WeirStatus read_file(Session *session, const char *path, QuadSink sink, void *data,
                            WeirError *error) {
  LoadOptions load = {
      .scope = ++session->scopes, .dict = session->dict, .sink = sink, .data = data};
  return load_file(path, &load, error);
}

static WeirStatus fetch(void *data, const char *iri, QuadSink sink, void *sink_data,
                        WeirError *error) {
  Session *session = data;
  Buffer path = {0};
  WeirStatus status =
      iri_to_path(&path, iri)
          ? read_file(session, buffer_string(&path), sink, sink_data, error)
          : script_error(session->statement->script, session->statement->offset, error, WEIR_IO,
                         "LOAD reads only local files here, and <%s> is none", iri);
  buffer_free(&path);
  return status;
}

static WeirStatus load_argument(Session *session, const char *argument, WeirError *error) {
  NamedFile file = named_file_split(argument);
  const char *refusal = file.iri ? iri_argument_refusal(file.iri) : NULL;
  session->graph = file.iri ? dict_iri_string(session->dict, file.iri) : TERM_DEFAULT_GRAPH;
  mem_free(file.iri);
  return refusal ? error_set(error, WEIR_BAD_INPUT, "--data '%s': %s", argument, refusal)
                 : read_file(session, file.path, take_quad, session, error);
}

/* Reads each graph of a FROM or FROM NAMED that the store lacks, if its name is a local file's. */
static WeirStatus load_dataset(Session *session, const Term *graphs, size_t count,
                               WeirError *error) {
  WeirStatus status = WEIR_OK;
  for (size_t i = 0; i < count && status == WEIR_OK; i++) {
    if (store_has_graph(session->store, graphs[i]))
      continue;
    Buffer path = {0};
    session->graph = graphs[i];
    if (iri_to_path(&path, term_entry(graphs[i])->text))
      status = read_file(session, buffer_string(&path), take_quad, session, error);
    else
      caution("the graph <%s> is empty; --data IRI=FILE loads one", term_entry(graphs[i])->text);
    buffer_free(&path);
    insert_pending(session);
  }
  return status;
}

static bool is_past_deadline(void *data) {
  return steady_time() >= ((Session *)data)->deadline;
}

static bool has_done_too_much(void *data) {
  return !((Session *)data)->polls_left--;
}

static EvalOptions eval_options(Session *session) {
  enum { WORK_PER_QUAD = 100, WORK_PER_POLL = 128 };
  session->polls_left =
      (limit_of(LIMIT_QUERY_WORK) + (uint64_t)WORK_PER_QUAD * store_count(session->store)) /
      WORK_PER_POLL;
  session->deadline = steady_time() + session->settings->timeout;
  return (EvalOptions){.store = session->store,
                       .dict = session->dict,
                       .now = session->now,
                       .seed = session->settings->seed,
                       .should_stop =
                           session->settings->timeout ? is_past_deadline : has_done_too_much,
                       .data = session,
                       .services = session->settings->services};
}

/* For the store as it is now; NULL if there is no policy. */
static Grants *present_grants(const Session *session) {
  return session->policy
             ? grants_new(session->policy, session->settings->access.agent, session->store)
             : NULL;
}

static WeirStatus ask(Session *session, Output *out, WeirError *error) {
  const Dataset *dataset = &session->statement->dataset;
  /* The files that a query names are its own: they are not left in the store. */
  Store *kept = session->store;
  session->store = store_fork(kept);
  WeirStatus status = load_dataset(session, dataset->defaults, dataset->default_count, error);
  if (status == WEIR_OK)
    status = load_dataset(session, dataset->named, dataset->named_count, error);
  EvalOptions evaluation = eval_options(session);
  Grants *grants = present_grants(session);
  Store *visible = grants ? grants_restrict(grants) : NULL;
  evaluation.store = visible ? visible : session->store;
  if (status == WEIR_OK)
    status = answer_write(session->statement, &evaluation, session->settings->format, out, error);
  store_free(visible);
  grants_free(grants);
  store_free(session->store);
  session->store = kept;
  return status;
}

static WeirStatus update(Session *session, WeirError *error) {
  EvalOptions evaluation = eval_options(session);
  UpdateTarget target = {insert_later, remove_now, fetch, session};
  Grants *grants = present_grants(session);
  WeirStatus status = grants_run_update(grants, session->statement, &evaluation, &target, error);
  grants_free(grants);
  insert_pending(session);
  return status;
}

static int run_script(Session *session, const Script *script) {
  Output out = output_standard();
  WeirError error;
  WeirStatus status = WEIR_OK;
  bool has_unseen_changes = false;
  for (size_t i = 0; i < script->statements.count && status == WEIR_OK; i++) {
    session->statement = script->statements.items[i];
    has_unseen_changes = !statement_only_reads(session->statement);
    status = has_unseen_changes ? update(session, &error) : ask(session, &out, &error);
  }
  if (status == WEIR_STOPPED && !session->settings->timeout)
    script_error(script, session->statement->offset, &error, WEIR_LIMIT,
                 "this statement looks at too many rows (%s); raise the limit, or give a --timeout",
                 LIMIT_LABEL(LIMIT_QUERY_WORK));
  else if (status == WEIR_STOPPED)
    script_error(script, session->statement->offset, &error, status,
                 "this statement took longer than --timeout allows");
  if (output_flush(&out) && status != WEIR_OK)
    print_error(&error);
  int exit_status = output_close(&out, status == WEIR_OK ? STATUS_OK : STATUS_FAILED);
  if (exit_status != STATUS_OK)
    return exit_status;
  if (session->settings->dump)
    return dump_granted(session->store, present_grants(session), NULL, session->settings->dump,
                        STATUS_OK);
  if (has_unseen_changes)
    caution("the update changed no file; --dump FILE writes the store that it leaves");
  return STATUS_OK;
}

static WeirStatus check_script(const Script *script, const Settings *settings, WeirError *error) {
  VEC_EACH (note, script->notes) {
    if (note->is_warning) {
      script_error(script, note->offset, error, WEIR_OK, "%s", note->message);
      print_warning(error);
    }
  }
  WeirStatus status = WEIR_OK;
  for (size_t i = 0; i < script->statements.count && status == WEIR_OK; i++) {
    const Statement *statement = script->statements.items[i];
    status = eval_check(statement, &(EvalOptions){.services = settings->services}, error);
    if (status == WEIR_OK && statement_only_reads(statement))
      status = answer_check(statement, settings->format, error);
    else if (status == WEIR_OK)
      status = update_check(statement, error);
  }
  return status;
}

static int run_on_files(const Settings *settings, WeirSource source) {
  Session session = {.settings = settings, .dict = dict_new_private(), .store = store_new(NULL)};
  Script *script = NULL;
  WeirError error;
  ParseOptions parsing = {.dict = session.dict, .scope = ++session.scopes};
  WeirStatus status = script_parse(&source, &parsing, &script, &error);
  if (status == WEIR_OK && !script->statements.count && !settings->dump)
    status = error_set(&error, WEIR_BAD_INPUT, "%s holds no query or update", source.file);
  if (status == WEIR_OK)
    status = check_script(script, settings, &error);
  for (size_t i = 0; i < settings->data.count && status == WEIR_OK; i++)
    status = load_argument(&session, settings->data.items[i], &error);
  int exit_status = STATUS_REFUSED;
  if (status != WEIR_OK) {
    print_error(&error);
  } else if (!settings->access.file ||
             (session.policy = policy_file_read(settings->access.file, session.dict))) {
    insert_pending(&session);
    session.now = wall_time();
    exit_status = run_script(&session, script);
  }
  policy_free(session.policy);
  VEC_FREE(session.pending);
  script_free(script);
  store_free(session.store);
  dict_free(session.dict);
  return exit_status;
}

static int run_on_database(const Settings *settings, WeirSource source) {
#ifdef HAVE_SERVER
  return stored_query(&(StoredQuery){settings->database, settings->format, settings->dump,
                                     &settings->data, settings->seed, settings->timeout,
                                     settings->access},
                      &source);
#else
  return run_on_files(settings, source); /* --db has been refused */
#endif
}

static int run_source(const Settings *settings, WeirSource source) {
  Buffer here = {0};
  iri_from_path(&here, "./");
  source.base = settings->base ? settings->base : source.base ? source.base : buffer_string(&here);
  int status = (settings->database ? run_on_database : run_on_files)(settings, source);
  buffer_free(&here);
  return status;
}

static size_t readers_of_standard_input(const Settings *settings) {
  size_t count = settings->files.count && strcmp(settings->files.items[0], "-") == 0;
  VEC_EACH (argument, settings->data) {
    NamedFile file = named_file_split(*argument);
    count += strcmp(file.path, "-") == 0;
    mem_free(file.iri);
  }
  return count;
}

static int query(const Settings *settings) {
  if (settings->files.count + (settings->text != NULL) != 1) {
    complain("give one query, as a file or as -e TEXT; each file of data follows a --data");
    return STATUS_REFUSED;
  }
  if (readers_of_standard_input(settings) > 1) {
    complain("standard input can be read only once");
    return STATUS_REFUSED;
  }
  if (!policy_options_check(&settings->access, settings->database))
    return STATUS_REFUSED;
  if (settings->dump && !dump_is_possible(settings->dump))
    return STATUS_REFUSED;
  int status = STATUS_REFUSED;
  WeirSource source = {0};
  if (settings->text) {
    source = (WeirSource){.file = "-e", .text = settings->text, .length = strlen(settings->text)};
    status = run_source(settings, source);
  } else if (statement_file_read(settings->files.items[0], &source)) {
    status = run_source(settings, source);
    statement_file_free(&source);
  }
  return status;
}

#ifdef HAVE_SERVER
static int parse_and_query(CommandLine line, Settings *settings, int argc, char **argv) {
  Remotes remotes = remotes_defaults();
  Federation federation;
  line.groups = OPTION_GROUPS({options, settings}, {policy_options, &settings->access},
                              {remote_options, &remotes});
  int status = STATUS_REFUSED;
  if (options_parse(&line, argc, argv, &status) && remotes_complete(&remotes)) {
    /* Starting libcurl takes longer than a small query does. */
    if (remotes.allowed.count || remotes.registry)
      remote_start();
    settings->services = federation_client(&federation, &remotes.options, remotes.registry);
    status = query(settings);
    settings->services = NULL;
    if (remotes.allowed.count || remotes.registry)
      remote_stop();
  }
  remotes_free(&remotes);
  return status;
}
#else
static int parse_and_query(CommandLine line, Settings *settings, int argc, char **argv) {
  line.groups = OPTION_GROUPS({options, settings}, {policy_options, &settings->access});
  int status = STATUS_REFUSED;
  return options_parse(&line, argc, argv, &status) ? query(settings) : status;
}
#endif

int command_query(int argc, char **argv) {
  Settings settings = {.seed = setup_defaults().engine.seed};
  CommandLine line = {
      .usage = "[OPTION]... FILE | -e TEXT",
      .about = "Runs SPARQL queries and updates once, over files of RDF.\n"
               "Rows come as a table on a terminal, else as json; or as xml, csv, tsv or\n"
               "spreadsheet (CSV in which no text is a formula). Graphs come as turtle, or as\n"
               "trig, ntriples, nquads, rdfxml or jsonld.\n",
      .examples = "  weir query --data sensors.ttl -e 'SELECT * { ?s a ?type } LIMIT 10'\n"
                  "  weir query --data old.trig --dump new.nq rename.ru\n",
      .take_operand = option_list,
      .operands = &settings.files};
  int status = parse_and_query(line, &settings, argc, argv);
  VEC_FREE(settings.data);
  VEC_FREE(settings.files);
  mem_free(settings.base);
  return status;
}
