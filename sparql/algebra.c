#include "sparql/algebra.h"

#include "base/error.h"

Script *script_share(const Script *script) {
  Script *shared = (Script *)script;
  shared->sharers++;
  return shared;
}

void script_free(Script *script) {
  if (!script || script->sharers--)
    return;
  VEC_FREE(script->statements);
  VEC_FREE(script->prefixes);
  VEC_FREE(script->notes);
  VEC_FREE(script->outputs);
  VEC_FREE(script->settings);
  VEC_FREE(script->constants);
  arena_free(&script->arena);
  mem_free(script);
}

WeirStatus script_error(const Script *script, size_t offset, WeirError *error, WeirStatus status,
                        const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  error_vset(error, status, format, arguments);
  va_end(arguments);
  error_locate(error, script->file, script->text, script->length, offset);
  return status;
}

bool statement_only_reads(const Statement *statement) {
  if (statement->kind == STATEMENT_RULE)
    return !statement->inserts.is_present && !statement->deletes.is_present;
  return statement->kind == STATEMENT_SELECT || statement->kind == STATEMENT_ASK ||
         statement->kind == STATEMENT_DESCRIBE;
}

bool template_names_graphs(const Template *template) {
  for (size_t i = 0; i < template->count; i++)
    if (atom_is_present(template->quads[i].graph))
      return true;
  return false;
}
