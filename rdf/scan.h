/* Finding the end of a token, sixteen bytes at a time.
 *
 * Each function gives a mask with bit i set if byte i stops the scan. A zero byte stops them all,
 * so text followed by SCAN_PADDING zeros needs no check of its length. SSE2 is part of every
 * x86-64 processor; any other takes the portable functions, which the tests compare with these. */
#ifndef WEIR_RDF_SCAN_H
#define WEIR_RDF_SCAN_H

#include "rdf/chars.h"

enum { SCAN_WIDTH = 16, SCAN_PADDING = 4 * SCAN_WIDTH };

/* Stops at all but ASCII letters, digits, ':', '_' and '-'. */
static inline unsigned scan_name_portable(const char *text) {
  for (unsigned i = 0; i < SCAN_WIDTH; i++) {
    unsigned char byte = (unsigned char)text[i];
    if (!char_is_letter(byte) && !char_is_digit(byte) && byte != ':' && byte != '_' && byte != '-')
      return 1U << i;
  }
  return 0;
}

/* Stops at the quote, a backslash, a control character, and all that is not ASCII. */
static inline unsigned scan_string_portable(const char *text, char quote) {
  for (unsigned i = 0; i < SCAN_WIDTH; i++)
    if ((signed char)text[i] < ' ' || text[i] == quote || text[i] == '\\')
      return 1U << i;
  return 0;
}

/* Stops at what an IRI cannot hold, and all that is not ASCII. */
static inline unsigned scan_iri_portable(const char *text) {
  for (unsigned i = 0; i < SCAN_WIDTH; i++)
    if ((signed char)text[i] < 0 || !char_is_iri((unsigned char)text[i]))
      return 1U << i;
  return 0;
}

#if defined(__SSE2__) && !defined(WEIR_PORTABLE_SCAN)
#include <emmintrin.h>

typedef signed char ScanBytes __attribute__((vector_size(SCAN_WIDTH)));
typedef unsigned char ScanUnsigned __attribute__((vector_size(SCAN_WIDTH)));

static inline ScanBytes scan_load(const char *text) {
  return (ScanBytes)_mm_loadu_si128((const __m128i *)(const void *)text);
}

static inline unsigned scan_mask(ScanBytes matches) {
  return (unsigned)_mm_movemask_epi8((__m128i)matches);
}

/* SSE2 compares only signed bytes, so the range is moved to start at the least of them. */
static inline ScanBytes scan_range(ScanBytes bytes, char first, char last) {
  ScanBytes moved = (ScanBytes)((ScanUnsigned)bytes + (unsigned char)(128 - first));
  return moved < (signed char)(last - first - 127);
}

static inline unsigned scan_name(const char *text) {
  ScanBytes bytes = scan_load(text);
  return 0xffff ^ scan_mask(scan_range(bytes | 0x20, 'a', 'z') | scan_range(bytes, '0', ':') |
                            (bytes == '_') | (bytes == '-'));
}

static inline unsigned scan_string(const char *text, char quote) {
  ScanBytes bytes = scan_load(text);
  return scan_mask((bytes < ' ') | (bytes == (signed char)quote) | (bytes == '\\'));
}

static inline unsigned scan_iri(const char *text) {
  ScanBytes bytes = scan_load(text);
  return scan_mask((bytes < '!') | (bytes == '"') | ((bytes | 2) == '>') | ((bytes | 2) == '^') |
                   (bytes == '`') | scan_range(bytes, '{', '}'));
}
#else
#define scan_name scan_name_portable
#define scan_string scan_string_portable
#define scan_iri scan_iri_portable
#endif

static inline const char *scan_name_end(const char *text) {
  unsigned stops = 0;
  while (!(stops = scan_name(text)))
    text += SCAN_WIDTH;
  return text + __builtin_ctz(stops);
}

static inline const char *scan_string_end(const char *text, char quote) {
  unsigned stops = 0;
  while (!(stops = scan_string(text, quote)))
    text += SCAN_WIDTH;
  return text + __builtin_ctz(stops);
}

static inline const char *scan_iri_end(const char *text) {
  unsigned stops = 0;
  while (!(stops = scan_iri(text)))
    text += SCAN_WIDTH;
  return text + __builtin_ctz(stops);
}

#endif
