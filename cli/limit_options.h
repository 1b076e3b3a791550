/* --limit, which every subcommand takes, and the limits that follow from the machine. */
#ifndef WEIR_CLI_LIMIT_OPTIONS_H
#define WEIR_CLI_LIMIT_OPTIONS_H

#include "cli/options.h"

extern const Option limit_option;

/* Sets the limit of that name. As a taker, returns NULL or why the value is refused. */
const char *limit_take(const char *name, const char *value);

/* Before any thread starts. Sets `memory` and `query-memory` by what the process may have. */
void limits_fit_machine(void);

#endif
