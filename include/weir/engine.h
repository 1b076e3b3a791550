/* The engine: a store, standing statements, and the streams and clocks that drive them.
 *
 * One thread at a time may use an engine and what it hands out. It never reads the wall clock,
 * prints or exits. Sinks are called from inside the call that caused the output, and must not
 * call the engine. */
#ifndef WEIR_ENGINE_H
#define WEIR_ENGINE_H

#include <stdbool.h>
#include <stddef.h>

#include "weir/reader.h"
#include "weir/status.h"
#include "weir/term.h"

typedef struct WeirEngine WeirEngine;
typedef struct WeirProgram WeirProgram;     /* statements that were registered together */
typedef struct WeirStatement WeirStatement; /* a standing query, rule or view */
typedef struct WeirStream WeirStream;       /* lives as long as its engine */
typedef struct WeirClock WeirClock;         /* lives as long as its engine */

typedef enum {
  WEIR_MODE_DEFAULT, /* follows from the statement's windows; never in a report */
  WEIR_PER_EVENT,
  WEIR_RSTREAM,
  WEIR_ISTREAM,
  WEIR_DSTREAM,
  WEIR_CHANGES
} WeirMode;

/* Rows lie one after another, each `width` terms. All of it is borrowed until the sink returns. */
typedef struct {
  const WeirStatement *statement;
  const char *name;
  WeirMode mode;
  bool is_graph; /* CONSTRUCT output: subject, predicate, object, graph (unbound by default) */
  size_t width;
  const char *const *columns;
  const WeirTerm *added, *removed;
  size_t added_count, removed_count;
  WeirTime time;        /* WEIR_NO_TIME before the first event */
  WeirTime open, close; /* WEIR_NO_TIME unless a stepped window closed */
  /* With lineage, the entity of each added row and then of each removed one; else NULL. Its IRI is
   * the prefix followed by the number in decimal. 0 stands for none. */
  const uint64_t *entities;
  const char *entity_prefix;
} WeirReport;

typedef enum {
  WEIR_NOTICE_WARNING, /* legal, and almost surely a mistake */
  WEIR_NOTICE_LATE,    /* an event was older than its clock */
  WEIR_NOTICE_FAILURE, /* an input was refused or rolled back; the engine goes on */
  WEIR_NOTICE_TRACE    /* one line of the trace, in the message */
} WeirNoticeKind;

/* In which provenance is written. */
typedef enum { WEIR_PROV_AND_OPM, WEIR_PROV, WEIR_OPM } WeirVocabulary;

/* All zero is a valid choice. */
typedef struct {
  bool retain_events; /* add each event to the store's graph of its name */
  bool instans;       /* read statements in the INSTANS dialect */
  bool trace;
  bool lineage;          /* for every statement, and not only those marked "# @lineage" */
  uint64_t lineage_kept; /* records; 0 for the default */
  WeirVocabulary vocabulary;
  uint64_t seed;                         /* of RAND, BNODE and UUID */
  const struct WeirFunctions *functions; /* added by the caller; borrowed; may be NULL */
  void (*on_report)(void *data, const WeirReport *report);
  void (*on_notice)(void *data, WeirNoticeKind kind, const WeirError *notice);
  void *data;
} WeirEngineOptions;

WeirEngine *weir_engine_new(const WeirEngineOptions *options);
void weir_engine_free(WeirEngine *engine);

/* Adds a file of RDF, plain or gzipped, to the store, in one tick. Its default graph goes to the
 * graph named by the IRI `graph`, unless that is NULL. A bad file adds nothing. */
WeirStatus weir_engine_load(WeirEngine *engine, const char *path, const char *graph,
                            WeirError *error);

/* A rule set's parameter. The value is read as one RDF term, never as statement text. */
typedef struct {
  const char *name, *value;
} WeirParameter;

typedef struct {
  const char *file; /* for errors */
  const char *name; /* of statements that have none; NULL takes it from `file` */
  const char *base; /* may be NULL */
  const char *text;
  size_t length;
  WeirMode mode; /* overrides the mode of each query in the text */
  const WeirParameter *parameters;
  size_t parameter_count;
  unsigned copy; /* from 2 on, its statements are named NAME-2 and so on, to tell instances apart */
} WeirSource;

