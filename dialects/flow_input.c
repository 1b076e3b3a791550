#include "dialects/flow_input.h"

#include <inttypes.h>

#include "dialects/flow_source.h"
#include "rdf/operator_streams.h"

/* One input of the step that a statement is written for. */
typedef struct {
  Flow *flow;
  const Step *step;
  size_t side;
} Reading;

/* Times have one spelling already. */
static bool is_value_key(const Step *step, const char *name) {
  return step->compares_values && !step->is_near && names_have(&step->keys, name) &&
         strcmp(name, FLOW_TIME) != 0;
}

const char *step_key(const Flow *flow, const Step *step, const char *name) {
  const char *variable = spell_variable(scanner_of(flow), name);
  return is_value_key(step, name) ? scan_format(scanner_of(flow), "?_key_%s", variable + 1)
                                  : variable;
}

/* What the step does not pass on has a variable of this input's own. */
static const char *variable_in(const Reading *reading, const char *name) {
  const Step *step = reading->step;
  Scanner *scanner = scanner_of(reading->flow);
  bool is_by_value = is_value_key(step, name);
  bool is_shared =
      step->kind == STEP_JOIN && !step->is_near && !is_by_value && names_have(&step->keys, name);
  VEC_EACH (each, step->attributes) {
    bool is_ours = each->side == reading->side || is_shared || step->kind == STEP_UNION;
    if (is_ours && !(is_by_value && step->kind == STEP_AGGREGATE) && each->origin &&
        strcmp(each->origin, name) == 0 && flow_find(step->inputs.items[reading->side].step, name))
      return spell_variable(scanner, each->name);
  }
  return scan_format(scanner, "?_%zu_%s", reading->side + 1, spell_variable(scanner, name) + 1);
}

static const char *input_variable(void *reading, const Formula *name) {
  return variable_in(reading, name->word.text);
}

static const char *step_variable(void *data, const Formula *name) {
  Reading reading = *(Reading *)data;
  reading.side = name->side;
  return variable_in(&reading, name->word.text);
}

const char *step_spell(Flow *flow, const Step *step, const Formula *formula) {
  return formula_spell(scanner_of(flow), formula, step_variable, &(Reading){flow, step, 0});
}

const char *step_label(const Flow *flow, const Step *step, const char *part) {
  return step->number
             ? scan_format(scanner_of(flow), "%s.%zu.%s", step->name.text, step->number + 1, part)
             : scan_format(scanner_of(flow), "%s.%s", step->name.text, part);
}

const char *step_own_stream(const Flow *flow, const Step *step, const char *part) {
  const char *shared = step->streams[strcmp(part, "tuples") != 0];
  return shared ? scan_format(scanner_of(flow), "<" OPERATOR_STREAMS "%s>", shared)
                : scan_format(scanner_of(flow), "flow:%s", step_label(flow, step, part));
}

Step *step_feeder(Step *step) {
  while (flow_is_inline(step))
    step = step->inputs.items[0].step;
  return step;
}

/* Where the windows can step by themselves, the trigger needs no stream of arrivals. */
static bool steps_natively(const Step *step) {
  VEC_EACH (input, step->inputs) {
    const Span *span = &input->span;
    if (span->kind != (step->period ? SPAN_RANGE : SPAN_COUNT) || span->partition || span->skip ||
        (step->period ? !span->range : span->delay != 0))
      return false;
  }
  return !step->is_once && (step->period || step->inputs.count == 1);
}

bool step_counts_arrivals(const Step *step) {
  return (step->period || step->every) && !steps_natively(step);
}

bool step_tests_in_block(const Flow *flow, const Step *step) {
  return flow->reads_loggers && !flow->draft->context->is_first_edition && flow_is_inline(step);
}

