/* Calls of functions and aggregates, and EXISTS. */
#include "base/suggest.h"
#include "rdf/vocab.h"
#include "sparql/parse/state.h"

static const struct {
  const char *name;
  AggregateKind kind;
} aggregates[] = {
    {"COUNT", AGGREGATE_COUNT},
    {"SUM", AGGREGATE_SUM},
    {"AVG", AGGREGATE_AVG},
    {"MIN", AGGREGATE_MIN},
    {"MAX", AGGREGATE_MAX},
    {"SAMPLE", AGGREGATE_SAMPLE},
    {"GROUP_CONCAT", AGGREGATE_GROUP_CONCAT},
    {NS_WEIR "variance", AGGREGATE_VARIANCE},
    {NS_WEIR "stddev", AGGREGATE_STDDEV},
    {NS_WEIR "variancePop", AGGREGATE_VARIANCE_POP},
    {NS_WEIR "stddevPop", AGGREGATE_STDDEV_POP},
    {NS_WEIR "median", AGGREGATE_MEDIAN},
    {NS_WEIR "percentile", AGGREGATE_PERCENTILE},
};

static Term parse_separator(Parser *parser) {
  parser_expect(parser, "SEPARATOR");
  parser_expect(parser, "=");
  size_t offset = parser->token.start;
  Term separator = parse_constant(parser);
  if (term_datatype(separator) != TYPE_STRING)
    PARSER_FAIL(parser, offset, "a separator is a plain string");
  return separator;
}

/* Compares digits, since strtod would follow the locale of a program that embeds the library. */
static bool is_percentage(Term term) {
  if (term_tag(term) == TAG_INTEGER)
    return term_integer_value(term) >= 0 && term_integer_value(term) <= 100;
  if (term_tag(term) != TAG_DECIMAL)
    return false;
  double value = (double)term_decimal_digits(term);
  for (unsigned i = 0; i < term_decimal_scale(term); i++)
    value /= 10;
  return value >= 0 && value <= 100;
}

static Term parse_percentage(Parser *parser) {
  bool has_comma = parser_accept(parser, ",");
  size_t offset = parser->token.start;
  Term percentage = has_comma && parser_at_constant(parser) ? parse_constant(parser) : 0;
  if (!is_percentage(percentage))
    PARSER_FAIL(parser, offset,
                "weir:percentile takes a value and a constant from 0 to 100, such as 95 or 99.9");
  return percentage;
}

Var parser_aggregate(Parser *parser, Aggregation *level, Aggregate aggregate, Expr *argument) {
  if (argument && argument->kind == EXPR_VARIABLE) {
    aggregate.argument = argument->var;
    argument = NULL;
  } else if (argument) {
    aggregate.argument = parser_hidden(parser, "arg");
  }
  VEC_EACH (other, level->aggregates)
    if (other->kind == aggregate.kind && other->distinct == aggregate.distinct &&
        other->argument == aggregate.argument && other->parameter == aggregate.parameter)
      return other->result;
  aggregate.result = parser_hidden(parser, "agg");
  LIST_PUSH(parser, level->aggregates, aggregate);
  LIST_PUSH(parser, level->arguments, argument);
  return aggregate.result;
}

static Expr *parse_aggregate(Parser *parser, AggregateKind kind, Token name) {
  Aggregation *level = parser->now.aggregation;
  Slice spelling = parser_spelling(parser, name);
  if (!level)
    PARSER_FAIL(parser, name.start,
                "the aggregate %.*s can stand only in SELECT, HAVING and ORDER BY, and not inside "
                "another",
                slice_shown(spelling), spelling.text);
  parser->now.aggregation = NULL;
  parser_open(parser, "(");
  Aggregate aggregate = {kind, parser_accept(parser, "DISTINCT"), .argument = VAR_NONE};
  Expr *argument =
      kind == AGGREGATE_COUNT && parser_accept(parser, "*") ? NULL : parse_expression(parser);
  if (kind == AGGREGATE_GROUP_CONCAT && parser_accept(parser, ";"))
    aggregate.parameter = parse_separator(parser);
  if (kind == AGGREGATE_PERCENTILE)
    aggregate.parameter = parse_percentage(parser);
  parser_close(parser, ")");
  parser->now.aggregation = level;
  return make_variable(parser, parser_aggregate(parser, level, aggregate, argument), name.start);
}

