/* What a command needs from outside, fetched before it is applied, so that a replay need not. */
#ifndef WEIR_SERVER_LOADS_H
#define WEIR_SERVER_LOADS_H

#include "server/command.h"

/* Whether its kind can have a LOAD. */
bool command_takes_loads(const Command *command);

/* False if it has nothing to fetch. It only looks for keywords. */
bool command_may_fetch(const Command *command);

/* Fetches what the command's LOADs name, as far as the options allow, into its documents. */
void command_fetch(Command *command, const ServerOptions *options,
                   const _Atomic bool *is_cancelled);

#endif
