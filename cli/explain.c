/* weir explain: the network that statements compile to. */
#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/setup.h"
#include "cluster/plan.h"
#include "engine/service.h"

static const char *take_format(void *format, const char *value) {
  int choice = option_choice(value, (const char *[]){"text", "dot", "graphviz", NULL});
  *(WeirExplainFormat *)format = choice > 0 ? WEIR_EXPLAIN_DOT : WEIR_EXPLAIN_TEXT;
  return choice < 0 ? "expected text or dot" : NULL;
}

static const Option options[] = {
    {"--format", "FORMAT", "text, or dot for Graphviz", take_format, 0, 'f'}, {0}};

static void ignore_report(void *data, const WeirReport *report) {
  (void)data;
  (void)report;
}

static void on_notice(void *data, WeirNoticeKind kind, const WeirError *notice) {
  (void)data;
  (kind == WEIR_NOTICE_FAILURE ? print_error : print_warning)(notice);
}

static void write_piece(void *data, const char *text, size_t length) {
  Output *out = data;
  buffer_add(&out->text, text, length);
  output_spill(out);
}

static int explain(Setup *setup, WeirExplainFormat format) {
  if (!setup->statements.count) {
    complain("there is nothing to explain: give a file of statements");
    return STATUS_REFUSED;
  }
  setup->engine.on_report = ignore_report;
  setup->engine.on_notice = on_notice;
  WeirEngine *engine = weir_engine_new(&setup->engine);
  engine_allow_services(engine, NULL, NULL);
  int status = STATUS_REFUSED;
  const WeirProgram *program = setup_apply(setup, engine);
  if (program) {
    Output out = output_standard();
    weir_engine_explain(engine, NULL, format, write_piece, &out);
    if (format == WEIR_EXPLAIN_TEXT)
      cluster_explain(program, &out.text);
    status = output_close(&out, STATUS_OK);
  }
  weir_engine_free(engine);
  return status;
}

int command_explain(int argc, char **argv) {
  Setup setup = setup_defaults();
  WeirExplainFormat format = WEIR_EXPLAIN_TEXT;
  CommandLine line = {
      .usage = "[OPTION]... FILE...",
      .about = "Shows the network that the statements compile to, which nodes they share, and\n"
               "how --cluster would divide them among workers.\n"
               "It gives the errors and warnings of 'weir run', and reads no stream.\n",
      .examples = "  weir explain alarms.ru hot.rq\n"
                  "  weir explain --format dot alarms.ru | dot -Tsvg > alarms.svg\n",
      .groups = OPTION_GROUPS({options, &format}, {setup_options, &setup}, {base_options, &setup}),
      .take_operand = setup_take_statements,
      .operands = &setup};
  int status = STATUS_REFUSED;
  if (options_parse(&line, argc, argv, &status))
    status = explain(&setup, format);
  setup_free(&setup);
  return status;
}