static Expr *parse_exists(Parser *parser) {
  size_t offset = parser->token.start;
  bool is_negated = parser_accept(parser, "NOT");
  if (is_negated && !parser_at(parser, "EXISTS"))
    PARSER_FAIL(parser, offset, "NOT goes before EXISTS or IN; other negation is written !");
  parser_expect(parser, "EXISTS");
  Var correlated_below = parser->now.correlated_below;
  parser->now.correlated_below = (Var)parser->now.variables.count;
  Expr *exists = make_exists(parser, parse_pattern(parser), offset);
  parser->now.correlated_below = correlated_below;
  return is_negated ? make_operator(parser, "!", offset, &exists, 1) : exists;
}

/* What follows the last ':', '#' or '/'. */
static Slice local_part(Slice name) {
  size_t start = name.length;
  while (start && !strchr(":#/", name.text[start - 1]))
    start--;
  return slice_after(name, start);
}

typedef struct {
  Suggestion suggestion;
  const char *best; /* in full */
} NearestFunction;

static void consider_function(NearestFunction *nearest, const char *name) {
  const char *local = local_part(slice_of(name)).text;
  suggestion_consider(&nearest->suggestion, local);
  if (nearest->suggestion.best == local)
    nearest->best = name;
}

/* Compares local names, so that MEDIAN finds weir:median and fn:abs finds ABS. */
static const char *nearest_function(const Parser *parser, Slice name) {
  Slice local = local_part(name);
  NearestFunction nearest = {suggestion_start(local.text, local.length), NULL};
  const Builtin *builtin = NULL;
  for (size_t i = 0; i < COUNT_OF(aggregates); i++)
    consider_function(&nearest, aggregates[i].name);
  for (size_t i = 0; (builtin = event_function_at(i)) != NULL; i++)
    consider_function(&nearest, builtin->name);
  for (size_t i = 0; (builtin = builtin_at(parser->options->functions, i)) != NULL; i++)
    if (!(builtin->flags & BUILTIN_OPERATOR))
      consider_function(&nearest, builtin->name);
  return nearest.best;
}

_Noreturn static void refuse_function(Parser *parser, Token token, Slice name) {
  Slice spelling = parser_spelling(parser, token);
  int shown = slice_shown(spelling);
  if (slice_is_keyword(spelling, "SEQ"))
    parser_refuse(parser, token.start, WEIR_UNSUPPORTED,
                  "CQELS-QL 2.0's SEQ is not supported; match each event in a GRAPH block, and "
                  "compare weir:time(?a) < weir:time(?b)");
  const char *nearest = nearest_function(parser, name);
  if (!nearest)
    PARSER_FAIL(parser, token.start, "unknown function %.*s", shown, spelling.text);
  if (strncmp(nearest, NS_WEIR, strlen(NS_WEIR)) == 0)
    PARSER_FAIL(parser, token.start, "unknown function %.*s; did you mean weir:%s?", shown,
                spelling.text, nearest + strlen(NS_WEIR));
  bool is_iri = strchr(nearest, ':') != NULL;
  PARSER_FAIL(parser, token.start, "unknown function %.*s; did you mean %s%s%s?", shown,
              spelling.text, is_iri ? "<" : "", nearest, is_iri ? ">" : "");
}

static bool takes(const Builtin *builtin, size_t count) {
  return count >= builtin->min_args && count <= builtin->max_args;
}

static Expr *finish_call(Parser *parser, const Builtin *builtin, Token name, Operands args) {
  if (takes(builtin, args.count))
    return make_call(parser, builtin, name.start, args.items, args.count);
  Slice spelling = parser_spelling(parser, name);
  bool is_short = args.count < builtin->min_args;
  unsigned bound = is_short ? builtin->min_args : builtin->max_args;
  const char *side = is_short ? "at least " : "at most ";
  PARSER_FAIL(parser, name.start, "%.*s takes %s%u argument%s, not %zu", slice_shown(spelling),
              spelling.text, builtin->min_args == builtin->max_args ? "" : side, bound,
              bound == 1 ? "" : "s", args.count);
}

