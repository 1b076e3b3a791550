/* The grammar of TriG, of which the other three syntaxes are parts but for N-Quads' fourth term. */
#include "rdf/turtle_steps.h"

#include "rdf/vocab.h"

#define IS_WORD(lexer, word)                                                                       \
  ((lexer)->length == sizeof(word) - 1 && memcmp((lexer)->text, word, sizeof(word) - 1) == 0)

static bool is_line_syntax(WeirSyntax syntax) {
  return syntax == WEIR_NTRIPLES || syntax == WEIR_NQUADS;
}

TurtleParser *turtle_new(WeirSyntax syntax, const char *name, const char *base, uint64_t scope,
                         Dict *dict) {
  TurtleParser *parser = MEM_NEW(TurtleParser);
  parser->syntax = syntax;
  parser->name = mem_string(name);
  parser->triples_max = SIZE_MAX;
  parser->is_strict = parser->is_by_line = is_line_syntax(syntax);
  lexer_init(&parser->lexer, dict, base, scope);
  parser->lexer.needs_absolute_iris = parser->is_strict;
  return parser;
}

void turtle_free(TurtleParser *parser) {
  if (!parser)
    return;
  lexer_free(&parser->lexer);
  VEC_FREE(parser->triples);
  VEC_FREE(parser->outer);
  buffer_free(&parser->kept);
  mem_free(parser->name);
  mem_free(parser);
}

static TurtleEvent start_next_message(TurtleParser *parser) {
  names_next_message(&parser->lexer.names);
  lexer_forget_spellings(&parser->lexer);
  return turtle_go(parser, STATE_STATEMENT);
}

static void restart(TurtleParser *parser) {
  text_window_start(&parser->lexer.window);
  parser->recovery = (Recovery){0};
  parser->lexer.unclosed_string = 0;
  parser->is_by_line = parser->is_strict;
  parser->has_seen_braces = false;
  start_next_message(parser);
}

void turtle_push(TurtleParser *parser, const char *bytes, size_t length) {
  if (parser->state == STATE_ENDED)
    restart(parser);
  bool holds_string = parser->state == STATE_AFTER_STRING || parser->state == STATE_DATATYPE;
  if (holds_string && parser->string != parser->kept.bytes) {
    parser->kept.length = 0;
    buffer_add(&parser->kept, parser->string, parser->string_length);
    parser->string = buffer_string(&parser->kept);
  }
  parser->is_paused = false;
  text_window_push(&parser->lexer.window, bytes, length);
}

void turtle_finish(TurtleParser *parser) {
  parser->lexer.window.is_final = true;
}

void turtle_move_terms(TurtleParser *parser, Dict *dict) {
  Term *held[] = {&parser->subject, &parser->graph, &parser->frame.subject,
                  &parser->frame.predicate};
  for (size_t i = 0; i < COUNT_OF(held); i++)
    *held[i] = dict_import(dict, *held[i]);
  VEC_EACH (frame, parser->outer) {
    frame->subject = dict_import(dict, frame->subject);
    frame->predicate = dict_import(dict, frame->predicate);
  }
  dict_import_triples(dict, parser->triples.items, parser->triples.count);
  parser->type = parser->first = parser->rest = parser->nil = 0;
  memset(parser->datatypes, 0, sizeof parser->datatypes);
  parser->lexer.names.dict = dict;
  lexer_forget_spellings(&parser->lexer);
}

bool turtle_is_at_rest(const TurtleParser *parser) {
  return parser->state == STATE_STATEMENT && !parser->in_graph &&
         parser->lexer.window.cursor == parser->lexer.window.end;
}

void turtle_locate_object(const TurtleParser *parser, WeirError *error) {
  const TextWindow *window = &parser->lexer.window;
  const char *at =
      parser->string ? text_window_at(window, parser->string_offset) : parser->lexer.start;
  /* What follows the object may not have come yet. */
  text_window_locate(window, at, window->cursor, parser->name, error);
}

ALWAYS_INLINE Term known_iri(TurtleParser *parser, Term *known, const char *iri) {
  return *known ? *known : (*known = dict_iri_string(parser->lexer.names.dict, iri));
}

ALWAYS_INLINE Token next_token(TurtleParser *parser, Expectation expectation) {
  Token token = lexer_next(&parser->lexer, expectation);
  return parser->is_by_line ? turtle_check_line(parser, token) : token;
}

