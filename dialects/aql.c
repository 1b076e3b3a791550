/* AQL's queries, read into a flow.
 *
 * A fragment is a list of operators that work on the streams at hand: first the sources, then what
 * a combining operator makes of them, then the outputs of a Split. */
#include "dialects/aql.h"

#include <assert.h>

#include "dialects/flow.h"

enum { NESTING_MAX = 50 };

typedef VEC(Step *) Steps;

typedef struct {
  Scanner *scanner;
  Flow flow;
  Names sinks;
  unsigned depth;
} Aql;

typedef enum { FILTER, MAP, AGGREGATE, UNION, MERGE, JOIN, SPLIT } OperatorKind;
static const char *const operators[] = {"Filter", "Map",  "Aggregate", "Union",
                                        "Merge",  "Join", "Split",     NULL};

bool aql_sees_operator(Scanner *scanner) {
  if (scan_accept(scanner, "$"))
    return scanner->next.kind == WORD_NUMBER;
  for (size_t i = 0; operators[i]; i++)
    if (scan_accept(scanner, operators[i]))
      return scan_sees(scanner, "(");
  return false;
}

/* Takes `name =` if it comes next. */
static bool accept_option(Scanner *scanner, const char *name) {
  if (!scan_accept(scanner, name))
    return false;
  scan_expect(scanner, "=");
  return true;
}

/* Where a value's quotes end. The paper writes values with quotes and without. */
typedef struct {
  size_t resume, end;
  bool is_open;
} Quotes;

/* Quotes before a comparison are those of a text, as in 'rye' = crop. */
static Quotes enter_quotes(Scanner *scanner) {
  Word after = scan_peek(scanner, 1);
  bool is_compared = after.kind == WORD_SIGN && strchr("<>=!", *after.text);
  Quotes quotes = {scanner->at, scanner->end, scanner->next.kind == WORD_STRING && !is_compared};
  if (quotes.is_open) {
    size_t start = scanner->next.offset;
    size_t width = scanner->source->text[start] & 0x80 ? strlen("\u2018") : 1;
    scan_range(scanner, start + width, scanner->at - width);
  }
  return quotes;
}

static void leave_quotes(Scanner *scanner, Quotes quotes) {
  if (quotes.is_open && scan_goes_on(scanner))
    scan_expected(scanner, "the closing quote");
  if (quotes.is_open)
    scan_range(scanner, quotes.resume, quotes.end);
}

static bool comes_from(const Step *step, const char *name) {
  for (;; step = step->inputs.items[0].step)
    if (strcmp(step->name.text, name) == 0 || step->inputs.count != 1)
      return strcmp(step->name.text, name) == 0;
}

/* The input that $1.a or S1.a means; for a plain name, the first that has it. */
static size_t side_of(Aql *aql, const Step *step, const Formula *name) {
  Scanner *scanner = aql->scanner;
  size_t count = step->inputs.count;
  Names known = {0};
  for (size_t side = 0; side < count; side++) {
    const Step *input = step->inputs.items[side].step;
    LIST_PUSH(scanner, known, scan_format(scanner, "$%zu", side + 1));
    if (name->owner.text
            ? !strcmp(name->owner.text, VEC_LAST(known)) || comes_from(input, name->owner.text)
            : count == 1 || flow_find(input, name->word.text))
      return side;
    LIST_PUSH(scanner, known, input->name.text);
  }
  if (name->owner.text)
    scan_unknown(scanner, name->owner, "none of the inputs is", known.items, known.count);
  scan_fail(scanner, WEIR_BAD_INPUT, name->word.offset, "say whose '%s' this is, as in $1.%s",
            name->word.text, name->word.text);
  return 0;
}

/* Behind a Merge or a Join, S1.a is whatever that operator calls the attribute. */
static void resolve_through(Aql *aql, Step *combined, Formula *name) {
  size_t side = side_of(aql, combined, name);
  flow_need(&aql->flow, combined->inputs.items[side].step, name->word);
  flow_inherit(&aql->flow, combined);
  VEC_EACH (each, combined->attributes)
    if (each->side == side && strcmp(each->origin, name->word.text) == 0) {
      name->word.text = each->name;
      break;
    }
}

