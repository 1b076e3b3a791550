/* Parsing in tests. Texts get the prefixes ':' (urn:x:), xsd: and f: in a line of their own. */
#ifndef WEIR_TESTS_SCRIPTS_H
#define WEIR_TESTS_SCRIPTS_H

#include "sparql/parser.h"
#include "tests/unit/harness.h"

/* The script as text: a line for each statement and warning, or else "LINE:COLUMN: message", with
 * lines counted from the given text's first. It is borrowed until the next call. Of `source` the
 * parameters and the name are used; `options` needs no dictionary. */
const char *script_summary(const char *text, WeirSource source, ParseOptions options);

static inline const char *parsed(const char *text) {
  return script_summary(text, (WeirSource){0}, (ParseOptions){0});
}

#define ASSERT_HOLDS(actual, part) assert_holds(actual, part, __FILE__, __LINE__)
void assert_holds(const char *actual, const char *part, const char *file, unsigned line);

#endif
