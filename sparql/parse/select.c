/* SELECT, grouping and the solution modifiers, translated as in sections 18.2.4 and 18.2.5. */
#include "sparql/parse/state.h"
#include "sparql/predicates.h"
#include "sparql/scope.h"

/* A projected variable, a key of GROUP BY or one of ORDER BY. */
typedef struct {
  Var var;
  Expr *expr; /* what is bound to `var`; NULL if that is bound already */
  size_t offset;
  bool descending;
} Column;

typedef VEC(Column) Columns;

/* One level of a query, as it was written. */
typedef struct {
  size_t offset;
  bool distinct, is_star;
  size_t star_offset;
  Columns projection, keys, order;
  Operands having;
  Aggregation aggregation;
  uint64_t skip, limit;
  Op *values;
} Level;

/* Reads ahead for the names that a subquery projects, since its expressions may use them first. */
static void share_projected_names(Parser *parser, Scope *scope) {
  Token token = parser->token;
  bool follows_as = false;
  for (size_t depth = 0, braces = 0; token.kind != TOKEN_END && token.kind != TOKEN_BAD;) {
    if (!depth && (parser_token_is(parser, token, "{") || token.kind == TOKEN_WORD))
      return;
    if (scope->shared.count > STATEMENT_VARIABLES_MAX)
      return;
    if (token.kind == TOKEN_VARIABLE && !braces && (!depth || follows_as))
      LIST_PUSH(parser, scope->shared, slice_after(parser_spelling(parser, token), 1));
    depth += parser_token_is(parser, token, "(");
    depth -= depth && parser_token_is(parser, token, ")");
    braces += parser_token_is(parser, token, "{");
    braces -= braces && parser_token_is(parser, token, "}");
    follows_as = parser_token_is(parser, token, "AS");
    token = lexer_read_token(parser->text, token.end);
  }
}

static Column parse_projected(Parser *parser) {
  Column column = {.offset = parser->token.start};
  if (parser->token.kind == TOKEN_VARIABLE) {
    column.var = parse_variable(parser);
    return column;
  }
  if (parser_at_keyword_call(parser))
    PARSER_FAIL(parser, column.offset, "an expression in SELECT is written (expression AS ?name)");
  if (!parser_at(parser, "("))
    parser_expected(parser, "a variable, '(' or '*'");
  parser_open(parser, "(");
  column.expr = parse_expression(parser);
  parser_expect(parser, "AS");
  column.offset = parser->token.start;
  column.var = parse_variable(parser);
  parser_close(parser, ")");
  return column;
}

/* CQELS-QL 2.0 has commas between selected variables. */
static bool accept_comma(Parser *parser) {
  size_t start = parser->token.start;
  if (!parser_at(parser, ","))
    return false;
  if (parser->options->grammar != GRAMMAR_SCRIPT && !parser->now.statement->dialect)
    PARSER_FAIL(parser, start, "SELECT has no commas between its variables");
  parser_advance(parser);
  parser_replace(parser, start, parser->token.start > parser->previous_end ? "" : " ");
  return true;
}

static void parse_projection(Parser *parser, Level *level) {
  level->star_offset = parser->token.start;
  level->is_star = parser_accept(parser, "*");
  if (level->is_star)
    return;
  parser->now.aggregation = &level->aggregation;
  VarSet seen = {0};
  do {
    Column column = parse_projected(parser);
    if (varset_has(&seen, column.var) && column.expr)
      PARSER_FAIL(parser, column.offset, "?%s is selected twice", parser_name(parser, column.var));
    if (!varset_has(&seen, column.var))
      LIST_PUSH(parser, level->projection, column);
    varset_add(&seen, column.var);
  } while (accept_comma(parser) || parser->token.kind == TOKEN_VARIABLE ||
           parser->token.kind == TOKEN_PARAMETER || parser_at(parser, "(") ||
           parser_at_keyword_call(parser));
  parser->now.aggregation = NULL;
}

static bool at_key(const Parser *parser) {
  return parser->token.kind == TOKEN_VARIABLE || parser_at_constraint(parser);
}

