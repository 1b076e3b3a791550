/* Which statements run together, and how their work is divided. It needs no broker. */
#ifndef WEIR_CLUSTER_PLAN_H
#define WEIR_CLUSTER_PLAN_H

#include "base/buffer.h"
#include "cluster/keys.h"

typedef enum {
  SPLIT_KEPT,     /* it stays with the coordinator */
  SPLIT_NONE,     /* one partition */
  SPLIT_BY_EVENT, /* any one partition may take an event */
  SPLIT_BY_KEY
} SplitKind;

typedef struct {
  WeirStatement *statement;
  Uses uses;
  SplitKind split;
  Key key;
  /* If it is not divided: the statement to blame, and the end of a sentence about that one. */
  const WeirStatement *culprit;
  const char *reason;
} Member;

/* Statements whose partitions share engines, and so events. */
typedef struct {
  SplitKind split;
  VEC(Member *) members; /* in order of registration */
  KeyRoutes routes;
  Terms streams; /* that it is sent; 0 is all */
  QuadClasses reads;
  bool writes, copies_events;
} Part;

typedef struct {
  VEC(Member) members;
  VEC(Part) parts;
  bool may_fail;           /* an input may be rolled back */
  const Member *keeps_all; /* what no worker can run, if that keeps the others too; else NULL */
} ClusterPlan;

/* With `is_open`, as in a server, the store may be changed and statements may come and go. Rules
 * and what depends on them are then kept. Without it, the program is the engine's only one. */
ClusterPlan cluster_plan(const WeirProgram *program, bool is_open);
void cluster_plan_free(ClusterPlan *plan);

/* Appends one sentence, with no stop: where the statement runs, and why. */
void member_describe(const Member *member, Buffer *out);

/* Appends a heading, and a line for each statement. */
void cluster_explain(const WeirProgram *program, Buffer *out);

#endif
