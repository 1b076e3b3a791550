/* Building a flow, and settling which step has which attributes. */
#include "dialects/flow.h"

enum { STEPS_MAX = 1000, INPUTS_MAX = 64 };

Step *flow_step(Flow *flow, StepKind kind, Word name) {
  Scanner *scanner = flow->draft->scanner;
  if (flow->steps.count >= STEPS_MAX)
    scan_fail(scanner, WEIR_LIMIT, name.offset,
              "a text is limited to %d operators (fixed limit language-parts)", STEPS_MAX);
  Step *step = ARENA_NEW(&scanner->arena, Step);
  *step = (Step){.kind = kind, .name = name, .is_open = kind == STEP_SOURCE};
  VEC_EACH (other, flow->steps)
    step->number += (*other)->kind != STEP_SOURCE && strcmp((*other)->name.text, name.text) == 0;
  LIST_PUSH(scanner, flow->steps, step);
  if (kind == STEP_SOURCE)
    flow_add(flow, step, (Attribute){.name = FLOW_TIME, .offset = name.offset});
  return step;
}

Attribute *flow_find(const Step *step, const char *name) {
  VEC_EACH (attribute, step->attributes)
    if (strcmp(attribute->name, name) == 0)
      return attribute;
  return NULL;
}

void flow_add(Flow *flow, Step *step, Attribute attribute) {
  Scanner *scanner = flow->draft->scanner;
  if (step->attributes.count >= FLOW_ATTRIBUTES_MAX)
    scan_fail(scanner, WEIR_LIMIT, attribute.offset,
              "a tuple is limited to %d attributes (fixed limit language-parts)",
              FLOW_ATTRIBUTES_MAX);
  else if (flow_find(step, attribute.name))
    scan_fail(scanner, WEIR_BAD_INPUT, attribute.offset, "'%s' has the attribute '%s' already",
              step->name.text, attribute.name);
  else
    LIST_PUSH(scanner, step->attributes, attribute);
}

static bool passes_all(const Step *step) {
  return step->kind != STEP_PROJECT && step->kind != STEP_MAP && step->kind != STEP_AGGREGATE;
}

static bool has_passed(const Step *step, size_t side, const char *origin) {
  if (step->kind != STEP_JOIN)
    return flow_find(step, origin);
  VEC_EACH (attribute, step->attributes)
    if (attribute->side == side && strcmp(attribute->origin, origin) == 0)
      return true;
  return side && names_have(&step->keys, origin);
}

/* Of two attributes of a join that share a name, the later is named after its input. */
void flow_inherit(Flow *flow, Step *step) {
  for (size_t side = 0; passes_all(step) && side < step->inputs.count; side++) {
    const Step *input = step->inputs.items[side].step;
    VEC_EACH (each, input->attributes) {
      if (has_passed(step, side, each->name))
        continue;
      const char *name = each->name;
      if (flow_find(step, name))
        name = scan_format(flow->draft->scanner, "%s_%s", input->name.text, name);
      flow_add(flow, step, (Attribute){name, each->name, side, NULL, step->name.offset});
    }
  }
}

void flow_connect(Flow *flow, Step *step, Step *input) {
  Scanner *scanner = flow->draft->scanner;
  if (step->inputs.count >= INPUTS_MAX)
    scan_fail(scanner, WEIR_LIMIT, step->name.offset,
              "an operator is limited to %d inputs (fixed limit language-parts)", INPUTS_MAX);
  LIST_PUSH(scanner, step->inputs, (StepInput){.step = input});
  step->is_open = step->is_open || (passes_all(step) && input->is_open);
  if (step->kind != STEP_JOIN) /* whose keys come first */
    flow_inherit(flow, step);
}

/* That one input of a union has the attribute is no reason not to ask the others. */
static void ask_inputs(Flow *flow, Step *step, Word attribute) {
  Scanner *scanner = flow->draft->scanner;
  const Attribute *found = step->kind == STEP_JOIN ? flow_find(step, attribute.text) : NULL;
  if (found) {
    attribute.text = found->origin;
    flow_need(flow, step->inputs.items[found->side].step, attribute);
    return;
  }
  size_t asked = 0;
  VEC_EACH (input, step->inputs) {
    if (!input->step->is_open)
      continue;
    if (asked && step->kind == STEP_JOIN && !step->keys.count && !step->filters.count)
      break; /* a merge, whose second stream only adds to the first */
    if (asked++ && step->kind == STEP_JOIN)
      scan_fail(scanner, WEIR_BAD_INPUT, attribute.offset,
                "either side of the join may have '%s'; name it among the attributes of one",
                attribute.text);
    flow_need(flow, input->step, attribute);
  }
}

void flow_need(Flow *flow, Step *step, Word attribute) {
  Scanner *scanner = flow->draft->scanner;
  if (scanner->status != WEIR_OK || names_have(&step->asked, attribute.text))
    return;
  LIST_PUSH(scanner, step->asked, attribute.text);
  if (step->kind == STEP_SOURCE && !flow_find(step, attribute.text))
    flow_add(flow, step, (Attribute){.name = attribute.text, .offset = attribute.offset});
  if (step->is_open)
    ask_inputs(flow, step, attribute);
  flow_inherit(flow, step);
  if (flow_find(step, attribute.text))
    return;
  Names known = {0};
  VEC_EACH (each, step->attributes)
    LIST_PUSH(scanner, known, each->name);
  scan_unknown(scanner, attribute, scan_format(scanner, "'%s' has no attribute", step->name.text),
               known.items, known.count);
}

void flow_pass(Flow *flow, Step *step, Word attribute) {
  flow_need(flow, step->inputs.items[0].step, attribute);
  flow_add(flow, step, (Attribute){attribute.text, attribute.text, 0, NULL, attribute.offset});
}

static void add_aggregate(Flow *flow, Step *step, Word name, const char *function, Formula *of) {
  Formula *call = formula_call(flow->draft->scanner, function, of);
  flow_add(flow, step, (Attribute){.name = name.text, .formula = call, .offset = name.offset});
}

void flow_parse_aggregate(Flow *flow, Step *step, Word name) {
  Scanner *scanner = flow->draft->scanner;
  const char *function =
      spell_aggregate(scanner, scan_word(scanner, WORD_NAME, "an aggregate, such as avg(value)"));
  scan_expect(scanner, "(");
  if (strcmp(function, "COUNT") == 0 && (scan_accept(scanner, "*") || scan_sees(scanner, ")"))) {
    add_aggregate(flow, step, name, function, formula_constant(scanner, "*"));
  } else {
    Word attribute = scan_name(scanner, "an attribute");
    flow_need(flow, step->inputs.items[0].step, attribute);
    add_aggregate(flow, step, name, function, formula_name(scanner, attribute, 0));
  }
  scan_expect(scanner, ")");
}

void flow_stamp_aggregate(Flow *flow, Step *step) {
  Word time = {WORD_NAME, FLOW_TIME, step->name.offset};
  Step *input = step->inputs.items[0].step;
  if (flow_find(step, FLOW_TIME) || !flow_find(input, FLOW_TIME))
    return;
  flow_need(flow, input, time);
  add_aggregate(flow, step, time, "MAX", formula_name(flow->draft->scanner, time, 0));
}

bool flow_is_inline(const Step *step) {
  return (step->kind == STEP_SELECT || step->kind == STEP_PROJECT) &&
         step->inputs.items[0].span.kind == SPAN_NONE;
}
