/* XPath's regular expressions, rewritten as PCRE2's. */
#ifndef WEIR_SPARQL_REGEX_SYNTAX_H
#define WEIR_SPARQL_REGEX_SYNTAX_H

#include <stdbool.h>

#include "base/buffer.h"

/* Appends the pattern for PCRE2 in UTF mode. `drops_spaces` is the x flag and `dot_is_all` the s
 * flag. False if it is malformed, though most faults are left for PCRE2 to find. */
bool regex_translate(Buffer *out, const char *pattern, size_t length, bool drops_spaces,
                     bool dot_is_all);

#endif
