/* A page of a query's result, for people: with labels in place of IRIs, and with units.
 *
 * A column whose name is `unit`, or ends in `_unit` or `Unit`, is not shown: it holds the units of
 * the column before it. A unit that the whole result shares goes in the heading, so every page has
 * the same headings. Everything here gives plain text, which each writer escapes. */
#ifndef WEIR_SERVER_SHEET_H
#define WEIR_SERVER_SHEET_H

#include "server/reading.h"

typedef struct {
  const char *name;
  size_t at;      /* in a row of the result */
  bool has_units; /* they differ from row to row */
  Buffer heading;
} SheetColumn;

typedef struct {
  Reading *reading;
  size_t first, count; /* the page's rows in the whole result */
  size_t limit;        /* rows a page; 0 if there is one page */
  const char *title, *language;
  VEC(SheetColumn) columns;
  VEC(Term) label_properties; /* best first */
} Sheet;

/* Reads `limit` and `page`, and adds the headers that lead to other pages. `limit` applies if the
 * request gives none. The sheet is to be freed either way. */
bool sheet_open(Sheet *sheet, Reading *reading, size_t limit);
void sheet_free(Sheet *sheet);

/* Reads `title`, `lang`, `label` and `unit`, and makes the columns. */
bool sheet_make_columns(Sheet *sheet);

/* `row` counts from the start of the page. */
const Term *sheet_row(const Sheet *sheet, size_t row);

/* Appends a term's label, or else its own text. */
void sheet_add_label(const Sheet *sheet, Term term, Buffer *out);

/* Appends a value and, if the heading does not have it, its unit. */
void sheet_add_cell(const Sheet *sheet, const Term *row, const SheetColumn *column, Buffer *out);

/* The page before (-1) or after (1) as a relative URL. False if there is none. */
bool sheet_add_neighbour(const Sheet *sheet, int direction, Buffer *out);

/* Each writes the reading's answer. */
bool sheet_write_html(const Sheet *sheet);
bool sheet_write_wiki(const Sheet *sheet);
bool sheet_write_spreadsheet(const Sheet *sheet);
bool sheet_write_chart(const Sheet *sheet);

#endif
