/* SPARQL Update, run once. */
#ifndef WEIR_SPARQL_UPDATE_H
#define WEIR_SPARQL_UPDATE_H

#include "sparql/eval.h"

/* Changes go through the caller, which can tell others of them and undo them. Each must be
 * visible in the evaluator's store when the call returns. */
typedef struct {
  void (*insert)(void *data, const Quad *quad);
  void (*remove)(void *data, const Quad *quad);
  /* Reads the document for a LOAD into `sink`. With NULL, LOAD is refused. */
  WeirStatus (*fetch)(void *data, const char *iri, QuadSink sink, void *sink_data,
                      WeirError *error);
  void *data;
} UpdateTarget;

/* Refuses a statement that is not an operation of SPARQL Update, as update_run does. */
WeirStatus update_check(const Statement *statement, WeirError *error);

/* Runs one operation. If it fails it has changed nothing. */
WeirStatus update_run(const Statement *statement, const EvalOptions *options,
                      const UpdateTarget *target, WeirError *error);

#endif
