/* PASN-QL, state components and AQL. The first byte picks the file's extension. */
#include "dialects/languages.h"

#include "tests/fuzz/target.h"

void fuzz_languages(Slice input) {
  static const char *const files[] = {"in", "in.pasn", "in.smc", "in.aql"};
  WeirSource source = {.file = files[take_choice(&input) % COUNT_OF(files)], .base = "http://e/"};
  source.text = input.text;
  source.length = input.length;
  if (language_of(&source) == LANGUAGE_SPARQL)
    return;
  Expectations expected = {0};
  LanguageContext context = {.expected = &expected};
  Buffer text = {0};
  WeirError error = {0};
  if (language_translate(&source, &context, &text, &error) == WEIR_OK)
    run_statements(
        &(WeirSource){.file = "translation", .text = buffer_string(&text), .length = text.length},
        (WeirEngineOptions){0});
  else
    REQUIRE(!text.length && error.message[0]);
  buffer_free(&text);
  VEC_FREE(context.components);
  VEC_FREE(expected.attributes);
  arena_free(&expected.arena);
}
