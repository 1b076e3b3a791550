/* Streams that a run prints: those of --show, and the outputs of rule sets that nothing reads.
 * Each is printed by one more rule, which CONSTRUCTs the stream's events. */
#ifndef WEIR_CLI_SHOW_H
#define WEIR_CLI_SHOW_H

#include "base/arena.h"
#include "cli/setup.h"

/* What the added sources borrow. */
typedef struct {
  Arena arena;
} Shows;

/* Appends those rules to the sources. Complains and returns false if a stream has a bad name. */
bool shows_add(Shows *shows, const Setup *setup, Sources *sources);
void shows_free(Shows *shows);

#endif
