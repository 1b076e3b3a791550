/* A store of its own, on which the one-shot evaluator runs updates and queries. */
#ifndef WEIR_TESTS_RANDOM_ORACLE_H
#define WEIR_TESTS_RANDOM_ORACLE_H

#include "base/buffer.h"
#include "sparql/eval.h"

/* Results as text: each row is a line of "?name=term" cells, each with a tab after it. */
typedef VEC(char *) Lines;

/* A query with more rows is dropped, as it would take all the time of a run. */
enum { LINES_MAX = 2000 };

void lines_add(Lines *lines, const char *const *columns, const Term *row, size_t width);
void lines_free(Lines *lines);

typedef struct {
  Dict *dict;
  Store *store;
} Oracle;

Oracle oracle_new(void);
void oracle_free(Oracle *oracle);
WeirStatus oracle_update(const Oracle *oracle, const Buffer *text, WeirError *error);

/* Adds the rows of a SELECT, or the one empty row of an ASK that holds. WEIR_LIMIT if they are too
 * many. */
WeirStatus oracle_query(const Oracle *oracle, const Buffer *text, Lines *rows, WeirError *error);

#endif
