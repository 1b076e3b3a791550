/* Every spelling of every token (Turtle, section 6.5). The functions that read one move the cursor
 * only when they succeed. */
#include "rdf/turtle_lexer.h"

#include "base/error.h"
#include "rdf/iri.h"

enum { SHORT_TOKEN = 256, ESCAPE_LENGTH_MAX = 10 };

void lexer_init(Lexer *lexer, Dict *dict, const char *base, uint64_t scope) {
  text_window_start(&lexer->window);
  names_init(&lexer->names, dict, base, scope);
  lexer->epoch = 1;
}

void lexer_free(Lexer *lexer) {
  text_window_free(&lexer->window);
  names_free(&lexer->names);
  buffer_free(&lexer->string);
  buffer_free(&lexer->name);
}

PRINTF_LIKE(3, 4) static Token fail(Lexer *lexer, const char *at, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  error_vset(&lexer->error, WEIR_BAD_SYNTAX, format, arguments);
  va_end(arguments);
  lexer->culprit = at;
  return TOKEN_ERROR;
}

static size_t available(const Lexer *lexer, const char *at) {
  return (size_t)(lexer->window.end - at);
}

/* Whether text that has yet to come could change what the `count` bytes at `at` are. */
static bool lacks(const Lexer *lexer, const char *at, size_t count) {
  return available(lexer, at) < count && !lexer->window.is_final;
}

/* Whether the character or escape at `at` may only be cut short. */
static bool may_be_cut(const Lexer *lexer, const char *at) {
  if (!lacks(lexer, at, ESCAPE_LENGTH_MAX))
    return false;
  if (at < lexer->window.end && (signed char)*at >= 0 && *at != '\\' && *at != '%')
    return false;
  for (at++; at < lexer->window.end; at++)
    if (!utf8_is_continuation(*at) && !char_is_letter((unsigned char)*at) &&
        !char_is_digit((unsigned char)*at))
      return false;
  return true;
}

static Token fail_character(Lexer *lexer, const char *at, const char *where) {
  uint32_t code = 0;
  if (!utf8_decode(at, available(lexer, at), &code))
    return may_be_cut(lexer, at)
               ? TOKEN_MORE
               : fail(lexer, at, "the byte 0x%02X is not valid UTF-8", (unsigned char)*at);
  if (code > ' ' && code < 0x7f)
    return fail(lexer, at, "'%c' is not allowed %s", *at, where);
  if (code == ' ')
    return fail(lexer, at, "a space is not allowed %s; write %%20", where);
  return fail(lexer, at, "the character U+%04X is not allowed %s", code, where);
}

static Token fail_escape(Lexer *lexer, const char *at) {
  if (may_be_cut(lexer, at))
    return TOKEN_MORE;
  if ((at[1] | 0x20) == 'u')
    return fail(lexer, at, "'\\%c' needs %d hexadecimal digits that name a Unicode character",
                at[1], at[1] == 'u' ? 4 : 8);
  return fail(lexer, at, "a backslash here starts no valid escape");
}

/* The text from `run` to `end`, after what escapes have put in the buffer. */
static void set_text(Lexer *lexer, Buffer *escaped, const char *run, const char *end) {
  lexer->text = run;
  lexer->length = (size_t)(end - run);
  if (escaped->length) {
    buffer_add(escaped, run, lexer->length);
    lexer->text = escaped->bytes;
    lexer->length = escaped->length;
  }
}

static Token read_iri(Lexer *lexer, const char *start) {
  if (start[1] == '<')
    return fail(lexer, start, "RDF 1.2 triple terms ('<<') are not supported");
  Buffer *escaped = &lexer->name;
  escaped->length = 0;
  const char *run = start + 1, *at = run;
  while (*(at = scan_iri_end(at)) != '>') {
    uint32_t code = 0;
    size_t length = 0;
    if (*at == '\\') {
      if (!(length = escape_decode_unicode(at, available(lexer, at), &code)))
        return fail_escape(lexer, at);
      if (!char_is_iri(code))
        return fail(lexer, at, "the character U+%04X is not allowed in an IRI", code);
      buffer_add(escaped, run, (size_t)(at - run));
      utf8_add(escaped, code);
      run = at + length;
    } else if (at == lexer->window.end || is_line_end(*at)) {
      return lacks(lexer, at, 1) ? TOKEN_MORE : fail(lexer, start, "this IRI has no closing '>'");
    } else if ((length = utf8_decode(at, available(lexer, at), &code)) < 2) {
      return fail_character(lexer, at, "in an IRI");
    }
    at += length;
  }
  set_text(lexer, escaped, run, at);
  if (lexer->needs_absolute_iris && !iri_is_absolute(lexer->text, lexer->length))
    return fail(lexer, start, "an IRI must be absolute in N-Triples and N-Quads");
  lexer->term = names_iri(&lexer->names, lexer->text, lexer->length);
  return lexer_take(lexer, at + 1, TOKEN_IRI);
}