static const char *spell_span(const Reading *reading) {
  Scanner *scanner = scanner_of(reading->flow);
  const Step *step = reading->step;
  const Span *span = &step->inputs.items[reading->side].span;
  bool steps = steps_natively(step);
  if (span->kind == SPAN_FROM)
    return scan_format(scanner, "[FROM %s%s%s] ", spell_time(scanner, span->from),
                       span->to == WEIR_NEVER ? "" : " TO ",
                       span->to == WEIR_NEVER ? "" : spell_time(scanner, span->to));
  if (span->kind == SPAN_RANGE && step->period && steps)
    return scan_format(scanner, "[RANGE %s STEP %s%s%s] ", spell_duration(scanner, span->range),
                       spell_duration(scanner, step->period), span->delay ? " DELAY " : "",
                       span->delay ? spell_duration(scanner, span->delay) : "");
  if (span->kind == SPAN_RANGE)
    return scan_format(scanner, "[RANGE %s] ",
                       spell_duration(scanner, span->range + span->delay + span->holds_start));
  if (span->kind != SPAN_COUNT)
    return span->kind == SPAN_ALL ? "[ALL] " : "";
  if (span->partition)
    return scan_format(scanner, "[PARTITION BY %s EVENTS %" PRIu64 "] ",
                       variable_in(reading, span->partition), span->count);
  if (step->every && steps)
    return scan_format(scanner, "[EVENTS %" PRIu64 " STEP %" PRIu64 "] ", span->count, step->every);
  return scan_format(scanner, "[EVENTS %" PRIu64 "] ", span->count + span->skip);
}

/* The window of what is too new for one that ends before the present, or NULL. */
static const char *spell_too_new(const Reading *reading) {
  Scanner *scanner = scanner_of(reading->flow);
  const Span *span = &reading->step->inputs.items[reading->side].span;
  if (span->skip)
    return scan_format(scanner, "[EVENTS %" PRIu64 "] ", span->skip);
  if (!span->delay || steps_natively(reading->step))
    return NULL;
  return scan_format(scanner, "[RANGE %s] ",
                     spell_duration(scanner, span->delay + span->leaves_end));
}

static void write_emitted_tuple(const Reading *reading, const Step *feeder) {
  Draft *draft = reading->flow->draft;
  size_t number = reading->side + 1;
  draft_line(draft, "GRAPH ?_event%zu {", number);
  draft_line(draft, "?_tuple%zu a weir:Tuple", number);
  VEC_EACH (each, feeder->attributes)
    draft_line(draft, "OPTIONAL { ?_tuple%zu %s %s }", number,
               spell_iri(draft->scanner, each->name), variable_in(reading, each->name));
  draft_line(draft, "}");
}

static const char *annotation_variable(void *data, const Formula *name) {
  const Reading *reading = data;
  Scanner *scanner = scanner_of(reading->flow);
  return scan_format(scanner, "?_note%zu_%s", reading->side + 1,
                     spell_variable(scanner, name->word.text) + 1);
}

/* EXISTS, so that a stream with two fitting annotations gives its tuples once. */
static void write_annotations(Reading *reading, const Step *source, const char *stream) {
  Draft *draft = reading->flow->draft;
  VEC_EACH (filter, source->filters) {
    Formulas names = {0};
    formula_names(draft->scanner, *filter, &names);
    draft_line(draft, "FILTER EXISTS { %s %s %s FILTER(%s) }", stream,
               spell_iri(draft->scanner, names.items[0]->word.text),
               annotation_variable(reading, names.items[0]),
               formula_spell(draft->scanner, *filter, annotation_variable, reading));
  }
}

static void add_tests(Reading *reading, const Step *step, Clauses *clauses) {
  Scanner *scanner = scanner_of(reading->flow);
  VEC_EACH (filter, step->filters) {
    const char *test = formula_spell(scanner, *filter, input_variable, reading);
    LIST_PUSH(scanner, *clauses, (Clause){scan_format(scanner, "FILTER(%s)", test), *filter});
  }
}

