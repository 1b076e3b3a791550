/* PASN-QL's commands, read into a flow. */
#include "dialects/pasn.h"

#include <strings.h>

enum { SHOWS_MAX = 1000, PAGE_SIZE = 25 };

typedef struct {
  Step *step;
  const char *method;
  Names inputs; /* definitions, or the source of a data() */
  size_t shows;
} Definition;

typedef struct {
  const char *name;
  const Step *step;
  const char *rows;
} Lineage;

typedef struct {
  Scanner *scanner;
  Flow flow;
  VEC(Definition *) definitions;
  VEC(Lineage) lineages;
  size_t shows;
} Pasn;

/* What a definition's options say, until all of them are read. */
typedef struct {
  Pasn *pasn;
  Step *step;
  Step *source;            /* of a data() */
  VEC(Word) attributes;    /* of a data() or a project() */
  WeirDuration delta_time; /* of a join */
} Call;

static Definition *find(const Pasn *pasn, const char *name) {
  VEC_EACH (each, pasn->definitions)
    if (strcmp((*each)->step->name.text, name) == 0)
      return *each;
  return NULL;
}

static Definition *parse_defined(Pasn *pasn) {
  Scanner *scanner = pasn->scanner;
  Word name = scan_word(scanner, WORD_NAME, "the name of a definition");
  Definition *found = find(pasn, name.text);
  Names known = {0};
  for (size_t i = 0; !found && i < pasn->definitions.count; i++)
    LIST_PUSH(scanner, known, pasn->definitions.items[i]->step->name.text);
  if (!found)
    scan_unknown(scanner, name, "no data() or other definition above is named", known.items,
                 known.count);
  return found;
}

static Step *input_of(const Call *call) {
  return call->step->inputs.items[0].step;
}

/* Steps through { key => value, ... }. `key` starts as all zero; the caller reads each value. */
static bool next_entry(Scanner *scanner, Word *key) {
  if (!key->text) {
    scan_expect(scanner, "{");
  } else if (!scan_accept(scanner, ",") || scan_sees(scanner, "}")) {
    if (!scan_accept(scanner, "}"))
      scan_expected(scanner, "',' or '}'");
    return false;
  }
  *key = scan_name(scanner, "a name");
  scan_expect(scanner, "=>");
  return scanner->status == WEIR_OK;
}

static void take_attributes(Call *call) {
  Scanner *scanner = call->pasn->scanner;
  do {
    Word attribute = scan_name(scanner, "an attribute");
    flow_need(&call->pasn->flow, input_of(call), attribute);
    LIST_PUSH(scanner, call->attributes, attribute);
  } while (scan_accept(scanner, "|"));
}

static void take_conditions(Call *call) {
  Scanner *scanner = call->pasn->scanner;
  for (Word key = {0}; next_entry(scanner, &key);) {
    flow_need(&call->pasn->flow, input_of(call), key);
    LIST_PUSH(scanner, call->step->filters, pasn_condition(scanner, key));
  }
}

static void take_annotations(Call *call) {
  Scanner *scanner = call->pasn->scanner;
  if (strcmp(call->source->name.text, "*") != 0)
    scan_fail(scanner, WEIR_BAD_INPUT, call->source->name.offset,
              "annotations choose the sources, so write * here");
  for (Word key = {0}; next_entry(scanner, &key);)
    LIST_PUSH(scanner, call->source->filters, pasn_condition(scanner, key));
  flow_need(&call->pasn->flow, call->source, (Word){WORD_NAME, FLOW_SOURCE, 0});
}

static void take_window(Call *call) {
  Scanner *scanner = call->pasn->scanner;
  if (!scan_sees(scanner, "{")) {
    Span span = pasn_window(scanner);
    VEC_EACH (input, call->step->inputs)
      input->span = span;
    return;
  }
  for (Word key = {0}; next_entry(scanner, &key);) {
    Span span = pasn_window(scanner);
    Names known = {0};
    VEC_EACH (input, call->step->inputs) {
      LIST_PUSH(scanner, known, input->step->name.text);
      input->span = strcmp(input->step->name.text, key.text) == 0 ? span : input->span;
    }
    if (!names_have(&known, key.text))
      scan_unknown(scanner, key, "none of the inputs is named", known.items, known.count);
  }
}