ALWAYS_INLINE void add_triple(TurtleParser *parser, Term subject, Term predicate, Term object) {
  VEC_PUSH(parser->triples, (Triple){subject, predicate, object});
}

ALWAYS_INLINE TurtleEvent go_unless_full(TurtleParser *parser, TurtleState state) {
  parser->state = state;
  return UNLIKELY(parser->triples.count >= parser->triples_max) ? TURTLE_FULL : TURTLE_CONTINUE;
}

ALWAYS_INLINE TurtleState state_after_object(const TurtleParser *parser) {
  return parser->frame.kind == FRAME_LIST ? STATE_ITEM : STATE_AFTER_OBJECT;
}

ALWAYS_INLINE TurtleEvent add_object(TurtleParser *parser, Term object) {
  Term predicate = parser->frame.predicate;
  const Term *watched = parser->watched;
  add_triple(parser, parser->frame.subject, predicate, object);
  TurtleEvent event = go_unless_full(parser, state_after_object(parser));
  if (UNLIKELY((predicate == watched[0]) | (predicate == watched[1]) | (predicate == watched[2]) |
               (predicate == watched[3])) &&
      term_tag(object) != TAG_DATE_TIME && event == TURTLE_CONTINUE)
    return TURTLE_WATCHED_HIT;
  return event;
}

/* Puts a bracket's node or a list's head where the frame awaits a term. */
static void attach(TurtleParser *parser, Frame *frame, Term node) {
  if (frame->predicate)
    add_triple(parser, frame->subject, frame->predicate, node);
  else
    frame->subject = node;
}

static TurtleEvent enter(TurtleParser *parser, Token opener) {
  if (parser->outer.count >= limit_of(LIMIT_DATA_NESTING))
    return turtle_fail(parser, WEIR_LIMIT, "brackets and lists nest too deep (%s)",
                       LIMIT_LABEL(LIMIT_DATA_NESTING));
  Frame inner = {.kind = FRAME_LIST};
  if (opener == '[') {
    inner = (Frame){.subject = names_anonymous(&parser->lexer.names), .kind = FRAME_BRACKET};
    attach(parser, &parser->frame, inner.subject);
  }
  VEC_PUSH(parser->outer, parser->frame);
  parser->frame = inner;
  parser->may_be_quad = false;
  return go_unless_full(parser, opener == '[' ? STATE_BRACKET : STATE_ITEM);
}

static TurtleEvent leave(TurtleParser *parser, TurtleState after_subject) {
  parser->frame = VEC_POP(parser->outer);
  return go_unless_full(parser,
                        parser->frame.predicate ? state_after_object(parser) : after_subject);
}

static void link_cell(TurtleParser *parser, Term cell) {
  if (parser->frame.subject)
    add_triple(parser, parser->frame.subject, known_iri(parser, &parser->rest, NS_RDF "rest"),
               cell);
  else
    attach(parser, &VEC_LAST(parser->outer), cell);
}

static TurtleEvent open_graph(TurtleParser *parser, Term name) {
  if (parser->syntax == WEIR_TURTLE)
    return turtle_fail(parser, WEIR_BAD_SYNTAX, "Turtle has no graphs; is this TriG?");
  parser->graph = name;
  parser->in_graph = parser->has_seen_braces = true;
  parser->is_by_line = false;
  parser->state = STATE_STATEMENT;
  return name ? TURTLE_GRAPH_OPEN : TURTLE_CONTINUE;
}

ALWAYS_INLINE TurtleEvent close_graph(TurtleParser *parser) {
  parser->in_graph = false;
  parser->state = STATE_STATEMENT;
  return parser->graph ? TURTLE_GRAPH_CLOSE : TURTLE_STATEMENT;
}

ALWAYS_INLINE TurtleEvent start_triples(TurtleParser *parser, Token token, TurtleState after_term) {
  if (token != TOKEN_IRI && token != TOKEN_BLANK)
    return enter(parser, token);
  parser->frame.subject = parser->lexer.term;
  return turtle_go(parser, after_term);
}

ALWAYS_INLINE bool starts_triples(Token token) {
  return token == TOKEN_IRI || token == TOKEN_BLANK || token == '[' || token == '(';
}

