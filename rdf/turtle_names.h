/* What the names in a document stand for: its base, its prefixes and its blank nodes. */
#ifndef WEIR_RDF_TURTLE_NAMES_H
#define WEIR_RDF_TURTLE_NAMES_H

#include "base/buffer.h"
#include "base/table.h"
#include "rdf/dict.h"

enum { PREFIX_COUNT_MAX = 100000, NAMESPACE_LENGTH_MAX = 8192, RECENT_PREFIXES = 64 };

typedef struct {
  char *iri;
  size_t length;
} Namespace;

typedef struct {
  Dict *dict; /* where terms are made; borrowed */
  char *base; /* may be NULL */
  Dict *prefix_names;
  Table namespaces; /* from a term of `prefix_names` to a Namespace */
  struct {
    uint64_t name; /* of up to seven bytes, packed */
    Namespace space;
  } recent[RECENT_PREFIXES];
  uint64_t scope, message, anonymous_count;
  char blank_scope[48]; /* what the labels of this message start with */
  size_t blank_scope_length;
  Buffer scratch;
} Names;

void names_init(Names *names, Dict *dict, const char *base, uint64_t scope);
void names_free(Names *names);
void names_set_base(Names *names, const char *iri);

/* False if there are too many. */
bool names_set_prefix(Names *names, const char *name, size_t length, const char *iri);

/* Blank node labels start afresh. */
void names_next_message(Names *names);

/* Takes on the other's prefixes, and its place among blank nodes. */
void names_adopt(Names *names, const Names *from);
uint64_t names_fingerprint(const Names *names);

Term names_iri(Names *names, const char *reference, size_t length);

/* 0 if the prefix is not declared. Eight bytes must be readable at `prefix`. */
Term names_expand(Names *names, const char *prefix, size_t prefix_length, const char *local,
                  size_t local_length);
Term names_blank(Names *names, const char *label, size_t length);
Term names_anonymous(Names *names);

#endif