bool parser_at_keyword_call(const Parser *parser) {
  if (parser->token.kind != TOKEN_WORD || parser_at(parser, "HAVING") ||
      parser_at(parser, "VALUES"))
    return false;
  return parser_at(parser, "NOT") || parser_at(parser, "EXISTS") ||
         parser_token_is(parser, parser_peek(parser), "(");
}

Expr *parse_keyword_call(Parser *parser) {
  if (parser_at(parser, "NOT") || parser_at(parser, "EXISTS"))
    return parse_exists(parser);
  Token token = parser->token;
  Slice name = parser_spelling(parser, token);
  parser_advance(parser);
  for (size_t i = 0; i < COUNT_OF(aggregates); i++)
    if (slice_is_keyword(name, aggregates[i].name))
      return parse_aggregate(parser, aggregates[i].kind, token);
  const Builtin *builtin = builtin_by_keyword(name.text, name.length);
  if (!builtin || builtin->flags & BUILTIN_OPERATOR)
    refuse_function(parser, token, name);
  bool takes_parameter = builtin->kind == CALL_BOUND && parser_peek(parser).kind == TOKEN_VARIABLE;
  Operands args = {0};
  parse_arguments(parser, &args);
  Expr *call = finish_call(parser, builtin, token, args);
  if (builtin->kind == CALL_BOUND && call->args[0]->kind != EXPR_VARIABLE) {
    if (!takes_parameter || call->args[0]->kind != EXPR_CONSTANT)
      PARSER_FAIL(parser, call->args[0]->offset, "BOUND takes a variable");
    return make_constant(parser, TERM_TRUE, token.start);
  }
  if (builtin->kind == CALL_IRI && parser->script->base && !parser->options->instans)
    call->term = parser_iri(parser, parser->script->base);
  return call;
}

/* The grammar lets any call by IRI start with DISTINCT, for aggregates that an engine adds. */
static Expr *parse_unknown_call(Parser *parser, Token name) {
  Operands args = {0};
  if (parser_token_is(parser, parser_peek(parser), "DISTINCT"))
    parser_refuse(parser, name.start, WEIR_UNSUPPORTED, "unknown aggregate %.*s",
                  slice_shown(parser_spelling(parser, name)), parser->text.text + name.start);
  parse_arguments(parser, &args);
  return make_call(parser, builtin_unknown(), name.start, args.items, args.count);
}

static Expr *parse_event_call(Parser *parser, const Builtin *builtin, Token name) {
  Operands args = {0};
  parse_arguments(parser, &args);
  Expr *call = finish_call(parser, builtin, name, args);
  parser_check_event_call(parser, call);
  return call;
}

Expr *parse_iri_call(Parser *parser, Term iri, Token name) {
  Slice text = {term_entry(iri)->text, term_entry(iri)->length};
  if (!parser_at(parser, "("))
    parser_expected(parser, "'('");
  for (size_t i = 0; i < COUNT_OF(aggregates); i++)
    if (aggregates[i].kind >= AGGREGATE_VARIANCE && slice_is(text, aggregates[i].name))
      return parse_aggregate(parser, aggregates[i].kind, name);
  const Builtin *builtin = NULL;
  for (size_t i = 0; (builtin = event_function_at(i)) != NULL; i++)
    if (slice_is(text, builtin->name))
      return parse_event_call(parser, builtin, name);
  builtin = builtin_by_iri(parser->options->functions, text.text, text.length);
  Expr *call = NULL;
  if (builtin) {
    Operands args = {0};
    parse_arguments(parser, &args);
    call = finish_call(parser, builtin, name, args);
  } else if (parser->options->allow_unknown_functions || parser->now.service_depth) {
    call = parse_unknown_call(parser, name);
  } else {
    refuse_function(parser, name, text);
  }
  call->term = iri;
  return call;
}