static Formula *parse_formula(Aql *aql, Step *step) {
  Scanner *scanner = aql->scanner;
  Quotes quotes = enter_quotes(scanner);
  Formula *formula = formula_parse(scanner);
  leave_quotes(scanner, quotes);
  formula_check_time(scanner, formula, FLOW_TIME);
  Formulas names = {0};
  formula_names(scanner, formula, &names);
  Step *first = step->inputs.items[0].step;
  while (first->kind == STEP_SELECT)
    first = first->inputs.items[0].step;
  VEC_EACH (each, names) {
    Formula *name = *each;
    if (name->owner.text && step->inputs.count == 1 && first->kind == STEP_JOIN)
      resolve_through(aql, first, name);
    else
      name->side = side_of(aql, step, name);
    flow_need(&aql->flow, step->inputs.items[name->side].step, name->word);
  }
  return formula;
}

static Step *add_step(Aql *aql, StepKind kind, Step *input, size_t offset) {
  Step *step = flow_step(&aql->flow, kind, (Word){WORD_NAME, input->name.text, offset});
  flow_connect(&aql->flow, step, input);
  return step;
}

static Step *parse_filter(Aql *aql, Step *input) {
  Step *step = add_step(aql, STEP_SELECT, input, aql->scanner->next.offset);
  if (!accept_option(aql->scanner, "expression"))
    accept_option(aql->scanner, "predicate");
  LIST_PUSH(aql->scanner, step->filters, parse_formula(aql, step));
  return step;
}

/* Its output has just the attributes that it lists. */
static Step *parse_map(Aql *aql, Step *input) {
  Scanner *scanner = aql->scanner;
  Step *step = add_step(aql, STEP_MAP, input, scanner->next.offset);
  do {
    Word name = scan_word(scanner, WORD_NAME, "an attribute");
    if (!scan_accept(scanner, "=")) {
      flow_pass(&aql->flow, step, name);
      continue;
    }
    Formula *formula = parse_formula(aql, step);
    flow_add(&aql->flow, step,
             (Attribute){.name = name.text, .formula = formula, .offset = name.offset});
  } while (scan_accept(scanner, ","));
  return step;
}

/* A length of time or a number of tuples; the other is left zero. */
static void parse_size(Scanner *scanner, WeirDuration *time, uint64_t *count) {
  Quotes quotes = enter_quotes(scanner);
  Word number = scanner->next;
  if (scan_peek(scanner, 1).kind == WORD_NAME)
    *time = scan_duration(scanner);
  else
    *count = scan_count(scanner, "a number of tuples, or a length of time");
  if (!*time && !*count)
    scan_fail(scanner, WEIR_BAD_INPUT, number.offset, "a size must be more than zero");
  leave_quotes(scanner, quotes);
}

/* It is the operator that runs so often, so the windows of a Join must agree. */
static void parse_slide(Scanner *scanner, Step *step, Word word) {
  WeirDuration period = 0;
  uint64_t every = 0;
  parse_size(scanner, &period, &every);
  if ((step->period || step->every) && (step->period != period || step->every != every))
    scan_fail(scanner, WEIR_UNSUPPORTED, word.offset, "the windows of a Join must slide alike");
  step->period = period;
  step->every = every;
}

