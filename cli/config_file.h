/* --config FILE: options, as the members of a JSON object.
 *
 * A member is named after its option, with no dashes before it. Its value is a string or a number,
 * true or false for a flag, or an array for an option that may be repeated. In an array, an object
 * gives several options that belong together, such as "rules" and its "set". */
#ifndef WEIR_CLI_CONFIG_FILE_H
#define WEIR_CLI_CONFIG_FILE_H

#include <stdbool.h>

#include "base/vec.h"

typedef VEC(char *) Arguments; /* owned */

/* Copies the command line, with the options of each file ahead of its own, which so prevail.
 * Complains and returns false if a file cannot be read. */
bool config_expand(int argc, char **argv, Arguments *arguments);
void arguments_free(Arguments *arguments);

#endif
