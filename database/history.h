/* The archived events that a statement reads. */
#ifndef WEIR_DATABASE_HISTORY_H
#define WEIR_DATABASE_HISTORY_H

#include "database/events.h"
#include "sparql/algebra.h"

bool statement_reads_streams(const Statement *statement);

/* Adds the streams that it reads. Refuses one that is not archived, unless `emitters` is not NULL
 * and a rule of it emits that stream. */
WeirStatus history_add_streams(EventScan *scan, Database *reader, const Statement *statement,
                               const Script *emitters, WeirError *error);

/* All zero but `now` reads everything. */
typedef struct {
  WeirTime now;     /* at which a [RANGE] ends */
  uint64_t after;   /* the number of the last event of the page before */
  uint64_t events;  /* in a page */
  size_t bytes_max; /* past which it ends with WEIR_LIMIT */
  bool (*should_stop)(void *data);
  void *data;
  /* The part of an event that may be read, borrowed until the next call, or NULL. May be NULL. */
  const Event *(*see)(void *viewer, const Event *event);
  void *viewer;
} HistoryOptions;

/* The contents of a one-shot query's windows. */
typedef struct History History;

/* NULL on failure. The terms are made in `dict`. */
History *history_load(Database *reader, const Statement *statement, Dict *dict,
                      const HistoryOptions *options, WeirError *error);
void history_free(History *history);

/* As EvalOptions' `window`. */
const Event *history_window(const History *history, const StreamSource *source, size_t *count);

/* The `after` of the next page, or 0 if there is none. */
uint64_t history_next_page(const History *history);

#endif