/* IRIs differ most at their ends. `end` is at the '>' of one with a scheme of http or https. */
static size_t hash_of_end(const char *end, size_t length) {
  uint64_t word = 0;
  memcpy(&word, end - (length < sizeof word ? length : sizeof word), sizeof word);
  return (word + length) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_IRI_BITS);
}

Token lexer_iri(Lexer *lexer, const char *at) {
  const char *end = scan_iri_end(at + 1);
  size_t length = (size_t)(end - at - 1);
  if (*end != '>' || length > SHORT_TOKEN ||
      (memcmp(at, "<http:", 6) != 0 && memcmp(at, "<https:", 7) != 0))
    return lexer_read(lexer, EXPECT_ANY);
  RecentIri *recent = &lexer->recent_iris[hash_of_end(end, length)];
  if (recent->epoch != lexer->epoch || term_entry(recent->term)->length != length ||
      memcmp(term_entry(recent->term)->text, at + 1, length) != 0)
    *recent = (RecentIri){dict_iri(lexer->names.dict, at + 1, length), lexer->epoch};
  lexer->term = recent->term;
  return lexer_take(lexer, end + 1, TOKEN_IRI);
}

static size_t decode_string_escape(const Lexer *lexer, const char *at, uint32_t *code) {
  int value = escape_value(at[1]);
  *code = (uint32_t)value;
  return value >= 0 ? 2 : escape_decode_unicode(at, available(lexer, at), code);
}

static Token read_string(Lexer *lexer, const char *start) {
  const char quote = *start;
  if (start[1] == quote && lacks(lexer, start, 3))
    return TOKEN_MORE;
  const bool is_long = start[1] == quote && start[2] == quote;
  const size_t quotes = is_long ? 3 : 1;
  Buffer *escaped = &lexer->string;
  escaped->length = 0;
  const char *run = start + quotes, *at = run;
  for (size_t length = 0;; at += length) {
    at = scan_string_end(at, quote);
    uint32_t code = 0;
    if (*at == quote && (!is_long || (at[1] == quote && at[2] == quote)))
      break;
    if (*at == '\\') {
      if (!(length = decode_string_escape(lexer, at, &code)))
        return fail_escape(lexer, at);
      buffer_add(escaped, run, (size_t)(at - run));
      utf8_add(escaped, code);
      run = at + length;
    } else if (at == lexer->window.end || (!is_long && is_line_end(*at))) {
      if (lacks(lexer, at, 1))
        return TOKEN_MORE;
      lexer->unclosed_string = text_window_offset(&lexer->window, start);
      return fail(lexer, start, "this string has no closing quote");
    } else if (!(length = utf8_decode(at, available(lexer, at), &code))) {
      return fail_character(lexer, at, "in a string");
    }
  }
  set_text(lexer, escaped, run, at);
  if (is_long)
    text_window_seek(&lexer->window, at);
  return lexer_take(lexer, at + quotes, TOKEN_STRING);
}

/* The length of a %XX or an escape in a local name, or 0. */
static size_t local_escape_length(const char *at) {
  if (*at == '\\')
    return char_is_local_escape((unsigned char)at[1]) ? 2 : 0;
  return char_hex_value((unsigned char)at[1]) >= 0 && char_hex_value((unsigned char)at[2]) >= 0 ? 3
                                                                                                : 0;
}

typedef enum { PART_PREFIX, PART_LOCAL, PART_LABEL } NamePart;

static bool is_name_character(uint32_t code, NamePart part, bool is_first) {
  if (code == ':')
    return part == PART_LOCAL;
  if (!is_first)
    return code == '.' || char_is_pn(code);
  return part == PART_PREFIX ? char_is_pn_base(code)
                             : char_is_pn_start(code) || char_is_digit(code);
}

