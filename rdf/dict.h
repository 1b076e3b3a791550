/* Dictionaries give each term that is not inline one entry.
 *
 * A shared dictionary counts references. Interning adds none: a term stays valid, referenced or
 * not, until the next dict_sweep, which its owner calls when no temporary row is left. Whatever
 * keeps a term across a sweep retains it.
 *
 * A private dictionary (a batch's, or an overlay) frees its entries all at once. Its terms are
 * never retained or released. */
#ifndef WEIR_RDF_DICT_H
#define WEIR_RDF_DICT_H

#include "rdf/term.h"
#include "weir/status.h"

typedef struct Dict Dict;

Dict *dict_new(void);
Dict *dict_new_private(void);

/* A private dictionary that gives `shared`'s id for every term that it holds, for a query on
 * another thread. Make and free it on `shared`'s thread; use it on any one. */
Dict *dict_new_overlay(Dict *shared);
void dict_free(Dict *dict);

/* Spares a private dictionary the growing on its way to about `count` entries. */
void dict_reserve(Dict *dict, size_t count);

/* The text is copied. Lengths are at most TERM_LENGTH_MAX. */
Term dict_iri(Dict *dict, const char *iri, size_t length);
Term dict_iri_string(Dict *dict, const char *iri);
/* A relative IRI resolved against `base`. Any other term, or any if `base` is NULL, as it is. */
Term dict_resolve(Dict *dict, Term term, const char *base);
Term dict_blank(Dict *dict, const char *label, size_t length);

/* For a datatype from TYPE_STRING on. The text need not be valid for it. */
Term dict_literal(Dict *dict, const char *text, size_t length, Datatype datatype);
Term dict_typed_literal(Dict *dict, const char *text, size_t length, const char *datatype,
                        size_t datatype_length);

/* Tags differing in case are one tag, kept in BCP 47's usual case: en-GB, zh-Hant. */
Term dict_language_literal(Dict *dict, const char *text, size_t length, const char *tag,
                           size_t tag_length);
Term dict_integer(Dict *dict, int64_t value);
Term dict_date_time(Dict *dict, WeirTime time);       /* in UTC */
Term dict_seconds(Dict *dict, WeirDuration duration); /* such as PT90.5S; it is not negative */

/* A blank node that no document can name; equal arguments give the same one. */
Term dict_fresh_blank(Dict *dict, uint64_t high, uint64_t low);

/* The same term in `dict`, given one of any dictionary. */
Term dict_import(Dict *dict, Term foreign);
void dict_import_triples(Dict *dict, Triple *triples, size_t count); /* in place */

/* Whether its index has outgrown the cache, so that dict_prefetch is worth its cost. */
bool dict_is_large(const Dict *dict);

/* Starts to fetch the memory that dict_import will need for a term with this entry. */
void dict_prefetch(const Dict *dict, const TermEntry *foreign);

/* As dict_import, but 0 if `dict` does not hold it. */
Term dict_find(Dict *dict, Term foreign);
Term dict_find_iri(Dict *dict, const char *iri, size_t length);

void dict_list_unreferenced(Dict *dict, TermEntry *entry);

static inline void term_retain(Term term) {
  if (term_has_entry(term))
    term_entry(term)->references++;
}

static inline void term_release(Dict *dict, Term term) {
  if (term_has_entry(term) && --term_entry(term)->references == 0 && !term_entry(term)->is_listed)
    dict_list_unreferenced(dict, term_entry(term));
}

static inline void terms_retain(const Term *terms, size_t count) {
  for (size_t i = 0; i < count; i++)
    term_retain(terms[i]);
}

static inline void terms_release(Dict *dict, const Term *terms, size_t count) {
  for (size_t i = 0; i < count; i++)
    term_release(dict, terms[i]);
}

/* Frees the entries that nothing references. Costs the number made or released since the last. */
void dict_sweep(Dict *dict);
/* Sweeps, and gives back the room that was kept for further entries. */
void dict_shrink(Dict *dict);
size_t dict_count(const Dict *dict);
size_t dict_bytes(const Dict *dict); /* of entries and index, now in use */

#endif
