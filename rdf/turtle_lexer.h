/* The tokens of Turtle and its family, as terms.
 *
 * A token is taken whole or not at all: one that the text at hand may not finish gives TOKEN_MORE
 * and leaves the cursor at its start. So the tokens do not depend on where chunks end.
 *
 * The inline functions here take the common spellings, and leave all others, and every error, to
 * lexer_read. A prefixed name seen before is found by its spelling, without building its IRI. */
#ifndef WEIR_RDF_TURTLE_LEXER_H
#define WEIR_RDF_TURTLE_LEXER_H

#include "base/limit.h"
#include "rdf/scan.h"
#include "rdf/text_window.h"
#include "rdf/turtle_names.h"

enum { SPELLING_SIZE = 32, SPELLING_BITS = 9, RECENT_IRI_BITS = 8 };

/* Punctuation is its own character; "^^" is '^'. */
typedef enum {
  TOKEN_MORE = 128,
  TOKEN_END,
  TOKEN_ERROR,
  TOKEN_IRI, /* these three are in `term` */
  TOKEN_BLANK,
  TOKEN_NUMBER,
  TOKEN_STRING, /* these four are in `text` */
  TOKEN_WORD,
  TOKEN_AT_WORD,
  TOKEN_PREFIX,
  TOKEN_MESSAGE_COMMENT
} TokenKind;
typedef int Token;

typedef enum {
  EXPECT_ANY,
  EXPECT_OBJECT,    /* a '.' may start a number */
  EXPECT_PREFIX,    /* "name:" is not expanded */
  EXPECT_DELIMITER, /* "# @message" is a token */
} Expectation;

typedef struct {
  uint64_t words[SPELLING_SIZE / 8]; /* padded with zeros */
  Term term;
  uint64_t epoch;
} Spelling;

typedef struct {
  Term term;
  uint64_t epoch;
} RecentIri;

typedef struct {
  TextWindow window;
  const char *start; /* of the last token */
  Term term;
  const char *text; /* in the window, or in one of the buffers below */
  size_t length;
  bool needs_absolute_iris;
  uint64_t epoch; /* spellings of any other are stale */
  size_t scanned; /* bytes of an unfinished token that are known not to end it */
  Buffer string, name;
  WeirError error;          /* without its place */
  const char *culprit;      /* that place */
  uint64_t unclosed_string; /* offset of the last that had no closing quote, or 0 */
  Names names;
  Spelling spellings[1 << SPELLING_BITS];
  RecentIri recent_iris[1 << RECENT_IRI_BITS];
} Lexer;

/* The lexer must be all zero. */
void lexer_init(Lexer *lexer, Dict *dict, const char *base, uint64_t scope);
void lexer_free(Lexer *lexer);

/* Call it when a spelling may come to mean another term. */
static inline void lexer_forget_spellings(Lexer *lexer) {
  lexer->epoch++;
}

/* Reads any token at the cursor, which is past white space and whole comments. */
Token lexer_read(Lexer *lexer, Expectation expectation);

/* After TOKEN_MORE: false if the token is long and the new text surely does not end it. This keeps
 * the cost of a token in proportion to its length, however many chunks it spans. */
bool lexer_may_resume(Lexer *lexer);

/* The end of the comment at `at`, or NULL if lexer_read has to look at it. */
const char *lexer_comment_end(const Lexer *lexer, const char *at, Expectation expectation);

/* The term for an ASCII name without dots or escapes, or 0 if it is not a valid one. */
Term lexer_plain_name(Lexer *lexer, const char *start, size_t length);

/* As lexer_read at a '<', but quick for an IRI that was seen lately. */
Token lexer_iri(Lexer *lexer, const char *at);

/* Moves the cursor past white space and comments, and returns it. */
ALWAYS_INLINE const char *lexer_skip_space(Lexer *lexer, Expectation expectation) {
  const char *at = lexer->window.cursor;
  for (;;) {
    while (*at == ' ')
      at++;
    if (LIKELY((unsigned char)*at > '#') || *at == '"')
      break;
    if (char_is_space((unsigned char)*at)) {
      lexer->window.line += counts_as_line(at++);
      continue;
    }
    const char *end = *at == '#' ? lexer_comment_end(lexer, at, expectation) : NULL;
    if (!end)
      break;
    at = end;
  }
  lexer->window.cursor = lexer->start = at;
  return at;
}

/* Whether a name or number surely ends before `at`. */
ALWAYS_INLINE bool ends_plain_token(const char *at) {
  return LIKELY(*at == ' ') || *at == '\n' || *at == ';' || *at == ',' || *at == '\r' ||
         *at == '\t' || *at == '}' || *at == '{' ||
         (*at == '.' && char_is_space((unsigned char)at[1]));
}

