#include "dialects/schemas.h"

#include <string.h>

#include "base/table.h"
#include "rdf/batch.h"

/* More than a tuple can hold, so that the translation notices and says so. */
enum { SCHEMA_ATTRIBUTES_MAX = 128, IRI_BYTES_MAX = 512 };

void schema_add(Schema *schema, const char *attribute) {
  VEC_EACH (each, schema->attributes)
    if (strcmp(*each, attribute) == 0)
      return;
  if (schema->attributes.count < SCHEMA_ATTRIBUTES_MAX && strlen(attribute) <= IRI_BYTES_MAX)
    VEC_PUSH(schema->attributes, mem_string(attribute));
}

static bool is_in(const char *iri, const char *space) {
  return strncmp(iri, space, strlen(space)) == 0;
}

/* The other words of an observation are its frame. */
static bool is_attribute(const char *iri) {
  return is_in(iri, NS_COLUMN) || strcmp(iri, NS_WEIR "position") == 0 ||
         strcmp(iri, NS_SOSA "madeBySensor") == 0 ||
         !(is_in(iri, NS_WEIR) || is_in(iri, NS_SOSA) || is_in(iri, NS_RDF));
}

void schema_learn(Schema *schema, const WeirBatch *batch) {
  Term observed =
      dict_find_iri(batch->terms, NS_SOSA "observedProperty", strlen(NS_SOSA "observedProperty"));
  Table met;
  table_init(&met, 1, 0);
  VEC_EACH (item, batch->items) {
    for (uint32_t i = 0; !item->error && i < item->count; i++) {
      const Triple *triple = &batch->triples.items[item->first + i];
      Term term = triple->p == observed ? triple->o : triple->p;
      bool is_new = false;
      table_insert(&met, &term, &is_new);
      const char *iri = is_new && term_kind(term) == WEIR_IRI ? term_entry(term)->text : NULL;
      if (iri && (term == triple->p ? is_attribute(iri) : is_in(iri, NS_COLUMN)))
        schema_add(schema, iri);
    }
  }
  schema->events += batch->items.count - batch->errors.count;
  table_free(&met);
}

void schema_free(Schema *schema) {
  VEC_EACH (each, schema->attributes)
    mem_free(*each);
  VEC_FREE(schema->attributes);
}

const char *iri_last_name(const char *iri) {
  const char *name = iri + strlen(iri);
  while (name > iri && !strchr("/#:", name[-1]))
    name--;
  return name;
}
