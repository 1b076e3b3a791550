/* SERVICE blocks. The endpoint gets the pattern as it was written, less what depends on this
 * script: prefixes, the base and parameters are spelled out, and comments are dropped. */
#include "rdf/write.h"
#include "sparql/parse/state.h"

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

Op *parse_service(Parser *parser) {
  size_t offset = parser->token.start;
  parser_advance(parser);
  bool silent = parser_accept(parser, "SILENT");
  Atom name = parse_variable_or_iri(parser);
  size_t start = parser->token.start;
  parser->now.graph_depth++;
  parser->now.service_depth++;
  Op *op = make_unary(parser, OP_SERVICE, offset, parse_pattern(parser));
  parser->now.graph_depth--;
  if (!--parser->now.service_depth)
    keep_text(parser, op, start);
  op->name = name;
  op->silent = silent;
  return op;
}
