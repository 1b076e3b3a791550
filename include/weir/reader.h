/* Turns the bytes of a stream into batches of events.
 *
 * A reader shares nothing with an engine or with another reader, so each may run on a thread of
 * its own. Any split of the input into chunks gives the same events. */
#ifndef WEIR_READER_H
#define WEIR_READER_H

#include <stdbool.h>
#include <stddef.h>

#include "weir/status.h"

typedef enum {
  WEIR_SYNTAX_GUESS, /* for input: TriG, or N-Quads if a statement has a fourth term */
  WEIR_TURTLE,
  WEIR_TRIG,
  WEIR_NTRIPLES,
  WEIR_NQUADS,
  WEIR_RDFXML,
  WEIR_RDFA
} WeirSyntax;

typedef struct WeirReader WeirReader;
typedef struct WeirBatch WeirBatch;

/* All zero is a valid choice. The strings are copied. */
typedef struct {
  WeirSyntax syntax;
  const char *name;          /* of the input, for errors */
  const char *base;          /* for relative IRIs; with NULL they stay as written */
  const char *time_property; /* an IRI that gives an event's time, ahead of the usual ones */
  int zone_minutes;          /* offset from UTC of times that name no zone */
  uint64_t scope;            /* inputs with different scopes share no blank node */
} WeirReaderOptions;

WeirReader *weir_reader_new(const WeirReaderOptions *options);
void weir_reader_free(WeirReader *reader);

/* Bad input never stops a reader: it becomes an item of a batch, in its place among the events. */
void weir_reader_push(WeirReader *reader, const char *bytes, size_t length);

/* True while a finished graph waits to see whether its time follows it. */
bool weir_reader_is_waiting(const WeirReader *reader);

/* The input has paused: the graph that waits goes ahead as it is. */
void weir_reader_pause(WeirReader *reader);

/* Ends the document or message. More may be pushed: it is a new message, with the same prefixes
 * and blank nodes of its own. */
void weir_reader_end(WeirReader *reader);

/* The items finished since the last call, owned by the caller; NULL if there are none. */
WeirBatch *weir_reader_take(WeirReader *reader);

void weir_batch_free(WeirBatch *batch);
size_t weir_batch_count(const WeirBatch *batch);

/* NULL if the item is an event, else why one was skipped. Borrowed from the batch. */
const WeirError *weir_batch_error(const WeirBatch *batch, size_t item);

/* WEIR_NO_TIME if the item states none. */
WeirTime weir_batch_time(const WeirBatch *batch, size_t item);

#endif
