#include <stdio.h>
#include <string.h>

#include "engine/change.h"
#include "engine/embed.h"
#include "tests/unit/harness.h"

static void count_rows(void *count, const WeirReport *report) {
  *(size_t *)count += report->added_count;
}

static void update(WeirEngine *engine, const char *text) {
  WeirError error;
  WeirSource source = {.text = text, .length = strlen(text)};
  CU_ASSERT_EQUAL(weir_engine_update(engine, &source, &error), WEIR_OK);
}

/* A cross product would pass the work limit, and the query would be removed. */
TEST(join, a_computed_key_is_looked_up) {
  enum { PAIRS = 200 };
  const char *text = "SELECT * { { ?a <x:left> ?x BIND(?x + 1 AS ?key) }"
                     "           { ?b <x:right> ?y BIND(?y + 1 AS ?key) } }";
  size_t rows = 0;
  WeirEngine *engine = weir_engine_new(&(WeirEngineOptions){0});
  WeirError error;
  Script *script = NULL;
  WeirSource source = {.text = text, .length = strlen(text)};
  RegisterOptions options = {.on_report = count_rows, .data = &rows, .work_limit = PAIRS / 4};
  CU_ASSERT_EQUAL_FATAL(engine_parse(engine, &source, GRAMMAR_SCRIPT, &script, &error), WEIR_OK);
  CU_ASSERT_EQUAL(engine_register_scripts(engine, &script, 1, &options, NULL, NULL, &error),
                  WEIR_OK);

  /* The key of this row is unbound, so it joins every row of the other side. */
  update(engine, "INSERT DATA { <x:s> <x:right> 0 . <x:s> <x:left> 'no number' }");
  CU_ASSERT_EQUAL(rows, 1);
  for (int i = 1; i <= PAIRS; i++) {
    char request[80];
    (void)snprintf(request, sizeof request, "INSERT DATA { <x:s> <x:left> %d ; <x:right> %d }", i,
                   i);
    update(engine, request);
  }
  CU_ASSERT_EQUAL(rows, 1 + 2 * PAIRS);
  weir_engine_free(engine);
}
