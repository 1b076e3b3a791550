/* weir backup, restore, check and export. All but restore only read, so a server may be running. */
#include <inttypes.h>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/database_options.h"
#include "cli/dump.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/stored.h"
#include "database/events.h"
#include "engine/inspect.h"
#include "rdf/write.h"
#include "server/recovery.h"
#include "server/registry/table.h"

typedef struct {
  const char *folder, *stream;
  Strings operands;
  const char *file; /* the operand that is not the database, or NULL */
} Settings;

#define DATABASE_OPTION                                                                            \
  { "--db", "DIR", "the database", option_database, offsetof(Settings, folder), 0 }

static const Option common_options[] = {DATABASE_OPTION, {0}};

typedef struct {
  const char *usage, *about, *examples;
  const Option *options;
  size_t files_min, files_max;
  bool file_comes_first; /* if the database is an operand too */
  int (*run)(const Settings *settings);
} Upkeep;

static int run_subcommand(const Upkeep *upkeep, int argc, char **argv) {
  Settings settings = {0};
  CommandLine line = {.usage = upkeep->usage,
                      .about = upkeep->about,
                      .examples = upkeep->examples,
                      .groups = OPTION_GROUPS({upkeep->options, &settings}),
                      .take_operand = option_list,
                      .operands = &settings.operands};
  int status = STATUS_REFUSED;
  if (options_parse(&line, argc, argv, &status)) {
    const char **files = settings.operands.items;
    size_t count = settings.operands.count;
    if (!settings.folder && count) {
      settings.folder = upkeep->file_comes_first ? files[count - 1] : *files++;
      count--;
    }
    settings.file = count ? files[0] : NULL;
    if (settings.folder && count >= upkeep->files_min && count <= upkeep->files_max)
      status = upkeep->run(&settings);
    else
      complain("expected: weir %s %s", argv[0], upkeep->usage);
  }
  VEC_FREE(settings.operands);
  return status;
}

static int fail(const WeirError *error) {
  print_error(error);
  return STATUS_FAILED;
}

static int back_up(const Settings *settings) {
  if (path_is_gzip(settings->file)) {
    complain("a backup is a database, and no gzip: leave '.gz' out of its name");
    return STATUS_REFUSED;
  }
  WeirError error;
  Database *reader = database_open_reader(settings->folder, &error);
  bool is_copied = reader && database_copy_to_file(reader, settings->file, &error) == WEIR_OK;
  database_close(reader);
  return is_copied ? STATUS_OK : fail(&error);
}

int command_backup(int argc, char **argv) {
  static const Upkeep upkeep = {
      "--db DIR FILE",
      "Copies a database, as it is at this moment, to one new file. A server may be\n"
      "running on it.\n",
      "  weir backup --db /var/lib/weir monday.weir\n",
      common_options,
      1,
      1,
      false,
      back_up};
  return run_subcommand(&upkeep, argc, argv);
}

/* Reads every archived event, and adds a line for each stream to `summary`. */
static WeirStatus check_archives(Database *reader, Buffer *summary, WeirError *error) {
  Retentions archives = {0};
  uint64_t last = 0;
  WeirStatus status = database_list_archives(reader, &archives, &last, error);
  for (size_t i = 0; status == WEIR_OK && i < archives.count; i++) {
    EventScan *scan = event_scan_new(reader, ARCHIVE_ALL);
    event_scan_add(scan, archives.items[i].stream);
    uint64_t events = 0;
    while (event_scan_next(scan, error))
      events++;
    status = error->status;
    event_scan_free(scan);
    buffer_add_string(summary, "archive\t");
    write_iri(summary, archives.items[i].stream, strlen(archives.items[i].stream));
    buffer_printf(summary, "\t%" PRIu64 " events\t%" PRIu64 " bytes\n", events,
                  archives.items[i].bytes);
  }
  retentions_free(&archives);
  return status;
}

static bool check_registry(Database *reader, WeirError *error) {
  RegistryTable *table = registry_table_open(reader, error);
  bool is_sound = table;
  registry_table_free(table);
  return is_sound;
}

/* The state that it recovers to, or NULL after a complaint. */
static State *read_checked(const ServerOptions *options, Buffer *archives) {
  State *state = stored_read(options);
  WeirError error;
  if (!state || (database_check_pages(state->database, &error) == WEIR_OK &&
                 check_archives(state->database, archives, &error) == WEIR_OK &&
                 check_registry(state->database, &error)))
    return state;
  print_error(&error);
  state_free(state);
  return NULL;
}

static int check(const Settings *settings) {
  ServerOptions options = stored_options(settings->folder);
  Buffer archives = {0};
  Output out = output_standard();
  State *state = read_checked(&options, &archives);
  int status = state ? STATUS_OK : STATUS_FAILED;
  if (state) {
    WeirStats stats;
    weir_engine_stats(state->engine, &stats);
    buffer_printf(&out.text, "ok\nformat\t%d\nquads\t%zu\nsets\t%zu\nevents\t%" PRIu64 "\n%s",
                  DATABASE_FORMAT, stats.quads, state->programs.count - state->unnamed_count,
                  stats.events, buffer_string(&archives));
    state_free(state);
  }
  buffer_free(&archives);
  return output_close(&out, status);
}

