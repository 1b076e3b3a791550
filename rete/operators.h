/* The operators that take no chain. Each function returns a node of the network, new or shared,
 * and copies what it is given. */
#ifndef WEIR_RETE_OPERATORS_H
#define WEIR_RETE_OPERATORS_H

#include "rete/network.h"

/* Some columns of a node. */
typedef struct {
  Node *node;
  Columns columns;
} Source;

/* Constant rows. With no column and one row, the one empty solution. */
Node *values_new(Network *network, const Term *terms, size_t row_count, size_t width);

/* The sources have the same number of columns. */
Node *union_new(const Source *sources, size_t count);

/* A recursive view must hear of every lost derivation, as the ones that remain may be circular.
 * With `echoes`, a row that loses one and stays is retracted and asserted again. */
Node *distinct_new(Source source, bool echoes);

/* The rows whose term in `column` meets the criteria. All that are taken from one column of one
 * node share a selector, so a row costs only as much as those that want it. */
Node *case_new(Node *input, uint32_t column, Criteria criteria);

/* Emits the keys and then the aggregates. An aggregate's `argument` is a column of `keys.node`;
 * its `result` is not read. COUNT(DISTINCT *) counts the distinct values of `solution`. A group
 * exists while it has a row, or while `domain` has its key, unless that has no node. */
Node *group_new(Source keys, const Aggregate *aggregates, size_t count, Columns solution,
                Source domain);

/* A SortKey's `var` is a column of the rows that are ordered. */
typedef struct {
  const SortKey *keys;
  size_t key_count, width;
} RowOrder;

/* By each key's value, then by the keys as terms, then by every column. */
int row_order_compare(const RowOrder *order, const Term *a, const Term *b);

/* Rows `skip` to `skip + limit` of each partition. The first `partition` columns are its key. */
Node *slice_new(Source source, size_t partition, const SortKey *keys, size_t key_count,
                uint64_t skip, uint64_t limit);

/* Both sources start with the same context columns. Then an edge has its two ends, and a seed its
 * node. Emits (context, seed, node) once for each node that a path of one or more edges reaches,
 * or, if `reflexive`, of any number. */
Node *closure_new(Source edges, Source seeds, bool reflexive, bool echoes);

/* Adds the STAMP_WIDTH columns of a stamp to each copy of each row, and keeps them while the row
 * lasts. Never shared. A `salt` of 0 makes stamps with a time alone. */
typedef struct {
  size_t offset;   /* of the expression, in its script */
  const Var *vars; /* of the source's columns */
} StampPlace;

Node *stamp_new(Source source, uint64_t salt, StampPlace place);
const StampPlace *stamp_place(const Node *node);

/* From a row and the number of its copy, to the stamp. */
const Table *stamp_table(const Node *node);

/* Gives an entry of that table another stamp, in the next pass. It is not logged. */
void stamp_replace(Node *node, uint32_t id, const Term *stamp);

/* If the node is a stamp node, its rows all get new stamps in the next pass. */
bool node_is_stamp(const Node *node);
void stamp_renew(Node *node);

#endif
