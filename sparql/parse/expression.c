/* Operators, from the loosest to the tightest. */
#include "sparql/parse/state.h"

Expr *parse_bracketed(Parser *parser) {
  parser_open(parser, "(");
  Expr *expr = parse_expression(parser);
  parser_close(parser, ")");
  return expr;
}

void parse_arguments(Parser *parser, Operands *args) {
  parser_open(parser, "(");
  if (!parser_at(parser, ")"))
    do {
      Expr *arg = parse_expression(parser);
      LIST_PUSH(parser, *args, arg);
    } while (parser_accept(parser, ","));
  parser_close(parser, ")");
}

static Expr *parse_primary(Parser *parser) {
  Token token = parser->token;
  if (parser_at(parser, "("))
    return parse_bracketed(parser);
  if (token.kind == TOKEN_VARIABLE)
    return make_variable(parser, parse_variable(parser), token.start);
  if (parser_at_constant(parser)) {
    Term term = parse_constant(parser);
    return term_kind(term) == WEIR_IRI && parser_at(parser, "(")
               ? parse_iri_call(parser, term, token)
               : make_constant(parser, term, token.start);
  }
  if (parser_at_keyword_call(parser))
    return parse_keyword_call(parser);
  if (parser_at(parser, "="))
    PARSER_FAIL(parser, token.start, "expected an expression, found '='; equality is one '='");
  parser_expected(parser, "an expression");
}

static Expr *parse_unary(Parser *parser) {
  static const char *const operators[][2] = {{"!", "!"}, {"+", "u+"}, {"-", "u-"}};
  size_t offset = parser->token.start;
  for (size_t i = 0; i < COUNT_OF(operators); i++)
    if (parser_accept(parser, operators[i][0])) {
      Expr *operand = parse_primary(parser);
      return make_operator(parser, operators[i][1], offset, &operand, 1);
    }
  return parse_primary(parser);
}

static Expr *apply(Parser *parser, const char *name, Expr *left, Expr *right) {
  return make_operator(parser, name, left->offset, (Expr *[]){left, right}, 2);
}

static Expr *parse_product(Parser *parser) {
  Expr *expr = parse_unary(parser);
  while (parser_at(parser, "*") || parser_at(parser, "/")) {
    const char *name = parser_at(parser, "*") ? "*" : "/";
    parser_advance(parser);
    expr = apply(parser, name, expr, parse_unary(parser));
  }
  return expr;
}

/* In "?a -1" the lexer gives the sign to the number, so this looks at characters. */
static Expr *parse_sum(Parser *parser) {
  Expr *expr = parse_product(parser);
  for (;;) {
    char sign = parser->text.text[parser->token.start];
    if (sign != '+' && sign != '-')
      return expr;
    parser_seek(parser, parser->token.start + 1);
    expr = apply(parser, sign == '+' ? "+" : "-", expr, parse_product(parser));
  }
}

static Expr *parse_comparison(Parser *parser) {
  static const char *const operators[] = {"=", "!=", "<", "<=", ">", ">="};
  Expr *left = parse_sum(parser);
  for (size_t i = 0; i < COUNT_OF(operators); i++)
    if (parser_accept(parser, operators[i]))
      return apply(parser, operators[i], left, parse_sum(parser));
  if (parser->token.kind == TOKEN_IRI) {
    Slice found = parser_spelling(parser, parser->token);
    PARSER_FAIL(parser, parser->token.start, "'%.*s' reads as an IRI; %s", slice_shown(found),
                found.text,
                found.length == 2 ? "'not equal' is written !="
                                  : "for a comparison, put a space after '<'");
  }
  bool is_negated = parser_accept(parser, "NOT");
  if (!is_negated && !parser_at(parser, "IN"))
    return left;
  parser_expect(parser, "IN");
  Operands args = {0};
  LIST_PUSH(parser, args, left);
  parse_arguments(parser, &args);
  return make_operator(parser, is_negated ? "NOT IN" : "IN", left->offset, args.items, args.count);
}

static Expr *parse_chain(Parser *parser, const char *name, Expr *(*parse_operand)(Parser *)) {
  Expr *operand = parse_operand(parser);
  if (!parser_at(parser, name))
    return operand;
  Operands operands = {0};
  LIST_PUSH(parser, operands, operand);
  while (parser_accept(parser, name)) {
    operand = parse_operand(parser);
    LIST_PUSH(parser, operands, operand);
  }
  return make_chain(parser, name, operands);
}

static Expr *parse_conjunction(Parser *parser) {
  return parse_chain(parser, "&&", parse_comparison);
}

Expr *parse_expression(Parser *parser) {
  return parse_chain(parser, "||", parse_conjunction);
}

bool parser_at_constraint(const Parser *parser) {
  return parser_at(parser, "(") || parser_at_iri(parser) || parser_at_keyword_call(parser);
}

Expr *parse_constraint(Parser *parser) {
  Token token = parser->token;
  if (!parser_at_constraint(parser))
    parser_expected(parser, "'(' or a function call");
  return parser_at_iri(parser) ? parse_iri_call(parser, parse_iri(parser), token)
                               : parse_primary(parser);
}
