/* C-SPARQL, RSP-QL and CQELS-QL 2.0 as text in weir's own syntax. */
#ifndef WEIR_DIALECTS_TRANSLATE_H
#define WEIR_DIALECTS_TRANSLATE_H

#include "base/buffer.h"
#include "weir/engine.h"

typedef void (*WarningSink)(void *data, const WeirError *warning);

/* Appends statements that give the same results as the source's. What is native already stays as
 * it was written, comments and layout included, so a translation translates to itself. On failure
 * nothing is appended. `warn` may be NULL. With `instans`, both texts are read in that dialect. */
WeirStatus translate_script(const WeirSource *source, bool instans, Buffer *out, WarningSink warn,
                            void *data, WeirError *error);

#endif
