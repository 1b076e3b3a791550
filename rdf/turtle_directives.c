/* Directives: prefixes, the base, the version, and the delimiters of RDF Messages. */

#include "rdf/chars.h"
#include "rdf/turtle_steps.h"

static const struct {
  const char *word;
  TurtleState state;
  bool is_on_lines; /* N-Triples and N-Quads have it too */
} directives[] = {
    {"prefix", STATE_PREFIX_NAME, false},
    {"base", STATE_BASE, false},
    {"version", STATE_VERSION, true},
    {"message", STATE_MESSAGE_END, true},
};

static TurtleEvent end_message(TurtleParser *parser) {
  parser->state = STATE_NEXT_MESSAGE;
  return TURTLE_MESSAGE;
}

/* A word after '@' is in small letters; a bare one is in any case. */
static bool is_keyword(const Lexer *lexer, Token token, const char *word) {
  if ((token != TOKEN_WORD && token != TOKEN_AT_WORD) || lexer->length != strlen(word))
    return false;
  return token == TOKEN_WORD ? same_in_any_case(lexer->text, word, lexer->length)
                             : strncmp(lexer->text, word, lexer->length) == 0;
}

/* TriG's drafts allowed a dot after a graph, and streams written to them are still about. */
static bool is_dot_after_graph(const TurtleParser *parser, Token token) {
  const char *at = parser->lexer.start;
  return token == '.' && parser->is_stream && (at[-1] == '}' || (at[-1] == ' ' && at[-2] == '}'));
}

TurtleEvent turtle_start_directive(TurtleParser *parser, Token token) {
  const Lexer *lexer = &parser->lexer;
  if (token == TOKEN_END) {
    parser->state = STATE_ENDED;
    return TURTLE_END;
  }
  if (is_dot_after_graph(parser, token))
    return TURTLE_CONTINUE;
  if (token == TOKEN_MESSAGE_COMMENT)
    return end_message(parser);
  if (token == TOKEN_WORD && !parser->is_strict && is_keyword(lexer, token, "graph"))
    return turtle_go(parser, STATE_GRAPH_NAME);
  for (size_t i = 0; i < COUNT_OF(directives); i++) {
    if (!is_keyword(lexer, token, directives[i].word))
      continue;
    if (parser->is_strict && !directives[i].is_on_lines)
      return turtle_fail(parser, WEIR_BAD_SYNTAX,
                         "N-Triples and N-Quads have no %s directive; is this Turtle or TriG?",
                         directives[i].word);
    parser->directive_has_dot = token == TOKEN_AT_WORD;
    if (directives[i].state == STATE_MESSAGE_END && !parser->directive_has_dot)
      return end_message(parser);
    return turtle_go(parser, directives[i].state);
  }
  return turtle_unexpected(parser, token, "a subject or a directive");
}

static TurtleEvent end_directive(TurtleParser *parser) {
  return turtle_go(parser, parser->directive_has_dot ? STATE_DIRECTIVE_END : STATE_STATEMENT);
}

static TurtleEvent take_namespace(TurtleParser *parser, Token token) {
  Lexer *lexer = &parser->lexer;
  if (token != TOKEN_IRI || *lexer->start != '<')
    return turtle_unexpected(parser, token, "an IRI in angle brackets");
  const TermEntry *iri = term_entry(lexer->term);
  if (iri->length > NAMESPACE_LENGTH_MAX)
    return turtle_fail(
        parser, WEIR_LIMIT,
        "the IRI of a prefix or base may have at most %d bytes (fixed limit prefix-size)",
        NAMESPACE_LENGTH_MAX);
  if (parser->state == STATE_BASE)
    names_set_base(&lexer->names, iri->text);
  else if (!names_set_prefix(&lexer->names, parser->kept.bytes, parser->kept.length, iri->text))
    return turtle_fail(parser, WEIR_LIMIT,
                       "an input may declare at most %d prefixes (fixed limit prefixes)",
                       PREFIX_COUNT_MAX);
  lexer_forget_spellings(lexer);
  return end_directive(parser);
}

TurtleEvent turtle_step_directive(TurtleParser *parser) {
  Lexer *lexer = &parser->lexer;
  Token token = lexer_next(lexer, parser->state == STATE_PREFIX_NAME ? EXPECT_PREFIX : EXPECT_ANY);
  switch (parser->state) {
  case STATE_PREFIX_NAME:
    if (token != TOKEN_PREFIX)
      return turtle_unexpected(parser, token, "a prefix and its colon, such as 'ex:'");
    parser->kept.length = 0;
    buffer_add(&parser->kept, lexer->text, lexer->length - 1);
    return turtle_go(parser, STATE_PREFIX_IRI);
  case STATE_PREFIX_IRI:
  case STATE_BASE:
    return take_namespace(parser, token);
  case STATE_VERSION:
    return token == TOKEN_STRING ? end_directive(parser)
                                 : turtle_unexpected(parser, token, "a version in quotes");
  default:
    if (token != '.')
      return turtle_unexpected(parser, token, "'.' after the directive");
    return parser->state == STATE_MESSAGE_END ? end_message(parser)
                                              : turtle_go(parser, STATE_STATEMENT);
  }
}
