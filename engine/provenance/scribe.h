/* Writes provenance as quads, in PROV-O, in OPM, or in both.
 *
 * Callers speak in PROV-O's words. Each word knows its nearest OPM term, if it has one. */
#ifndef WEIR_ENGINE_PROVENANCE_SCRIBE_H
#define WEIR_ENGINE_PROVENANCE_SCRIBE_H

#include "base/buffer.h"
#include "rdf/dict.h"
#include "rdf/vocab.h"
#include "weir/engine.h"

#define NS_OPMV "http://purl.org/net/opmv/ns#"
#define NS_OPMO "http://openprovenance.org/model/opmo#"
#define NS_TIME "http://www.w3.org/2006/time#"

#define PROVENANCE_STREAM NS_WEIR "provenance"
#define ENGINE_ACCOUNT NS_WEIR "engineAccount"

typedef enum {
#define WORD(name, prov, opm, common) name,
#include "engine/provenance/words.def"
#undef WORD
  WORD_COUNT
} Word;

/* A word's IRIs. `common` is in neither vocabulary, and is always written. Any may be NULL. */
enum { SPELLING_PROV, SPELLING_OPM, SPELLING_COMMON, SPELLING_COUNT };
const char *word_spelling(Word word, int spelling);

/* Set the members down to `data`, leave the rest zero, and end with scribe_free. */
typedef struct {
  Dict *dict;         /* every term that is written is one of its own */
  const char *prefix; /* of the IRIs that the engine mints */
  WeirVocabulary vocabulary;
  void (*write)(void *data, const Quad *quad);
  void *data;

  Term account; /* the graph that is written; 0 until first use, for the engine's */
  Term words[WORD_COUNT][SPELLING_COUNT];
  Term last_instant; /* described already */
  Buffer text;
} Scribe;

void scribe_free(Scribe *scribe);

/* The prefix, `kind`, a hyphen and the number; then, unless it is 0, another and `part`. */
Term scribe_mint(Scribe *scribe, const char *kind, uint64_t number, size_t part);

/* The start, and then the name with all but unreserved characters percent-encoded. */
Term scribe_named(Scribe *scribe, const char *start, const char *name);

/* A word that has a common spelling, as a term. */
Term scribe_word(Scribe *scribe, Word word);
Term scribe_account(Scribe *scribe);

void say(Scribe *scribe, Term subject, Word predicate, Term object);
void say_type(Scribe *scribe, Term subject, Word type);
void say_text(Scribe *scribe, Term subject, Word predicate, const char *text);

/* OPM's times are instants. WEIR_NO_TIME says nothing. */
void say_time(Scribe *scribe, Term subject, Word predicate, WeirTime time);

/* The plain edge, and the same again as a node with a role. `relation` is W_USED or W_GENERATED_BY.
 */
void say_with_role(Scribe *scribe, Term effect, Word relation, Term cause, Word role);

#endif
