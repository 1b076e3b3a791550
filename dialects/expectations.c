#include "dialects/expectations.h"

#include <stdio.h>

#include "base/suggest.h"
#include "dialects/schemas.h"
#include "rdf/batch.h"

/* With the same name, it is the base that is wrong. */
static void add_suggestion(Expectation *expectation, const Schema *schema) {
  const char *name = iri_last_name(expectation->iris[0]), *best = NULL;
  Suggestion suggestion = suggestion_start(name, strlen(name));
  VEC_EACH (iri, schema->attributes) {
    suggestion_consider(&suggestion, iri_last_name(*iri));
    best = suggestion.best == iri_last_name(*iri) ? *iri : best;
  }
  char *message = expectation->warning.message, *advice = strrchr(message, ';');
  if (!best || !advice)
    return;
  size_t room = sizeof expectation->warning.message - (size_t)(advice - message);
  if (strcmp(suggestion.best, name) == 0)
    (void)snprintf(advice, room, "; it has <%s>, so check --base", best);
  else
    (void)snprintf(advice, room, "; did you mean '%s'?", suggestion.best);
}

bool expectations_note(Expectations *expected, const char *stream, const WeirBatch *batch) {
  Schema schema = {0};
  bool is_unmet = false;
  VEC_EACH (each, expected->attributes) {
    bool is_due = !each->is_seen && strcmp(each->stream, stream) == 0;
    for (size_t i = 0; is_due && i < COUNT_OF(each->iris) && each->iris[i]; i++)
      if (dict_find_iri(batch->terms, each->iris[i], strlen(each->iris[i])))
        each->is_seen = true;
    if (is_due && !each->is_fed && !each->is_seen) {
      if (!schema.events)
        schema_learn(&schema, batch);
      add_suggestion(each, &schema);
    }
    each->is_fed |= is_due;
    is_unmet |= !each->is_seen;
  }
  schema_free(&schema);
  return is_unmet;
}

void expectations_free(Expectations *expected) {
  VEC_FREE(expected->attributes);
  arena_free(&expected->arena);
}