static void take_trigger(Call *call) {
  pasn_trigger(call->pasn->scanner, call->step);
}

static void take_keys(Call *call) {
  Scanner *scanner = call->pasn->scanner;
  Step *step = call->step;
  do {
    Word key = scan_name(scanner, "an attribute");
    VEC_EACH (input, step->inputs)
      flow_need(&call->pasn->flow, input->step, key);
    if (step->kind == STEP_AGGREGATE)
      flow_pass(&call->pasn->flow, step, key);
    LIST_PUSH(scanner, step->keys, key.text);
  } while (scan_accept(scanner, "|"));
}

static void take_delta(Call *call) {
  Scanner *scanner = call->pasn->scanner;
  Step *step = call->step;
  Word number = scan_word(scanner, WORD_NUMBER, "a number, or a length of time such as 5s");
  if (step->keys.count != 1) {
    scan_fail(scanner, WEIR_BAD_INPUT, number.offset, "delta follows an 'on' of one attribute");
    return;
  }
  Word key = {WORD_NAME, step->keys.items[0], number.offset};
  Formula *gap =
      formula_operator(scanner, formula_name(scanner, key, 0), "-", formula_name(scanner, key, 1));
  const char *most = number.text;
  bool is_zero = strspn(most, "0.") == strlen(most);
  if (scanner->next.kind == WORD_NAME || (strcmp(key.text, FLOW_TIME) == 0 && !is_zero)) {
    call->delta_time = scan_unit(scanner, number);
    gap = formula_call(scanner, "weir:seconds", gap);
    most = scan_format(scanner, call->delta_time % WEIR_SECOND ? "%.6f" : "%.0f",
                       (double)call->delta_time / WEIR_SECOND);
  }
  step->is_near = !is_zero || strcmp(key.text, FLOW_TIME) != 0;
  if (step->is_near)
    LIST_PUSH(scanner, step->filters,
              formula_operator(scanner, formula_call(scanner, "ABS", gap),
                               "<=", formula_constant(scanner, most)));
}

static void take_compute(Call *call) {
  for (Word key = {0}; next_entry(call->pasn->scanner, &key);)
    flow_parse_aggregate(&call->pasn->flow, call->step, key);
}

static void take_order(Call *call) {
  Scanner *scanner = call->pasn->scanner;
  call->step->descends = scan_choose(scanner, scan_name(scanner, "'asc' or 'desc'"),
                                     (const char *[]){"asc", "desc", NULL}, "order");
}

static uint64_t parse_positive(Scanner *scanner) {
  size_t offset = scanner->next.offset;
  uint64_t count = scan_count(scanner, "a number");
  if (!count)
    scan_fail(scanner, WEIR_BAD_INPUT, offset, "this counts from 1");
  return count;
}

static void take_limit(Call *call) {
  call->step->limit = parse_positive(call->pasn->scanner);
}

static const struct {
  const char *name;
  void (*take)(Call *call);
} takers[] = {{"attributes", take_attributes},
              {"conditions", take_conditions},
              {"annotations", take_annotations},
              {"window", take_window},
              {"trigger", take_trigger},
              {"on", take_keys},
              {"by", take_keys},
              {"delta", take_delta},
              {"compute", take_compute},
              {"order", take_order},
              {"limit", take_limit}};

enum { OPTIONS_MAX = 6 };

typedef struct {
  const char *name;
  StepKind kind;
  bool needs_first; /* of its options */
  const char *options[OPTIONS_MAX];
} Method;

static const Method methods[] = {
    {"data", STEP_SELECT, false, {"attributes", "conditions", "annotations"}},
    {"project", STEP_PROJECT, true, {"attributes", "window", "trigger"}},
    {"select", STEP_SELECT, true, {"conditions", "window", "trigger"}},
    {"union", STEP_UNION, false, {"window", "trigger"}},
    {"join", STEP_JOIN, true, {"on", "delta", "window", "trigger"}},
    {"aggregate", STEP_AGGREGATE, true, {"compute", "by", "window", "trigger"}},
    {"sort", STEP_SORT, true, {"by", "order", "limit", "window", "trigger"}}};

