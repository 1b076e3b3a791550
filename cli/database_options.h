/* The options of a subcommand that runs on a database. */
#ifndef WEIR_CLI_DATABASE_OPTIONS_H
#define WEIR_CLI_DATABASE_OPTIONS_H

#include "cli/options.h"
#include "server/options.h"

/* --db, --archive and those that go with them, into a DatabaseOptions. */
extern const Option database_options[];

/* The taker of --db, for a const char *. */
const char *option_database(void *folder, const char *value);

/* Complains and returns false if they do not go together. */
bool database_options_check(const DatabaseOptions *options);
void database_options_free(DatabaseOptions *options);

#endif