/* The end of the part, which takes no final dot; NULL if more text could lengthen it. */
static const char *name_part_end(const Lexer *lexer, const char *start, NamePart part) {
  const char *end = start, *at = start;
  for (;;) {
    uint32_t code = 0;
    size_t length = 0;
    if (part == PART_LOCAL && (*at == '\\' || *at == '%'))
      length = local_escape_length(at);
    else if ((length = utf8_decode(at, available(lexer, at), &code)) &&
             !is_name_character(code, part, at == start))
      return end;
    if (!length)
      return may_be_cut(lexer, at) ? NULL : end;
    at += length;
    if (code != '.')
      end = at;
  }
}

static Token read_blank(Lexer *lexer, const char *start) {
  if (lacks(lexer, start, 2))
    return TOKEN_MORE;
  const char *label = start + 2;
  const char *end = start[1] == ':' ? name_part_end(lexer, label, PART_LABEL) : label;
  if (!end)
    return TOKEN_MORE;
  if (end == label)
    return fail(lexer, start, "a blank node is written '_:' and a label");
  lexer->term = names_blank(&lexer->names, label, (size_t)(end - label));
  return lexer_take(lexer, end, TOKEN_BLANK);
}

static Token take_text(Lexer *lexer, const char *start, const char *end, Token token) {
  lexer->text = start;
  lexer->length = (size_t)(end - start);
  return lexer_take(lexer, end, token);
}

static Token read_name(Lexer *lexer, const char *start, Expectation expectation) {
  const char *colon = name_part_end(lexer, start, PART_PREFIX);
  if (!colon)
    return TOKEN_MORE;
  if (*colon != ':')
    return colon == start ? fail_character(lexer, start, "here")
                          : take_text(lexer, start, colon, TOKEN_WORD);
  if (expectation == EXPECT_PREFIX)
    return take_text(lexer, start, colon + 1, TOKEN_PREFIX);
  const char *end = name_part_end(lexer, colon + 1, PART_LOCAL);
  if (!end)
    return TOKEN_MORE;
  Buffer *local = &lexer->name;
  local->length = 0;
  for (const char *at = colon + 1; at < end; at++)
    buffer_add_char(local, *(*at == '\\' ? ++at : at));
  size_t length = (size_t)(colon - start);
  lexer->term = names_expand(&lexer->names, start, length, buffer_string(local), local->length);
  if (!lexer->term) {
    int shown = length > 80 ? 80 : (int)length;
    return fail(lexer, start, "the prefix '%.*s:' is not declared; add PREFIX %.*s: <...>", shown,
                start, shown, start);
  }
  return lexer_take(lexer, end, TOKEN_IRI);
}

Term lexer_plain_name(Lexer *lexer, const char *start, size_t length) {
  size_t colon = 0;
  while (colon < length && start[colon] != ':')
    colon++;
  const char *local = start + colon + 1;
  if (colon == length || *local == '-')
    return 0;
  size_t local_length = length - colon - 1;
  if (*start != '_')
    return names_expand(&lexer->names, start, colon, local, local_length);
  if (colon != 1 || !local_length || memchr(local, ':', local_length))
    return 0;
  return names_blank(&lexer->names, local, local_length);
}

static Token read_number(Lexer *lexer, const char *start) {
  Datatype datatype = TYPE_NONE;
  size_t length = number_length(start, available(lexer, start), &datatype);
  /* Up to three more bytes, as in ".e+", may turn out to be part of it. */
  const char *ahead = start + length;
  while (ahead < start + length + 3 && *ahead && strchr(".eE+-", *ahead))
    ahead++;
  if (lacks(lexer, ahead, 1))
    return TOKEN_MORE;
  if (!length)
    return *start == '.' ? lexer_take(lexer, start + 1, '.') : fail_character(lexer, start, "here");
  lexer->term = dict_literal(lexer->names.dict, start, length, datatype);
  return lexer_take(lexer, start + length, TOKEN_NUMBER);
}

static Token read_at_word(Lexer *lexer, const char *start) {
  const char *end = start + 1 + language_tag_length(start + 1, available(lexer, start + 1));
  if (lacks(lexer, end, *end == '-' ? 2 : 1))
    return TOKEN_MORE;
  if (end == start + 1)
    return fail(lexer, start, "a language tag or a directive must follow '@'");
  return take_text(lexer, start + 1, end, TOKEN_AT_WORD);
}

