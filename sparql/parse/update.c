/* Templates, the operations of SPARQL Update, and rules that combine templates. */
#include "sparql/parse/state.h"

static bool is_data(TriplesUse use) {
  return use == TRIPLES_INSERT_DATA || use == TRIPLES_DELETE_DATA;
}

typedef struct {
  bool graphs, streams;
} Blocks;

static void parse_quads(Parser *parser, Blocks allowed);

static Atom parse_block_name(Parser *parser) {
  StatementState *now = &parser->now;
  Token token = parser->token;
  if (atom_is_present(now->stream) && token.kind == TOKEN_BLANK) {
    parser_advance(parser);
    return parser_blank(parser, parser_spelling(parser, token), token.start);
  }
  return is_data(now->use) ? atom_constant(parse_iri(parser)) : parse_variable_or_iri(parser);
}

static void parse_block(Parser *parser, Blocks allowed) {
  StatementState *now = &parser->now;
  Atom graph = now->graph;
  if (allowed.graphs && parser_accept(parser, "GRAPH")) {
    now->graph = parse_block_name(parser);
    parse_quads(parser, (Blocks){0});
  } else if (allowed.streams && parser_accept(parser, "STREAM")) {
    now->stream = parse_variable_or_iri(parser);
    now->graph = ATOM_NONE;
    parse_quads(parser, (Blocks){.graphs = true});
    now->stream = ATOM_NONE;
  } else if (parser_at(parser, "STREAM")) {
    PARSER_FAIL(parser, parser->token.start,
                "an event is emitted by INSERT { STREAM <s> { ... } } WHERE { ... }, and nowhere "
                "else");
  } else {
    parser_expected(parser, "a triple or '}'");
  }
  now->graph = graph;
  parser_accept(parser, ".");
}

static void parse_quads(Parser *parser, Blocks allowed) {
  parser_open(parser, "{");
  while (!parser_at(parser, "}")) {
    if (!parser_at_triples(parser)) {
      parse_block(parser, allowed);
      continue;
    }
    parse_triples(parser);
    if (!parser_accept(parser, ".") && parser_at_triples(parser))
      parser_expected(parser, "'.', ';' or '}'");
  }
  parser_close(parser, "}");
}

/* `graph` takes the triples that are in no block. */
static Template parse_template(Parser *parser, TriplesUse use, Blocks allowed, Atom graph) {
  parser->now.use = use;
  parser->now.graph = graph;
  parser->now.stream = ATOM_NONE;
  parser->quads.count = 0;
  VEC_RESERVE(parser->quads, 1);
  parse_quads(parser, allowed);
  size_t count = parser->quads.count;
  return (Template){
      arena_copy(&parser->script->arena, parser->quads.items, count * sizeof(QuadPattern)), count,
      true};
}

Template parse_construct_template(Parser *parser) {
  bool is_view = parser->now.statement->kind == STATEMENT_VIEW;
  return parse_template(parser, TRIPLES_TEMPLATE, (Blocks){.graphs = !is_view}, ATOM_NONE);
}

/* The braces hold both the template and the pattern. */
static Template parse_shorthand(Parser *parser, TriplesUse use, Blocks allowed) {
  size_t start = parser->token.start;
  Template template = parse_template(parser, use, allowed, ATOM_NONE);
  parser_seek(parser, start);
  parser->now.statement->where = parse_pattern(parser);
  return template;
}

Template parse_construct_where(Parser *parser) {
  return parse_shorthand(parser, TRIPLES_TEMPLATE, (Blocks){0});
}

static void parse_rule(Parser *parser) {
  Statement *statement = parser->now.statement;
  bool is_script = parser->options->grammar == GRAMMAR_SCRIPT;
  statement->kind = STATEMENT_RULE;
  Atom with = parser_accept(parser, "WITH") ? atom_constant(parse_iri(parser)) : ATOM_NONE;
  if (!parser_at(parser, "DELETE") && !parser_at(parser, "INSERT"))
    parser_expected(parser, "DELETE or INSERT");
  if (parser_accept(parser, "DELETE"))
    statement->deletes =
        parse_template(parser, TRIPLES_DELETE_TEMPLATE, (Blocks){.graphs = true}, with);
  if (parser_accept(parser, "INSERT"))
    statement->inserts = parse_template(parser, TRIPLES_TEMPLATE, (Blocks){true, true}, with);
  if (is_script && parser_accept(parser, "CONSTRUCT"))
    statement->construct = parse_construct_template(parser);
  if (parser_at(parser, "DELETE") || parser_at(parser, "INSERT"))
    PARSER_FAIL(parser, parser->token.start,
                "a rule has at most one of each template, in the order DELETE, INSERT, CONSTRUCT");
  parse_dataset(parser, is_script && parser_at(parser, "FROM") ? "FROM" : "USING");
  if (!parser_accept(parser, "WHERE"))
    parser_expected(parser, statement->deletes.is_present && statement->inserts.is_present
                                ? "WHERE"
                                : "WHERE (or DATA before the braces)");
  statement->where = parse_pattern(parser);
  if (is_script)
    statement->where = parse_modifiers(parser, statement->where);
  if (with.term) /* USING, if there is one, replaces this */
    statement->dataset =
        (Dataset){.has_default = true,
                  .defaults = arena_copy(&parser->script->arena, &with.term, sizeof with.term),
                  .default_count = 1};
}

