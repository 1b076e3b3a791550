/* From a cell's text to a value or a time, in the spelling of its file.
 *
 * The first value that proves a spelling settles it. One that has two readings before then is
 * never guessed at: its row waits, and is refused if the input settles nothing. */
#ifndef WEIR_CONNECT_TABLES_VALUES_H
#define WEIR_CONNECT_TABLES_VALUES_H

#include "connect/tables/counts.h"
#include "connect/tables/emitter.h"

enum { DOUBTFUL_BYTES_MAX = 8 << 20 }; /* of the lines that wait */

typedef enum { READ_DONE, READ_REFUSED, READ_IN_DOUBT } Reading;

typedef struct {
  Emitter *emitter;
  Spelling spelling;
  bool is_unix; /* its ten-digit times are */
  unsigned line;
  enum { DOUBT_NONE, DOUBT_DATES, DOUBT_DECIMAL } doubt;
  char doubtful[NUMERAL_BYTES_MAX]; /* the text that raised it */
  size_t surveyed;                  /* lines of the queue that did not settle it */
} Values;

/* Takes what the text proves of the spelling. */
void values_survey(Values *values, Span text, bool is_time);

/* True if there is no doubt, or the lines to come settle it. `survey` gives a line's cells to
 * values_survey. A file is read ahead in, so that only the lines of a pipe pile up. */
typedef void (*Survey)(void *data, Span line);
bool values_settle(Values *values, const Lines *lines, Flow flow, Survey survey, void *data);

/* Reports the doubt, and gives the input up. */
void values_give_up(Values *values);

/* `clock` is the text of a column of times of day, or has no bytes. It reports a refusal. */
Reading values_time(Values *values, Span text, Span clock, int zone, WeirTime *out);

/* The date in `text`, at that time of day unless it is NULL. */
Reading values_time_at(Values *values, Span text, const Stamp *of_day, int zone, WeirTime *out);

/* Reports why the text gives no time, or that it is empty. */
Reading values_refuse_time(Values *values, Span text, const char *cause);

/* What kind of number it is, if it stands for a time. */
TimeCount values_count(const Values *values, Span text);

/* READ_REFUSED, which it does not report, if the text is no number. */
Reading values_number(Values *values, Span text, Numeral *out);

/* The zone of a column of times: the one in its heading, else the reader's. */
int values_zone(Values *values, Span heading);

#endif
