/* SPARQL's tokens. The lexer keeps no state, so a parser may look ahead or go back at will. It
 * knows no keywords: they are words, and keywords only where a parser asks for one. */
#ifndef WEIR_SPARQL_PARSE_LEXER_H
#define WEIR_SPARQL_PARSE_LEXER_H

#include "base/buffer.h"
#include "rdf/term.h"

/* Borrowed, and not terminated. */
typedef struct {
  const char *text;
  size_t length;
} Slice;

static inline Slice slice_of(const char *string) {
  return (Slice){string, strlen(string)};
}

static inline Slice slice_after(Slice slice, size_t count) {
  return (Slice){slice.text + count, slice.length - count};
}

static inline bool slice_equals(Slice a, Slice b) {
  return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

static inline bool slice_is(Slice slice, const char *string) {
  return slice_equals(slice, slice_of(string));
}

bool slice_is_keyword(Slice slice, const char *keyword); /* ignores case */
Slice slice_trim(Slice slice);

/* Takes up to the first space from a trimmed slice, and leaves the rest trimmed. */
Slice slice_take_word(Slice *rest);

/* How much of it a message quotes: the precision for "%.*s". */
int slice_shown(Slice slice);

typedef enum {
  TOKEN_END,
  TOKEN_BAD, /* `problem`, at `start` */
  TOKEN_SYMBOL,
  TOKEN_WORD,
  TOKEN_IRI,
  TOKEN_PREFIXED_NAME,
  TOKEN_BLANK,
  TOKEN_VARIABLE,
  TOKEN_STRING,
  TOKEN_LANGUAGE,
  TOKEN_NUMBER,   /* `datatype`; a sign that touches it is part of it */
  TOKEN_PARAMETER /* `term`; the parser makes it of a declared variable */
} TokenKind;

typedef struct {
  TokenKind kind;
  Datatype datatype;
  size_t start, end;
  const char *problem;
  Term term;
} Token;

/* The first token at or after `offset`. */
Token lexer_read_token(Slice text, size_t offset);

/* The end of the variable's name that starts at `offset`. */
size_t lexer_variable_end(Slice text, size_t offset);

/* Appends what a string, an IRI or a local name stands for, given the text inside its quotes. */
void lexer_unescape(Buffer *out, Slice text);

/* Without its byte order mark. */
Slice lexer_without_mark(Slice text);

/* Calls `visit` for each comment of the form "# @tag rest". */
void lexer_each_annotation(Slice text, void (*visit)(void *data, Slice tag, Slice rest),
                           void *data);

#endif
