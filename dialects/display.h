/* How a statement is to be shown to people. PASN-QL's show() leaves it in comments before the
 * statement, so that it lasts through `weir translate`:
 *
 *   # @show data csv
 *   # @label ?Temperature_C "Temperature (C)"
 *   # @page 2 25 */
#ifndef WEIR_DIALECTS_DISPLAY_H
#define WEIR_DIALECTS_DISPLAY_H

#include "base/buffer.h"
#include "sparql/algebra.h"

typedef enum {
  DISPLAY_ANY, /* the reader chooses */
  DISPLAY_CSV,
  DISPLAY_HTML,
  DISPLAY_TEXT, /* this and the rest are a provenance graph's */
  DISPLAY_PNG,
  DISPLAY_SVG,
  DISPLAY_DOT,
  DISPLAY_FORMATS
} DisplayFormat;

extern const char *const display_format_names[DISPLAY_FORMATS];

typedef struct {
  char *column, *text;
} DisplayLabel;

/* It owns its strings. All zero is that of a statement with no such comments. */
typedef struct {
  bool is_show;
  bool is_graph; /* the rows are a provenance graph's: definition, operator and input */
  DisplayFormat format;
  size_t page, page_size; /* 0 unless the reader is to turn the pages */
  VEC(DisplayLabel) labels;
} Display;

enum { DISPLAY_GRAPH_WIDTH = 3 };

Display display_of(const Statement *statement);
void display_free(Display *display);

/* The column's label, or else its name. */
const char *display_label(const Display *display, const char *column);

/* A provenance graph's rows: as a line for each definition, and for Graphviz. */
void display_graph_text(Buffer *out, const Term *rows, size_t count);
void display_graph_dot(Buffer *out, const Term *rows, size_t count);

#endif
