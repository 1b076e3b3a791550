/* SERVICE blocks. The endpoint gets the pattern as it was written, less what depends on this
 * script: prefixes, the base and parameters are spelled out, and comments are dropped. */
#include "sparql/service.h"
#include "rdf/write.h"
#include "sparql/parse/state.h"

enum { CACHE_USUAL = 10000, CACHE_MAX = 10000000 };

static void copy_token(Parser *parser, Buffer *out) {
  if (parser_at_iri(parser) || parser->token.kind == TOKEN_PARAMETER) {
    if (out->length && out->bytes[out->length - 1] == '<')
      buffer_add_char(out, ' ');
    write_term_short(out, parse_constant(parser));
    return;
  }
  Slice spelling = parser_spelling(parser, parser->token);
  buffer_add(out, spelling.text, spelling.length);
  parser_advance(parser);
}

/* Reads the text from `start` up to the token in hand again. */
static void keep_text(Parser *parser, Op *op, size_t start) {
  size_t end = parser->previous_end;
  Buffer *out = &parser->remote_text;
  out->length = 0;
  parser_seek(parser, start);
  while (parser->token.start < end && parser->token.kind != TOKEN_BAD) {
    if (parser->token.start > parser->previous_end)
      buffer_add_char(out, ' ');
    copy_token(parser, out);
  }
  parser_seek(parser, end);
  op->text = arena_text(&parser->script->arena, out->bytes, out->length);
  op->text_length = out->length;
}

static ServiceManner parse_manner(Parser *parser) {
  ServiceManner manner = {.kind = SERVICE_FOLLOWED};
  if (!parser_accept(parser, "["))
    return manner;
  if (parser_accept(parser, "EVERY")) {
    manner = (ServiceManner){.kind = SERVICE_POLLED, .period = parse_duration(parser, "period")};
  } else if (parser_accept(parser, "LOOKUP")) {
    manner = (ServiceManner){.kind = SERVICE_LOOKED_UP, .cache = CACHE_USUAL};
    if (!parser_at(parser, "]") && !parser_at(parser, "CACHE"))
      manner.period = parse_duration(parser, "lifetime");
    size_t offset = parser->token.start;
    int64_t cache = parser_accept(parser, "CACHE") ? parse_count(parser, "cache") : CACHE_USUAL;
    if (cache > CACHE_MAX)
      PARSER_FAIL(parser, offset, "a cache holds at most %d keys", CACHE_MAX);
    manner.cache = (size_t)cache;
  } else {
    parser_expected(parser, "EVERY or LOOKUP");
  }
  parser_expect(parser, "]");
  return manner;
}

static Op *find_sources(Parser *parser, const Op *call) {
  Op *column = make_op(parser, OP_VALUES, call->offset, NULL, 0);
  column->vars = arena_copy(&parser->script->arena, &call->name.var, sizeof(Var));
  column->var_count = 1;
  Op *op = make_unary(parser, OP_SERVICE, call->offset, column);
  op->name = atom_constant(parser_iri(parser, SERVICE_REGISTRY));
  op->silent = call->silent;
  op->text = call->text;
  op->text_length = call->text_length;
  op->manner = (ServiceManner){.role = SERVICE_FINDS_SOURCES, .sought = call->inputs[0]};
  return op;
}

static Atom parse_endpoint(Parser *parser, bool is_all) {
  if (is_all)
    return atom_variable(parser_at(parser, "{") || parser_at(parser, "[")
                             ? parser_hidden(parser, "source")
                             : parse_variable(parser));
  size_t offset = parser->token.start;
  Atom name = parse_variable_or_iri(parser);
  if (name.term && term_kind(name.term) != WEIR_IRI)
    PARSER_FAIL(parser, offset, "an endpoint must be an IRI");
  return name;
}

Op *parse_service(Parser *parser) {
  size_t offset = parser->token.start;
  parser_advance(parser);
  bool silent = parser_accept(parser, "SILENT");
  bool is_all = parser_accept(parser, "ALL");
  Atom name = parse_endpoint(parser, is_all);
  ServiceManner manner = parse_manner(parser);
  size_t start = parser->token.start;
  bool reads_streams = parser->now.reads_streams; /* those inside are the endpoint's */
  parser->now.graph_depth++;
  parser->now.service_depth++;
  Op *op = make_unary(parser, OP_SERVICE, offset, parse_pattern(parser));
  parser->now.graph_depth--;
  parser->now.reads_streams = reads_streams;
  if (!--parser->now.service_depth)
    keep_text(parser, op, start);
  op->name = name;
  op->silent = silent;
  op->manner = manner;
  op->manner.role = is_all ? SERVICE_OF_SOURCES : SERVICE_ALONE;
  return is_all ? make_join(parser, find_sources(parser, op), op) : op;
}