/* Reads ", option =>" and returns the option, or else reads the closing bracket. */
static const char *next_option(Scanner *scanner, const char *const *options, Names *given) {
  if (!scan_accept(scanner, ",")) {
    if (!scan_accept(scanner, ")"))
      scan_expected(scanner, "',' or ')'");
    return NULL;
  }
  Word word =
      scan_word(scanner, WORD_NAME, scan_format(scanner, "an option, such as %s", *options));
  const char *option = options[scan_choose(scanner, word, options, "option")];
  if (names_have(given, option))
    scan_fail(scanner, WEIR_BAD_INPUT, word.offset, "'%s' is given twice", option);
  LIST_PUSH(scanner, *given, option);
  scan_expect(scanner, "=>");
  return scanner->status == WEIR_OK ? option : NULL;
}

static void parse_inputs(Call *call, const Method *method, Definition *definition) {
  Scanner *scanner = call->pasn->scanner;
  bool is_plural = method->kind == STEP_UNION || method->kind == STEP_JOIN;
  for (;;) {
    Definition *input = parse_defined(call->pasn);
    if (!input)
      return;
    flow_connect(&call->pasn->flow, call->step, input->step);
    LIST_PUSH(scanner, definition->inputs, input->step->name.text);
    if (is_plural && definition->inputs.count == 1)
      scan_expect(scanner, "|");
    else if (method->kind != STEP_UNION || !scan_accept(scanner, "|"))
      return;
  }
}

/* An input with no window holds what came since the last trigger, or else its latest tuple. A join
 * on time holds just what it can still match. */
static void fill_windows(const Call *call) {
  Step *step = call->step;
  Span usual = {.kind = SPAN_COUNT, .count = step->every ? step->every : 1};
  if (step->period)
    usual = (Span){.kind = SPAN_RANGE, .range = step->period};
  else if (step->kind == STEP_JOIN && !step->every && names_have(&step->keys, FLOW_TIME))
    usual = (Span){.kind = SPAN_RANGE, .range = call->delta_time, .holds_start = true};
  bool has_windows = step->period || step->every || step->kind == STEP_JOIN;
  VEC_EACH (input, step->inputs)
    has_windows = has_windows || input->span.kind != SPAN_NONE;
  VEC_EACH (input, step->inputs)
    if (has_windows && input->span.kind == SPAN_NONE)
      input->span = usual;
}

static Step *finish_call(Call *call) {
  Flow *flow = &call->pasn->flow;
  Step *step = call->step;
  if (call->source && strcmp(call->source->name.text, "*") == 0 && !call->source->filters.count)
    scan_fail(call->pasn->scanner, WEIR_BAD_INPUT, call->source->name.offset,
              "* needs annotations => { ... }, which choose the sources");
  fill_windows(call);
  flow_inherit(flow, step);
  if (step->kind == STEP_AGGREGATE)
    flow_stamp_aggregate(flow, step);
  if (call->source && call->attributes.count) {
    step = flow_step(flow, STEP_PROJECT, step->name);
    flow_connect(flow, step, call->step);
  }
  VEC_EACH (attribute, call->attributes)
    flow_pass(flow, step, *attribute);
  return step;
}

static const Method *parse_method(Scanner *scanner) {
  const char *names[COUNT_OF(methods) + 1] = {0};
  for (size_t i = 0; i < COUNT_OF(methods); i++)
    names[i] = methods[i].name;
  Word word = scan_word(scanner, WORD_NAME, "an operator, such as data or select");
  return &methods[scan_choose(scanner, word, names, "operator")];
}

