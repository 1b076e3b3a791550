/* Windows as nodes. What a window holds follows from its own block alone, and no filter or
 * projection is moved into it. So statements share it, and a replacement keeps it. */
#ifndef WEIR_RETE_PLAN_WINDOW_H
#define WEIR_RETE_PLAN_WINDOW_H

#include "rete/plan/planner.h"
#include "rete/window.h"

/* A window of the block, with its gate if it counts events, and no way of matching yet. */
WindowNode *plan_bare_window(Planner *planner, const Block *block);

/* Adds the node. `pattern`, which may be NULL, says which events can give it a row. */
Node *plan_add_window(Planner *planner, WindowNode *window, const Block *block, const Op *pattern);

/* The solutions of `pattern` in each event of the block's window. Binds the event's stream and
 * serial number too, unless their variables are VAR_NONE. */
Plan plan_window(Planner *planner, const Block *block, const Op *pattern, Var stream, Var serial);

#endif
