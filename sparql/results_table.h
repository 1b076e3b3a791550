/* The table behind RESULTS_TABLE. Its first rows set the widths; a later, longer cell pushes the
 * rest of its line to the right, and nothing is ever cut. */
#ifndef WEIR_SPARQL_RESULTS_TABLE_H
#define WEIR_SPARQL_RESULTS_TABLE_H

#include "sparql/results.h"

typedef struct TextTable TextTable;

TextTable *text_table_new(const char *const *columns, size_t width, const Script *script);
void text_table_row(TextTable *table, Buffer *out, const Term *row);

/* Appends the rows that are held back. */
void text_table_flush(TextTable *table, Buffer *out);
void text_table_free(TextTable *table);

#endif
