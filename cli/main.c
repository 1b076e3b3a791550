/* The weir program: picks a subcommand. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/suggest.h"
#include "cli/commands.h"
#include "cli/limit_options.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "weir/memory.h"

enum { RESERVE_BYTES = 32 << 20 }; /* never touched, so it takes only addresses */

typedef struct {
  const char *name, *summary;
  int (*run)(int argc, char **argv);
} Command;

static const Command commands[] = {
#define COMMAND(name, summary) {#name, summary, command_##name},
#include "cli/commands.def"
#undef COMMAND
    {0}};

static int print_help(void) {
  Output out = output_standard();
  buffer_add_string(&out.text, "weir runs continuous SPARQL queries and rules over RDF streams.\n\n"
                               "Usage: weir COMMAND [OPTION]... [FILE]...\n\nCommands:\n");
  for (const Command *command = commands; command->name; command++)
    buffer_printf(&out.text, "  %-11s %s\n", command->name, command->summary);
  buffer_add_string(&out.text, "\n'weir COMMAND --help' gives a command's options and an example;\n"
                               "'weir --version' gives the version.\n");
  return output_close(&out, STATUS_OK);
}

static int print_version(void) {
  Output out = output_standard();
  buffer_add_string(&out.text, PACKAGE_STRING "\n");
  return output_close(&out, STATUS_OK);
}

static int run_command(int argc, char **argv) {
  Suggestion suggestion = suggestion_start(argv[0], strlen(argv[0]));
  for (const Command *command = commands; command->name; command++) {
    if (strcmp(command->name, argv[0]) == 0)
      return command->run(argc, argv);
    suggestion_consider(&suggestion, command->name);
  }
  if (suggestion.best)
    complain("there is no command '%s'; did you mean '%s'?", argv[0], suggestion.best);
  else
    complain("there is no command '%s'; 'weir --help' lists them", argv[0]);
  return STATUS_REFUSED;
}

static int dispatch(int argc, char **argv) {
  if (argc < 2) {
    complain("no command was given; 'weir --help' lists them");
    return STATUS_REFUSED;
  }
  if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0)
    return print_version();
  if (strcmp(argv[1], "help") == 0 && argc > 2)
    return run_command(2, (char *[]){argv[2], "--help", NULL});
  if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0)
    return print_help();
  return run_command(argc - 1, argv + 1);
}

static void out_of_memory(size_t size) {
  (void)size;
  static const char message[] = "weir: out of memory: the system's limit was reached\n";
  (void)!write(STDERR_FILENO, message, sizeof message - 1);
  _exit(STATUS_FAILED);
}

int main(int argc, char **argv) {
  weir_set_allocator(&(WeirAllocator){.exhausted = out_of_memory, .reserve = RESERVE_BYTES});
  limits_fit_machine();
  /* Both become errors of write(), which Output handles. */
  (void)signal(SIGPIPE, SIG_IGN);
  (void)signal(SIGXFSZ, SIG_IGN);
  int status = dispatch(argc, argv);
  if (status > STATUS_SIGNAL) {
    /* A shell leaves a loop only if the signal itself ended the command. */
    (void)signal(status - STATUS_SIGNAL, SIG_DFL);
    (void)raise(status - STATUS_SIGNAL);
  }
  return status;
}
