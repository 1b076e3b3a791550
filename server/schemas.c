#include "server/schemas.h"

#include "base/hash.h"
#include "rdf/batch.h"
#include "server/policy.h"
#include "server/small_text.h"

enum { STREAMS_MAX = 10000, EVENTS_LOOKED_AT = 100 };

static uint64_t key_of(const State *state, const char *stream) {
  return hash_bytes(stream, strlen(stream), state->schema_seed);
}

static Schema *schema_of(const State *state, const char *stream) {
  uint32_t id = table_find(&state->schemas, &(uint64_t){key_of(state, stream)});
  return id ? table_payload(&state->schemas, id) : NULL;
}

bool schemas_note_events(State *state, const Command *command, const WeirBatch *batch) {
  Schema *schema = schema_of(state, command->target);
  if (schema ? schema->events >= EVENTS_LOOKED_AT : state->schemas.count >= STREAMS_MAX)
    return false;
  if (command->acts_as && !command_may_publish(state, command, batch, &(Problem){0}))
    return false;
  uint64_t key = key_of(state, command->target);
  schema = table_payload(&state->schemas, table_insert(&state->schemas, &key, &(bool){false}));
  bool was_empty = !schema->attributes.count;
  schema_learn(schema, batch);
  return was_empty && schema->attributes.count;
}

void schemas_free(State *state) {
  TABLE_EACH (id, &state->schemas)
    schema_free(table_payload(&state->schemas, id));
  table_free(&state->schemas);
}

static const char *declared_at(void *data, const char *stream, size_t index) {
  const SchemaQuestion *question = data;
  AttributeLookup catalogue = question->state->options->catalogue;
  const char *iri = catalogue.at ? catalogue.at(catalogue.data, stream, index) : NULL;
  return small_note_attribute(question->command, SMALL_DECLARED, stream, index, iri);
}

/* What the set has now comes first, so that a restart does not change it. An agent may not be meant
 * to know of some attributes. */
static const char *seen_at(void *data, const char *stream, size_t index) {
  const SchemaQuestion *question = data;
  Command *command = question->command;
  if (index || state_restricted(question->state, command->acts_as))
    return small_attribute_at(&command->dataset, SMALL_SEEN, stream, index);
  Schema all = {0};
  const Program *present = programs_find(question->state, command->target);
  const char *iri = NULL;
  for (size_t i = 0; present && (iri = small_attribute_at(&present->uses, SMALL_SEEN, stream, i));
       i++)
    schema_add(&all, iri);
  const Schema *schema = schema_of(question->state, stream);
  for (size_t i = 0; schema && i < schema->attributes.count; i++)
    schema_add(&all, schema->attributes.items[i]);
  for (size_t i = 0; i < all.attributes.count; i++)
    small_note_attribute(command, SMALL_SEEN, stream, i, all.attributes.items[i]);
  schema_free(&all);
  return small_attribute_at(&command->dataset, SMALL_SEEN, stream, 0);
}

void schemas_answer(SchemaQuestion *question, LanguageContext *context) {
  const Command *command = question->command;
  context->declared = (AttributeLookup){declared_at, question};
  context->seen = (AttributeLookup){seen_at, question};
  context->can_wait = !command->is_from_past && !question->state->options->is_offline &&
                      !state_restricted(question->state, command->acts_as);
}
