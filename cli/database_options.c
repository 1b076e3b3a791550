#include "cli/database_options.h"

#include "cli/messages.h"
#include "cli/setup.h"

const char *option_database(void *folder, const char *value) {
#ifdef HAVE_SERVER
  return *value ? option_text(folder, value) : "expected the name of a folder";
#else
  (void)folder, (void)value;
  return "this weir was built with --disable-server, and has no database";
#endif
}

static const char *take_stream(void *field, const char *value) {
  Retentions *list = field;
  VEC_PUSH(*list, (Retention){.stream = iri_argument(value, strlen(value))});
  return iri_argument_refusal(VEC_LAST(*list).stream);
}

static const char misplaced[] = "it must follow the --archive that it applies to";

static const char *take_age(void *field, const char *value) {
  Retentions *list = field;
  if (!list->count)
    return misplaced;
  const char *refusal = option_duration(&VEC_LAST(*list).age, value);
  return refusal || VEC_LAST(*list).age ? refusal : "expected a duration above 0";
}

static const char *take_archive_size(void *field, const char *value) {
  Retentions *list = field;
  return list->count ? option_size(&VEC_LAST(*list).size, value) : misplaced;
}

#define AT(member) offsetof(DatabaseOptions, member)

const Option database_options[] = {
    {"--db", "DIR", "keep all state in this folder, and carry on from what it holds",
     option_database, AT(folder), 0},
    {"--archive", "IRI", "from now on, keep the events of this stream", take_stream, AT(archives),
     0},
    {"--archive-age", "DURATION", "of the --archive before it: let older events go", take_age,
     AT(archives), 0},
    {"--archive-size", "SIZE", "likewise: keep no more than this", take_archive_size, AT(archives),
     0},
    {"--drop-archive", "IRI", "delete the stream's archive, and keep none", take_stream,
     AT(dropped), 0},
    {"--checkpoint-every", "SIZE", "of log (by default it follows the size of the state)",
     option_size, AT(checkpoint_bytes), 0},
    {0}};

bool database_options_check(const DatabaseOptions *options) {
  bool needs_one = options->archives.count || options->dropped.count || options->checkpoint_bytes;
  if (needs_one && !options->folder)
    complain("archives and checkpoints need a database: give --db DIR");
  return !needs_one || options->folder;
}

void database_options_free(DatabaseOptions *options) {
  retentions_free(&options->archives);
  retentions_free(&options->dropped);
}
