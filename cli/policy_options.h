/* --policy and --agent: running a subcommand with an agent's rights, to see what it would see. */
#ifndef WEIR_CLI_POLICY_OPTIONS_H
#define WEIR_CLI_POLICY_OPTIONS_H

#include "cli/options.h"
#include "engine/access/access.h"

typedef struct {
  const char *file, *agent; /* either may be NULL */
} PolicyOptions;

/* Both, into a PolicyOptions. */
extern const Option policy_options[];

/* A taker for an agent's IRI, into a borrowed string. */
const char *option_agent(void *field, const char *value);

/* Complains and returns false unless both are given or neither. With `has_database`, an agent alone
 * will do. */
bool policy_options_check(const PolicyOptions *options, bool has_database);

/* Complains and returns NULL if the file cannot be read, or is refused. */
Policy *policy_file_read(const char *path, Dict *dict);

#endif
