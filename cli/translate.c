/* weir translate: statements in any dialect, printed in the native form. */
#include "dialects/translate.h"

#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/setup.h"

static int translate(const Setup *setup) {
  Sources sources = {0};
  if (!setup_read_statements(setup, &sources)) {
    sources_free(&sources);
    return STATUS_REFUSED;
  }
  Output out = output_standard();
  WeirError error;
  WeirStatus status = translate_script(sources.items, setup->engine.instans, &out.text,
                                       print_warning_to, NULL, &error);
  if (status != WEIR_OK)
    print_error(&error);
  sources_free(&sources);
  return output_close(&out, status == WEIR_OK ? STATUS_OK : STATUS_REFUSED);
}

int command_translate(int argc, char **argv) {
  Setup setup = {0};
  CommandLine line = {
      .usage = "FILE [OPTION]...",
      .about = "Prints C-SPARQL, RSP-QL, CQELS-QL, PASN-QL, AQL or state components in weir's\n"
               "own syntax. What is in that syntax stays as it is. \"-\" is standard input.\n",
      .examples = "  weir translate traffic.csparql > traffic.rq\n",
      .groups = OPTION_GROUPS({translation_options, &setup}, {base_options, &setup}),
      .take_operand = setup_take_statements,
      .operands = &setup};
  int status = STATUS_REFUSED;
  if (options_parse(&line, argc, argv, &status)) {
    if (setup.statements.count != 1)
      complain("translate takes one file of statements, or - for standard input");
    status = setup.statements.count == 1 ? translate(&setup) : STATUS_REFUSED;
  }
  setup_free(&setup);
  return status;
}
