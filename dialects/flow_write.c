/* A flow as SPARQL.
 *
 * One statement does the work of one step, and of the inline steps before it. A query holds its
 * step's pattern itself, so a step emits a stream only if another step reads it. The engine shares
 * equal patterns. */
#include <inttypes.h>

#include "dialects/flow.h"
#include "rdf/operator_streams.h"

/* One input of the step that a statement is written for. */
typedef struct {
  Flow *flow;
  const Step *step;
  size_t side;
} Reading;

static Scanner *scanner_of(const Flow *flow) {
  return flow->draft->scanner;
}

/* What the step does not pass on has a variable of this input's own. */
static const char *variable_in(const Reading *reading, const char *name) {
  const Step *step = reading->step;
  Scanner *scanner = scanner_of(reading->flow);
  bool is_shared = step->kind == STEP_JOIN && !step->is_near && names_have(&step->keys, name);
  VEC_EACH (each, step->attributes) {
    bool is_ours = each->side == reading->side || is_shared || step->kind == STEP_UNION;
    if (is_ours && each->origin && strcmp(each->origin, name) == 0 &&
        flow_find(step->inputs.items[reading->side].step, name))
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

static const char *spell_own(Flow *flow, const Step *step, const Formula *formula) {
  return formula_spell(scanner_of(flow), formula, step_variable, &(Reading){flow, step, 0});
}

static const char *step_label(const Flow *flow, const Step *step, const char *part) {
  return step->number
             ? scan_format(scanner_of(flow), "%s.%zu.%s", step->name.text, step->number + 1, part)
             : scan_format(scanner_of(flow), "%s.%s", step->name.text, part);
}

static const char *private_stream(const Flow *flow, const Step *step, const char *part) {
  const char *shared = step->streams[strcmp(part, "tuples") != 0];
  return shared ? scan_format(scanner_of(flow), "<" OPERATOR_STREAMS "%s>", shared)
                : scan_format(scanner_of(flow), "flow:%s", step_label(flow, step, part));
}

/* The step whose stream holds the tuples, before the inline steps have worked on them. */
static Step *feeder_of(Step *step) {
  while (flow_is_inline(step))
    step = step->inputs.items[0].step;
  return step;
}

/* Where the windows can step by themselves, the trigger needs no stream of arrivals. */
static bool steps_natively(const Step *step) {
  VEC_EACH (input, step->inputs)
    if (input->span.kind != (step->period ? SPAN_RANGE : SPAN_COUNT) || input->span.partition ||
        input->span.skip)
      return false;
  return !step->is_once && (step->period || step->inputs.count == 1);
}

static bool counts_arrivals(const Step *step) {
  return (step->period || step->every) && !steps_natively(step);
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

static void write_input(Reading *reading, const char *window) {
  Flow *flow = reading->flow;
  Draft *draft = flow->draft;
  const Step *step = reading->step;
  Step *input = step->inputs.items[reading->side].step;
  const Step *feeder = feeder_of(input);
  bool is_source = feeder->kind == STEP_SOURCE;
  const char *stream = !is_source              ? private_stream(flow, feeder, "tuples")
                       : feeder->filters.count ? variable_in(reading, FLOW_SOURCE)
                                               : spell_iri(draft->scanner, feeder->name.text);
  draft_line(draft, "STREAM %s %s{", stream, window);
  if (is_source)
    flow_write_source(flow, feeder, reading->side + 1, *window || counts_arrivals(step),
                      input_variable, reading);
  else
    write_emitted_tuple(reading, feeder);
  for (const Step *at = input; at != feeder; at = at->inputs.items[0].step)
    VEC_EACH (filter, at->filters)
      draft_line(draft, "FILTER(%s)",
                 formula_spell(draft->scanner, *filter, input_variable, reading));
  /* A missing key would join with everything. */
  for (size_t i = 0; step->kind == STEP_JOIN && i < step->keys.count; i++)
    if (!is_source || strcmp(step->keys.items[i], FLOW_TIME) != 0)
      draft_line(draft, "FILTER(BOUND(%s))", variable_in(reading, step->keys.items[i]));
  draft_line(draft, "}");
  if (is_source)
    write_annotations(reading, feeder, stream);
}

/* Events may share a name, so they are told apart by their times too. */
static void write_window(Reading *reading) {
  Draft *draft = reading->flow->draft;
  const char *too_new = spell_too_new(reading);
  size_t number = reading->side + 1;
  if (too_new)
    draft_line(draft, "{");
  write_input(reading, spell_span(reading));
  if (!too_new)
    return;
  draft_line(draft, "BIND(weir:millis(?_event%zu) AS ?_came%zu)", number, number);
  draft_line(draft, "MINUS { SELECT ?_event%zu (weir:millis(?_event%zu) AS ?_came%zu) {", number,
             number, number);
  write_input(reading, too_new);
  draft_line(draft, "} }");
  draft_line(draft, "}");
}

static void write_inputs(Flow *flow, const Step *step, bool as_union, bool has_windows) {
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

static void write_arrivals(Flow *flow, const Step *step, const char *name) {
  Draft *draft = flow->draft;
  draft_statement(draft, name);
  draft_line(draft, "INSERT { STREAM %s { [] a weir:Arrival } }",
             private_stream(flow, step, "arrivals"));
  draft_line(draft, "WHERE {");
  Names events = {0};
  for (size_t side = 0; side < step->inputs.count; side++)
    LIST_PUSH(draft->scanner, events, scan_format(draft->scanner, "?_event%zu", side + 1));
  draft_line(draft, "SELECT DISTINCT %s {", spell_joined(draft->scanner, &events, " "));
  write_inputs(flow, step, true, false);
  if (step->is_once)
    draft_line(draft, "FILTER(NOW() < %s^^xsd:dateTime)", spell_time(draft->scanner, step->period));
  draft_line(draft, "}");
  draft_line(draft, "}");
}

/* One row, whose stepped window sets the moments at which the statement is read. */
static void write_trigger(Flow *flow, const Step *step) {
  Scanner *scanner = scanner_of(flow);
  const char *window = step->period ? scan_format(scanner, "RANGE %s TUMBLING",
                                                  spell_duration(scanner, step->period))
                                    : scan_format(scanner, "EVENTS 1 STEP %" PRIu64, step->every);
  draft_line(flow->draft,
             "{ SELECT (COUNT(*) AS ?_arrivals) { STREAM %s [%s] { [] a weir:Arrival } } }",
             private_stream(flow, step, "arrivals"), window);
  if (step->is_once)
    draft_line(flow->draft, "FILTER(?_arrivals > 0)");
}

static void write_matching(Flow *flow, const Step *step) {
  write_inputs(flow, step, step->kind == STEP_UNION, true);
  VEC_EACH (filter, step->filters)
    draft_line(flow->draft, "FILTER(%s)", spell_own(flow, step, *filter));
}

static const char *spell_keys(Flow *flow, const Step *step, const char *before, const char *after) {
  Scanner *scanner = scanner_of(flow);
  Names keys = {0};
  VEC_EACH (key, step->keys)
    LIST_PUSH(scanner, keys,
              scan_format(scanner, "%s%s%s", before, spell_variable(scanner, *key), after));
  return spell_joined(scanner, &keys, " ");
}

static const char *spell_order(Flow *flow, const Step *step) {
  return spell_keys(flow, step, step->descends ? "DESC(" : "", step->descends ? ")" : "");
}

/* One missing value would leave an aggregate unbound for as long as its window holds it. */
static void write_aggregate(Flow *flow, const Step *step) {
  Draft *draft = flow->draft;
  Scanner *scanner = draft->scanner;
  Names columns = {0};
  Names bound = {0};
  VEC_EACH (each, step->attributes) {
    const char *column = spell_variable(scanner, each->name);
    if (each->formula) {
      column = scan_format(scanner, "(%s AS %s)", spell_own(flow, step, each->formula), column);
      const char *test =
          scan_format(scanner, "BOUND(%s)", spell_own(flow, step, each->formula->left));
      if (each->formula->left->kind == FORMULA_NAME && !formula_is(each->formula, "COUNT") &&
          !names_have(&bound, test))
        LIST_PUSH(scanner, bound, test);
    }
    LIST_PUSH(scanner, columns, column);
  }
  draft_line(draft, "SELECT %s {", spell_joined(scanner, &columns, " "));
  write_matching(flow, step);
  if (bound.count)
    draft_line(draft, "FILTER(%s)", spell_joined(scanner, &bound, " && "));
  if (step->keys.count)
    draft_line(draft, "} GROUP BY %s", spell_keys(flow, step, "", ""));
  else
    draft_line(draft, "} HAVING (COUNT(*) > 0)");
}

static void write_where(Flow *flow, const Step *step) {
  Draft *draft = flow->draft;
  bool is_subquery = step->kind == STEP_AGGREGATE || step->limit;
  draft_line(draft, "WHERE {");
  if (counts_arrivals(step)) {
    write_trigger(flow, step);
    draft_line(draft, "{");
  }
  if (step->kind == STEP_AGGREGATE) {
    write_aggregate(flow, step);
  } else if (is_subquery) {
    draft_line(draft, "SELECT * {");
    write_matching(flow, step);
    draft_line(draft, "} ORDER BY %s LIMIT %" PRIu64, spell_order(flow, step), step->limit);
  } else {
    write_matching(flow, step);
    VEC_EACH (each, step->attributes)
      if (each->formula)
        draft_line(draft, "BIND(%s AS %s)", spell_own(flow, step, each->formula),
                   spell_variable(draft->scanner, each->name));
  }
  if (counts_arrivals(step))
    draft_line(draft, "}");
  draft_line(draft, "}");
}

static void write_rule(Flow *flow, const Step *step, const char *name, const char *stream) {
  Scanner *scanner = scanner_of(flow);
  Names parts = {0};
  LIST_PUSH(scanner, parts, "[] a weir:Tuple");
  VEC_EACH (each, step->attributes)
    LIST_PUSH(scanner, parts,
              scan_format(scanner, "%s %s", spell_iri(scanner, each->name),
                          spell_variable(scanner, each->name)));
  draft_statement(flow->draft, name);
  draft_line(flow->draft, "INSERT { STREAM %s { %s } }", stream,
             spell_joined(scanner, &parts, " ; "));
  write_where(flow, step);
}

static const char *spell_column(Draft *draft, const Showing *showing, const char *attribute,
                                Names *taken) {
  Scanner *scanner = draft->scanner;
  Column column = {0};
  VEC_EACH (each, showing->columns)
    if (strcmp(each->attribute, attribute) == 0)
      column = *each;
  const char *variable = spell_variable(scanner, attribute);
  const char *value = variable;
  if (column.prefix || column.postfix)
    value = scan_format(scanner, "CONCAT(%s, STR(%s), %s)",
                        spell_string(scanner, column.prefix ? column.prefix : ""), variable,
                        spell_string(scanner, column.postfix ? column.postfix : ""));
  const char *heading = column.label ? spell_variable(scanner, column.label) : variable;
  bool is_plain = value == variable && strcmp(heading, variable) == 0;
  while (!is_plain && names_have(taken, heading))
    heading = scan_format(scanner, "%s_", heading);
  const char *label = column.label ? column.label : attribute;
  if (showing->display && strcmp(heading + 1, label) != 0)
    draft_line(draft, "# @label %s %s", heading, spell_string(scanner, label));
  if (is_plain)
    return variable;
  LIST_PUSH(scanner, *taken, heading);
  return scan_format(scanner, "(%s AS %s)", value, heading);
}

static void write_showing(Flow *flow, const Showing *showing) {
  Draft *draft = flow->draft;
  Scanner *scanner = draft->scanner;
  const Step *step = showing->step;
  if (showing->sink)
    write_rule(flow, step, scan_format(scanner, "%s.sink", showing->name),
               spell_iri(scanner, showing->sink));
  Names taken = {0};
  Names columns = {0};
  VEC_EACH (each, step->attributes)
    LIST_PUSH(scanner, taken, spell_variable(scanner, each->name));
  draft_statement(draft, showing->name);
  if (showing->display)
    draft_line(draft, "%s", showing->display);
  VEC_EACH (each, step->attributes)
    LIST_PUSH(scanner, columns, spell_column(draft, showing, each->name, &taken));
  if (step->kind == STEP_SORT)
    draft_line(draft, "REGISTER RSTREAM %s AS", spell_string(scanner, showing->name));
  draft_line(draft, "SELECT %s", spell_joined(scanner, &columns, " "));
  write_where(flow, step);
  if (step->kind == STEP_SORT)
    draft_line(draft, "ORDER BY %s", spell_order(flow, step));
  else if (showing->page_size && flow_find(step, FLOW_TIME))
    draft_line(draft, "ORDER BY ?" FLOW_TIME);
  if (showing->page)
    draft_line(draft, "LIMIT %" PRIu64 " OFFSET %" PRIu64, showing->page_size,
               (showing->page - 1) * showing->page_size);
}

static void check_variables(Flow *flow, const Step *step) {
  Scanner *scanner = scanner_of(flow);
  Names variables = {0};
  VEC_EACH (each, step->attributes) {
    const char *variable = spell_variable(scanner, each->name);
    if (names_have(&variables, variable))
      scan_fail(scanner, WEIR_UNSUPPORTED, each->offset,
                "two attributes of '%s' differ only in their punctuation: '%s'", step->name.text,
                each->name);
    LIST_PUSH(scanner, variables, variable);
  }
}

/* Returns whether any step has a stream of its own. */
static bool mark_needs(Flow *flow) {
  bool has_streams = false;
  VEC_EACH (showing, flow->showings)
    showing->step->is_needed = true;
  for (size_t i = flow->steps.count; i--;) {
    const Step *step = flow->steps.items[i];
    for (size_t side = 0; step->is_needed && side < step->inputs.count; side++) {
      Step *feeder = feeder_of(step->inputs.items[side].step);
      feeder->is_needed = true;
      feeder->is_read = feeder->kind != STEP_SOURCE;
      has_streams = has_streams || feeder->is_read || counts_arrivals(step);
    }
  }
  return has_streams;
}

/* A rule that is split off names its stream after its own text, so equal rules become one. */
static void write_feeder(Flow *flow, Step *step, bool is_of_arrivals) {
  const char *part = is_of_arrivals ? "arrivals" : "tuples";
  Draft before = draft_begin_part(flow->draft);
  bool is_split = flow->draft->context->splits_parts;
  const char *name = is_split ? part : step_label(flow, step, part);
  step->streams[is_of_arrivals] = is_split ? OWN_DIGEST : NULL;
  if (is_of_arrivals)
    write_arrivals(flow, step, name);
  else
    write_rule(flow, step, name, private_stream(flow, step, part));
  step->streams[is_of_arrivals] = draft_end_part(flow->draft, &before, "flow", NULL);
}

static void write_stream_prefix(Flow *flow) {
  Buffer start = {0};
  if (flow->draft->context->agent)
    operator_streams_of(&start, flow->draft->context->agent);
  else
    buffer_add_string(&start, OPERATOR_STREAMS);
  draft_line(flow->draft, "PREFIX flow: <%s%s/>", buffer_string(&start),
             spell_encoded(scanner_of(flow), flow->scope));
  buffer_free(&start);
}

void flow_write(Flow *flow) {
  Scanner *scanner = scanner_of(flow);
  for (size_t i = 0; i < flow->steps.count && scanner->status == WEIR_OK; i++) {
    flow_inherit(flow, flow->steps.items[i]);
    check_variables(flow, flow->steps.items[i]);
  }
  if (scanner->status == WEIR_OK && mark_needs(flow) && !flow->draft->context->splits_parts)
    write_stream_prefix(flow);
  for (size_t i = 0; i < flow->steps.count && scanner->status == WEIR_OK; i++) {
    Step *step = flow->steps.items[i];
    if (step->is_needed && counts_arrivals(step))
      write_feeder(flow, step, true);
    if (step->is_read)
      write_feeder(flow, step, false);
  }
  for (size_t i = 0; i < flow->showings.count && scanner->status == WEIR_OK; i++)
    write_showing(flow, &flow->showings.items[i]);
}
