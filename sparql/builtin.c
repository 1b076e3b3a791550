#include "sparql/builtin.h"

#include "rdf/chars.h"
#include "sparql/value.h"

static const Builtin *const tables[] = {logic_builtins,  arithmetic_builtins, term_builtins,
                                        string_builtins, digest_builtins,     regex_builtins,
                                        time_builtins,   math_builtins,       cast_builtins};

static bool is_iri(const char *name) {
  return strchr(name, ':') != NULL;
}

static int fold(char letter) {
  return char_is_letter((unsigned char)letter) ? letter | 0x20 : letter;
}

static bool is_named(const Builtin *builtin, const char *name, size_t length, bool by_iri) {
  for (size_t i = 0; i < length; i++) {
    char own = builtin->name[i];
    if (!own || (by_iri ? own != name[i] : fold(own) != fold(name[i])))
      return false;
  }
  return !builtin->name[length] && is_iri(builtin->name) == by_iri;
}

static const Builtin *find(const char *name, size_t length, bool by_iri) {
  for (size_t i = 0; i < COUNT_OF(tables); i++)
    for (const Builtin *builtin = tables[i]; builtin->name; builtin++)
      if (is_named(builtin, name, length, by_iri))
        return builtin;
  return NULL;
}

const Builtin *builtin_by_keyword(const char *name, size_t length) {
  return find(name, length, false);
}

const Builtin *builtin_by_iri(const WeirFunctions *added, const char *iri, size_t length) {
  for (size_t i = 0; functions_at(added, i); i++)
    if (is_named(functions_at(added, i), iri, length, true))
      return functions_at(added, i);
  return find(iri, length, true);
}

const Builtin *builtin_at(const WeirFunctions *added, size_t index) {
  for (size_t i = 0; i < COUNT_OF(tables); i++)
    for (const Builtin *builtin = tables[i]; builtin->name; builtin++)
      if (index-- == 0)
        return builtin;
  return functions_at(added, index);
}

static void run_unknown(const Call *call, Value *result) {
  (void)call;
  value_set_term(result, 0);
}

const Builtin *builtin_unknown(void) {
  static const Builtin unknown = {"unknown", 0, ARGUMENTS_UNLIMITED, 0, CALL_OTHER, run_unknown, 0};
  return &unknown;
}
