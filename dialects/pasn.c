/* PASN-QL's commands, read into a flow. */
#include "dialects/pasn.h"

#include "base/hash.h"

/* What a definition's options say, until all of them are read. */
typedef struct {
  Pasn *pasn;
  Step *step;
  Step *source;            /* of a data() */
  VEC(Word) attributes;    /* of a data() or a project() */
  WeirDuration delta_time; /* of a join */
} Call;

static Step *input_of(const Call *call) {
  return call->step->inputs.items[0].step;
}

bool pasn_next_entry(Scanner *scanner, Word *key) {
  if (!key->text) {
    scan_expect(scanner, "{");
  } else if (!scan_accept(scanner, ",") || scan_sees(scanner, "}")) {
    if (!scan_accept(scanner, "}"))
      scan_expected(scanner, "',' or '}'");
    return false;
  }
  *key = scan_name(scanner, "a name");
  if (scanner->next.kind == WORD_SIGN && strchr("<>=", *scanner->next.text) &&
      !scan_sees(scanner, "=>"))
    scan_expected(scanner, scan_format(scanner, "'=>', as in %.40s => 3 or %.40s => (3..100]",
                                       key->text, key->text));
  scan_expect(scanner, "=>");
  return scanner->status == WEIR_OK;
}

/* What follows a comma is an option, which has a '=>'. */
static void refuse_comma_list(Scanner *scanner) {
  Word name = scan_peek(scanner, 1), after = scan_peek(scanner, 2);
  if (scan_sees(scanner, ",") && (name.kind == WORD_NAME || name.kind == WORD_STRING) &&
      after.kind == WORD_SIGN && strchr(",)|", *after.text))
    scan_fail(scanner, WEIR_BAD_SYNTAX, scanner->next.offset,
              "attributes are separated by '|', as in a|%.60s", name.text);
}

static void take_attributes(Call *call) {
  Scanner *scanner = call->pasn->scanner;
  do {
    Word attribute = scan_name(scanner, "an attribute");
    flow_need(call->pasn->flow, input_of(call), attribute);
    LIST_PUSH(scanner, call->attributes, attribute);
  } while (scan_accept(scanner, "|"));
  refuse_comma_list(scanner);
}

static void take_conditions(Call *call) {
  Scanner *scanner = call->pasn->scanner;
  Names given = {0};
  for (Word key = {0}; pasn_next_entry(scanner, &key);) {
    if (names_have(&given, key.text))
      scan_warn(scanner, key.offset,
                "a tuple must meet both conditions on '%s'; for either, write %s => [1..2]|[5..6]",
                key.text, key.text);
    LIST_PUSH(scanner, given, key.text);
    flow_need(call->pasn->flow, input_of(call), key);
    Formula *test = pasn_condition(scanner, key);
    while (scan_accept(scanner, "|"))
      test = formula_operator(scanner, test, "||", pasn_condition(scanner, key));
    LIST_PUSH(scanner, call->step->filters, test);
  }
}

static void take_annotations(Call *call) {
  Scanner *scanner = call->pasn->scanner;
  if (strcmp(call->source->name.text, "*") != 0)
    scan_fail(scanner, WEIR_BAD_INPUT, call->source->name.offset,
              "annotations choose the sources, so write * here");
  for (Word key = {0}; pasn_next_entry(scanner, &key);)
    LIST_PUSH(scanner, call->source->filters, pasn_condition(scanner, key));
  flow_need(call->pasn->flow, call->source, (Word){WORD_NAME, FLOW_SOURCE, 0});
}