static Expr *parse_key(Parser *parser) {
  size_t offset = parser->token.start;
  if (!at_key(parser))
    parser_expected(parser, "a variable, '(' or a function call");
  return parser->token.kind == TOKEN_VARIABLE
             ? make_variable(parser, parse_variable(parser), offset)
             : parse_constraint(parser);
}

static Column parse_group_key(Parser *parser) {
  Column key = {.var = VAR_NONE, .offset = parser->token.start};
  if (parser_at(parser, "(")) {
    parser_open(parser, "(");
    key.expr = parse_expression(parser);
    if (parser_accept(parser, "AS"))
      key.var = parse_variable(parser);
    parser_close(parser, ")");
  } else {
    key.expr = parse_key(parser);
  }
  if (key.expr->kind == EXPR_VARIABLE && (key.var == VAR_NONE || key.var == key.expr->var))
    return (Column){.var = key.expr->var, .offset = key.offset};
  if (key.var == VAR_NONE)
    key.var = parser_hidden(parser, "key");
  return key;
}

static Column parse_sort_key(Parser *parser) {
  Column key = {.offset = parser->token.start, .descending = parser_at(parser, "DESC")};
  key.expr = parser_accept(parser, "ASC") || parser_accept(parser, "DESC") ? parse_bracketed(parser)
                                                                           : parse_key(parser);
  return key;
}

static void parse_keys(Parser *parser, Columns *keys, Column (*parse_one)(Parser *)) {
  parser_expect(parser, "BY");
  do {
    Column key = parse_one(parser);
    LIST_PUSH(parser, *keys, key);
  } while (at_key(parser) || parser_at(parser, "ASC") || parser_at(parser, "DESC"));
  if (parser_at(parser, ","))
    PARSER_FAIL(parser, parser->token.start, "keys have no commas between them");
}

static void parse_level_modifiers(Parser *parser, Level *level) {
  if (parser_accept(parser, "GROUP"))
    parse_keys(parser, &level->keys, parse_group_key);
  parser->now.aggregation = &level->aggregation;
  if (parser_accept(parser, "HAVING"))
    do {
      Expr *condition = parse_constraint(parser);
      LIST_PUSH(parser, level->having, condition);
    } while (parser_at_constraint(parser));
  if (parser_accept(parser, "ORDER"))
    parse_keys(parser, &level->order, parse_sort_key);
  parser->now.aggregation = NULL;
  bool has_offset = parser_accept(parser, "OFFSET");
  level->skip = has_offset ? (uint64_t)parse_count(parser, "OFFSET") : 0;
  level->limit = parser_accept(parser, "LIMIT") ? (uint64_t)parse_count(parser, "LIMIT") : NO_LIMIT;
  if (!has_offset && parser_accept(parser, "OFFSET"))
    level->skip = (uint64_t)parse_count(parser, "OFFSET");
  if (parser_at(parser, "VALUES"))
    level->values = parse_values(parser);
}

static bool is_named(const Parser *parser, Var var) {
  return parser->now.variables.items[var].kind == VAR_NAMED;
}

static bool is_grouped(const Level *level) {
  return level->keys.count || level->aggregation.aggregates.count;
}

static void check_grouped(Parser *parser, Var var, size_t offset, const VarSet *visible) {
  if (is_named(parser, var) && !varset_has(visible, var))
    PARSER_FAIL(parser, offset,
                "?%s is neither grouped nor aggregated; add it to GROUP BY, or use SAMPLE(?%s)",
                parser_name(parser, var), parser_name(parser, var));
}

static void check_grouped_expr(Parser *parser, const Expr *expr, const VarSet *visible) {
  if (expr->kind == EXPR_VARIABLE)
    check_grouped(parser, expr->var, expr->offset, visible);
  for (size_t i = 0; i < expr->arg_count; i++)
    check_grouped_expr(parser, expr->args[i], visible);
}