static void parse_definition(Pasn *pasn, Word name) {
  Scanner *scanner = pasn->scanner;
  if (find(pasn, name.text))
    scan_fail(scanner, WEIR_BAD_INPUT, name.offset,
              "'%s' is defined already; choose another name, or remove(%s) first", name.text,
              name.text);
  const Method *method = parse_method(scanner);
  Definition *definition = ARENA_NEW(&scanner->arena, Definition);
  definition->method = method->name;
  Call call = {.pasn = pasn};
  scan_expect(scanner, "(");
  if (method == methods) {
    Word source = scan_sees(scanner, "*") ? scan_take(scanner) : scan_name(scanner, "a source");
    call.source = flow_step(&pasn->flow, STEP_SOURCE, source);
    LIST_PUSH(scanner, definition->inputs, source.text);
  }
  call.step = flow_step(&pasn->flow, method->kind, name);
  if (call.source)
    flow_connect(&pasn->flow, call.step, call.source);
  else
    parse_inputs(&call, method, definition);
  Names given = {0};
  for (const char *option; (option = next_option(scanner, method->options, &given)) != NULL;)
    for (size_t i = 0; i < COUNT_OF(takers); i++)
      if (strcmp(takers[i].name, option) == 0)
        takers[i].take(&call);
  if (method->needs_first && !names_have(&given, method->options[0]))
    scan_fail(scanner, WEIR_BAD_INPUT, name.offset, "%s needs '%s => ...'", method->name,
              method->options[0]);
  if (scanner->status != WEIR_OK)
    return;
  definition->step = finish_call(&call);
  LIST_PUSH(scanner, pasn->definitions, definition);
}

static void parse_dress(Pasn *pasn, Showing *showing, const char *option) {
  Scanner *scanner = pasn->scanner;
  for (Word key = {0}; next_entry(scanner, &key);) {
    flow_need(&pasn->flow, showing->step, key);
    Column *column = NULL;
    VEC_EACH (each, showing->columns)
      column = strcmp(each->attribute, key.text) == 0 ? each : column;
    if (!column) {
      LIST_PUSH(scanner, showing->columns, (Column){.attribute = key.text});
      column = &VEC_LAST(showing->columns);
    }
    *(strcmp(option, "labels") == 0     ? &column->label
      : strcmp(option, "prefixes") == 0 ? &column->prefix
                                        : &column->postfix) =
        scan_word(scanner, WORD_STRING, "a text in quotes").text;
  }
}

static void parse_format(Scanner *scanner) {
  Word format = scan_name(scanner, "a format in quotes");
  if (strcasecmp(format.text, "csv") != 0)
    scan_fail(scanner, WEIR_UNSUPPORTED, format.offset,
              "the format '%.60s' is not supported; write 'csv', or leave it out", format.text);
  scan_warn(scanner, format.offset,
            "the reader chooses the format: give weir run --format csv, or ask the server for "
            "text/csv");
}

/* The pages of a step with no window are those of all that it has given. */
static Step *paged(Flow *flow, Step *step) {
  if (step->inputs.items[0].span.kind != SPAN_NONE)
    return step;
  Step *all = flow_step(flow, STEP_SELECT, step->name);
  flow_connect(flow, all, step);
  all->inputs.items[0].span.kind = SPAN_ALL;
  return all;
}

static void parse_show_options(Pasn *pasn, Showing showing) {
  static const char *const options[] = {"labels",  "prefixes", "postfixes", "page",
                                        "perPage", "format",   NULL};
  Scanner *scanner = pasn->scanner;
  Names given = {0};
  for (const char *option; (option = next_option(scanner, options, &given)) != NULL;) {
    if (strcmp(option, "page") == 0)
      showing.page = parse_positive(scanner);
    else if (strcmp(option, "perPage") == 0)
      showing.page_size = parse_positive(scanner);
    else if (strcmp(option, "format") == 0)
      parse_format(scanner);
    else
      parse_dress(pasn, &showing, option);
  }
  if (showing.page || showing.page_size) {
    showing.page += !showing.page;
    showing.page_size = showing.page_size ? showing.page_size : PAGE_SIZE;
    showing.step = paged(&pasn->flow, showing.step);
  }
  LIST_PUSH(scanner, pasn->flow.showings, showing);
}

/* A row for each input of each definition that `last` depends on. */
static const char *spell_lineage(const Pasn *pasn, const Definition *last) {
  Scanner *scanner = pasn->scanner;
  Names wanted = {0};
  Names rows = {0};
  LIST_PUSH(scanner, wanted, last->step->name.text);
  for (size_t i = pasn->definitions.count; i--;) {
    const Definition *each = pasn->definitions.items[i];
    if (!names_have(&wanted, each->step->name.text))
      continue;
    VEC_EACH (input, each->inputs) {
      if (each->method != methods->name && !names_have(&wanted, *input))
        LIST_PUSH(scanner, wanted, *input);
      LIST_PUSH(scanner, rows,
                scan_format(scanner, "(\"%s\" \"%s\" %s)", each->step->name.text, each->method,
                            spell_string(scanner, *input)));
    }
  }
  return spell_joined(scanner, &rows, "\n  ");
}