static void take_window(Call *call) {
  Scanner *scanner = call->pasn->scanner;
  if (!scan_sees(scanner, "{")) {
    Span span = pasn_window(scanner);
    VEC_EACH (input, call->step->inputs)
      input->span = span;
    return;
  }
  for (Word key = {0}; pasn_next_entry(scanner, &key);) {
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
  step->compares_values =
      step->kind != STEP_SORT && !call->pasn->flow->draft->context->is_first_edition;
  do {
    Word key = scan_name(scanner, "an attribute");
    if (step->kind == STEP_JOIN && names_have(&step->keys, key.text))
      continue;
    VEC_EACH (input, step->inputs)
      flow_need(call->pasn->flow, input->step, key);
    if (step->kind == STEP_AGGREGATE)
      flow_pass(call->pasn->flow, step, key);
    LIST_PUSH(scanner, step->keys, key.text);
  } while (scan_accept(scanner, "|"));
  refuse_comma_list(scanner);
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
  for (Word key = {0}; pasn_next_entry(call->pasn->scanner, &key);)
    flow_parse_aggregate(call->pasn->flow, call->step, key);
}

static void take_order(Call *call) {
  Scanner *scanner = call->pasn->scanner;
  call->step->descends = scan_choose(scanner, scan_name(scanner, "'asc' or 'desc'"),
                                     (const char *[]){"asc", "desc", NULL}, "order");
}

uint64_t pasn_positive(Scanner *scanner) {
  size_t offset = scanner->next.offset;
  uint64_t count = scan_count(scanner, "a number");
  if (!count)
    scan_fail(scanner, WEIR_BAD_INPUT, offset, "this counts from 1");
  return count;
}

static void take_limit(Call *call) {
  call->step->limit = pasn_positive(call->pasn->scanner);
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

const char *pasn_next_option(Scanner *scanner, const char *const *options, Names *given) {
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
    Definition *input = pasn_parse_defined(call->pasn);
    if (!input)
      return;
    flow_connect(call->pasn->flow, call->step, input->step);
    LIST_PUSH(scanner, definition->inputs, input);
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
  if (step->is_once)
    usual = (Span){.kind = SPAN_FROM, .to = step->period};
  else if (step->period)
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
  Flow *flow = call->pasn->flow;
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

static uint64_t digest_of_words(const Scanner *scanner, size_t start, const Definitions *inputs) {
  Scanner reader = {.source = scanner->source};
  uint64_t digest = 0;
  for (scan_range(&reader, start, scanner->previous_end); scan_goes_on(&reader);) {
    Word word = scan_take(&reader);
    digest = hash_bytes(word.text, strlen(word.text), hash_combine(digest, word.kind));
  }
  VEC_EACH (input, *inputs)
    digest = hash_combine(digest, (*input)->digest);
  arena_free(&reader.arena);
  return digest;
}

static void parse_definition(Pasn *pasn, Word name) {
  Scanner *scanner = pasn->scanner;
  if (pasn_find(pasn, name.text))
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
    call.source = flow_step(pasn->flow, STEP_SOURCE, source);
    definition->source = source.text;
  }
  call.step = flow_step(pasn->flow, method->kind, name);
  if (call.source)
    flow_connect(pasn->flow, call.step, call.source);
  else
    parse_inputs(&call, method, definition);
  Names given = {0};
  for (const char *option; (option = pasn_next_option(scanner, method->options, &given)) != NULL;)
    for (size_t i = 0; i < COUNT_OF(takers); i++)
      if (strcmp(takers[i].name, option) == 0)
        takers[i].take(&call);
  if (method->needs_first && !names_have(&given, method->options[0]))
    scan_fail(scanner, WEIR_BAD_INPUT, name.offset, "%s needs '%s => ...'", method->name,
              method->options[0]);
  if (scanner->status != WEIR_OK)
    return;
  definition->step = finish_call(&call);
  definition->digest = digest_of_words(scanner, name.offset, &definition->inputs);
  LIST_PUSH(scanner, pasn->definitions, definition);
}

static void parse_remove(Pasn *pasn, Definition *removed, size_t offset) {
  const char *name = removed->step->name.text;
  if (removed->home)
    scan_fail(pasn->scanner, WEIR_BAD_INPUT, offset, "'%s' is defined in %.100s; remove it there",
              name, removed->home);
  VEC_EACH (each, pasn->definitions)
    VEC_EACH (input, (*each)->inputs)
      if (*input == removed)
        scan_fail(pasn->scanner, WEIR_BAD_INPUT, offset, "'%s' reads '%s'; remove that first",
                  (*each)->step->name.text, name);
  VEC_REMOVE(pasn->definitions, removed);
  size_t kept = 0;
  VEC_EACH (each, pasn->flow->showings)
    if (pasn->outer || strcmp(each->step->name.text, name) != 0)
      pasn->flow->showings.items[kept++] = *each;
  pasn->flow->showings.count = kept;
  VEC_EACH (each, pasn->lineages)
    each->shown = each->shown == removed ? NULL : each->shown;
  scan_expect(pasn->scanner, ")");
}

void pasn_parse_command(Pasn *pasn) {
  Scanner *scanner = pasn->scanner;
  Word word = scan_word(scanner, WORD_NAME, "a definition or a show");
  if (scan_accept(scanner, "(")) {
    bool removes = scan_choose(scanner, word, (const char *[]){"show", "remove", NULL}, "command");
    Definition *definition = pasn_parse_defined(pasn);
    if (definition && removes)
      parse_remove(pasn, definition, word.offset);
    else if (definition)
      pasn_parse_show(pasn, definition);
  } else {
    scan_expect(scanner, "=");
    parse_definition(pasn, word);
  }
  if (scan_goes_on(scanner) && !scan_accept(scanner, ";"))
    scan_fail(scanner, WEIR_BAD_SYNTAX, scanner->previous_end, "expected ';' after the command");
}

void pasn_translate(Draft *draft, const char *scope) {
  Flow flow = {.draft = draft, .scope = scope, .reads_loggers = true};
  Pasn pasn = {.scanner = draft->scanner, .flow = &flow};
  while (scan_goes_on(pasn.scanner))
    pasn_parse_command(&pasn);
  draft_line(draft, "PREFIX column: <" NS_COLUMN ">");
  draft_line(draft, "PREFIX sosa: <" NS_SOSA ">");
  draft_line(draft, "PREFIX xsd: <" NS_XSD ">");
  flow_write(&flow);
  pasn_write_lineages(&pasn);
  if (!draft->statements && !(draft->context->may_show_nothing && pasn.definitions.count))
    scan_fail(pasn.scanner, WEIR_BAD_INPUT, pasn.scanner->next.offset,
              "nothing is shown; add show(%s, 'data');",
              pasn.definitions.count ? VEC_LAST(pasn.definitions)->step->name.text : "NAME");
}