ALWAYS_INLINE TurtleEvent step_statement(TurtleParser *parser) {
  Lexer *lexer = &parser->lexer;
  parser->frame = (Frame){0};
  if (parser->in_graph) {
    Token token = lexer_next(lexer, EXPECT_ANY);
    if (token == '}')
      return close_graph(parser);
    return starts_triples(token) ? start_triples(parser, token, STATE_VERB)
                                 : turtle_unexpected(parser, token, "a subject or '}'");
  }
  Expectation expectation = parser->is_stream ? EXPECT_DELIMITER : EXPECT_ANY;
  const char *at = lexer_skip_space(lexer, expectation);
  parser->graph = parser->subject = 0;
  parser->line = lexer->window.line;
  parser->start = text_window_offset(&lexer->window, at);
  /* A byte order mark, also of one of several files that were joined. */
  if (UNLIKELY(*at == '\xef') && at[1] == '\xbb' && at[2] == '\xbf') {
    lexer->window.cursor += 3;
    return TURTLE_CONTINUE;
  }
  Token token = next_token(parser, expectation);
  if (UNLIKELY(!starts_triples(token)))
    return token == '{' ? open_graph(parser, 0) : turtle_start_directive(parser, token);
  parser->may_be_quad = true;
  return start_triples(parser, token, STATE_AFTER_NAME);
}

ALWAYS_INLINE TurtleEvent take_verb(TurtleParser *parser, Token token, const char *expected) {
  if (LIKELY(token == TOKEN_IRI))
    parser->frame.predicate = parser->lexer.term;
  else if (token == TOKEN_WORD && IS_WORD(&parser->lexer, "a"))
    parser->frame.predicate = known_iri(parser, &parser->type, NS_RDF "type");
  else
    return turtle_unexpected(parser, token, expected);
  return turtle_go(parser, STATE_OBJECT);
}

ALWAYS_INLINE TurtleEvent step_after_name(TurtleParser *parser) {
  Token token = next_token(parser, EXPECT_ANY);
  if (token == '{')
    return open_graph(parser, parser->frame.subject);
  return take_verb(parser, token, "a predicate or '{'");
}

/* TURTLE_MORE if the token does not end the list of predicates. */
ALWAYS_INLINE TurtleEvent end_predicates(TurtleParser *parser, Token token) {
  if (parser->frame.kind == FRAME_BRACKET)
    return token == ']' ? leave(parser, STATE_AFTER_BRACKET) : TURTLE_MORE;
  if (token == '.') {
    parser->state = STATE_STATEMENT;
    return parser->in_graph ? TURTLE_CONTINUE : TURTLE_STATEMENT;
  }
  return token == '}' && parser->in_graph ? close_graph(parser) : TURTLE_MORE;
}

ALWAYS_INLINE TurtleEvent step_verb_or_end(TurtleParser *parser) {
  Token token = next_token(parser, EXPECT_ANY);
  if (UNLIKELY(token < TOKEN_MORE)) {
    if (token == ';' && parser->state == STATE_VERB_OR_END)
      return TURTLE_CONTINUE;
    TurtleEvent event = end_predicates(parser, token);
    if (event != TURTLE_MORE)
      return event;
  }
  return take_verb(parser, token, "a predicate");
}

static bool is_boolean(const Lexer *lexer, Token token) {
  return token == TOKEN_WORD && (IS_WORD(lexer, "true") || IS_WORD(lexer, "false"));
}

ALWAYS_INLINE TurtleEvent take_object(TurtleParser *parser, Token token, const char *expected) {
  Lexer *lexer = &parser->lexer;
  parser->string = NULL;
  if (token == TOKEN_IRI || token == TOKEN_BLANK || token == TOKEN_NUMBER)
    return add_object(parser, lexer->term);
  if (token == TOKEN_STRING) {
    parser->string = lexer->text;
    parser->string_length = lexer->length;
    parser->string_offset = text_window_offset(&lexer->window, lexer->start);
    return turtle_go(parser, STATE_AFTER_STRING);
  }
  if (token == '[' || token == '(')
    return enter(parser, token);
  if (is_boolean(lexer, token))
    return add_object(parser, term_boolean(lexer->text[0] == 't'));
  return turtle_unexpected(parser, token, expected);
}

