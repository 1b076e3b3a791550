/* The triples of a catalogue's files, read so that an error can point at any of them.
 *
 * The first error is kept, and every getter then still returns something harmless. So a reader
 * needs no error paths: its caller looks at `error->status`. */
#ifndef WEIR_PLACEMENT_FACTS_H
#define WEIR_PLACEMENT_FACTS_H

#include "base/table.h"
#include "placement/lists.h"
#include "rdf/dict.h"
#include "rdf/vocab.h"

#define NS_PLACE NS_WEIR "placement:"

typedef struct {
  Term subject, predicate, object;
  const char *name; /* of the predicate, if that is in NS_PLACE; else "" */
  size_t file, ordinal;
  size_t next; /* 1 + the index of the subject's next fact, or 0 */
  bool is_used;
} Fact;

typedef struct {
  const char *path;
  Buffer text;
} FactFile;

typedef struct {
  Dict *dict;
  WeirError *error;
  VEC(FactFile) files;
  VEC(Fact) all;
  Table subjects;
} Facts;

Facts facts_new(Dict *dict, WeirError *error);
void facts_free(Facts *facts);
void facts_read(Facts *facts, const char *path);

PRINTF_LIKE(3, 4) void facts_fail(Facts *facts, const Fact *at, const char *format, ...);

/* The subject's next fact with this property, from the first if `after` is NULL. It is used. */
Fact *facts_next(Facts *facts, Term subject, const char *name, const Fact *after);

#define FACTS_EACH(each, facts, subject, name)                                                     \
  for (const Fact *each = facts_next(facts, subject, name, NULL); (each);                          \
       (each) = facts_next(facts, subject, name, each))

/* These fail if there are several. The second also fails, at `owner`, if there is none. */
const Fact *facts_one(Facts *facts, Term subject, const char *name);
const Fact *facts_required(Facts *facts, Term subject, const char *name, const Fact *owner);

/* Whether it says that its subject has this class of NS_PLACE. If so it is used. */
bool fact_declares(Fact *fact, const char *class);

/* Each takes NULL for a fact that is absent. */
double object_number(Facts *facts, const Fact *fact, double least, double absent);
const char *object_text(Facts *facts, const Fact *fact);
Term object_iri(Facts *facts, const Fact *fact);

/* The index of its object among names of NS_PLACE, which end with NULL; 0 after an error. */
size_t object_choice(Facts *facts, const Fact *fact, const char *const *names);

/* Fails at the first term of NS_PLACE that nothing has used. */
void facts_check_used(Facts *facts, const char *const *properties, const char *const *classes);

#endif
