/* GRAPH, STREAM and WINDOW blocks.
 *
 * In SPARQL, ?g is not bound inside GRAPH ?g { }. Where an expression must see it all the same
 * (weir:time(?g), and anything under --dialect instans), the block is pushed below the operator
 * that has the expression, so evaluators meet standard algebra alone. */
#include "sparql/parse/state.h"
#include "sparql/scope.h"

typedef struct {
  Parser *parser;
  Atom name;
  size_t offset;
} GraphBlock;

static bool expr_reads(const Expr *expr, Var var) {
  VarSet mentions = expr_mentions(expr);
  return varset_has(&mentions, var);
}

static bool inputs_bind(const Op *op, Var var) {
  for (size_t i = 0; i < op->input_count; i++) {
    VarSet bound = parser_in_scope(op->inputs[i]);
    if (varset_has(&bound, var))
      return true;
  }
  return false;
}

static bool is_transparent(const Op *op) {
  return op->kind == OP_JOIN || op->kind == OP_UNION || op->kind == OP_LEFT_JOIN ||
         op->kind == OP_MINUS || op->kind == OP_FILTER || op->kind == OP_EXTEND;
}

/* The first expression, outside subqueries and other blocks, that reads `var` as an event or, with
 * `any_use`, reads it where nothing binds it. */
static const Expr *find_reader(const Op *op, Var var, bool any_use) {
  if (!is_transparent(op))
    return NULL;
  if (op->expr && (expr_reads_event(op->expr, var) ||
                   (any_use && expr_reads(op->expr, var) && !inputs_bind(op, var))))
    return op->expr;
  const Expr *found = NULL;
  for (size_t i = 0; i < op->input_count && !found; i++)
    found = find_reader(op->inputs[i], var, any_use);
  return found;
}

static Op *push_graph(const GraphBlock *block, Op *op);

/* An EXISTS that leaves the block still matches in the block's graph. */
static void push_into_exists(const GraphBlock *block, Expr *expr) {
  for (size_t i = 0; i < expr->arg_count; i++)
    push_into_exists(block, expr->args[i]);
  if (expr->pattern)
    expr->pattern = push_graph(block, expr->pattern);
}

static Op *push_graph(const GraphBlock *block, Op *op) {
  if (!find_reader(op, block->name.var, block->parser->options->instans))
    return make_graph(block->parser, block->offset, block->name, op);
  for (size_t i = 0; i < op->input_count; i++)
    op->inputs[i] = push_graph(block, op->inputs[i]);
  if (op->expr)
    push_into_exists(block, op->expr);
  return op;
}

static Op *parse_inside(Parser *parser) {
  parser->now.graph_depth++;
  Op *inside = parse_pattern(parser);
  parser->now.graph_depth--;
  return inside;
}

static Op *parse_graph_inside(Parser *parser, Atom name, size_t offset) {
  Op *inside = parse_inside(parser);
  if (!atom_is_variable(name))
    return make_graph(parser, offset, name, inside);
  Op *op = push_graph(&(GraphBlock){parser, name, offset}, inside);
  if (op == inside) {
    parser_remeasure(parser, op);
    return op;
  }
  const Expr *reader = find_reader(inside, name.var, true);
  if (reader && name.var >= parser->now.correlated_below && !expr_has_exists(reader))
    parser_warn(parser, reader->offset,
                "?%s is not bound inside its own GRAPH block, so this expression never sees it; "
                "move it after the block, or use --dialect instans",
                parser_name(parser, name.var));
  return op;
}

static Op *bind_constant(Parser *parser, Op *input, Var var, Term term) {
  Op *values = make_op(parser, OP_VALUES, input->offset, NULL, 0);
  values->vars = arena_copy(&parser->script->arena, &var, sizeof var);
  values->rows = arena_copy(&parser->script->arena, &term, sizeof term);
  values->var_count = values->row_count = 1;
  return make_join(parser, input, values);
}

