/* AQL, the global query language of the paper on DSAM. */
#ifndef WEIR_DIALECTS_AQL_H
#define WEIR_DIALECTS_AQL_H

#include "dialects/draft.h"

/* `scope` names the text. */
void aql_translate(Draft *draft, const char *scope);

/* Whether an operator and its bracket come next. It takes words to find out. */
bool aql_sees_operator(Scanner *scanner);

#endif