ALWAYS_INLINE Term lexer_recall_name(Lexer *lexer, const char *start, size_t length) {
  static const uint64_t ones[2 * SPELLING_SIZE / 8] = {UINT64_MAX, UINT64_MAX, UINT64_MAX,
                                                       UINT64_MAX};
  typedef uint64_t Words __attribute__((vector_size(16)));
  Words low, high, low_mask, high_mask, known_low, known_high;
  const char *mask = (const char *)ones + SPELLING_SIZE - length;
  memcpy(&low, start, sizeof low);
  memcpy(&high, start + sizeof low, sizeof high);
  memcpy(&low_mask, mask, sizeof low);
  memcpy(&high_mask, mask + sizeof low, sizeof high);
  low &= low_mask;
  high &= high_mask;
  Words folded = low + high;
  uint64_t hash = (folded[0] + folded[1] * 31) * UINT64_C(0x9e3779b97f4a7c15);
  Spelling *spelling = &lexer->spellings[hash >> (64 - SPELLING_BITS)];
  memcpy(&known_low, spelling->words, sizeof low);
  memcpy(&known_high, spelling->words + 2, sizeof high);
  Words difference = (low ^ known_low) | (high ^ known_high);
  if (LIKELY(!(difference[0] | difference[1] | (spelling->epoch ^ lexer->epoch))))
    return spelling->term;
  memcpy(spelling->words, &low, sizeof low);
  memcpy(spelling->words + 2, &high, sizeof high);
  spelling->epoch = lexer->epoch;
  return spelling->term = lexer_plain_name(lexer, start, length);
}

ALWAYS_INLINE Token lexer_take(Lexer *lexer, const char *end, Token token) {
  lexer->window.cursor = end;
  return token;
}

ALWAYS_INLINE Token lexer_name(Lexer *lexer, const char *at, Expectation expectation) {
  const char *end = scan_name_end(at);
  size_t length = (size_t)(end - at);
  if (LIKELY(ends_plain_token(end) && length <= SPELLING_SIZE)) {
    if (length == 1 && *at == 'a') {
      lexer->text = at;
      lexer->length = 1;
      return lexer_take(lexer, end, TOKEN_WORD);
    }
    lexer->term = lexer_recall_name(lexer, at, length);
    if (LIKELY(lexer->term))
      return lexer_take(lexer, end, *at == '_' ? TOKEN_BLANK : TOKEN_IRI);
  }
  return lexer_read(lexer, expectation);
}

/* An unsigned integer or decimal that is short enough to be inline. */
ALWAYS_INLINE Token lexer_number(Lexer *lexer, const char *start) {
  const char *at = start;
  uint64_t digits = 0;
  for (; char_is_digit((unsigned char)*at); at++)
    digits = digits * 10 + (uint64_t)(*at - '0');
  const char *point = at;
  if (*at == '.' && char_is_digit((unsigned char)at[1]))
    for (at++; char_is_digit((unsigned char)*at); at++)
      digits = digits * 10 + (uint64_t)(*at - '0');
  if (UNLIKELY(!ends_plain_token(at) || at - start > 16 || (*start == '0' && point - start > 1)))
    return lexer_read(lexer, EXPECT_OBJECT);
  lexer->term = at == point ? term_inline_integer((int64_t)digits)
                            : term_inline_decimal((int64_t)digits, (unsigned)(at - point - 1));
  return lexer_take(lexer, at, TOKEN_NUMBER);
}

ALWAYS_INLINE Token lexer_string(Lexer *lexer, const char *at) {
  const char *end = scan_string_end(at + 1, '"');
  if (UNLIKELY(*end != '"' || end == at + 1 || end - at >= TERM_SIZE_LEAST))
    return lexer_read(lexer, EXPECT_OBJECT);
  lexer->text = at + 1;
  lexer->length = (size_t)(end - at - 1);
  return lexer_take(lexer, end + 1, TOKEN_STRING);
}

ALWAYS_INLINE Token lexer_next(Lexer *lexer, Expectation expectation) {
  const char *at = lexer_skip_space(lexer, expectation);
  unsigned char byte = (unsigned char)*at;
  if ((char_is_letter(byte) || byte == ':' || byte == '_') && expectation != EXPECT_PREFIX)
    return lexer_name(lexer, at, expectation);
  if (byte == '<')
    return lexer_iri(lexer, at);
  if (expectation == EXPECT_OBJECT) {
    if (char_is_digit(byte))
      return lexer_number(lexer, at);
    if (byte == '"')
      return lexer_string(lexer, at);
  } else if (byte == ';' || byte == '.' || byte == '{' || byte == '}' || byte == ',') {
    return lexer_take(lexer, at + 1, byte);
  }
  return lexer_read(lexer, expectation);
}

#endif