/* Goes back to the start of a block. Nested blocks multiply, so what is read again is limited. */
static void reread(Parser *parser, size_t inner, size_t departures) {
  enum { REREAD_BYTES_MAX = 1 << 24 };
  parser->reread_bytes += parser->token.start - inner;
  if (parser->reread_bytes > REREAD_BYTES_MAX)
    parser_refuse(parser, inner, WEIR_LIMIT,
                  "blocks that range over several windows come to more than %d MiB, counting each "
                  "once for each window (fixed limit query-expansion)",
                  REREAD_BYTES_MAX >> 20);
  parser_drop_departures(parser, departures);
  parser_seek(parser, inner);
}

/* The block as a union over the declared windows of a kind that `name` can stand for, or NULL if
 * there are none. Each branch reads the text again, so that no two share a node. */
static Op *parse_declared(Parser *parser, unsigned kind, Atom name, size_t start) {
  VEC(DeclaredWindow) chosen = {0};
  VEC_EACH (window, parser->now.windows)
    if (window->kind == kind && (atom_is_variable(name) || window->name == name.term)) {
      window->is_used = true;
      LIST_PUSH(parser, chosen, *window);
    }
  if (!chosen.count)
    return NULL;
  size_t inner = parser->token.start;
  size_t departures = parser_departure_count(parser);
  OpList branches = {0};
  VEC_EACH (window, chosen) {
    reread(parser, inner, departures);
    StreamSource source = {window->source.stream, window->source.window, start};
    Op *branch = make_stream(parser, source, parse_inside(parser));
    if (atom_is_variable(name))
      branch = bind_constant(parser, branch, name.var, window->name);
    LIST_PUSH(parser, branches, branch);
  }
  bool has_graph_branch =
      kind == DECLARED_NAMED_STREAM && atom_is_variable(name) && parser->now.named.count;
  if (has_graph_branch) {
    reread(parser, inner, departures);
    Op *branch = parse_graph_inside(parser, name, start);
    LIST_PUSH(parser, branches, branch);
  }
  parser_depart(parser, (Departure){DEPARTURE_BLOCK, .start = start, .end = parser->previous_end,
                                    .inner = inner, .windows = {chosen.items, chosen.count},
                                    .name = name, .has_graph_branch = has_graph_branch});
  return make_union(parser, start, branches);
}

Op *parse_graph_block(Parser *parser) {
  size_t start = parser->token.start;
  parser_advance(parser);
  Atom name = parse_variable_or_iri(parser);
  Op *op =
      parser->now.graph_depth ? NULL : parse_declared(parser, DECLARED_NAMED_STREAM, name, start);
  return op ? op : parse_graph_inside(parser, name, start);
}

Op *parse_window_block(Parser *parser) {
  size_t start = parser->token.start;
  parser_advance(parser);
  Token token = parser->token;
  Op *op = parse_declared(parser, DECLARED_WINDOW, parse_variable_or_iri(parser), start);
  if (op)
    return op;
  Slice name = parser_spelling(parser, token);
  PARSER_FAIL(
      parser, token.start,
      "no window is declared for %.*s; add FROM NAMED WINDOW <name> ON <stream> [RANGE ...]",
      slice_shown(name), name.text);
}

static Op *parse_declared_stream(Parser *parser, Atom stream, size_t start) {
  if (atom_is_variable(stream))
    return NULL;
  Op *op = parse_declared(parser, DECLARED_STREAM, stream, start);
  return op ? op : parse_declared(parser, DECLARED_NAMED_STREAM, stream, start);
}

Op *parse_stream_block(Parser *parser) {
  StreamSource source = {.offset = parser->token.start};
  parser_advance(parser);
  source.stream = parse_stream_name(parser);
  if (parser_at(parser, "[")) {
    source.window = parse_window(parser, false);
  } else {
    Op *declared = parse_declared_stream(parser, source.stream, source.offset);
    if (declared)
      return declared;
  }
  Op *inside = parse_inside(parser);
  VarSet bound = parser_in_scope(inside);
  for (size_t i = 0; i < source.window.key_count; i++)
    if (!varset_has(&bound, source.window.keys[i]))
      PARSER_FAIL(parser, source.offset, "PARTITION BY names ?%s, which the block does not bind",
                  parser_name(parser, source.window.keys[i]));
  return make_stream(parser, source, inside);
}
