/* Makes events of rows of values: SOSA observations, or what a mapping constructs.
 *
 * An event is begun, given its rows and ended with no batch taken in between, so a value is simply
 * a term of emitter_terms. */
#ifndef WEIR_CONNECT_TABLES_EMITTER_H
#define WEIR_CONNECT_TABLES_EMITTER_H

#include "connect/tables/cells.h"
#include "connect/tables/headings.h"
#include "connect/tables/options.h"
#include "rdf/batch.h"

typedef struct {
  char *name, *unit; /* the unit may be NULL */
  Role role;
  Term value;               /* in the row at hand; 0 if it is missing */
  Term property, unit_term; /* in the batch at hand; 0 until they are needed */
} Column;

typedef VEC(Column) Columns;

typedef enum {
  WARNED_MARKS = 1,
  WARNED_SHORT_YEAR = 2,
  WARNED_TIMELESS = 4,
  WARNED_SPREADSHEET = 8,
  WARNED_WAIT = 16,
  WARNED_DIGITS = 32,
  WARNED_CLOCK = 64,
  WARNED_DAY = 128,
  WARNED_ZONE = 256
} Warned;

enum {
  WORD_TYPE,
  WORD_OBSERVATION,
  WORD_SENSOR,
  WORD_PROPERTY,
  WORD_RESULT,
  WORD_TIME,
  WORD_UNIT,
  WORD_POSITION,
  WORD_COUNT
};

typedef struct {
  const TableOptions *options;
  const WeirReaderOptions *reading;
  WeirBatch *batch;
  Columns columns;
  Dict *column_names; /* as literals, each with 1 + its index in `imported` */
  struct Mapping *mapping;
  char *sensor; /* what the input calls it */
  Term words[WORD_COUNT], sensor_term;
  BatchItem event;
  Term time;
  uint64_t nodes;
  unsigned warned;
  size_t errors_in_a_row;
  bool has_given_up;        /* the rest of the input is to be passed over */
  unsigned first_row_line;  /* 0 unless rows have been found that each take a line */
  const Spelling *spelling; /* as far as their reader knows it */
  Buffer scratch;
} Emitter;

/* Both options are borrowed for the emitter's life. */
void emitter_init(Emitter *emitter, const WeirReaderOptions *reading, const TableOptions *options);
void emitter_free(Emitter *emitter);
WeirBatch *emitter_take(Emitter *emitter);

static inline Dict *emitter_terms(const Emitter *emitter) {
  return emitter->batch->terms;
}

/* A name that is taken gets a number after it. Adding moves the columns. */
Column *emitter_add_column(Emitter *emitter, Span name, Span unit);
Column *emitter_find_column(const Emitter *emitter, Span name);
void emitter_clear_columns(Emitter *emitter);
void emitter_name_sensor(Emitter *emitter, Span name);

/* Whether the user has said that it stands for no value. `number` is NULL if it is none. */
bool emitter_is_missing(const Emitter *emitter, Span text, const Numeral *number);

/* Whether an instrument's mark for "no measurement" is to be left out. Says so once. */
bool emitter_drops_mark(Emitter *emitter, unsigned line, Span mark);

void emitter_begin(Emitter *emitter, unsigned line, WeirTime time);
void emitter_add_row(Emitter *emitter); /* of the columns' values */
void emitter_end(Emitter *emitter);     /* an event with a time is kept even if it is empty */

/* An error in the place of an event. It returns false. */
PRINTF_LIKE(3, 4) bool emitter_refuse(Emitter *emitter, unsigned line, const char *format, ...);

/* `once` is 0, or the kind of a warning that an input draws but once. */
PRINTF_LIKE(4, 5)
void emitter_warn(Emitter *emitter, Warned once, unsigned line, const char *format, ...);

#endif
