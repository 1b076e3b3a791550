/* Registering a set, or subscribing, from a past time. */
#ifndef WEIR_SERVER_PAST_H
#define WEIR_SERVER_PAST_H

#include "server/programs.h"

/* Reads `from`, which may be NULL, into the command. */
bool past_read_time(Command *command, const char *from, const ServerOptions *options,
                    Problem *problem);

/* Starts the program, whose script it takes, on the archived events from the command's time on. The
 * events become the command's findings, as the archive may not have them when the log is replayed.
 */
bool past_start_program(Program *program, Script *script, const Command *command,
                        const RegisterOptions *options, WeirProgram *replaced, Problem *problem);

/* Has a text of PASN-QL, or its translation, start as far back as its windows reach, if all that it
 * reads is archived. Returns whether it does. `warnings` is an open JSON array, or NULL. */
bool past_infer(const State *state, Command *command, Buffer *warnings);

#endif