/* The tests of the inline steps after the feeder, and what the step's keys need. */
static Clauses clauses_of(Reading *reading, const Step *feeder) {
  Scanner *scanner = scanner_of(reading->flow);
  const Step *step = reading->step;
  Clauses clauses = {0};
  for (const Step *at = step->inputs.items[reading->side].step; at != feeder;
       at = at->inputs.items[0].step)
    add_tests(reading, at, &clauses);
  if (step_tests_in_block(reading->flow, step))
    add_tests(reading, step, &clauses);
  VEC_EACH (name, step->keys) {
    Formula *key = formula_name(scanner, (Word){WORD_NAME, *name, 0}, reading->side);
    const char *variable = variable_in(reading, *name);
    /* A missing key would join with everything. */
    if (step->kind == STEP_JOIN && (feeder->kind != STEP_SOURCE || strcmp(*name, FLOW_TIME) != 0))
      LIST_PUSH(scanner, clauses,
                (Clause){scan_format(scanner, "FILTER(BOUND(%s))", variable), key});
    if (is_value_key(step, *name))
      LIST_PUSH(scanner, clauses,
                (Clause){scan_format(scanner, "BIND(weir:canonical(%s) AS %s)", variable,
                                     step_key(reading->flow, step, *name)),
                         key});
  }
  return clauses;
}

static void write_input(Reading *reading, const char *window) {
  Flow *flow = reading->flow;
  Draft *draft = flow->draft;
  const Step *step = reading->step;
  Step *input = step->inputs.items[reading->side].step;
  const Step *feeder = step_feeder(input);
  bool is_source = feeder->kind == STEP_SOURCE;
  const char *stream = !is_source              ? step_own_stream(flow, feeder, "tuples")
                       : feeder->filters.count ? variable_in(reading, FLOW_SOURCE)
                                               : spell_iri(draft->scanner, feeder->name.text);
  draft_line(draft, "STREAM %s %s{", stream, window);
  Clauses clauses = clauses_of(reading, feeder);
  if (is_source) {
    flow_write_source(flow,
                      (SourcePattern){draft, feeder, reading->side + 1, input_variable, reading,
                                      *window || step_counts_arrivals(step), clauses});
  } else {
    write_emitted_tuple(reading, feeder);
    VEC_EACH (clause, clauses)
      draft_line(draft, "%s", clause->text);
  }
  draft_line(draft, "}");
  if (is_source)
    write_annotations(reading, feeder, stream);
}

/* Events may share a name, so they are told apart by their times too. */
static void write_window(Reading *reading) {
  Draft *draft = reading->flow->draft;
  const Span *span = &reading->step->inputs.items[reading->side].span;
  const char *too_new = spell_too_new(reading);
  size_t number = reading->side + 1;
  if (too_new)
    draft_line(draft, "{");
  write_input(reading, spell_span(reading));
  if (span->has_fixed_end)
    draft_line(draft, "FILTER(weir:time(?_event%zu) < %s^^xsd:dateTime)", number,
               spell_time(draft->scanner, span->to));
  if (!too_new)
    return;
  draft_line(draft, "BIND(weir:millis(?_event%zu) AS ?_came%zu)", number, number);
  draft_line(draft, "MINUS { SELECT ?_event%zu (weir:millis(?_event%zu) AS ?_came%zu) {", number,
             number, number);
  write_input(reading, too_new);
  draft_line(draft, "} }");
  draft_line(draft, "}");
}

void step_write_inputs(Flow *flow, const Step *step, bool as_union, bool has_windows) {
  as_union = as_union && step->inputs.count > 1;
  for (size_t side = 0; side < step->inputs.count; side++) {
    Reading reading = {flow, step, side};
    if (as_union)
      draft_line(flow->draft, side ? "} UNION {" : "{");
    if (has_windows)
      write_window(&reading);
    else
      write_input(&reading, "");
  }
  if (as_union)
    draft_line(flow->draft, "}");
}
