/* What every subcommand shares with main: its entry point and the exit statuses. */
#ifndef WEIR_CLI_COMMANDS_H
#define WEIR_CLI_COMMANDS_H

typedef enum {
  STATUS_OK = 0,
  STATUS_FAILED = 1,  /* some input was bad, or the output could not be written */
  STATUS_REFUSED = 2, /* a bad option, statement or file stopped it before any work */
  STATUS_SIGNAL = 128 /* plus a signal's number: main ends the process with that signal */
} ExitStatus;

/* argv[0] is the subcommand's name. The result is an exit status. SIGPIPE is ignored. */
#define COMMAND(name, summary) int command_##name(int argc, char **argv);
#include "cli/commands.def"
#undef COMMAND

#endif
