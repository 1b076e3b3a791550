#include "cli/spelling.h"

#include "rdf/iri.h"

void *spelling_find(const Script *script, const char *name,
                    void *(*find)(const void *data, const char *iri), const void *data) {
  Buffer iri = {0};
  iri_resolve(&iri, script->base, name, strlen(name));
  void *found = find(data, buffer_string(&iri));
  VEC_EACH (prefix, script->prefixes) {
    size_t length = strlen(prefix->name);
    if (!found && strncmp(name, prefix->name, length) == 0 && name[length] == ':') {
      iri.length = 0;
      buffer_printf(&iri, "%s%s", prefix->iri, name + length + 1);
      found = find(data, buffer_string(&iri));
    }
  }
  buffer_free(&iri);
  return found;
}
