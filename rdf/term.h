/* Terms as 64-bit ids.
 *
 * The low three bits are a tag. Tag 0 is the address of an entry in a dictionary; the others hold
 * a value inline, and are used exactly when the value gives back the literal's own spelling. So
 * each RDF term has one id in a dictionary, and reading a term needs no dictionary at hand. */
#ifndef WEIR_RDF_TERM_H
#define WEIR_RDF_TERM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "weir/term.h"

typedef WeirTerm Term;

typedef struct {
  Term s, p, o;
} Triple;

typedef struct {
  Term s, p, o, g; /* g is TERM_DEFAULT_GRAPH or a graph's name */
} Quad;

/* The datatypes that weir computes with. */
typedef enum {
  TYPE_NONE,        /* not a literal */
  TYPE_OTHER,       /* its IRI is the entry's suffix */
  TYPE_LANG_STRING, /* the language tag is the entry's suffix */
  TYPE_STRING,
  TYPE_BOOLEAN,
  TYPE_DOUBLE,
  TYPE_FLOAT,
  TYPE_DECIMAL,
  TYPE_INTEGER, /* from here to TYPE_POSITIVE_INTEGER: xsd:integer and what derives from it */
  TYPE_LONG,
  TYPE_INT,
  TYPE_SHORT,
  TYPE_BYTE,
  TYPE_UNSIGNED_LONG,
  TYPE_UNSIGNED_INT,
  TYPE_UNSIGNED_SHORT,
  TYPE_UNSIGNED_BYTE,
  TYPE_NON_POSITIVE_INTEGER,
  TYPE_NEGATIVE_INTEGER,
  TYPE_NON_NEGATIVE_INTEGER,
  TYPE_POSITIVE_INTEGER,
  TYPE_DATE_TIME,
  TYPE_DATE_TIME_STAMP,
  TYPE_DATE,
  TYPE_TIME,
  TYPE_DURATION,
  TYPE_DAY_TIME_DURATION,
  TYPE_YEAR_MONTH_DURATION,
  TYPE_COUNT
} Datatype;

/* NULL for TYPE_NONE and TYPE_OTHER. */
const char *datatype_iri(Datatype datatype);

/* TYPE_OTHER for any other IRI, and for rdf:langString, which needs a tag. */
Datatype datatype_of_iri(const char *iri, size_t length);

typedef struct {
  union {
    struct {
      uint32_t references; /* changed by the dictionary's own thread alone */
      uint32_t pins;       /* held by overlays; changed under the dictionary's lock */
    };
    Term imported; /* in a batch's dictionary: the same term in the engine's, or 0 */
  };
  uint32_t hash;
  uint32_t length;        /* of the text */
  uint32_t suffix_length; /* of what follows the text's zero byte */
  uint8_t kind;           /* a WeirTermKind */
  uint8_t datatype;       /* a Datatype */
  bool is_listed : 1;     /* waits for the next sweep */
  bool is_marked : 1;     /* for the owner of a shared dictionary to set and clear */
  bool is_plain;          /* the text holds no control character, '"' or '\\' to escape */
  char text[];
} TermEntry;

typedef enum {
  TAG_ENTRY,
  TAG_INTEGER,
  TAG_DECIMAL,
  TAG_DATE_TIME,
  TAG_BOOLEAN,
  TAG_MARK = 7
} TermTag;

#define TERM_FALSE ((Term)TAG_BOOLEAN)
#define TERM_TRUE ((Term)(8 | TAG_BOOLEAN))
#define TERM_DEFAULT_GRAPH ((Term)TAG_MARK) /* no RDF term: it stands only in a quad's g */

#define INLINE_INTEGER_MAX ((INT64_C(1) << 60) - 1)
#define INLINE_DIGITS_MAX ((INT64_C(1) << 55) - 1)
enum { INLINE_SCALE_MAX = 18, TERM_LENGTH_MAX = 1 << 28 };

static inline TermTag term_tag(Term term) {
  return (TermTag)(term & 7);
}

static inline bool term_has_entry(Term term) {
  return term && term_tag(term) == TAG_ENTRY;
}

static inline TermEntry *term_entry(Term term) {
  return (TermEntry *)(uintptr_t)term;
}

static inline const char *entry_suffix(const TermEntry *entry) {
  return entry->text + entry->length + (entry->suffix_length != 0);
}

static inline WeirTermKind term_kind(Term term) {
  if (term_tag(term) != TAG_ENTRY)
    return term_tag(term) == TAG_MARK ? WEIR_UNBOUND : WEIR_LITERAL;
  return term ? (WeirTermKind)term_entry(term)->kind : WEIR_UNBOUND;
}

Datatype term_datatype(Term term);

static inline bool term_is_iri(Term term, const char *iri) {
  return term_kind(term) == WEIR_IRI && strcmp(term_entry(term)->text, iri) == 0;
}

static inline Term term_boolean(bool value) {
  return value ? TERM_TRUE : TERM_FALSE;
}

/* |value| must be at most INLINE_INTEGER_MAX; dict_integer takes any. */
static inline Term term_inline_integer(int64_t value) {
  return (Term)value << 3 | TAG_INTEGER;
}

static inline int64_t term_integer_value(Term term) {
  return (int64_t)term >> 3;
}

/* The xsd:decimal digits / 10^scale, spelled with exactly `scale` digits after the point, and with
 * no point if that is 0. |digits| must be at most INLINE_DIGITS_MAX. */
static inline Term term_inline_decimal(int64_t digits, unsigned scale) {
  return (Term)digits << 8 | scale << 3 | TAG_DECIMAL;
}

static inline int64_t term_decimal_digits(Term term) {
  return (int64_t)term >> 8;
}

static inline unsigned term_decimal_scale(Term term) {
  return (unsigned)(term >> 3) & 31;
}

/* Of a TAG_DATE_TIME term: milliseconds since the epoch, in UTC if it has a zone. */
static inline int64_t term_date_time_millis(Term term) {
  return (int64_t)term >> 12;
}

/* The xsd:dateTime in UTC with the fewest digits, for a time in the years 1 to 9999. */
Term term_inline_utc(int64_t millis);

/* False if it has no zone. */
bool term_date_time_zone(Term term, int *minutes);

/* The id of a literal if it is an inline one, else 0. */
Term term_try_inline(const char *text, size_t length, Datatype datatype);

/* Writes an inline literal's text and a zero byte, and returns its length. */
enum { INLINE_TEXT_SIZE = 48 };
size_t term_inline_text(Term term, char out[INLINE_TEXT_SIZE]);

/* Follows from the term's text alone, so it is the same on every run. */
uint64_t term_content_hash(Term term);

#endif
