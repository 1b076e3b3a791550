/* The SPARQL that a small language becomes, and the spelling of tuples in it.
 *
 * A tuple is an event with one subject and a property for each attribute. Whatever the user wrote
 * reaches the text only through the spellings here, so it can never become syntax. */
#ifndef WEIR_DIALECTS_DRAFT_H
#define WEIR_DIALECTS_DRAFT_H

#include "dialects/languages.h"
#include "dialects/scanner.h"
#include "rdf/vocab.h"

typedef struct {
  Scanner *scanner;
  Buffer text;
  unsigned depth, statements;
  const char *names;      /* what ":" stands for */
  Expectations *expected; /* may be NULL */
  LanguageContext *context;
  size_t prologue_length; /* of the text before the first statement, once there is one */
} Draft;

/* A line that starts with '}' is indented less, and those after one that ends with '{' more. */
PRINTF_LIKE(2, 3) void draft_line(Draft *draft, const char *format, ...);

/* Ends the statement before, if any. */
void draft_statement(Draft *draft, const char *name);

/* If the context splits parts off, the statements between these two calls become one. It is named
 * KIND.NAME; with no name, after its text, in which the digest then replaces the first OWN_DIGEST.
 * The second returns the name or the digest, or NULL if nothing was split off. */
#define OWN_DIGEST "00000000000000000000000000000000"
Draft draft_begin_part(Draft *draft);
const char *draft_end_part(Draft *draft, const Draft *before, const char *kind, const char *name);

/* Notes that the stream should have the attribute, or else the IRI `other` unless that is NULL. */
void draft_expect(Draft *draft, const char *stream, Word attribute, const char *other);

/* These return text in the scanner's arena. */
const char *spell_iri(Scanner *scanner, const char *name);      /* of a stream or an attribute */
const char *spell_encoded(Scanner *scanner, const char *name);  /* as the end of an IRI */
const char *spell_local(Scanner *scanner, const char *name);    /* as that of a prefixed name */
const char *spell_variable(Scanner *scanner, const char *name); /* never begins "?_" */
const char *spell_string(Scanner *scanner, const char *text);
const char *spell_duration(Scanner *scanner, WeirDuration duration);
const char *spell_time(Scanner *scanner, WeirTime time); /* quoted, with no datatype */
const char *spell_joined(Scanner *scanner, const Names *parts, const char *separator);

/* The SPARQL aggregate that a word such as avg names. */
const char *spell_aggregate(Scanner *scanner, Word function);

bool names_have(const Names *names, const char *name);

#endif
