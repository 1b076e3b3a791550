/* A statement's STREAM blocks: what they make of it, and when each of its windows started. */
#ifndef WEIR_RETE_PLAN_BLOCKS_H
#define WEIR_RETE_PLAN_BLOCKS_H

#include "rete/plan/planner.h"

/* Fills in the planner's `blocks`, `tick_block` and `streaming`. */
void planner_find_blocks(Planner *planner);

#endif
