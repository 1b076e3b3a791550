/* Group graph patterns, translated as in section 18.2.2. */
#include "sparql/parse/state.h"

static Group parse_group(Parser *parser);

Op *parse_pattern(Parser *parser) {
  Group group = parse_group(parser);
  return make_filter(parser, group.pattern, group.filter);
}

static void parse_cell(Parser *parser) {
  if (!parser_at(parser, "UNDEF") && !parser_at_constant(parser))
    parser_expected(parser, "an IRI, a literal or UNDEF");
  Term cell = parser_accept(parser, "UNDEF") ? 0 : parse_constant(parser);
  VEC_PUSH(parser->rows, cell);
}

static void parse_row(Parser *parser, size_t width) {
  size_t offset = parser->token.start;
  size_t count = 0;
  parser_expect(parser, "(");
  for (; !parser_accept(parser, ")"); count++)
    parse_cell(parser);
  if (count != width)
    PARSER_FAIL(parser, offset, "this row has %zu value%s for %zu variable%s", count,
                count == 1 ? "" : "s", width, width == 1 ? "" : "s");
}

Op *parse_values(Parser *parser) {
  Op *op = make_op(parser, OP_VALUES, parser->token.start, NULL, 0);
  parser_expect(parser, "VALUES");
  VarList vars = {0};
  VarSet seen = {0};
  bool has_rows = parser_accept(parser, "(");
  while (has_rows ? !parser_accept(parser, ")") : !vars.count) {
    size_t offset = parser->token.start;
    Var var = parse_variable(parser);
    if (varset_has(&seen, var))
      PARSER_FAIL(parser, offset, "VALUES names ?%s twice", parser_name(parser, var));
    varset_add(&seen, var);
    LIST_PUSH(parser, vars, var);
  }
  op->vars = vars.items;
  op->var_count = vars.count;
  parser->rows.count = 0;
  VEC_RESERVE(parser->rows, 1);
  parser_expect(parser, "{");
  for (; !parser_accept(parser, "}"); op->row_count++)
    if (has_rows)
      parse_row(parser, vars.count);
    else
      parse_cell(parser);
  op->rows =
      arena_copy(&parser->script->arena, parser->rows.items, parser->rows.count * sizeof(Term));
  return op;
}

static Op *parse_union(Parser *parser) {
  size_t offset = parser->token.start;
  OpList branches = {0};
  do {
    Op *branch = parse_pattern(parser);
    LIST_PUSH(parser, branches, branch);
  } while (parser_accept(parser, "UNION"));
  return make_union(parser, offset, branches);
}

static Op *parse_optional(Parser *parser, Op *left) {
  size_t offset = parser->token.start;
  parser_advance(parser);
  Group right = parse_group(parser);
  Op *op = make_binary(parser, OP_LEFT_JOIN, offset, left, right.pattern);
  make_condition(parser, op, right.filter);
  return op;
}

static Op *parse_minus(Parser *parser, Op *left) {
  size_t offset = parser->token.start;
  parser_advance(parser);
  return make_binary(parser, OP_MINUS, offset, left, parse_pattern(parser));
}

static Op *parse_bind(Parser *parser, Op *input) {
  size_t start = parser->token.start;
  size_t departures = parser_departure_count(parser);
  parser_advance(parser);
  parser_open(parser, "(");
  Expr *expr = parse_expression(parser);
  parser_expect(parser, "AS");
  size_t offset = parser->token.start;
  Var var = parse_variable(parser);
  parser_close(parser, ")");
  VarSet bound = parser_in_scope(input);
  if (varset_has(&bound, var))
    PARSER_FAIL(parser, offset, "BIND cannot set ?%s, which the pattern before it binds",
                parser_name(parser, var));
  parser_anchor_timestamps(parser, departures, start);
  return make_extend(parser, input, var, expr);
}

static Op *parse_element(Parser *parser, Join *join) {
  if (parser_at(parser, "{"))
    return parse_union(parser);
  if (parser_at(parser, "OPTIONAL"))
    return parse_optional(parser, join_finish(parser, join));
  if (parser_at(parser, "MINUS"))
    return parse_minus(parser, join_finish(parser, join));
  if (parser_at(parser, "BIND"))
    return parse_bind(parser, join_finish(parser, join));
  if (parser_at(parser, "GRAPH"))
    return parse_graph_block(parser);
  if (parser_at(parser, "STREAM"))
    return parse_stream_block(parser);
  if (parser_at(parser, "WINDOW"))
    return parse_window_block(parser);
  if (parser_at(parser, "SERVICE"))
    return parse_service(parser);
  if (parser_at(parser, "VALUES"))
    return parse_values(parser);
  if (parser_at(parser, "SELECT"))
    PARSER_FAIL(parser, parser->token.start, "a subquery needs braces of its own: { SELECT ... }");
  parser_expected(parser, "a pattern or '}'");
}

static void parse_triples_block(Parser *parser, Join *join) {
  size_t start = parser->token.start;
  /* A translation needs the block apart from the rest of the join. */
  bool is_departure = parser->options->departures && !parser->now.graph_depth;
  Join block = {.offset = start};
  parser->now.use = TRIPLES_PATTERN;
  parser->now.join = is_departure ? &block : join;
  bool has_dot = false;
  do {
    parse_triples(parser);
    has_dot = parser_accept(parser, ".");
  } while (has_dot && parser_at_triples(parser));
  parser->now.join = NULL;
  if (parser_at_triples(parser))
    parser_expected(parser, "'.', ';' or '}'");
  if (is_departure) {
    Op *op = join_finish(parser, &block);
    parser_depart(parser, (Departure){DEPARTURE_TRIPLES, .start = start,
                                      .end = parser->previous_end, .op = op});
    join_add(parser, join, op);
  }
}

static Group parse_elements(Parser *parser, size_t offset) {
  Join join = {.offset = offset};
  Operands filters = {0};
  size_t departures = parser_departure_count(parser);
  size_t bgp = parser->token.start;
  while (!parser_at(parser, "}")) {
    if (parser_at_triples(parser)) {
      parser->now.bgp = bgp;
      parse_triples_block(parser, &join);
      continue;
    }
    if (parser_accept(parser, "FILTER")) {
      Expr *filter = parse_constraint(parser);
      LIST_PUSH(parser, filters, filter);
    } else {
      join_add(parser, &join, parse_element(parser, &join));
      bgp = parser->token.start;
    }
    parser_accept(parser, ".");
  }
  parser_anchor_timestamps(parser, departures, parser->token.start);
  Op *pattern = join_finish(parser, &join);
  return (Group){pattern, make_chain(parser, "&&", filters)};
}

static Group parse_group(Parser *parser) {
  size_t offset = parser->token.start;
  Aggregation *aggregation = parser->now.aggregation;
  parser->now.aggregation = NULL;
  parser_open(parser, "{");
  Group group = parser_at(parser, "SELECT") ? (Group){parse_select(parser, true), NULL}
                                            : parse_elements(parser, offset);
  parser_close(parser, "}");
  parser->now.aggregation = aggregation;
  return group;
}
