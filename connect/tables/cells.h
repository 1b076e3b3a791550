/* The cells of a row, and the numbers in them. */
#ifndef WEIR_CONNECT_TABLES_CELLS_H
#define WEIR_CONNECT_TABLES_CELLS_H

#include "connect/tables/lines.h"
#include "rdf/dict.h"

enum { COLUMNS_MAX = 20000, NUMERAL_BYTES_MAX = 128 };

typedef struct {
  Span text; /* without its quotes, or the spaces around it */
  bool is_quoted;
} Cell;

/* All zero is an empty row. The cells borrow from the text that was split, or from `unquoted`. */
typedef struct {
  VEC(Cell) cells;
  Buffer unquoted;
  bool is_well_quoted; /* each cell that starts with a quote ends with it */
} Row;

/* One or two characters, each of which ends a cell. A space stands for any run of white space. */
typedef struct {
  char first, second;
} Separator;

/* False if a quote is left open. It stops one cell past COLUMNS_MAX. */
bool row_split(Row *row, Span text, Separator separator);
void row_free(Row *row);

/* The number of cells up to the last that is not empty. */
size_t row_width(const Row *row);

/* Empty if the row is too short. */
static inline Span row_text(const Row *row, size_t index) {
  return index < row->cells.count ? row->cells.items[index].text : (Span){"", 0};
}

/* Empty, NAN, N/A, a spreadsheet's error and the like. Among numbers more words mean that. */
bool text_is_missing(Span text, bool is_among_numbers);

/* A number in XSD's spelling. */
typedef struct {
  char text[NUMERAL_BYTES_MAX];
  size_t length;
  Datatype datatype;
  char shown_decimal; /* the decimal mark that it proves its file to have, or 0 */
  bool is_ambiguous;  /* "1,234", with no decimal mark known */
} Numeral;

/* `decimal` is the file's mark, or 0. It matters only to "1,234" and "1.234". */
bool numeral_read(Span text, char decimal, Numeral *out);

static inline Term numeral_term(const Numeral *numeral, Dict *dict) {
  return dict_literal(dict, numeral->text, numeral->length, numeral->datatype);
}

double numeral_value(const Numeral *numeral);

#endif
