#include "cli/run_settings.h"

#include <sys/stat.h>

#include "cli/dump.h"
#include "cli/messages.h"
#include "cli/provenance_file.h"
#include "rdf/calendar.h"

const Option run_options[] = {
    {"--stream", "IRI=FILE", "feed the stream IRI from a file, or a nats:// or mqtt:// URL",
     feeds_take_stream, offsetof(RunSettings, feeds), 's'},
    {"--show", "IRI", "print the events of this stream", option_list,
     offsetof(RunSettings, setup.shown), 0},
    {"--format", "FORMAT", "table, jsonl, csv, tsv, trig, nquads or count", option_format,
     offsetof(RunSettings, format), 'f'},
    {"--view", "NAME", "print this show of PASN-QL alone, in its own format", option_text,
     offsetof(RunSettings, view), 0},
    {"--until", "TIME", "after the last event, move the clock to this time", option_text,
     offsetof(RunSettings, until_text), 0},
    {"--end", NULL, "with --db: the input ends here, so close and empty the windows", option_flag,
     offsetof(RunSettings, ends), 0},
    {"--live", NULL, "follow the wall clock, not the events' times", option_flag,
     offsetof(RunSettings, timing.clock.live), 0},
    {"--strict", NULL, "stop at the first bad event", option_flag, offsetof(RunSettings, strict),
     0},
    {"--dump", "FILE", "write the final store as N-Quads", option_text, offsetof(RunSettings, dump),
     0},
    {"--provenance", "FILE", "write provenance, in the syntax of the file's extension", option_text,
     offsetof(RunSettings, provenance), 0},
    {"--account", "[IRI=]FILE", "add others' provenance, such as sensors' settings", option_list,
     offsetof(RunSettings, accounts), 0},
    {"--stats", NULL, "end with counts and speed, on standard error", option_flag,
     offsetof(RunSettings, stats), 0},
    {"--trace", NULL, "tell which rule fired on what, on standard error", option_flag,
     offsetof(RunSettings, setup.engine.trace), 0},
    {0}};

static bool is_standard_input(const char *argument) {
  NamedFile file = named_file_split(argument);
  mem_free(file.iri);
  return strcmp(file.path, "-") == 0;
}

size_t run_settings_standard_inputs(const RunSettings *settings) {
  size_t count = 0;
  VEC_EACH (data, settings->setup.data)
    count += is_standard_input(*data);
  VEC_EACH (statements, settings->setup.statements)
    count += strcmp(statements->argument, "-") == 0;
  VEC_EACH (account, settings->accounts)
    count += is_standard_input(*account);
  VEC_EACH (feed, settings->feeds)
    count += strcmp(feed->file.path, "-") == 0;
  return count;
}

static bool names_file(const char *path, const struct stat *file) {
  struct stat other;
  return stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static bool any_names_file(const Strings *arguments, const struct stat *file) {
  bool is_named = false;
  for (size_t i = 0; i < arguments->count; i++) {
    NamedFile named = named_file_split(arguments->items[i]);
    mem_free(named.iri);
    is_named |= names_file(named.path, file);
  }
  return is_named;
}

static bool provenance_replaces_input(const RunSettings *settings) {
  struct stat file;
  if (!settings->provenance || stat(settings->provenance, &file) != 0 || !S_ISREG(file.st_mode))
    return false;
  VEC_EACH (feed, settings->feeds)
    if (names_file(feed->file.path, &file))
      return true;
  return any_names_file(&settings->setup.data, &file) || any_names_file(&settings->accounts, &file);
}

bool run_settings_complete(RunSettings *settings) {
  const char *text = settings->until_text;
  const char *refusal =
      text ? time_parse(text, strlen(text), settings->timing.reader.zone_minutes, &settings->until)
           : NULL;
  if (refusal)
    complain("--until '%s': %s", text, refusal);
  else if (!settings->setup.statements.count && !settings->setup.data.count &&
           !settings->feeds.count && !settings->database.folder)
    complain("there is nothing to run: give --query or --rules; 'weir run --help' has examples");
  else if (run_settings_standard_inputs(settings) > 1)
    complain("standard input ('-') can be read only once");
  else if (provenance_replaces_input(settings))
    complain("--provenance '%s': it is an input too, which would be lost", settings->provenance);
  else if (settings->view && settings->format)
    complain("--view prints a show in its own format: leave out --format");
  else if (settings->ends && settings->timing.clock.live)
    complain("a live clock has no end: leave out --end or --live");
  else if (settings->database.folder &&
           (settings->setup.access.file || settings->setup.access.agent))
    complain("--policy and --agent do not go with --db, whose statements keep their own rights");
  else
    return policy_options_check(&settings->setup.access, false) &&
           database_options_check(&settings->database) &&
           cluster_options_complete(&settings->cluster) &&
           (!settings->dump || dump_is_possible(settings->dump)) &&
           (!settings->provenance || provenance_file_is_possible(settings->provenance));
  return false;
}