static void parse_show(Pasn *pasn, Definition *shown) {
  static const char *const views[] = {"data", "provenance_graph", NULL};
  Scanner *scanner = pasn->scanner;
  if (++pasn->shows > SHOWS_MAX)
    scan_fail(scanner, WEIR_LIMIT, scanner->next.offset,
              "a text is limited to %d shows (fixed limit language-parts)", SHOWS_MAX);
  scan_expect(scanner, ",");
  bool is_lineage =
      scan_choose(scanner, scan_name(scanner, "'data' or 'provenance_graph'"), views, "view");
  const char *name = shown->step->name.text;
  if (shown->shows++)
    name = scan_format(scanner, "%s.%zu", name, shown->shows);
  if (!is_lineage) {
    parse_show_options(pasn, (Showing){.name = name, .step = shown->step});
    return;
  }
  if (scan_sees(scanner, ","))
    scan_fail(scanner, WEIR_UNSUPPORTED, scanner->next.offset,
              "a provenance graph takes no options: it comes as rows, and not as an image");
  scan_expect(scanner, ")");
  LIST_PUSH(scanner, pasn->lineages, (Lineage){name, shown->step, spell_lineage(pasn, shown)});
}

static void parse_remove(Pasn *pasn, Definition *removed, size_t offset) {
  const char *name = removed->step->name.text;
  VEC_EACH (each, pasn->definitions)
    if ((*each)->method != methods->name && names_have(&(*each)->inputs, name))
      scan_fail(pasn->scanner, WEIR_BAD_INPUT, offset, "'%s' reads '%s'; remove that first",
                (*each)->step->name.text, name);
  VEC_REMOVE(pasn->definitions, removed);
  size_t kept = 0;
  VEC_EACH (each, pasn->flow.showings)
    if (strcmp(each->step->name.text, name) != 0)
      pasn->flow.showings.items[kept++] = *each;
  pasn->flow.showings.count = kept;
  VEC_EACH (each, pasn->lineages)
    each->step = each->step == removed->step ? NULL : each->step;
  scan_expect(pasn->scanner, ")");
}

static void parse_command(Pasn *pasn) {
  Scanner *scanner = pasn->scanner;
  Word word = scan_word(scanner, WORD_NAME, "a definition or a show");
  if (scan_accept(scanner, "(")) {
    bool removes = scan_choose(scanner, word, (const char *[]){"show", "remove", NULL}, "command");
    Definition *definition = parse_defined(pasn);
    if (definition && removes)
      parse_remove(pasn, definition, word.offset);
    else if (definition)
      parse_show(pasn, definition);
  } else {
    scan_expect(scanner, "=");
    parse_definition(pasn, word);
  }
  if (scan_goes_on(scanner) && !scan_accept(scanner, ";"))
    scan_fail(scanner, WEIR_BAD_SYNTAX, scanner->previous_end, "expected ';' after the command");
}

void pasn_translate(Draft *draft, const char *scope) {
  Pasn pasn = {draft->scanner, .flow = {.draft = draft, .scope = scope, .reads_loggers = true}};
  while (scan_goes_on(pasn.scanner))
    parse_command(&pasn);
  draft_line(draft, "PREFIX column: <" NS_COLUMN ">");
  draft_line(draft, "PREFIX sosa: <" NS_SOSA ">");
  draft_line(draft, "PREFIX xsd: <" NS_XSD ">");
  flow_write(&pasn.flow);
  VEC_EACH (each, pasn.lineages) {
    if (!each->step)
      continue;
    draft_statement(draft, each->name);
    draft_line(draft, "SELECT * WHERE { VALUES (?definition ?operator ?input) {");
    draft_line(draft, "%s", each->rows);
    draft_line(draft, "} }");
  }
  if (!draft->statements)
    scan_fail(pasn.scanner, WEIR_BAD_INPUT, pasn.scanner->next.offset,
              "nothing is shown; add show(%s, 'data');",
              pasn.definitions.count ? VEC_LAST(pasn.definitions)->step->name.text : "NAME");
}