static GraphTarget parse_named_graph(Parser *parser) {
  parser_expect(parser, "GRAPH");
  return (GraphTarget){TARGET_GRAPH, parse_iri(parser)};
}

static GraphTarget parse_graph_or_default(Parser *parser) {
  if (parser_accept(parser, "DEFAULT"))
    return (GraphTarget){TARGET_DEFAULT, 0};
  parser_accept(parser, "GRAPH");
  return (GraphTarget){TARGET_GRAPH, parse_iri(parser)};
}

static GraphTarget parse_graphs(Parser *parser) {
  if (parser_accept(parser, "NAMED"))
    return (GraphTarget){TARGET_NAMED, 0};
  if (parser_accept(parser, "ALL"))
    return (GraphTarget){TARGET_ALL, 0};
  if (!parser_at(parser, "DEFAULT") && !parser_at(parser, "GRAPH"))
    parser_expected(parser, "GRAPH, DEFAULT, NAMED or ALL");
  return parse_graph_or_default(parser);
}

static void parse_management(Parser *parser, StatementKind kind) {
  Statement *statement = parser->now.statement;
  statement->kind = kind;
  statement->silent = parser_accept(parser, "SILENT");
  if (kind == STATEMENT_LOAD) {
    statement->from = (GraphTarget){TARGET_GRAPH, parse_iri(parser)};
    if (parser_accept(parser, "INTO"))
      statement->to = parse_named_graph(parser);
  } else if (kind == STATEMENT_CREATE) {
    statement->to = parse_named_graph(parser);
  } else if (kind == STATEMENT_CLEAR || kind == STATEMENT_DROP) {
    statement->to = parse_graphs(parser);
  } else {
    statement->from = parse_graph_or_default(parser);
    parser_expect(parser, "TO");
    statement->to = parse_graph_or_default(parser);
  }
}

static bool accept_pair(Parser *parser, const char *first, const char *second) {
  if (!parser_at(parser, first) || !parser_token_is(parser, parser_peek(parser), second))
    return false;
  parser_advance(parser);
  parser_advance(parser);
  return true;
}

bool parse_update(Parser *parser) {
  static const struct {
    const char *keyword;
    StatementKind kind;
  } operations[] = {{"LOAD", STATEMENT_LOAD}, {"CLEAR", STATEMENT_CLEAR},
                    {"DROP", STATEMENT_DROP}, {"CREATE", STATEMENT_CREATE},
                    {"ADD", STATEMENT_ADD},   {"MOVE", STATEMENT_MOVE},
                    {"COPY", STATEMENT_COPY}};
  for (size_t i = 0; i < COUNT_OF(operations); i++)
    if (parser_accept(parser, operations[i].keyword)) {
      parse_management(parser, operations[i].kind);
      return true;
    }
  Statement *statement = parser->now.statement;
  const Blocks graphs = {.graphs = true};
  if (accept_pair(parser, "INSERT", "DATA")) {
    statement->kind = STATEMENT_INSERT_DATA;
    statement->inserts = parse_template(parser, TRIPLES_INSERT_DATA, graphs, ATOM_NONE);
  } else if (accept_pair(parser, "DELETE", "DATA")) {
    statement->kind = STATEMENT_DELETE_DATA;
    statement->deletes = parse_template(parser, TRIPLES_DELETE_DATA, graphs, ATOM_NONE);
  } else if (accept_pair(parser, "DELETE", "WHERE")) {
    statement->kind = STATEMENT_RULE;
    statement->deletes = parse_shorthand(parser, TRIPLES_DELETE_TEMPLATE, graphs);
  } else if (parser_at(parser, "WITH") || parser_at(parser, "DELETE") ||
             parser_at(parser, "INSERT")) {
    parse_rule(parser);
  } else {
    return false;
  }
  return true;
}