/* In HAVING and ORDER BY, a variable that the grouping drops stands for a sample of its values. */
static void sample_dropped(Parser *parser, Level *level, Expr *expr, const VarSet *dropped) {
  for (size_t i = 0; i < expr->arg_count; i++)
    sample_dropped(parser, level, expr->args[i], dropped);
  if (expr->kind == EXPR_VARIABLE && varset_has(dropped, expr->var))
    expr->var = parser_aggregate(parser, &level->aggregation,
                                 (Aggregate){AGGREGATE_SAMPLE, .argument = expr->var}, NULL);
}

static VarSet aliases_of(const Level *level) {
  VarSet aliases = {0};
  VEC_EACH (column, level->projection)
    if (column->expr)
      varset_add(&aliases, column->var);
  return aliases;
}

static Op *apply_grouping(Parser *parser, Level *level, Op *op) {
  VarSet bound = parser_in_scope(op);
  VarSet key_set = {0};
  VarList keys = {0};
  VEC_EACH (key, level->keys) {
    if (key->expr && varset_has(&bound, key->var))
      PARSER_FAIL(parser, key->offset, "GROUP BY cannot set ?%s, which is bound already",
                  parser_name(parser, key->var));
    if (key->expr) {
      op = make_extend(parser, op, key->var, key->expr);
      varset_add(&bound, key->var);
    }
    if (!varset_has(&key_set, key->var))
      LIST_PUSH(parser, keys, key->var);
    varset_add(&key_set, key->var);
  }
  VarSet aliases = aliases_of(level);
  VarSet dropped = varset_difference(bound, key_set);
  VarSet unsorted = varset_difference(dropped, aliases);
  VEC_EACH (condition, level->having)
    sample_dropped(parser, level, *condition, &dropped);
  VEC_EACH (key, level->order)
    sample_dropped(parser, level, key->expr, &unsorted);

  const Aggregation *aggregation = &level->aggregation;
  for (size_t i = 0; i < aggregation->aggregates.count; i++)
    if (aggregation->arguments.items[i])
      op = make_extend(parser, op, aggregation->aggregates.items[i].argument,
                       aggregation->arguments.items[i]);
  op = make_unary(parser, OP_GROUP, level->offset, op);
  op->vars = keys.items;
  op->var_count = keys.count;
  op->aggregates = aggregation->aggregates.items;
  op->aggregate_count = aggregation->aggregates.count;
  /* (SUM(?v) AS ?v) names two variables. */
  parser_rename(parser, op, varset_intersection(aliases, dropped));
  return op;
}

static Op *apply_projected(Parser *parser, const Level *level, Op *op) {
  VarSet visible = parser_in_scope(op);
  VEC_EACH (column, level->projection) {
    if (!column->expr) {
      if (is_grouped(level))
        check_grouped(parser, column->var, column->offset, &visible);
      continue;
    }
    if (is_grouped(level))
      check_grouped_expr(parser, column->expr, &visible);
    if (varset_has(&visible, column->var))
      PARSER_FAIL(parser, column->offset, "SELECT cannot set ?%s, which is bound already",
                  parser_name(parser, column->var));
    varset_add(&visible, column->var);
    op = make_extend(parser, op, column->var, column->expr);
  }
  return op;
}

/* In SPARQL, HAVING does not see what SELECT binds. The engines of the stream dialects let it, and
 * their queries rely on that. */
static bool having_follows_select(Parser *parser, const Level *level, const Op *op,
                                  const Expr *having) {
  VarSet aliases = varset_intersection(aliases_of(level), expr_mentions(having));
  if (varset_is_empty(aliases))
    return false;
  if (parser->now.windows.count || op_any(op, op_is_stream, NULL))
    return true;
  if (!expr_has_exists(having))
    parser_warn(parser, having->offset,
                "HAVING runs before SELECT binds ?%s, so it is unbound here; repeat its expression",
                parser_name(parser, varset_next(&aliases, 0)));
  return false;
}

/* Everything below the ordering. */
static Op *apply_level(Parser *parser, Level *level, Op *op) {
  if (is_grouped(level))
    op = apply_grouping(parser, level, op);
  Expr *having = make_chain(parser, "&&", level->having);
  bool is_late = having && having_follows_select(parser, level, op, having);
  op = make_filter(parser, op, is_late ? NULL : having);
  if (level->values)
    op = make_join(parser, op, level->values);
  return make_filter(parser, apply_projected(parser, level, op), is_late ? having : NULL);
}

