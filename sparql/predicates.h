/* Questions about the algebra that several layers ask. */
#ifndef WEIR_SPARQL_PREDICATES_H
#define WEIR_SPARQL_PREDICATES_H

#include "sparql/algebra.h"

/* Whether it is a SELECT with OFFSET or LIMIT. */
static inline bool select_is_sliced(const Op *op) {
  return op->kind == OP_SELECT && (op->skip || op->limit != NO_LIMIT);
}

/* Tests for op_any and op_any_local. */

static inline bool op_is_stream(const Op *op, void *unused) {
  (void)unused;
  return op->kind == OP_STREAM;
}

static inline bool op_is_service(const Op *op, void *unused) {
  (void)unused;
  return op->kind == OP_SERVICE;
}

/* Whether one of its rules inserts into the stream. */
static inline bool script_emits(const Script *script, Term stream) {
  VEC_EACH (statement, script->statements)
    for (size_t i = 0; i < (*statement)->inserts.count; i++)
      if ((*statement)->inserts.quads[i].stream.term == stream)
        return true;
  return false;
}

#endif
