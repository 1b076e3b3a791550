/* How a table of separated values is laid out, as its first lines show. */
#ifndef WEIR_CONNECT_TABLES_LAYOUT_H
#define WEIR_CONNECT_TABLES_LAYOUT_H

#include "connect/tables/cells.h"

enum { SAMPLE_LINES = 300, SAMPLE_BYTES = 1 << 20 };
#define NO_LINE SIZE_MAX

typedef enum {
  KIND_UNKNOWN, /* of a cell: missing */
  KIND_NUMBER,
  KIND_DATE_TIME,
  KIND_DATE,
  KIND_CLOCK,
  KIND_TEXT,
  KIND_COUNT
} Kind;

/* Lines are given by their index in the queue. */
typedef struct {
  Separator separator;
  size_t sampled;      /* the number of lines that it rests on */
  size_t station;      /* TOA5's first line, or NO_LINE */
  size_t names, units; /* or NO_LINE */
  size_t body;         /* where the rows start */
  bool has_data;       /* a row has a number or a time */
  VEC(Kind) kinds;     /* for each column, what most of its cells are */
} Layout;

/* Whether the queue holds as many lines as a layout ever rests on. */
bool layout_sample_is_full(const Lines *lines);

/* The layout is all zero, or an earlier one. `row` is room to work in. */
void layout_find(Layout *layout, const Lines *lines, Row *row);
void layout_free(Layout *layout);

/* Splits a line of names, which may be written as a comment. */
void layout_split_heading(const Layout *layout, Span line, Row *row);

/* Blank, a comment or a code fence. */
bool line_is_aside(Span line);
bool line_starts_toa5(Span line);

#endif
