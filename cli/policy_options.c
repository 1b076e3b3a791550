#include "cli/policy_options.h"

#include <string.h>

#include "cli/messages.h"
#include "cli/statement_file.h"

const char *option_agent(void *field, const char *value) {
  const char **agent = field;
  *agent = agent_expand(value);
  return agent_refusal(*agent);
}

const Option policy_options[] = {
    {"--policy", "FILE", "allow only what this policy grants to --agent", option_text,
     offsetof(PolicyOptions, file), 0},
    {"--agent", "IRI", "whose rights to run with; weir:anonymous for a stranger's", option_agent,
     offsetof(PolicyOptions, agent), 0},
    {0}};

bool policy_options_check(const PolicyOptions *options, bool has_database) {
  if (options->file && !options->agent)
    complain("--policy needs --agent IRI, to say whose rights count; a stranger is weir:anonymous");
  else if (options->agent && !options->file && !has_database)
    complain("--agent needs --policy FILE");
  else if (options->file && strcmp(options->file, "-") == 0)
    complain("--policy takes a file, not standard input");
  else
    return true;
  return false;
}

Policy *policy_file_read(const char *path, Dict *dict) {
  WeirSource source = {0};
  Policy *policy = NULL;
  WeirError error;
  if (statement_file_read(path, &source) &&
      policy_read(&source, syntax_of_path(path), dict, &policy, &error) != WEIR_OK)
    print_error(&error);
  statement_file_free(&source);
  return policy;
}