static void parse_window(Aql *aql, Step *step, size_t side) {
  static const char *const options[] = {"size", "partition", "slide", NULL};
  Scanner *scanner = aql->scanner;
  StepInput *input = &step->inputs.items[side];
  size_t offset = scanner->next.offset;
  Span span = {0};
  unsigned given[COUNT_OF(options)] = {0};
  scan_expect(scanner, "(");
  do {
    Word word = scan_word(scanner, WORD_NAME, "size");
    size_t option = scan_choose(scanner, word, options, "option");
    if (given[option]++ && option != 1)
      scan_fail(scanner, WEIR_BAD_INPUT, word.offset, "a window has one %s", options[option]);
    scan_expect(scanner, "=");
    if (option == 1) {
      Word key = scan_name(scanner, "an attribute");
      flow_need(&aql->flow, input->step, key);
      span.partition = key.text;
      if (step->kind == STEP_AGGREGATE && !names_have(&step->keys, key.text)) {
        flow_pass(&aql->flow, step, key);
        LIST_PUSH(scanner, step->keys, key.text);
      }
    } else if (option == 2) {
      parse_slide(scanner, step, word);
    } else {
      parse_size(scanner, &span.range, &span.count);
    }
  } while (scan_accept(scanner, ","));
  scan_expect(scanner, ")");
  if (!span.range == !span.count)
    scan_fail(scanner, WEIR_BAD_INPUT, offset, "a window has one size, such as size = '1s'");
  if (span.count && given[1] > 1)
    scan_fail(scanner, WEIR_UNSUPPORTED, offset, "a window of tuples has one partition at most");
  if (step->every && span.partition)
    scan_fail(scanner, WEIR_UNSUPPORTED, offset, "a partitioned window cannot slide by tuples");
  span.kind = span.range ? SPAN_RANGE : SPAN_COUNT;
  span.partition = span.range ? NULL : span.partition; /* all parts cover the same time */
  input->span = span;
}

static Step *parse_aggregate(Aql *aql, Step *input) {
  Scanner *scanner = aql->scanner;
  Step *step = add_step(aql, STEP_AGGREGATE, input, scanner->next.offset);
  do {
    size_t offset = scanner->next.offset;
    if (scan_accept(scanner, "Window") || scan_accept(scanner, "Window1")) {
      if (step->inputs.items[0].span.kind != SPAN_NONE)
        scan_fail(scanner, WEIR_BAD_INPUT, offset, "an Aggregate has one Window");
      parse_window(aql, step, 0);
      continue;
    }
    Word name = scan_word(scanner, WORD_NAME, "a Window, or an attribute as in mean = avg(a)");
    scan_expect(scanner, "=");
    Quotes quotes = enter_quotes(scanner);
    flow_parse_aggregate(&aql->flow, step, name);
    leave_quotes(scanner, quotes);
  } while (scan_accept(scanner, ","));
  if (step->inputs.items[0].span.kind == SPAN_NONE || step->attributes.count == step->keys.count)
    scan_fail(scanner, WEIR_BAD_INPUT, step->name.offset,
              "an Aggregate needs a Window and an attribute, as in mean = avg(a)");
  return step;
}

/* An equality of two attributes of one name is a key, and gives one attribute. */
static void parse_predicate(Aql *aql, Step *step) {
  Formulas parts = {0};
  formula_split(aql->scanner, parse_formula(aql, step), "&&", &parts);
  VEC_EACH (each, parts) {
    const Formula *left = (*each)->left;
    const Formula *right = (*each)->right;
    if (formula_is(*each, "=") && left->kind == FORMULA_NAME && right->kind == FORMULA_NAME &&
        left->side != right->side && strcmp(left->word.text, right->word.text) == 0)
      LIST_PUSH(aql->scanner, step->keys, left->word.text);
    else
      LIST_PUSH(aql->scanner, step->filters, *each);
  }
}

static void parse_join(Aql *aql, Step *step) {
  static const char *const options[] = {"Window1", "Window2", "Predicate", NULL};
  bool has_window[2] = {false, false};
  Scanner *scanner = aql->scanner;
  do {
    Word word = scan_word(scanner, WORD_NAME, "Predicate, Window1 or Window2");
    size_t option = scan_choose(scanner, word, options, "option");
    if (option < 2) {
      if (has_window[option])
        scan_fail(scanner, WEIR_BAD_INPUT, word.offset, "a Join has one %s", options[option]);
      has_window[option] = true;
      parse_window(aql, step, option);
    } else {
      scan_expect(scanner, "=");
      parse_predicate(aql, step);
    }
  } while (scan_accept(scanner, ","));
}

