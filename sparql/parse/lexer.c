#include "sparql/parse/lexer.h"

#include "rdf/chars.h"

bool slice_is_keyword(Slice slice, const char *keyword) {
  return slice.length == strlen(keyword) && same_in_any_case(slice.text, keyword, slice.length);
}

Slice slice_trim(Slice slice) {
  while (slice.length && char_is_space((unsigned char)slice.text[0]))
    slice = slice_after(slice, 1);
  while (slice.length && char_is_space((unsigned char)slice.text[slice.length - 1]))
    slice.length--;
  return slice;
}

Slice slice_take_word(Slice *rest) {
  Slice word = {rest->text, 0};
  while (word.length < rest->length && !char_is_space((unsigned char)word.text[word.length]))
    word.length++;
  *rest = slice_trim(slice_after(*rest, word.length));
  return word;
}

int slice_shown(Slice slice) {
  enum { SHOWN_MAX = 100 };
  size_t shown = 0;
  while (shown < slice.length && slice.text[shown] != '\n' && slice.text[shown] != '\r' &&
         (shown < SHOWN_MAX || utf8_is_continuation(slice.text[shown])))
    shown++;
  return (int)shown;
}

/* 0 past the end. */
static unsigned char byte_at(Slice text, size_t at) {
  return at < text.length ? (unsigned char)text.text[at] : 0;
}

/* 0 past the end, and for bytes that are no character. */
static uint32_t code_at(Slice text, size_t at, size_t *width) {
  uint32_t code = byte_at(text, at);
  *width = code < 0x80 ? 1 : utf8_decode(text.text + at, text.length - at, &code);
  return *width ? code : 0;
}

static size_t line_end(Slice text, size_t at) {
  while (at < text.length && text.text[at] != '\n' && text.text[at] != '\r')
    at++;
  return at;
}

