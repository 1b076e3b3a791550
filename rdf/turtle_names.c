/* A blank node's label is "b", the scope, "m" and the message's number after the first, and then
 * either "_" and the document's label or "n" and a count. So no two of them meet by chance. */
#include "rdf/turtle_names.h"

#include "base/hash.h"
#include "rdf/iri.h"
#include "rdf/real.h"

static size_t write_number(char *out, char letter, uint64_t value) {
  out[0] = letter;
  return 1 + digits_write(value, out + 1);
}

static void set_blank_scope(Names *names) {
  size_t length = write_number(names->blank_scope, 'b', names->scope);
  if (names->message)
    length += write_number(names->blank_scope + length, 'm', names->message);
  names->blank_scope_length = length;
}

void names_init(Names *names, Dict *dict, const char *base, uint64_t scope) {
  *names = (Names){
      .dict = dict, .base = mem_string(base), .prefix_names = dict_new_private(), .scope = scope};
  table_init(&names->namespaces, 1, sizeof(Namespace));
  set_blank_scope(names);
}

void names_free(Names *names) {
  TABLE_EACH (id, &names->namespaces)
    mem_free(((Namespace *)table_payload(&names->namespaces, id))->iri);
  table_free(&names->namespaces);
  dict_free(names->prefix_names);
  buffer_free(&names->scratch);
  mem_free(names->base);
}

void names_set_base(Names *names, const char *iri) {
  mem_free(names->base);
  names->base = mem_string(iri);
}

bool names_set_prefix(Names *names, const char *name, size_t length, const char *iri) {
  Term probe = dict_find_iri(names->prefix_names, name, length);
  if (!probe && names->namespaces.count == PREFIX_COUNT_MAX)
    return false;
  Term key = dict_iri(names->prefix_names, name, length);
  bool is_new = false;
  uint32_t id = table_insert(&names->namespaces, &key, &is_new);
  Namespace *space = table_payload(&names->namespaces, id);
  if (!is_new && strcmp(space->iri, iri) == 0)
    return true;
  mem_free(space->iri);
  *space = (Namespace){mem_string(iri), strlen(iri)};
  if (!is_new)
    memset(names->recent, 0, sizeof names->recent);
  return true;
}

void names_next_message(Names *names) {
  names->message++;
  names->anonymous_count = 0;
  set_blank_scope(names);
}

Term names_iri(Names *names, const char *reference, size_t length) {
  if (!names->base || iri_is_absolute(reference, length))
    return dict_iri(names->dict, reference, length);
  names->scratch.length = 0;
  iri_resolve(&names->scratch, names->base, reference, length);
  return dict_iri(names->dict, names->scratch.bytes, names->scratch.length);
}

static Namespace find_namespace(Names *names, const char *prefix, size_t length) {
  Term key = dict_find_iri(names->prefix_names, prefix, length);
  if (!key)
    return (Namespace){0};
  return *(Namespace *)table_payload(&names->namespaces, table_find(&names->namespaces, &key));
}

static Namespace recall_namespace(Names *names, const char *prefix, size_t length) {
  static const unsigned char ones[16] = {255, 255, 255, 255, 255, 255, 255, 255};
  uint64_t name = 0, mask = 0;
  if (length >= sizeof name)
    return find_namespace(names, prefix, length);
  memcpy(&name, prefix, sizeof name);
  memcpy(&mask, ones + sizeof mask - length, sizeof mask);
  name &= mask;
  size_t slot = (name * UINT64_C(0x9e3779b97f4a7c15) >> 56) % RECENT_PREFIXES;
  if (UNLIKELY(names->recent[slot].name != name || !names->recent[slot].space.iri)) {
    names->recent[slot].name = name;
    names->recent[slot].space = find_namespace(names, prefix, length);
  }
  return names->recent[slot].space;
}

Term names_expand(Names *names, const char *prefix, size_t prefix_length, const char *local,
                  size_t local_length) {
  Namespace space = recall_namespace(names, prefix, prefix_length);
  if (!space.iri)
    return 0;
  names->scratch.length = 0;
  char *iri = buffer_reserve(&names->scratch, space.length + local_length);
  memcpy(iri, space.iri, space.length);
  memcpy(iri + space.length, local, local_length);
  return dict_iri(names->dict, iri, space.length + local_length);
}

Term names_blank(Names *names, const char *label, size_t length) {
  names->scratch.length = 0;
  buffer_add(&names->scratch, names->blank_scope, names->blank_scope_length);
  buffer_add_char(&names->scratch, '_');
  buffer_add(&names->scratch, label, length);
  return dict_blank(names->dict, names->scratch.bytes, names->scratch.length);
}

Term names_anonymous(Names *names) {
  char label[sizeof names->blank_scope + 24];
  size_t length = names->blank_scope_length;
  memcpy(label, names->blank_scope, sizeof names->blank_scope);
  length += write_number(label + length, 'n', ++names->anonymous_count);
  return dict_blank(names->dict, label, length);
}

void names_adopt(Names *names, const Names *from) {
  TABLE_EACH (id, &from->namespaces) {
    const TermEntry *name = term_entry(*table_key(&from->namespaces, id));
    names_set_prefix(names, name->text, name->length,
                     ((const Namespace *)table_payload(&from->namespaces, id))->iri);
  }
  names->message = from->message;
  names->anonymous_count = from->anonymous_count;
  set_blank_scope(names);
}

uint64_t names_fingerprint(const Names *names) {
  uint64_t prefixes = 0; /* a sum, because their order does not matter */
  TABLE_EACH (id, &names->namespaces) {
    const Namespace *space = table_payload(&names->namespaces, id);
    prefixes += hash_bytes(space->iri, space->length,
                           term_content_hash(*table_key(&names->namespaces, id)));
  }
  const uint64_t state[] = {prefixes, names->message, names->anonymous_count,
                            names->base ? hash_bytes(names->base, strlen(names->base), 0) : 0};
  return hash_bytes(state, sizeof state, 0);
}