ALWAYS_INLINE TurtleEvent step_after_string(TurtleParser *parser) {
  Lexer *lexer = &parser->lexer;
  Dict *dict = lexer->names.dict;
  const char *at = lexer_skip_space(lexer, EXPECT_ANY);
  if (at[0] == '^' && at[1] == '^') {
    lexer->window.cursor += 2;
    return turtle_go(parser, STATE_DATATYPE);
  }
  bool is_undecided = (at == lexer->window.end && !lexer->window.is_final) || *at == '#';
  if (!is_undecided && *at != '^' && *at != '@')
    return add_object(parser,
                      dict_literal(dict, parser->string, parser->string_length, TYPE_STRING));
  Token token = lexer_read(lexer, EXPECT_ANY);
  if (token != TOKEN_AT_WORD)
    return turtle_unexpected(parser, token, "a language tag or '^^'");
  return add_object(parser, dict_language_literal(dict, parser->string, parser->string_length,
                                                  lexer->text, lexer->length));
}

/* An event often states one time twice, and its neighbours the same one. */
ALWAYS_INLINE Term date_time_term(TurtleParser *parser) {
  const char *text = parser->string;
  size_t length = parser->string_length;
  if (parser->last_time && length == parser->last_time_length &&
      memcmp(text, parser->last_time_text, length) == 0)
    return parser->last_time;
  Term term = dict_literal(parser->lexer.names.dict, text, length, TYPE_DATE_TIME);
  if (!term_has_entry(term)) {
    parser->last_time = term;
    parser->last_time_length = length;
    memcpy(parser->last_time_text, text, length);
  }
  return term;
}

ALWAYS_INLINE TurtleEvent step_datatype(TurtleParser *parser) {
  Token token = next_token(parser, EXPECT_ANY);
  if (token != TOKEN_IRI)
    return turtle_unexpected(parser, token, "the IRI of a datatype");
  Term iri = parser->lexer.term;
  const TermEntry *entry = term_entry(iri);
  size_t slot = entry->hash % KNOWN_DATATYPES;
  if (UNLIKELY(parser->datatypes[slot].iri != iri)) {
    parser->datatypes[slot].iri = iri;
    parser->datatypes[slot].datatype = datatype_of_iri(entry->text, entry->length);
  }
  Datatype datatype = parser->datatypes[slot].datatype;
  Dict *dict = parser->lexer.names.dict;
  const char *text = parser->string;
  size_t length = parser->string_length;
  if (UNLIKELY(!entry->length))
    return turtle_fail(parser, WEIR_BAD_SYNTAX, "a datatype's IRI may not be empty");
  return add_object(parser, datatype == TYPE_DATE_TIME ? date_time_term(parser)
                            : datatype == TYPE_OTHER
                                ? dict_typed_literal(dict, text, length, entry->text, entry->length)
                                : dict_literal(dict, text, length, datatype));
}

static bool is_graph_label(const TurtleParser *parser, Token token) {
  const Lexer *lexer = &parser->lexer;
  if (token != TOKEN_BLANK && (token != TOKEN_IRI || *lexer->start != '<'))
    return false;
  return parser->syntax == WEIR_NQUADS ||
         (parser->syntax == WEIR_SYNTAX_GUESS && parser->may_be_quad && !parser->has_seen_braces &&
          lexer->window.line == parser->line);
}

ALWAYS_INLINE TurtleEvent step_after_object(TurtleParser *parser) {
  Token token = next_token(parser, EXPECT_ANY);
  if (token == ';' || token == ',') {
    parser->may_be_quad = false;
    return turtle_go(parser, token == ';' ? STATE_VERB_OR_END : STATE_OBJECT);
  }
  TurtleEvent event = end_predicates(parser, token);
  if (LIKELY(event != TURTLE_MORE))
    return event;
  if (is_graph_label(parser, token)) {
    parser->graph = parser->lexer.term;
    return turtle_go(parser, STATE_QUAD_END);
  }
  return turtle_unexpected(parser, token,
                           parser->is_by_line                    ? "'.'"
                           : parser->frame.kind == FRAME_BRACKET ? "']', ';' or ','"
                           : parser->in_graph                    ? "'.', ';', ',' or '}'"
                                                                 : "'.', ';' or ','");
}

static TurtleEvent step_quad_end(TurtleParser *parser) {
  Token token = next_token(parser, EXPECT_ANY);
  if (token != '.')
    return turtle_unexpected(parser, token, "'.' after a fourth term");
  parser->is_by_line = true;
  parser->state = STATE_STATEMENT;
  return TURTLE_STATEMENT;
}

static TurtleEvent step_bracket(TurtleParser *parser) {
  Token token = next_token(parser, EXPECT_ANY);
  if (token == ']')
    return leave(parser, parser->in_graph ? STATE_VERB : STATE_AFTER_NAME);
  return take_verb(parser, token, "a predicate or ']'");
}

