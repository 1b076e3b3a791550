/* A flow as SPARQL.
 *
 * One statement does the work of one step, and of the inline steps before it. A query holds its
 * step's pattern itself, so a step emits a stream only if another step reads it. The engine shares
 * equal patterns. */
#include <inttypes.h>

#include "dialects/flow_input.h"
#include "rdf/operator_streams.h"

static void write_arrivals(Flow *flow, const Step *step, const char *name) {
  Draft *draft = flow->draft;
  draft_statement(draft, name);
  draft_line(draft, "INSERT { STREAM %s { [] a weir:Arrival } }",
             step_own_stream(flow, step, "arrivals"));
  draft_line(draft, "WHERE {");
  Names events = {0};
  for (size_t side = 0; side < step->inputs.count; side++)
    LIST_PUSH(draft->scanner, events, scan_format(draft->scanner, "?_event%zu", side + 1));
  draft_line(draft, "SELECT DISTINCT %s {", spell_joined(draft->scanner, &events, " "));
  step_write_inputs(flow, step, true, false);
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
             step_own_stream(flow, step, "arrivals"), window);
  if (step->is_once)
    draft_line(flow->draft, "FILTER(?_arrivals > 0)");
}

static void write_matching(Flow *flow, const Step *step) {
  step_write_inputs(flow, step, step->kind == STEP_UNION, true);
  if (step_tests_in_block(flow, step))
    return;
  VEC_EACH (filter, step->filters)
    draft_line(flow->draft, "FILTER(%s)", step_spell(flow, step, *filter));
}

static const char *spell_keys(Flow *flow, const Step *step, const char *before, const char *after) {
  Scanner *scanner = scanner_of(flow);
  Names keys = {0};
  VEC_EACH (key, step->keys)
    LIST_PUSH(scanner, keys,
              scan_format(scanner, "%s%s%s", before, step_key(flow, step, *key), after));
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
    if (!each->formula && strcmp(step_key(flow, step, each->name), column) != 0) {
      Formula key = {.kind = FORMULA_NAME, .word.text = each->name};
      column = scan_format(scanner, "(SAMPLE(%s) AS %s)", step_spell(flow, step, &key), column);
    } else if (each->formula) {
      column = scan_format(scanner, "(%s AS %s)", step_spell(flow, step, each->formula), column);
      const char *test =
          scan_format(scanner, "BOUND(%s)", step_spell(flow, step, each->formula->left));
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
  if (step_counts_arrivals(step)) {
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
        draft_line(draft, "BIND(%s AS %s)", step_spell(flow, step, each->formula),
                   spell_variable(draft->scanner, each->name));
  }
  if (step_counts_arrivals(step))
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
      Step *feeder = step_feeder(step->inputs.items[side].step);
      feeder->is_needed = true;
      feeder->is_read = feeder->kind != STEP_SOURCE;
      has_streams = has_streams || feeder->is_read || step_counts_arrivals(step);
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
    write_rule(flow, step, name, step_own_stream(flow, step, part));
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
  if (scanner->status == WEIR_OK)
    flow_complete_sources(flow);
  for (size_t i = 0; i < flow->steps.count && scanner->status == WEIR_OK; i++) {
    flow_inherit(flow, flow->steps.items[i]);
    check_variables(flow, flow->steps.items[i]);
  }
  if (scanner->status == WEIR_OK && mark_needs(flow) && !flow->draft->context->splits_parts)
    write_stream_prefix(flow);
  for (size_t i = 0; i < flow->steps.count && scanner->status == WEIR_OK; i++) {
    Step *step = flow->steps.items[i];
    if (step->is_needed && step_counts_arrivals(step))
      write_feeder(flow, step, true);
    if (step->is_read)
      write_feeder(flow, step, false);
  }
  for (size_t i = 0; i < flow->showings.count && scanner->status == WEIR_OK; i++)
    write_showing(flow, &flow->showings.items[i]);
}
