/* Writing the results of SELECT and ASK, a row at a time. Everything is appended to a buffer,
 * which the caller may empty between calls. */
#ifndef WEIR_SPARQL_RESULTS_H
#define WEIR_SPARQL_RESULTS_H

#include "base/buffer.h"
#include "sparql/algebra.h"

typedef enum {
  RESULTS_JSON,
  RESULTS_XML,
  RESULTS_CSV,
  RESULTS_TSV,
  RESULTS_TABLE,
  RESULTS_SPREADSHEET /* CSV with a byte order mark, in which no text can pass for a formula */
} ResultFormat;

/* "json", "xml", "csv", "tsv", "table" or "spreadsheet"; false for any other name. */
bool result_format_by_name(const char *name, ResultFormat *out);

typedef struct ResultWriter ResultWriter;

/* Appends the head. The names are borrowed until the end. `script` lends a table its prefixes, and
 * may be NULL. */
ResultWriter *results_begin(Buffer *out, ResultFormat format, const char *const *columns,
                            size_t width, const Script *script);

/* `row` has one term for each column, 0 if unbound. A table holds back its first rows, as text, to
 * size its columns. False if a character that XML cannot hold was written as U+FFFD. */
bool results_row(ResultWriter *writer, const Term *row);

/* Appends what is held back and the foot, and frees the writer. */
void results_end(ResultWriter *writer);

/* Frees the writer with no foot, so that a cut result does not pass for a whole one. */
void results_abandon(ResultWriter *writer);

/* The whole result of an ASK. */
void results_boolean(Buffer *out, ResultFormat format, bool value);

/* Single fields, for other layouts. Each appends nothing for an unbound term. */
void results_csv_text(Buffer *out, const char *text, size_t length);
void results_csv_term(Buffer *out, Term term);
void results_spreadsheet_text(Buffer *out, const char *text, size_t length);
void results_spreadsheet_term(Buffer *out, Term term);
void results_tsv_term(Buffer *out, Term term);

/* A term for people: on one line, with nothing that a terminal would obey. */
void results_table_term(Buffer *out, Term term, const Script *script);

/* The columns that such text takes on a terminal. */
size_t results_text_width(const char *text, size_t length);

#endif