int command_check(int argc, char **argv) {
  static const Upkeep upkeep = {
      "--db DIR | FILE",
      "Reads all of a database or a backup, recovers it in memory, and tells what it\n"
      "holds. The exit status is 1 if it is damaged. It changes nothing.\n",
      "  weir check --db /var/lib/weir\n  weir check monday.weir\n",
      common_options,
      0,
      0,
      false,
      check};
  return run_subcommand(&upkeep, argc, argv);
}

/* Subscribers may have seen notes that the backup has not, so none of them may resume. */
static int restore(const Settings *settings) {
  ServerOptions options = stored_options(settings->file);
  Buffer archives = {0};
  State *state = read_checked(&options, &archives);
  buffer_free(&archives);
  if (!state)
    return STATUS_FAILED;
  WeirError error;
  WeirStatus status = database_copy_to_folder(state->database, settings->folder, &error);
  state_free(state);
  if (status != WEIR_OK)
    return fail(&error);
  options.database.folder = settings->folder;
  options.database.renews_ids = true;
  state = stored_open(&options);
  return state && stored_close(state) ? STATUS_OK : STATUS_FAILED;
}

int command_restore(int argc, char **argv) {
  static const Upkeep upkeep = {
      "--db DIR FILE",
      "Checks a backup, and makes it the database of a new or empty folder.\n",
      "  weir restore --db /var/lib/weir monday.weir\n",
      common_options,
      1,
      1,
      true,
      restore};
  return run_subcommand(&upkeep, argc, argv);
}

/* Each event after its time, as weir run reads it. The time also parts it from the event before. */
static void write_event(Buffer *out, const Event *event) {
  Dict *dict = dict_new_private();
  Term generated_at = dict_iri_string(dict, "http://www.w3.org/ns/prov#generatedAtTime");
  if (event->time != WEIR_NO_TIME)
    write_quad(out, &(Quad){event->name, generated_at, dict_date_time(dict, event->time), 0});
  for (const Triple *meta = event->meta; meta < event->meta + event->meta_count; meta++)
    if (dict_find(dict, meta->p) != generated_at)
      write_quad(out, &(Quad){meta->s, meta->p, meta->o, 0});
  for (const Triple *triple = event->triples; triple < event->triples + event->count; triple++)
    write_quad(out, &(Quad){triple->s, triple->p, triple->o, event->name});
  dict_free(dict);
}

static bool is_archived(Database *reader, const char *stream, WeirError *error) {
  Retentions archives = {0};
  uint64_t last = 0;
  bool is_found = false;
  if (database_list_archives(reader, &archives, &last, error) == WEIR_OK)
    error_set(error, WEIR_BAD_INPUT, "the stream <%s> is not archived", stream);
  VEC_EACH (archive, archives)
    is_found |= strcmp(archive->stream, stream) == 0;
  retentions_free(&archives);
  return is_found;
}

static int export_events(Database *reader, const char *stream, const char *file) {
  WeirError error = {0};
  if (!is_archived(reader, stream, &error))
    return fail(&error);
  Output out;
  if (!output_open(&out, file))
    return STATUS_FAILED;
  EventScan *scan = event_scan_new(reader, ARCHIVE_ALL);
  event_scan_add(scan, stream);
  for (const ArchivedEvent *next = event_scan_next(scan, &error); next && output_spill(&out);
       next = event_scan_next(scan, &error))
    write_event(&out.text, &next->event);
  event_scan_free(scan);
  return output_close(&out, error.status == WEIR_OK ? STATUS_OK : fail(&error));
}

static int export_stream(const Settings *settings, const char *file) {
  WeirError error;
  char *stream = iri_argument(settings->stream, strlen(settings->stream));
  Database *reader = database_open_reader(settings->folder, &error);
  int status = reader ? export_events(reader, stream, file) : fail(&error);
  database_close(reader);
  mem_free(stream);
  return status;
}

static int export(const Settings *settings) {
  const char *file = settings->file ? settings->file : "-";
  if (!dump_is_possible(file))
    return STATUS_REFUSED;
  if (settings->stream)
    return export_stream(settings, file);
  ServerOptions options = stored_options(settings->folder);
  State *state = stored_read(&options);
  if (!state)
    return STATUS_FAILED;
  int status = dump_store(engine_store(state->engine), NULL, file, STATUS_OK);
  state_free(state);
  return status;
}

int command_export(int argc, char **argv) {
  static const Option options[] = {DATABASE_OPTION,
                                   {"--stream", "IRI",
                                    "write this stream's archive, in place of the store",
                                    option_text, offsetof(Settings, stream), 's'},
                                   {0}};
  static const Upkeep upkeep = {
      "--db DIR [--stream IRI] [FILE]",
      "Writes the store of a database or a backup as N-Quads. A server may be running.\n",
      "  weir export --db /var/lib/weir store.nq\n"
      "  weir export --db /var/lib/weir --stream http://example.org/heat > heat.nq\n",
      options,
      0,
      1,
      false,
      export};
  return run_subcommand(&upkeep, argc, argv);
}
