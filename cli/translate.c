/* weir translate: statements in any dialect, printed in the native form. */
#include "dialects/translate.h"

#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/statement_file.h"

static void on_warning(void *data, const WeirError *warning) {
  (void)data;
  print_warning(warning);
}

static int translate(const char *path) {
  WeirSource source = {0};
  if (!statement_file_read(path, &source))
    return STATUS_REFUSED;
  Output out = output_standard();
  WeirError error;
  WeirStatus status = translate_script(&source, &out.text, on_warning, NULL, &error);
  if (status != WEIR_OK)
    print_error(&error);
  statement_file_free(&source);
  return output_close(&out, status == WEIR_OK ? STATUS_OK : STATUS_REFUSED);
}

int command_translate(int argc, char **argv) {
  Strings files = {0};
  CommandLine line = {
      .usage = "FILE",
      .about = "Prints C-SPARQL, RSP-QL or CQELS-QL statements in weir's own syntax. What is in\n"
               "that syntax already stays as it is written. \"-\" is standard input.\n",
      .examples = "  weir translate traffic.csparql > traffic.rq\n",
      .take_operand = option_list,
      .operands = &files};
  int status = STATUS_REFUSED;
  if (options_parse(&line, argc, argv, &status)) {
    if (files.count != 1)
      complain("translate takes one file of statements, or - for standard input");
    status = files.count == 1 ? translate(files.items[0]) : STATUS_REFUSED;
  }
  VEC_FREE(files);
  return status;
}
