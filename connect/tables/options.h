/* What a user may say about tables and traces. All zero is a valid choice. All of it is borrowed.
 */
#ifndef WEIR_CONNECT_TABLES_OPTIONS_H
#define WEIR_CONNECT_TABLES_OPTIONS_H

#include "base/vec.h"
#include "weir/engine.h"

typedef enum { DATES_UNKNOWN, DATES_DMY, DATES_MDY, DATES_YMD } DateOrder;

/* How a file spells what has more than one reading. */
typedef struct {
  DateOrder dates;
  char decimal; /* '.', ',' or 0 for unknown */
} Spelling;

typedef struct {
  Spelling spelling;
  const char *sensor;         /* a name or an IRI, ahead of what the file says */
  const char *default_sensor; /* if nothing names one; NULL takes the input's name */
  const char *time_column;
  const char *vocabulary; /* what the IRIs of properties start with */
  VEC(const char *) missing, text_columns;
  bool keeps_marks;   /* an instrument's marks for "no measurement" are values */
  WeirSource mapping; /* none if its text is NULL */

  unsigned old_lines; /* so many lines at the start only show the layout, and give nothing */
  const char *path;   /* of a file that may be read ahead in, or NULL */
  bool is_expected;   /* the input is said not to be RDF */
  void (*on_warning)(void *data, const WeirError *warning); /* may be NULL */
  void *data;
} TableOptions;

const char *date_order_name(DateOrder order);

/* These return NULL, or why the value is refused. They fit an option's taker. */
const char *date_order_take(void *order, const char *value);
const char *decimal_take(void *decimal, const char *value);

#endif
