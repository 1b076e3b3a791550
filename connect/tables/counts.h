/* Numbers that stand for times. */
#ifndef WEIR_CONNECT_TABLES_COUNTS_H
#define WEIR_CONNECT_TABLES_COUNTS_H

#include "connect/tables/stamps.h"

typedef enum {
  COUNT_NONE,
  COUNT_UNIX,
  COUNT_SPREADSHEET,
  COUNT_DIGITS,     /* 20260131, with hours and minutes or seconds after it if it likes */
  COUNT_DIGITS_HOUR /* 2026013123, which as Unix seconds would lie in 2030 to 2036 */
} TimeCount;

typedef struct {
  DateOrder order; /* as the user gave it, which allows 310126 and 31012026 */
  bool is_unix;    /* ten digits are seconds, whatever they look like */
} CountChoices;

/* `zone` is for all but Unix times. */
TimeCount count_time(Span text, CountChoices choices, int zone, WeirTime *out);

#endif
