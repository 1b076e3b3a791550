/* The attributes that a stream's events have shown.
 *
 * An attribute is the IRI of a tuple's property, or of an observation's column. weir:position and
 * sosa:madeBySensor stand for an observation's place and sensor. */
#ifndef WEIR_DIALECTS_SCHEMAS_H
#define WEIR_DIALECTS_SCHEMAS_H

#include "base/vec.h"
#include "rdf/vocab.h"
#include "weir/reader.h"

/* Where the readers of logger files put the names of columns. */
#define NS_COLUMN NS_WEIR "property:"

/* All zero is an empty one. Its attributes are owned, and in the order in which they came. */
typedef struct {
  VEC(char *) attributes;
  uint64_t events;
} Schema;

/* Costs a probe for each triple of the batch. */
void schema_learn(Schema *schema, const WeirBatch *batch);
void schema_add(Schema *schema, const char *attribute);
void schema_free(Schema *schema);

/* What follows the last '/', '#' or ':' of a stream's or an attribute's IRI. */
const char *iri_last_name(const char *iri);

/* Whoever knows the attributes of streams. */
typedef struct {
  /* The attribute with that index; NULL past the last. The function is NULL if nobody knows. */
  const char *(*at)(void *data, const char *stream, size_t index);
  void *data;
} AttributeLookup;

#endif
