/* A named query's current result, a page at a time, for programs or for people. */
#ifndef WEIR_SERVER_RESULTS_H
#define WEIR_SERVER_RESULTS_H

#include "server/reading.h"

/* The reading's subject is the query's name. */
extern const ReadingKind results_reading;

#endif
