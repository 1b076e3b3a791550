/* weir run's own options, and which of them go together. */
#ifndef WEIR_CLI_RUN_SETTINGS_H
#define WEIR_CLI_RUN_SETTINGS_H

#include "cli/cluster_options.h"
#include "cli/database_options.h"
#include "cli/printer.h"
#include "cli/setup.h"
#include "cli/wiring.h"

#ifdef HAVE_SERVER
#include "cli/remotes.h"
#endif

typedef struct {
  Setup setup;
  Timing timing;
  DatabaseOptions database;
  ClusterOptions cluster;
  Feeds feeds;
  const Format *format;
  const char *until_text, *dump, *provenance, *view;
  Strings accounts;
  WeirTime until; /* or WEIR_NEVER */
  bool strict, stats, ends;
#ifdef HAVE_SERVER
  Remotes remotes;
#endif
} RunSettings;

extern const Option run_options[];

/* How many of the files that it names are "-". */
size_t run_settings_standard_inputs(const RunSettings *settings);

/* Fills in what follows from the options. Complains and returns false if they conflict. */
bool run_settings_complete(RunSettings *settings);

#endif