/* A Merge is a join of each stream's latest tuple. */
static Step *parse_combination(Aql *aql, OperatorKind kind, Word word, const Steps *streams) {
  if (streams->count < 2 || (kind != UNION && streams->count > 2)) {
    scan_fail(aql->scanner, WEIR_BAD_INPUT, word.offset, "%s takes two streams%s, and has %zu",
              operators[kind], kind == UNION ? " or more" : "", streams->count);
    return streams->items[0];
  }
  word.text = operators[kind];
  Step *step = flow_step(&aql->flow, kind == UNION ? STEP_UNION : STEP_JOIN, word);
  VEC_EACH (stream, *streams) {
    flow_connect(&aql->flow, step, *stream);
    if (kind != UNION)
      VEC_LAST(step->inputs).span = (Span){.kind = SPAN_COUNT, .count = 1};
  }
  if (kind == JOIN)
    parse_join(aql, step);
  flow_inherit(&aql->flow, step);
  return step;
}

static void parse_split(Aql *aql, Steps *streams) {
  Scanner *scanner = aql->scanner;
  Step *input = VEC_POP(*streams);
  do {
    scan_expect(scanner, "expression");
    scan_expect(scanner, ".");
    scan_expect(scanner, "#");
    size_t offset = scanner->next.offset;
    if (scan_count(scanner, "the output's number") != streams->count + 1)
      scan_fail(scanner, WEIR_BAD_INPUT, offset, "expected output #%zu", streams->count + 1);
    scan_expect(scanner, "=");
    Step *output = parse_filter(aql, input);
    LIST_PUSH(scanner, *streams, output);
  } while (scan_accept(scanner, ","));
}

/* The stream that a $1. or a #1. picks, from 1; 0 if there is neither. */
static size_t parse_decorator(Scanner *scanner, const Steps *streams) {
  if (!scan_accept(scanner, "$") && !scan_accept(scanner, "#"))
    return 0;
  size_t offset = scanner->next.offset;
  size_t number = scan_count(scanner, "the stream's number");
  if (!number || number > streams->count)
    scan_fail(scanner, WEIR_BAD_INPUT, offset, "the streams here are numbered from 1 to %zu",
              streams->count);
  scan_expect(scanner, ".");
  return scanner->status == WEIR_OK ? number : 0;
}

static void parse_operator(Aql *aql, Steps *streams) {
  static Step *(*const monadic[])(Aql *, Step *) = {parse_filter, parse_map, parse_aggregate};
  Scanner *scanner = aql->scanner;
  size_t number = parse_decorator(scanner, streams);
  Word word = scan_word(scanner, WORD_NAME, "an operator, such as Filter");
  OperatorKind kind = (OperatorKind)scan_choose(scanner, word, operators, "operator");
  bool combines = kind == UNION || kind == MERGE || kind == JOIN;
  if (number && kind > AGGREGATE)
    scan_fail(scanner, WEIR_BAD_INPUT, word.offset,
              "only a Filter, a Map or an Aggregate can follow a stream's number");
  if (!number && !combines && streams->count > 1)
    scan_fail(scanner, WEIR_BAD_INPUT, word.offset,
              "there are %zu streams here; combine them first, or pick one, as in $1.%s",
              streams->count, word.text);
  scan_expect(scanner, "(");
  if (scanner->status != WEIR_OK)
    return;
  Step **stream = &streams->items[number ? number - 1 : 0];
  if (combines) {
    *stream = parse_combination(aql, kind, word, streams);
    streams->count = 1;
  } else if (kind == SPLIT) {
    parse_split(aql, streams);
  } else {
    *stream = monadic[kind](aql, *stream);
  }
  scan_expect(scanner, ")");
}

