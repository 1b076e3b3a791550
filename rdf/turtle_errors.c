/* Reporting an error, and finding where to go on.
 *
 * An error in a graph costs that graph. It ends at its '}', or, if that is lost, where the next
 * graph or directive begins. An error elsewhere costs its statement, which ends at a '.' before
 * white space, or before a line that is not indented. Skipping takes constant memory, and looks
 * only as far back and ahead as gives the same result for every split of the text. */

#include "base/error.h"
#include "rdf/chars.h"
#include "rdf/turtle_steps.h"

enum { SHOWN_TOKEN_LENGTH = 40 };

static const char *earliest(const TurtleParser *parser) {
  return text_window_at(&parser->lexer.window, parser->start);
}

static const char *before_space(const char *floor, const char *at) {
  while (at > floor && char_is_space((unsigned char)at[-1]))
    at--;
  return at;
}

static const char *before_indent(const char *floor, const char *at) {
  while (at > floor && (at[-1] == ' ' || at[-1] == '\t'))
    at--;
  return at;
}

static const char *before_word(const char *floor, const char *at) {
  while (at > floor && !char_is_space((unsigned char)at[-1]))
    at--;
  return at;
}

static TurtleEvent start_failing(TurtleParser *parser, const char *culprit) {
  TextWindow *window = &parser->lexer.window;
  Recovery *recovery = &parser->recovery;
  const char *token = parser->lexer.start;
  text_window_seek(window, token);
  recovery->ends_with_line = parser->is_by_line || turtle_is_in_directive(parser);
  const char *line = recovery->ends_with_line ? before_indent(earliest(parser), token) : token;
  recovery->resumes_at_token = !parser->in_graph && is_line_end(line[-1]) && *token != '{' &&
                               text_window_offset(window, token) > parser->start;
  recovery->culprit = text_window_offset(window, culprit);
  parser->subject = parser->outer.count ? parser->outer.items[0].subject : parser->frame.subject;
  parser->outer.count = parser->triples.count = 0;
  return turtle_go(parser, STATE_FAILING);
}

TurtleEvent turtle_fail(TurtleParser *parser, WeirStatus status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  error_vset(&parser->error, status, format, arguments);
  va_end(arguments);
  return start_failing(parser, parser->lexer.start);
}

void turtle_refuse(TurtleParser *parser, const WeirError *error) {
  parser->error = *error;
  start_failing(parser, parser->lexer.start);
  parser->recovery.resumes_at_token = false;
}

/* The place just after the token before the last one. */
static const char *after_previous_token(const TurtleParser *parser) {
  const TextWindow *window = &parser->lexer.window;
  const char *token = parser->lexer.start;
  uint64_t offset = text_window_offset(window, token);
  const char *floor = offset > TEXT_LOOKBACK ? token - TEXT_LOOKBACK : token - offset + 1;
  return before_space(floor, token);
}

TurtleEvent turtle_unexpected(TurtleParser *parser, Token token, const char *expected) {
  Lexer *lexer = &parser->lexer;
  if (token == TOKEN_MORE)
    return TURTLE_MORE;
  if (token == TOKEN_ERROR) {
    parser->error = lexer->error;
    return start_failing(parser, lexer->culprit);
  }
  if (token == TOKEN_END) {
    error_set(&parser->error, WEIR_BAD_SYNTAX, "the input ends%s, where %s should follow",
              parser->in_graph ? " inside a graph" : "", expected);
    return start_failing(parser, after_previous_token(parser));
  }
  if (token == TOKEN_STRING && parser->state == STATE_STATEMENT && lexer->length &&
      *lexer->text == '@')
    return turtle_fail(parser, WEIR_UNSUPPORTED,
                       "weir does not read JSON-LD; convert it to Turtle or TriG");
  int length = 0;
  const char *text = lexer->start;
  while (text + length < lexer->window.cursor && !is_line_end(text[length]) &&
         (length < SHOWN_TOKEN_LENGTH || utf8_is_continuation(text[length])))
    length++;
  return turtle_fail(parser, WEIR_BAD_SYNTAX, "expected %s, found '%.*s%s'", expected, length, text,
                     text + length < lexer->window.cursor ? "..." : "");
}

static bool is_line_token(const TurtleParser *parser, Token token) {
  const char *text = parser->lexer.start;
  switch (token) {
  case TOKEN_IRI:
    return *text == '<';
  case TOKEN_STRING:
    return *text == '"' && (text[1] != '"' || text[2] != '"');
  case TOKEN_WORD:
  case TOKEN_AT_WORD:
    return parser->state == STATE_STATEMENT;
  default:
    return token == '.' || (token > TOKEN_MORE && token != TOKEN_NUMBER);
  }
}