static const char *line_end(const Lexer *lexer, const char *at) {
  for (at += strcspn(at, "\r\n"); !*at && at < lexer->window.end; at += strcspn(at, "\r\n"))
    at++;
  return at;
}

static bool is_message_comment(const char *at) {
  static const char word[] = "@message";
  at += 1 + strspn(at + 1, " \t");
  return strncmp(at, word, sizeof word - 1) == 0 && (unsigned char)at[sizeof word - 1] <= ' ';
}

const char *lexer_comment_end(const Lexer *lexer, const char *at, Expectation expectation) {
  const char *end = line_end(lexer, at);
  if (lacks(lexer, end, 1) || end - at > (ptrdiff_t)limit_of(LIMIT_TERM_SIZE) ||
      (expectation == EXPECT_DELIMITER && is_message_comment(at)))
    return NULL;
  return end;
}

static Token read_token(Lexer *lexer, const char *at, Expectation expectation) {
  if (at == lexer->window.end)
    return lexer->window.is_final ? TOKEN_END : TOKEN_MORE;
  switch (*at) {
  case '<':
    return read_iri(lexer, at);
  case '"':
  case '\'':
    return read_string(lexer, at);
  case '_':
    return read_blank(lexer, at);
  case '@':
    return read_at_word(lexer, at);
  case '#':
    at = line_end(lexer, at);
    return lacks(lexer, at, 1) ? TOKEN_MORE : lexer_take(lexer, at, TOKEN_MESSAGE_COMMENT);
  case '^':
    if (lacks(lexer, at, 2))
      return TOKEN_MORE;
    return at[1] == '^' ? lexer_take(lexer, at + 2, '^')
                        : fail(lexer, at, "a datatype is written after '^^'");
  case '.':
  case '+':
  case '-':
    return read_number(lexer, at);
  default:
    if (char_is_digit((unsigned char)*at))
      return read_number(lexer, at);
    if (*at && strchr("[](){};,", *at))
      return lexer_take(lexer, at + 1, *at);
    return read_name(lexer, at, expectation);
  }
}

Token lexer_read(Lexer *lexer, Expectation expectation) {
  const char *start = lexer->window.cursor;
  Token token = read_token(lexer, start, expectation);
  const char *reached = token == TOKEN_MORE    ? lexer->window.end
                        : token == TOKEN_ERROR ? lexer->culprit
                                               : lexer->window.cursor;
  if (UNLIKELY(reached - start > (ptrdiff_t)limit_of(LIMIT_TERM_SIZE))) {
    token = fail(lexer, start, "a term or comment is too long (%s); is it never closed?",
                 LIMIT_LABEL(LIMIT_TERM_SIZE));
    lexer->error.status = WEIR_LIMIT;
  }
  if (token != TOKEN_MORE)
    lexer->scanned = 0;
  else if (!lexer->scanned && reached - start > SHORT_TOKEN)
    lexer->scanned = *start == '"' || *start == '\'' ? (start[1] == *start ? 3 : 1) : 1;
  return token;
}

static bool ends_token(const char *start, const char *at) {
  switch (*start) {
  case '#':
    return is_line_end(*at);
  case '<':
    return *at == '>' || char_is_space((unsigned char)*at);
  case '"':
  case '\'':
    if (start[1] == *start)
      return *at == *start && at[1] == *start && at[2] == *start;
    return *at == *start || is_line_end(*at);
  default:
    return *at && strchr(" \t\r\n<>\"'{}[](),;#^", *at);
  }
}

bool lexer_may_resume(Lexer *lexer) {
  const char *start = lexer->window.cursor, *end = lexer->window.end;
  if (!lexer->scanned)
    return true;
  const char *at = start + lexer->scanned;
  bool may_end = lexer->window.is_final || end - start > (ptrdiff_t)limit_of(LIMIT_TERM_SIZE);
  for (; at < end && !may_end; at += *at == '\\' && *start != '#' ? 2 : 1) {
    may_end = ends_token(start, at);
    if (end - at > 2)
      lexer->scanned = (size_t)(at - start);
  }
  if (may_end)
    lexer->scanned = 0;
  return may_end;
}
