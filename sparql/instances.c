#include "sparql/instances.h"

#include "base/buffer.h"

static const char *numbered(Script *script, const char *name, size_t number) {
  size_t stem = strlen(script->set_name);
  if (strncmp(name, script->set_name, stem) != 0 || name[stem] != '.')
    stem = strlen(name);
  Buffer text = {0};
  buffer_printf(&text, "%.*s-%zu%s", (int)stem, name, number, name + stem);
  const char *kept = arena_text(&script->arena, text.bytes, text.length);
  buffer_free(&text);
  return kept;
}

WeirStatus instances_number(Script **scripts, size_t count, WeirError *error) {
  /* From the last, so that those before it still have the set's own name. */
  for (size_t i = count; i--;) {
    Script *script = scripts[i];
    size_t number = 1;
    for (size_t j = 0; script->set_name && j < i; j++) {
      if (scripts[j]->instance == script->instance)
        return script_error(script, 0, error, WEIR_BAD_INPUT,
                            "the rule set '%s' is given twice with the same values",
                            script->set_name);
      number += scripts[j]->set_name && strcmp(scripts[j]->set_name, script->set_name) == 0;
    }
    if (number == 1)
      continue;
    VEC_EACH (statement, script->statements)
      (*statement)->name = numbered(script, (*statement)->name, number);
    script->set_name = numbered(script, script->set_name, number);
  }
  return WEIR_OK;
}