static TurtleEvent step_item(TurtleParser *parser) {
  Token token = next_token(parser, EXPECT_OBJECT);
  if (token == TOKEN_MORE)
    return TURTLE_MORE;
  if (token == ')') {
    link_cell(parser, known_iri(parser, &parser->nil, NS_RDF "nil"));
    return leave(parser, STATE_VERB);
  }
  Term cell = names_anonymous(&parser->lexer.names);
  link_cell(parser, cell);
  parser->frame.subject = cell;
  parser->frame.predicate = known_iri(parser, &parser->first, NS_RDF "first");
  return take_object(parser, token, "an item or ')'");
}

/* What follows the keyword GRAPH. */
static TurtleEvent step_graph_heading(TurtleParser *parser) {
  Token token = lexer_next(&parser->lexer, EXPECT_ANY);
  if (parser->state == STATE_GRAPH_BRACE)
    return token == '{' ? open_graph(parser, parser->frame.subject)
                        : turtle_unexpected(parser, token, "'{'");
  if (parser->state == STATE_GRAPH_ANONYMOUS) {
    if (token != ']')
      return turtle_unexpected(parser, token, "']'");
    parser->frame.subject = names_anonymous(&parser->lexer.names);
    return turtle_go(parser, STATE_GRAPH_BRACE);
  }
  if (token == '[')
    return turtle_go(parser, STATE_GRAPH_ANONYMOUS);
  if (token != TOKEN_IRI && token != TOKEN_BLANK)
    return turtle_unexpected(parser, token, "the name of a graph");
  return start_triples(parser, token, STATE_GRAPH_BRACE);
}

/* Takes the steps of a list of predicates in their usual order, which spares a jump through the
 * table for each. It is entered after a verb, or at any step that may follow one. */
ALWAYS_INLINE TurtleEvent step_objects(TurtleParser *parser, TurtleEvent event) {
  while (event == TURTLE_CONTINUE && parser->state >= STATE_OBJECT &&
         parser->state <= STATE_AFTER_BRACKET) {
    if (parser->state == STATE_OBJECT)
      event = take_object(parser, next_token(parser, EXPECT_OBJECT), "an object");
    if (event == TURTLE_CONTINUE && parser->state == STATE_AFTER_STRING)
      event = step_after_string(parser);
    if (event == TURTLE_CONTINUE && parser->state == STATE_DATATYPE)
      event = step_datatype(parser);
    if (event == TURTLE_CONTINUE && parser->state == STATE_AFTER_OBJECT)
      event = step_after_object(parser);
    if (event == TURTLE_CONTINUE &&
        (parser->state == STATE_VERB_OR_END || parser->state == STATE_AFTER_BRACKET))
      event = step_verb_or_end(parser);
  }
  return event;
}

ALWAYS_INLINE TurtleEvent step(TurtleParser *parser) {
  switch (parser->state) {
  case STATE_STATEMENT:
    return step_statement(parser);
  case STATE_AFTER_NAME:
    return step_after_name(parser);
  case STATE_VERB:
    return take_verb(parser, next_token(parser, EXPECT_ANY), "a predicate");
  case STATE_BRACKET:
    return step_bracket(parser);
  case STATE_ITEM:
    return step_item(parser);
  case STATE_QUAD_END:
    return step_quad_end(parser);
  case STATE_GRAPH_NAME:
  case STATE_GRAPH_ANONYMOUS:
  case STATE_GRAPH_BRACE:
    return step_graph_heading(parser);
  case STATE_NEXT_MESSAGE:
    return start_next_message(parser);
  case STATE_FAILING:
    return turtle_step_failing(parser);
  case STATE_SKIPPING:
    return turtle_step_skipping(parser);
  case STATE_ENDED:
    return TURTLE_END;
  default:
    return turtle_is_in_directive(parser) ? turtle_step_directive(parser) : TURTLE_CONTINUE;
  }
}

TurtleEvent turtle_next(TurtleParser *parser) {
  if (UNLIKELY(parser->lexer.scanned) && !lexer_may_resume(&parser->lexer))
    return TURTLE_MORE;
  TurtleEvent event = TURTLE_CONTINUE;
  while (event == TURTLE_CONTINUE)
    event = step_objects(parser, step(parser));
  return event;
}
