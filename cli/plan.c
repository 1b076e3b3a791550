/* weir plan: how a global query would be laid over the nodes of a catalogue. */
#include "cli/commands.h"
#include "cli/planning.h"

int command_plan(int argc, char **argv) {
  Planning planning = {0};
  CommandLine line = {
      .usage = "--catalogue FILE [OPTION]... FILE...",
      .about = "Splits a global query over the nodes of a catalogue, at the least estimated cost,\n"
               "and shows its parts and their traffic. It changes nothing on the nodes.\n",
      .examples = "  weir plan --catalogue hospital.ttl --base http://example.org/ alerts.aql\n"
                  "  weir plan --catalogue roads.ttl --deliver-to centre --out parts jams.rq\n",
      .groups = OPTION_GROUPS({base_options, &planning.setup}, {planning_options, &planning}),
      .take_operand = setup_take_statements,
      .operands = &planning.setup};
  int status = STATUS_REFUSED;
  if (options_parse(&line, argc, argv, &status) && planning_make(&planning))
    status = planning_save(&planning) ? planning_print(&planning) : STATUS_FAILED;
  planning_free(&planning);
  return status;
}