Token turtle_check_line(TurtleParser *parser, Token token) {
  Lexer *lexer = &parser->lexer;
  if (token == TOKEN_MORE || token == TOKEN_END)
    return token;
  if (UNLIKELY(parser->is_strict && !is_line_token(parser, token)) &&
      (lexer->window.line == parser->line || token == TOKEN_STRING)) {
    error_set(&lexer->error, WEIR_BAD_SYNTAX,
              "N-Triples and N-Quads do not allow this; is it Turtle or TriG?");
    lexer->culprit = lexer->start;
    return TOKEN_ERROR;
  }
  if (LIKELY(lexer->window.line == parser->line))
    return token;
  error_set(&lexer->error, WEIR_BAD_SYNTAX, "the line ends before its statement does");
  lexer->culprit = after_previous_token(parser);
  return TOKEN_ERROR;
}

/* The last term of a bad line, which in N-Quads names its graph; 0 if that is not readable. */
static Term last_term_of_line(TurtleParser *parser, const char *line_end) {
  const char *floor = earliest(parser);
  const char *end = before_space(floor, line_end);
  if (end == floor || end[-1] != '.')
    return 0;
  end = before_space(floor, end - 1);
  const char *start = before_word(floor, end);
  size_t length = (size_t)(end - start);
  if (start == floor || length < 3 || utf8_valid_length(start, length) != length)
    return 0;
  if (start[0] == '_' && start[1] == ':')
    return names_blank(&parser->lexer.names, start + 2, length - 2);
  return start[0] == '<' && end[-1] == '>' ? names_iri(&parser->lexer.names, start + 1, length - 2)
                                           : 0;
}

TurtleEvent turtle_step_failing(TurtleParser *parser) {
  TextWindow *window = &parser->lexer.window;
  Recovery *recovery = &parser->recovery;
  const char *culprit = text_window_at(window, recovery->culprit);
  const char *end = culprit;
  while (end < window->end && end - culprit < TEXT_LOOKBACK && !is_line_end(*end))
    end++;
  if (end == window->end && !window->is_final && !parser->is_paused)
    return TURTLE_MORE;
  text_window_locate(window, culprit, end, parser->name, &parser->error);
  bool may_have_quads = parser->syntax == WEIR_NQUADS ||
                        (parser->syntax == WEIR_SYNTAX_GUESS && !parser->has_seen_braces);
  if (may_have_quads && culprit >= window->cursor)
    parser->graph = last_term_of_line(parser, end);
  recovery->closer = 0;
  recovery->depth = parser->in_graph;
  parser->state = recovery->resumes_at_token ? STATE_STATEMENT : STATE_SKIPPING;
  /* A token that ended one statement may also fail to start the next. */
  bool is_repeat = recovery->culprit == recovery->last_culprit && !parser->in_graph;
  recovery->last_culprit = recovery->culprit;
  return is_repeat ? TURTLE_CONTINUE : TURTLE_ERROR;
}

static TurtleEvent resume_at(TurtleParser *parser, const char *at) {
  text_window_seek(&parser->lexer.window, at);
  parser->state = STATE_STATEMENT;
  bool was_in_named_graph = parser->in_graph && parser->graph;
  parser->in_graph = false;
  return was_in_named_graph ? TURTLE_GRAPH_CLOSE : TURTLE_CONTINUE;
}

/* A '{' in a graph most likely opens the next one, and the '}' before it is lost. Returns where
 * that event begins, with any lines about its name, or NULL if this looks like no graph. */
static const char *next_event_start(const TurtleParser *parser, const char *brace) {
  const char *floor = earliest(parser);
  const char *name_end = before_space(floor, brace);
  const char *name = before_word(floor, name_end);
  const char *start = name;
  const char *before = before_indent(floor, name);
  if (before - floor > 5 && same_in_any_case(before - 5, "graph", 5)) {
    start = before - 5;
    before = before_indent(floor, start);
  }
  size_t length = (size_t)(name_end - name);
  if (before == floor || !before[-1] || !strchr("\r\n.}", before[-1]) ||
      (*name != '<' && !memchr(name, ':', length)))
    return NULL;
  for (const char *at = floor + 1; at + length < start; at++)
    if (is_line_end(at[-1]) && memcmp(at, name, length) == 0 &&
        char_is_space((unsigned char)at[length]))
      return at;
  return start;
}