/* Numbers are given in order of first appearance. */
static VarList named_in_scope(Parser *parser, const Op *op) {
  VarList named = {0};
  VarSet bound = parser_in_scope(op);
  VARSET_EACH (var, bound)
    if (is_named(parser, var))
      LIST_PUSH(parser, named, var);
  return named;
}

static Op *apply_sequence(Parser *parser, const Level *level, Op *op) {
  VarList projection = level->is_star ? named_in_scope(parser, op) : (VarList){0};
  VEC_EACH (column, level->projection)
    LIST_PUSH(parser, projection, column->var);
  VEC(SortKey) order = {0};
  VarSet sorted = {0};
  VEC_EACH (key, level->order) {
    bool is_bound = key->expr->kind == EXPR_VARIABLE;
    Var var = is_bound ? key->expr->var : parser_hidden(parser, "sort");
    if (!is_bound)
      op = make_extend(parser, op, var, key->expr);
    if (!varset_has(&sorted, var))
      LIST_PUSH(parser, order, (SortKey){var, key->descending});
    varset_add(&sorted, var);
  }
  op = make_select(parser, level->offset, op, projection);
  op->order = order.items;
  op->order_count = order.count;
  op->distinct = level->distinct;
  op->skip = level->skip;
  op->limit = level->limit;
  return op;
}

/* A subquery with SELECT * was read with the outer names, since what it projects was not known. */
static void hide_unprojected(Parser *parser, Op *select, const Scope *scope) {
  VarSet hidden = {0};
  for (Var var = 0; var < parser->now.owners.count; var++)
    if (parser->now.owners.items[var] && parser->now.owners.items[var] < scope->id)
      varset_add(&hidden, var);
  parser_rename(parser, select,
                varset_difference(hidden, varset_of(select->vars, select->var_count)));
}

Op *parse_where(Parser *parser) {
  if (!parser_accept(parser, "WHERE") && !parser_at(parser, "{"))
    parser_expected(parser, "WHERE");
  return parse_pattern(parser);
}

Op *parse_select(Parser *parser, bool is_subquery) {
  Level level = {.offset = parser->token.start};
  size_t departures = parser_departure_count(parser);
  parser_advance(parser);
  if (!is_subquery)
    parse_mode_after_form(parser);
  level.distinct = parser_accept(parser, "DISTINCT");
  if (!level.distinct)
    parser_accept(parser, "REDUCED");
  Scope scope = {.shares_all = parser_at(parser, "*")};
  if (is_subquery) {
    share_projected_names(parser, &scope);
    parser_enter_scope(parser, &scope);
  }
  parse_projection(parser, &level);
  if (!is_subquery)
    parse_dataset(parser, "FROM");
  Op *op = parse_where(parser);
  size_t closing_brace = parser->previous_end - 1;
  parse_level_modifiers(parser, &level);
  parser_anchor_timestamps(parser, departures, closing_brace);
  if (level.is_star && is_grouped(&level))
    PARSER_FAIL(parser, level.star_offset, "SELECT * cannot go with grouping; list the variables");
  op = apply_sequence(parser, &level, apply_level(parser, &level, op));
  if (level.is_star)
    parser_depart(parser, (Departure){DEPARTURE_STAR, .start = level.star_offset,
                                      .end = level.star_offset + 1, .op = op});
  if (is_subquery && level.is_star)
    hide_unprojected(parser, op, &scope);
  if (is_subquery)
    parser->now.scope = scope.outer;
  return op;
}

Op *parse_modifiers(Parser *parser, Op *pattern) {
  Level level = {.offset = parser->token.start, .is_star = true};
  size_t closing_brace = parser->previous_end - 1;
  size_t departures = parser_departure_count(parser);
  parse_level_modifiers(parser, &level);
  parser_anchor_timestamps(parser, departures, closing_brace);
  Op *op = apply_level(parser, &level, pattern);
  /* With no slice, the order of solutions shows in no graph. */
  return level.skip || level.limit != NO_LIMIT ? apply_sequence(parser, &level, op) : op;
}
