/* weir token: makes a token for weir serve. */
#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/policy_options.h"
#include "server/tokens.h"

typedef struct {
  const char *file, *rights, *agent;
  Strings names;
} Settings;

static const Option options[] = {{"--tokens", "FILE", "the file to add it to; made if it is absent",
                                  option_text, offsetof(Settings, file), 0},
                                 {"--rights", "RIGHTS",
                                  "among read, publish, update and admin, with commas (read)",
                                  option_text, offsetof(Settings, rights), 0},
                                 {"--agent", "IRI", "whom a policy takes its bearer for",
                                  option_agent, offsetof(Settings, agent), 0},
                                 {0}};

static int add_token(const Settings *settings) {
  if (settings->names.count != 1 || !settings->file) {
    complain("give one name for the token, and --tokens FILE");
    return STATUS_REFUSED;
  }
  Output out = output_standard();
  WeirError error;
  if (tokens_add(settings->file, settings->names.items[0], settings->rights, settings->agent,
                 &out.text, &error) != WEIR_OK) {
    print_error(&error);
    out.text.length = 0;
    return output_close(&out, STATUS_REFUSED);
  }
  buffer_add_char(&out.text, '\n');
  return output_close(&out, STATUS_OK);
}

int command_token(int argc, char **argv) {
  Settings settings = {.rights = "read"};
  CommandLine line = {
      .usage = "--tokens FILE [--rights RIGHTS] [--agent IRI] NAME",
      .about = "Prints a new token, and adds its hash to a file for 'weir serve --tokens'.\n"
               "The token cannot be recovered from the file. To revoke it, delete its line\n"
               "and send the server SIGHUP.\n",
      .examples = "  weir token --tokens tokens --rights publish pond-logger\n"
                  "  weir token --tokens tokens --agent https://example.org/people/ann ann\n",
      .groups = OPTION_GROUPS({options, &settings}),
      .take_operand = option_list,
      .operands = &settings.names};
  int status = STATUS_REFUSED;
  if (options_parse(&line, argc, argv, &status))
    status = add_token(&settings);
  VEC_FREE(settings.names);
  return status;
}