/* 1 if a directive starts here, 0 if none does, and -1 if it is too early to say. */
static int starts_directive(const TextWindow *window, const char *at) {
  static const char *const words[] = {"@prefix", "@base", "@message", "PREFIX", "BASE", "MESSAGE"};
  size_t available = (size_t)(window->end - at);
  for (size_t i = 0; i < COUNT_OF(words); i++) {
    size_t length = strlen(words[i]);
    if (memcmp(at, words[i], length < available ? length : available) != 0)
      continue;
    if (available <= length && !window->is_final)
      return -1;
    if (available >= length && (unsigned char)at[length] <= ' ')
      return 1;
  }
  return 0;
}

/* Skips within a string, an IRI or a comment. Returns the bytes taken, which is 0 at a line's end
 * that closes it. */
static size_t skip_enclosed(Recovery *recovery, const char *at) {
  char closer = recovery->closer;
  size_t plain = strcspn(at, "\\\"'> \r\n");
  if (plain)
    return plain;
  if (*at == '\\' && closer != '\n' && !is_line_end(at[1]))
    return 2;
  if (recovery->is_long_string) {
    if (at[0] != closer || at[1] != closer || at[2] != closer)
      return 1;
    recovery->closer = 0;
    return 3;
  }
  if (*at == closer || is_line_end(*at) || (closer == '>' && *at == ' '))
    recovery->closer = 0;
  return !is_line_end(*at);
}

/* Returns the bytes taken. */
static size_t skip_opener(Recovery *recovery, const char *at, bool may_be_long) {
  recovery->is_long_string = false;
  if (*at == '"' || *at == '\'') {
    recovery->closer = *at;
    recovery->is_long_string = may_be_long && at[1] == *at && at[2] == *at;
  } else if (*at == '<' || *at == '#') {
    recovery->closer = *at == '<' ? '>' : '\n';
  }
  return recovery->is_long_string ? 3 : 1 + (*at == '\\' && !is_line_end(at[1]));
}

/* Whether the meaning of the byte at `at` hangs on bytes that have yet to come. */
static bool is_undecided(const TextWindow *window, const char *at) {
  size_t available = (size_t)(window->end - at);
  if (window->is_final)
    return false;
  if (*at == '"' || *at == '\'')
    return available == 1 || (available == 2 && at[1] == *at);
  return available == 1 && (*at == '\\' || *at == '.');
}

/* Where parsing goes on if the byte at `at`, in no string, IRI or comment, ends the skipping. */
static const char *resumption(TurtleParser *parser, const char *at) {
  Recovery *recovery = &parser->recovery;
  uint64_t offset = text_window_offset(&parser->lexer.window, at);
  if (*at == '{') {
    const char *event =
        recovery->depth && offset > recovery->rewound ? next_event_start(parser, at) : NULL;
    recovery->rewound = event ? offset : recovery->rewound;
    recovery->depth++;
    return event;
  }
  if (*at == '}')
    return recovery->depth <= 1 || --recovery->depth == 0 ? at + 1 : NULL;
  if (recovery->depth)
    return NULL;
  if (is_line_end(*at) && recovery->ends_with_line)
    return at;
  if (is_line_end(at[-1]) && (unsigned char)*at > ' ' && *at != '#' && offset > recovery->culprit)
    return at;
  return *at == '.' && (unsigned char)at[1] <= ' ' ? at + 1 : NULL;
}

TurtleEvent turtle_step_skipping(TurtleParser *parser) {
  TextWindow *window = &parser->lexer.window;
  Recovery *recovery = &parser->recovery;
  while (window->cursor < window->end) {
    const char *at = window->cursor;
    uint64_t offset = text_window_offset(window, at);
    size_t taken = 1;
    if (parser->is_by_line) {
      if (is_line_end(*at))
        return resume_at(parser, at);
      taken += strcspn(at + 1, "\r\n");
    } else if (is_undecided(window, at)) {
      return TURTLE_MORE;
    } else if (recovery->closer) {
      taken = skip_enclosed(recovery, at);
    } else {
      int directive =
          is_line_end(at[-1]) && offset > parser->start ? starts_directive(window, at) : 0;
      if (directive < 0)
        return TURTLE_MORE;
      const char *next = directive ? at : resumption(parser, at);
      if (next)
        return resume_at(parser, next);
      /* A long string that is never closed would take the rest of the input with it. */
      taken = skip_opener(recovery, at, offset != parser->lexer.unclosed_string);
    }
    text_window_seek(window, at + taken < window->end ? at + taken : window->end);
  }
  return window->is_final ? resume_at(parser, window->end) : TURTLE_MORE;
}
