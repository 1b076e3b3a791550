/* The characters of Turtle and SPARQL, whose grammars share their terminals. */
#ifndef WEIR_RDF_CHARS_H
#define WEIR_RDF_CHARS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "rdf/term.h"

enum { UTF8_LENGTH_MAX = 4 };

/* The length of the character at `text`, or 0 if it is cut short, overlong, a surrogate or past
 * U+10FFFF. */
size_t utf8_decode(const char *text, size_t available, uint32_t *code);

/* Writes a Unicode scalar value with no terminator, and returns its length. */
size_t utf8_encode(uint32_t code, char out[UTF8_LENGTH_MAX]);

static inline void utf8_add(Buffer *out, uint32_t code) {
  char *bytes = buffer_reserve(out, UTF8_LENGTH_MAX);
  out->length += utf8_encode(code, bytes);
}

/* The offset of the first byte that starts no valid character, or `length`. */
size_t utf8_valid_length(const char *text, size_t length);

static inline bool utf8_is_continuation(char byte) {
  return ((unsigned char)byte & 0xc0) == 0x80;
}

static inline bool char_is_scalar(uint32_t code) {
  return code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
}

static inline bool char_is_digit(uint32_t code) {
  return code - '0' < 10;
}

static inline bool char_is_letter(uint32_t code) {
  return (code | 0x20) - 'a' < 26;
}

/* Whether strncasecmp would give 0 in the C locale. In a Turkish one, 'I' is not a capital 'i'. */
static inline bool same_in_any_case(const char *a, const char *b, size_t length) {
  for (size_t i = 0; i < length && (a[i] || b[i]); i++)
    if (a[i] != b[i] && !((a[i] ^ b[i]) == ' ' && char_is_letter((unsigned char)a[i])))
      return false;
  return true;
}

static inline bool char_is_space(uint32_t code) {
  return code == ' ' || code == '\n' || code == '\t' || code == '\r';
}

/* -1 if it is no hexadecimal digit. */
static inline int char_hex_value(uint32_t code) {
  if (char_is_digit(code))
    return (int)(code - '0');
  return (code | 0x20) - 'a' < 6 ? (int)((code | 0x20) - 'a' + 10) : -1;
}

bool char_is_pn_base(uint32_t code); /* PN_CHARS_BASE */

static inline bool char_is_pn_start(uint32_t code) { /* PN_CHARS_U */
  return code == '_' || char_is_pn_base(code);
}

bool char_is_pn(uint32_t code);           /* PN_CHARS; a variable's name takes these but '-' */
bool char_is_local_escape(uint32_t code); /* may follow a backslash in a local name */
bool char_is_iri(uint32_t code);          /* may stand between < and > */

/* What a backslash and `letter` stand for in a string (ECHAR), or -1. */
int escape_value(char letter);

/* Reads \uXXXX or \UXXXXXXXX from its backslash. Returns its length, or 0 if it is cut short,
 * malformed or no scalar value. */
size_t escape_decode_unicode(const char *text, size_t available, uint32_t *code);

/* The length and datatype of the INTEGER, DECIMAL or DOUBLE at `text`, sign included; 0 if none. */
size_t number_length(const char *text, size_t available, Datatype *datatype);

/* The length of the LANGTAG at `text`, which is past its '@'; 0 if none. */
size_t language_tag_length(const char *text, size_t available);

#endif