/* Registers the statements of all the sources in one tick, in place of `replaced` unless that is
 * NULL. On failure nothing has changed. The engine owns *out; `out` may be NULL. */
WeirStatus weir_engine_register(WeirEngine *engine, const WeirSource *sources, size_t count,
                                WeirProgram *replaced, WeirProgram **out, WeirError *error);
void weir_engine_unregister(WeirEngine *engine, WeirProgram *program);

/* Runs a SPARQL Update request as one tick. On failure nothing has changed. */
WeirStatus weir_engine_update(WeirEngine *engine, const WeirSource *request, WeirError *error);

size_t weir_program_count(const WeirProgram *program);
WeirStatement *weir_program_statement(const WeirProgram *program, size_t index);

typedef struct {
  const char *name;
  WeirMode mode;
  bool has_reports; /* a query, or a rule with a CONSTRUCT */
  bool is_graph;
  bool writes; /* changes the store or emits events */
  size_t width;
  const char *const *columns;
  uint64_t reports, added, removed; /* published so far */
  uint64_t firings, passed_over;    /* matches of a rule */
} WeirStatementInfo;

void weir_statement_info(const WeirStatement *statement, WeirStatementInfo *out);

/* Hands the current result to `sink` as one report, even if it is empty. */
void weir_statement_result(WeirStatement *statement,
                           void (*sink)(void *data, const WeirReport *report), void *data);

typedef struct {
  bool live;             /* moved by weir_clock_advance alone, not by events */
  WeirDuration lateness; /* events are held this long, and taken in time order */
  WeirDuration grace;    /* live clocks: stepped windows close this long after their end */
} WeirClockOptions;

WeirClock *weir_clock_new(WeirEngine *engine, const WeirClockOptions *options);
WeirTime weir_clock_time(const WeirClock *clock);

/* The earliest time at which weir_clock_advance would have work to do, or WEIR_NEVER. */
WeirTime weir_clock_next_due(const WeirClock *clock);

/* Takes the held events, expiries and closes that are due up to and including `time`. A live
 * clock is given the wall clock, and runs its lateness behind that. */
void weir_clock_advance(WeirClock *clock, WeirTime time);

/* The end of input: takes the held events, and closes stepped windows while they hold any. */
void weir_clock_finish(WeirClock *clock);

/* Empties the clock's windows and forgets its time, so that a recording can be played again. */
void weir_clock_reset(WeirClock *clock);

/* The stream with this IRI, made on first use. */
WeirStream *weir_engine_stream(WeirEngine *engine, const char *iri);
size_t weir_engine_stream_count(const WeirEngine *engine);
WeirStream *weir_engine_stream_at(const WeirEngine *engine, size_t index);

typedef struct {
  const char *iri;
  WeirClock *clock; /* NULL until its first event */
  bool is_read;     /* a statement names it in a STREAM block */
  bool is_emitted;  /* a rule, or the engine, feeds it */
  uint64_t events, late, timeless;
} WeirStreamInfo;

void weir_stream_info(const WeirStream *stream, WeirStreamInfo *out);

/* Runs the events first..first+count of the batch, each as one transaction. The stream's first
 * event puts it on `clock`. Items that are errors, and events that are refused or rolled back, go
 * to on_notice as failures; the first such status is returned. A batch serves one engine only, and
 * must be freed before that engine, on its thread. */
WeirStatus weir_stream_feed(WeirStream *stream, WeirClock *clock, WeirBatch *batch, size_t first,
                            size_t count);

typedef struct {
  uint64_t events, triples, emitted, late, ticks, rounds, firings, passed_over, rolled_back;
  uint64_t reports;
  size_t quads, terms, nodes, shared_nodes, window_rows;
} WeirStats;

void weir_engine_stats(const WeirEngine *engine, WeirStats *out);

/* Describes the network, or the part that serves `only`. The text goes to `write` in pieces. */
typedef enum { WEIR_EXPLAIN_TEXT, WEIR_EXPLAIN_DOT, WEIR_EXPLAIN_JSON } WeirExplainFormat;
void weir_engine_explain(const WeirEngine *engine, const WeirProgram *only,
                         WeirExplainFormat format,
                         void (*write)(void *data, const char *text, size_t length), void *data);

#endif
