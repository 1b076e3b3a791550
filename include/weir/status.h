/* Statuses, errors and time: what every other header builds on. */
#ifndef WEIR_STATUS_H
#define WEIR_STATUS_H

#include <stdint.h>

typedef enum {
  WEIR_OK,
  WEIR_BAD_SYNTAX,  /* the text is not in the language */
  WEIR_BAD_INPUT,   /* well formed, but its meaning is refused */
  WEIR_UNSUPPORTED, /* legal, but weir does not run it */
  WEIR_LIMIT,       /* past a stated size, depth or count */
  WEIR_IO,          /* a file could not be read or written */
  WEIR_ROLLED_BACK, /* rules did not come to rest, so the input had no effect */
  WEIR_STOPPED,     /* a sink or a deadline asked to stop */
  WEIR_FORBIDDEN    /* the embedding program does not allow it */
} WeirStatus;

/* Holds no pointer, so it can be copied and outlives what it describes. */
typedef struct {
  WeirStatus status;
  unsigned line, column; /* from 1, in characters; 0 when unknown */
  unsigned caret;        /* byte offset of the place within `excerpt` */
  char file[256];        /* the caller's name for the input; may be empty */
  char message[400];
  char excerpt[160]; /* the part of the line around the place; may be empty */
} WeirError;

/* Microseconds since the Unix epoch, and a number of microseconds. */
typedef int64_t WeirTime;
typedef int64_t WeirDuration;

#define WEIR_NO_TIME INT64_MIN /* before every time */
#define WEIR_NEVER INT64_MAX   /* after every time */
#define WEIR_MILLISECOND INT64_C(1000)
#define WEIR_SECOND INT64_C(1000000)

#endif