static size_t mark_length(Slice text, size_t at) {
  return text.length - at >= 3 && memcmp(text.text + at, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

Slice lexer_without_mark(Slice text) {
  return text.length ? slice_after(text, mark_length(text, 0)) : slice_of("");
}

/* Files that were joined end to end have byte order marks between their tokens. */
static size_t skip_spaces(Slice text, size_t at) {
  for (;;) {
    if (char_is_space(byte_at(text, at)))
      at++;
    else if (mark_length(text, at))
      at += mark_length(text, at);
    else
      return at;
  }
}

static Token token_of(TokenKind kind, size_t start, size_t end) {
  return (Token){.kind = kind, .start = start, .end = end};
}

static Token bad_token(size_t start, size_t end, const char *problem) {
  return (Token){.kind = TOKEN_BAD, .start = start, .end = end, .problem = problem};
}

size_t lexer_variable_end(Slice text, size_t offset) {
  size_t width = 0;
  uint32_t code = code_at(text, offset, &width);
  if (!char_is_pn_start(code) && !char_is_digit(code))
    return offset;
  for (; code != '-' && char_is_pn(code); code = code_at(text, offset, &width))
    offset += width;
  return offset;
}

/* The width of the PLX at `at`, or 0. */
static size_t local_escape_width(Slice text, size_t at) {
  if (byte_at(text, at) == '\\')
    return char_is_local_escape(byte_at(text, at + 1)) ? 2 : 0;
  bool is_percent = byte_at(text, at) == '%' && char_hex_value(byte_at(text, at + 1)) >= 0 &&
                    char_hex_value(byte_at(text, at + 2)) >= 0;
  return is_percent ? 3 : 0;
}

/* The end of a prefix, label or local name. None of them ends with a dot. */
static size_t name_end(Slice text, size_t start, bool is_local) {
  size_t end = start;
  size_t width = 0;
  for (size_t at = start;; at += width) {
    uint32_t code = code_at(text, at, &width);
    if (code == '.' && at > start)
      continue;
    bool is_plain = at > start ? char_is_pn(code) : char_is_pn_start(code) || char_is_digit(code);
    if (!is_plain && !(is_local && (code == ':' || (width = local_escape_width(text, at)) != 0)))
      return end;
    end = at + width;
  }
}

static Token read_name(Slice text, size_t start) {
  size_t end = name_end(text, start, false);
  if (byte_at(text, end) == ':')
    return token_of(TOKEN_PREFIXED_NAME, start, name_end(text, end + 1, true));
  return token_of(TOKEN_WORD, start, lexer_variable_end(text, start));
}

/* A '<' that opens no IRI is an operator. */
static Token read_iri_or_less(Slice text, size_t start) {
  for (size_t at = start + 1; at < text.length;) {
    uint32_t code = byte_at(text, at);
    if (code == '>')
      return token_of(TOKEN_IRI, start, at + 1);
    size_t width =
        code == '\\' ? escape_decode_unicode(text.text + at, text.length - at, &code) : 1;
    if (!width || (code < 0x80 && !char_is_iri(code)))
      break;
    at += width;
  }
  return token_of(TOKEN_SYMBOL, start, start + 1 + (byte_at(text, start + 1) == '='));
}

static bool has_three_quotes(Slice text, size_t at, unsigned char quote) {
  return byte_at(text, at) == quote && byte_at(text, at + 1) == quote &&
         byte_at(text, at + 2) == quote;
}

static Token read_string(Slice text, size_t start) {
  unsigned char quote = byte_at(text, start);
  bool is_long = has_three_quotes(text, start, quote);
  size_t quotes = is_long ? 3 : 1;
  size_t at = start + quotes;
  while (at < text.length) {
    unsigned char byte = byte_at(text, at);
    if (is_long ? has_three_quotes(text, at, quote) : byte == quote)
      return token_of(TOKEN_STRING, start, at + quotes);
    if (!is_long && (byte == '\n' || byte == '\r'))
      return bad_token(start, at, "the string is not closed on its line");
    uint32_t code = 0;
    size_t width = 1;
    if (byte == '\\')
      width = escape_value((char)byte_at(text, at + 1)) >= 0
                  ? 2
                  : escape_decode_unicode(text.text + at, text.length - at, &code);
    if (!width)
      return bad_token(at, at + 1, "bad escape in a string; a backslash is written \\\\");
    at += width;
  }
  return bad_token(start, at, "the string is never closed");
}

static Token read_language(Slice text, size_t start) {
  Slice rest = slice_after(text, start + 1);
  size_t length = language_tag_length(rest.text, rest.length);
  return length ? token_of(TOKEN_LANGUAGE, start, start + 1 + length)
                : bad_token(start, start + 1, "expected a language tag after '@'");
}

static Token read_symbol(Slice text, size_t start) {
  unsigned char first = byte_at(text, start);
  unsigned char second = byte_at(text, start + 1);
  bool is_pair = (second == '=' && (first == '!' || first == '>')) ||
                 (second == first && (first == '&' || first == '|' || first == '^'));
  if (is_pair || (first && strchr("{}()[].,;*/+-!=>^|?", first)))
    return token_of(TOKEN_SYMBOL, start, start + 1 + is_pair);
  size_t width = 0;
  uint32_t code = code_at(text, start, &width);
  const char *problem = "unexpected character";
  if (code >= 0x2018 && code <= 0x201f)
    problem = "a typographic quote; strings are written with \" or '";
  else if (code == 0xa0)
    problem = "a no-break space; write an ordinary one";
  else if (code == '&')
    problem = "unexpected '&'; 'and' is written &&";
  return bad_token(start, start + (width ? width : 1), problem);
}

Token lexer_read_token(Slice text, size_t offset) {
  size_t start = skip_spaces(text, offset);
  while (byte_at(text, start) == '#')
    start = skip_spaces(text, line_end(text, start));
  if (start >= text.length)
    return token_of(TOKEN_END, text.length, text.length);
  size_t width = 0;
  uint32_t code = code_at(text, start, &width);
  if (code == '<')
    return read_iri_or_less(text, start);
  if (code == '"' || code == '\'')
    return read_string(text, start);
  if (code == '@')
    return read_language(text, start);
  if (code == '?' || code == '$') {
    size_t end = lexer_variable_end(text, start + 1);
    if (end > start + 1)
      return token_of(TOKEN_VARIABLE, start, end);
  }
  if (code == '_' && byte_at(text, start + 1) == ':') {
    size_t end = name_end(text, start + 2, false);
    return end > start + 2 ? token_of(TOKEN_BLANK, start, end)
                           : bad_token(start, end, "expected a blank node's label after '_:'");
  }
  if (code == ':' || char_is_pn_base(code))
    return read_name(text, start);
  Token number = token_of(TOKEN_NUMBER, start, start);
  number.end += number_length(text.text + start, text.length - start, &number.datatype);
  return number.end > start ? number : read_symbol(text, start);
}

void lexer_unescape(Buffer *out, Slice text) {
  for (const char *slash; (slash = memchr(text.text, '\\', text.length)) != NULL;) {
    buffer_add(out, text.text, (size_t)(slash - text.text));
    text = slice_after(text, (size_t)(slash - text.text));
    uint32_t code = 0;
    size_t width = escape_decode_unicode(text.text, text.length, &code);
    if (!width) {
      int value = escape_value(slash[1]);
      code = value >= 0 ? (uint32_t)value : (unsigned char)slash[1];
      width = 2;
    }
    out->length += utf8_encode(code, buffer_reserve(out, UTF8_LENGTH_MAX));
    text = slice_after(text, width);
  }
  buffer_add(out, text.text, text.length);
}

static bool may_hold_annotation(Slice text) {
  for (const char *at; (at = memchr(text.text, '@', text.length)) != NULL;) {
    if (at > text.text && (at[-1] == '#' || at[-1] == ' ' || at[-1] == '\t'))
      return true;
    text = slice_after(text, (size_t)(at - text.text) + 1);
  }
  return false;
}

void lexer_each_annotation(Slice text, void (*visit)(void *data, Slice tag, Slice rest),
                           void *data) {
  if (!may_hold_annotation(text))
    return;
  for (size_t at = 0; (at = skip_spaces(text, at)) < text.length;) {
    if (text.text[at] != '#') {
      Token token = lexer_read_token(text, at);
      /* A word is found by scanning all of a dotted name, which is not to be done for each part. */
      at = token.kind == TOKEN_WORD ? name_end(text, at, false) : token.end;
      continue;
    }
    size_t end = line_end(text, at);
    while (byte_at(text, at) == '#')
      at++;
    Slice rest = slice_trim((Slice){text.text + at, end - at});
    if (rest.length && rest.text[0] == '@') {
      Slice tag = slice_take_word(&rest);
      visit(data, tag, rest);
    }
    at = end;
  }
}
