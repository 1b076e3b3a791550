/* A statement as one partition runs it. */
#ifndef WEIR_CLUSTER_REWRITE_H
#define WEIR_CLUSTER_REWRITE_H

#include "sparql/algebra.h"

typedef struct {
  Var key;
  bool is_partial;
  WeirMode mode;
} Rewrite;

/* Keeps the solutions whose key is the partition's. A query then shows its sort keys too, and
 * leaves its OFFSET to the coordinator. The statement is changed in place, in its script's arena.
 *
 * With partial aggregates, a row has the group's keys, its number of solutions, and two columns for
 * each aggregate. The first is the aggregate over those solutions. The second is a value that all
 * of them have and that could not be folded in exactly: it then stands in place of the first. */
void statement_rewrite(Statement *statement, Rewrite rewrite, unsigned partition, unsigned count);

/* Whether no value of it can be folded in, so that it has only the second column. */
bool aggregate_needs_values(const Aggregate *aggregate);

#endif
