/* From a statement's algebra to its part of the network. */
#ifndef WEIR_RETE_COMPILE_H
#define WEIR_RETE_COMPILE_H

#include "rete/outlet.h"
#include "rete/window.h"

typedef VEC(Birth) Births;

typedef struct {
  bool retains_events;     /* so GRAPH patterns find an event in the store */
  const Births *inherited; /* of the statements that this one replaces; may be NULL */
  Births *births;          /* receives its own */
  Arena *arena;            /* for the arrays of the result */
  const Birth *given;      /* one for each block, in place of the present; may be NULL */
} CompileOptions;

/* What the statement's STREAM blocks make of it. */
typedef struct {
  bool is_per_event; /* it has a block with no window */
  bool is_stepped, has_window;
} Streaming;

/* A stepped window that was planned for a block. The plan may have done without it in the end. */
typedef struct {
  size_t block;
  Digest digest;
} SteppedWindow;

typedef struct {
  Outlet *outlet;
  Streaming streaming;
  bool has_services;
  WeirMode mode;
  const Var *vars; /* of the outlet's columns */
  size_t visible;  /* how many of them a query shows. The rest are sort keys */
  RowOrder order;
  /* What is left for the reader to do, after sorting. */
  bool distinct;
  uint64_t skip, limit;

  Births births; /* of its blocks, in the order of statement_each_source */
  VEC(SteppedWindow) stepped;
} Compiled;

/* The network is at rest, and the statement outlives the outlet. On failure nothing is left. */
WeirStatus rete_compile(Network *network, const Statement *statement, const CompileOptions *options,
                        Compiled *out, WeirError *error);

/* Frees what does not lie in the arena or the network. */
void compiled_free(Compiled *compiled);

/* Whether some part of it may take no step. It may be NULL. */
bool path_has_empty_step(const Path *path);
/* Whether a repetition that may take no step is joined to a triple pattern that binds one of its
 * ends. It then does not depend on which other nodes the graph has. */
bool path_is_anchored(const Statement *statement, const Op *path);

/* Calls `visit` for each STREAM block, and for each FROM STREAM with a NULL pattern. */
typedef void (*SourceVisit)(void *data, const StreamSource *source, const Op *pattern);
void statement_each_source(const Statement *statement, SourceVisit visit, void *data);

#endif
