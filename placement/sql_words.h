#ifndef WEIR_PLACEMENT_SQL_WORDS_H
#define WEIR_PLACEMENT_SQL_WORDS_H

#include <stdbool.h>

/* Whether standard SQL or a stream dialect reserves the name, in any case. */
bool sql_is_reserved(const char *name);

#endif
