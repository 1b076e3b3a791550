/* The one-shot evaluator. It reads a store and changes nothing, and retains no term. */
#ifndef WEIR_SPARQL_EVAL_H
#define WEIR_SPARQL_EVAL_H

#include "rdf/event.h"
#include "rdf/load.h"
#include "sparql/algebra.h"
#include "sparql/service.h"
#include "store/store.h"

typedef struct {
  const Store *store;
  Dict *dict; /* the store's, or an overlay of it */
  WeirTime now;
  uint64_t seed;

  /* Polled now and then; true ends the evaluation with WEIR_STOPPED. May be NULL. */
  bool (*should_stop)(void *data);
  size_t memory_limit; /* bytes of rows held at once, past which it ends with WEIR_LIMIT; 0: none */

  /* The events in a window, borrowed until the evaluation ends. For a stream variable, those of
   * every stream. With no such function, a statement that names a stream is refused. So are
   * TRIPLES and PARTITION windows, which are not sets of events. */
  const Event *(*window)(void *data, const StreamSource *source, size_t *count);
  const Event *tick_event; /* seen by GRAPH ?variable beside the stored graphs; may be NULL */
  void *data;

  /* With none, SERVICE is refused, and SERVICE SILENT gives the one empty solution. */
  const ServiceClient *services;
} EvalOptions;

/* Gives at once the refusal that evaluating the statement would start with, if any. */
WeirStatus eval_check(const Statement *statement, const EvalOptions *options, WeirError *error);

/* `row` is indexed by variable, and borrowed. A status other than WEIR_OK stops the evaluation,
 * which returns it and leaves the error as it is. */
typedef WeirStatus (*SolutionSink)(void *data, const Term *row);

/* The solutions of the statement's `where`, over its dataset, in order if it has one. */
WeirStatus eval_solutions(const Statement *statement, const EvalOptions *options, SolutionSink sink,
                          void *data, WeirError *error);

/* Whether there is a solution. */
WeirStatus eval_ask(const Statement *statement, const EvalOptions *options, bool *answer,
                    WeirError *error);

/* The solutions of `pattern`, which is the inside of one of the statement's STREAM blocks, when
 * the window holds just `event`. Reads no store. */
WeirStatus eval_in_event(const Statement *statement, const Op *pattern, const Event *event,
                         const EvalOptions *options, SolutionSink sink, void *data);

/* The same, planned once for many events. It allocates nothing for a small event. */
typedef struct Evaluation Evaluation;
Evaluation *evaluation_new(const Statement *statement, const Op *pattern, Dict *dict);
WeirStatus evaluation_in_event(Evaluation *evaluation, const Event *event,
                               const EvalOptions *options, SolutionSink sink, void *data);
void evaluation_free(Evaluation *evaluation);

/* 0 if the event has none. */
Term event_fact_value(const EventFact *fact, const Event *event, Dict *dict);

bool dataset_has_named(const Dataset *dataset, Term graph);

/* One of a statement's templates, and where its quads go. */
typedef struct {
  const Template *template;
  QuadSink sink;
  void *data;
} Filling;

/* Fills each template from each solution, and hands over each of its quads once. New blank nodes
 * follow from the seed, so give another for each evaluation whose output is kept. */
WeirStatus eval_templates(const Statement *statement, const EvalOptions *options,
                          const Filling *fillings, size_t count, WeirError *error);

/* The graph of a CONSTRUCT or DESCRIBE, each quad once. */
WeirStatus eval_graph(const Statement *statement, const EvalOptions *options, QuadSink sink,
                      void *data, WeirError *error);

#endif