/* Whether the step's tuples come from that stream, directly or through the sinks before. */
static bool depends_on(const Aql *aql, Step *step, const char *stream) {
  if (step->visited_for == stream)
    return false;
  step->visited_for = stream;
  VEC_EACH (input, step->inputs)
    if (depends_on(aql, input->step, stream))
      return true;
  if (step->kind != STEP_SOURCE)
    return false;
  VEC_EACH (showing, aql->flow.showings)
    if (strcmp(showing->sink, step->name.text) == 0 && depends_on(aql, showing->step, stream))
      return true;
  return strcmp(step->name.text, stream) == 0;
}

static void parse_sinks(Aql *aql, const Steps *streams) {
  Scanner *scanner = aql->scanner;
  size_t count = 0;
  do {
    Word sink = scan_word(scanner, WORD_NAME, "the name of a sink");
    if (names_have(&aql->sinks, sink.text))
      scan_fail(scanner, WEIR_BAD_INPUT, sink.offset, "'%s' is a sink already", sink.text);
    if (count == streams->count)
      scan_fail(scanner, WEIR_BAD_INPUT, sink.offset, "no stream is left for this sink");
    if (scanner->status != WEIR_OK)
      return;
    Step *step = streams->items[count++];
    if (depends_on(aql, step, sink.text))
      scan_fail(scanner, WEIR_BAD_INPUT, sink.offset,
                "'%s' is a source of this sink, so its tuples would go round in a circle; give "
                "the sink another name",
                sink.text);
    if (step->kind == STEP_SOURCE)
      step = add_step(aql, STEP_SELECT, step, sink.offset);
    LIST_PUSH(scanner, aql->sinks, sink.text);
    LIST_PUSH(scanner, aql->flow.showings,
              (Showing){.name = sink.text, .step = step, .sink = sink.text});
  } while (scan_accept(scanner, ","));
  if (count < streams->count)
    scan_fail(scanner, WEIR_BAD_INPUT, scanner->previous_end,
              "there are %zu streams, and each needs a sink", streams->count);
}

static Steps parse_query(Aql *aql);

static void parse_source(Aql *aql, Steps *streams) {
  Scanner *scanner = aql->scanner;
  if (!scan_accept(scanner, "(")) {
    Word name = scan_word(scanner, WORD_NAME, "a stream, or a subquery in brackets");
    LIST_PUSH(scanner, *streams, flow_step(&aql->flow, STEP_SOURCE, name));
    flow_declare(&aql->flow, VEC_LAST(*streams));
    return;
  }
  if (++aql->depth > NESTING_MAX)
    scan_fail(scanner, WEIR_LIMIT, scanner->next.offset,
              "subqueries are limited to a depth of %d (fixed limit language-nesting)",
              NESTING_MAX);
  Steps inner = parse_query(aql);
  aql->depth--;
  scan_expect(scanner, ")");
  VEC_EACH (each, inner)
    LIST_PUSH(scanner, *streams, *each);
}

static Steps parse_query(Aql *aql) {
  Scanner *scanner = aql->scanner;
  Steps streams = {0};
  do
    parse_source(aql, &streams);
  while (scan_accept(scanner, ","));
  assert(streams.items); /* every source, and so every subquery, gives a stream */
  /* The paper's own example has no colon after a subquery. */
  if (!scan_sees(scanner, "$"))
    scan_expect(scanner, ":");
  while (scan_goes_on(scanner) && !scan_sees(scanner, ":")) {
    parse_operator(aql, &streams);
    if (!scan_accept(scanner, ",") && !scan_sees(scanner, "#") && !scan_sees(scanner, ":"))
      scan_expected(scanner, "',' and an operator, or ':' and the sinks");
  }
  scan_expect(scanner, ":");
  if (!aql->depth || !scan_sees(scanner, ")"))
    parse_sinks(aql, &streams);
  return streams;
}

void aql_translate(Draft *draft, const char *scope) {
  Aql aql = {draft->scanner, .flow = {.draft = draft, .scope = scope}};
  do {
    parse_query(&aql);
    scan_accept(aql.scanner, ";");
  } while (scan_goes_on(aql.scanner));
  flow_write(&aql.flow);
}
