/* The options that prepare an engine, alike in every subcommand that has one. */
#ifndef WEIR_CLI_SETUP_H
#define WEIR_CLI_SETUP_H

#include "cli/policy_options.h"
#include "cli/timing.h"
#include "dialects/languages.h"
#include "weir/engine.h"

typedef struct {
  const char *argument;          /* a file, or the name of a rule set of the library */
  VEC(WeirParameter) parameters; /* the names are owned */
} StatementArgument;

typedef struct {
  Strings data;
  Expectations *expected;     /* borrowed, and added to; may be NULL */
  char *base;                 /* of the names in the small languages; owned, and may be NULL */
  const char *catalogue_path; /* it gives the attributes of sources; may be NULL */
  AttributeLookup declared;   /* by that catalogue, if the caller has read it */
  AttributeLookup seen;       /* in the inputs, if the caller can look at them */
  VEC(StatementArgument) statements;
  Strings shown;            /* streams whose events are to be reported */
  bool shows_outputs;       /* and so are the outputs of rule sets that no statement reads */
  bool is_served;           /* later texts may show what these define */
  bool is_placed;           /* they are for the planner */
  PolicyOptions access;     /* that the statements run under */
  WeirEngineOptions engine; /* the caller adds the sinks */
} Setup;

/* --data, --rules, --query, --set, --retain, --dialect, --seed and those of lineage, into a Setup.
 */
extern const Option setup_options[];

/* --set and --dialect alone, for a subcommand that reads its operands and runs nothing. */
extern const Option translation_options[];

/* --base and --catalogue, into a Setup. */
extern const Option base_options[];

/* With a random seed. */
Setup setup_defaults(void);
void setup_free(Setup *setup);

/* The taker of --rules, for a subcommand whose operands are statement files too. */
const char *setup_take_statements(void *setup, const char *value);
const char *setup_take_parameter(void *field, const char *value); /* of --set */

typedef VEC(WeirSource) Sources;

/* Reads the statement files, and translates those in a small language. Their parameters are
 * borrowed from the setup. Complains and returns false if one cannot be read; the sources are to be
 * freed either way. */
bool setup_read_statements(const Setup *setup, Sources *sources);

/* The same, and `written` gets a source for each: a text in a small language as it was written, and
 * one with no text for any other. */
bool setup_read_written(const Setup *setup, Sources *sources, Sources *written);
void sources_free(Sources *sources);

/* Complains and returns false if a file cannot be loaded. */
typedef WeirStatus (*DataLoader)(void *target, const char *path, const char *graph,
                                 WeirError *error);
bool setup_load_data(const Setup *setup, const Sources *sources, DataLoader load, void *target);

/* Loads the data, then registers all the statements in one tick. Complains and returns NULL on
 * failure. */
WeirProgram *setup_apply(const Setup *setup, WeirEngine *engine);

#endif
