/* The options for tables and traces, alike in every subcommand that reads events. */
#ifndef WEIR_CLI_TABLE_OPTIONS_H
#define WEIR_CLI_TABLE_OPTIONS_H

#include "cli/options.h"
#include "connect/tables/options.h"

/* Into a TableOptions. */
extern const Option table_options[];
void table_options_free(TableOptions *options);

#endif
