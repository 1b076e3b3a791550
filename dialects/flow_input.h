/* How a step reads its inputs in SPARQL: their streams, windows and variables. */
#ifndef WEIR_DIALECTS_FLOW_INPUT_H
#define WEIR_DIALECTS_FLOW_INPUT_H

#include "dialects/flow.h"

static inline Scanner *scanner_of(const Flow *flow) {
  return flow->draft->scanner;
}

/* Writes a STREAM block for each input. */
void step_write_inputs(Flow *flow, const Step *step, bool as_union, bool has_windows);

/* A formula over the inputs' attributes, in the variables that those blocks bind. */
const char *step_spell(Flow *flow, const Step *step, const Formula *formula);

/* The variable to join, group or sort by. */
const char *step_key(const Flow *flow, const Step *step, const char *name);

/* `part` is "tuples" or "arrivals": the name of the rule that emits those, and their stream. */
const char *step_label(const Flow *flow, const Step *step, const char *part);
const char *step_own_stream(const Flow *flow, const Step *step, const char *part);

/* The step whose stream holds the tuples, before the inline steps have worked on them. */
Step *step_feeder(Step *step);

/* Whether its input's block applies the step's own filters, as no window comes between. */
bool step_tests_in_block(const Flow *flow, const Step *step);

/* Whether its trigger needs a stream of arrivals. */
bool step_counts_arrivals(const Step *step);

#endif
