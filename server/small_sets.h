/* Sets and subscriptions in the small languages, and what they share. For the tick thread.
 *
 * A component's rules, and those that feed one operator from another, run as sets of their own:
 * parts. A part is registered before the first text that has it, and removed after the last. Each
 * of these steps is a command, so a log replays them without any of this. */
#ifndef WEIR_SERVER_SMALL_SETS_H
#define WEIR_SERVER_SMALL_SETS_H

#include "server/programs.h"

/* Whether the command is to be applied by small_apply. */
bool small_concerns(const State *state, const Command *command);
void small_apply(State *state, Command *command, Outcome *outcome);

/* Translates again the texts that wait to learn the attributes of these events' stream. */
void small_renew_waiting(State *state, const Command *events);

/* Adds the texts of the named sets that the command's own may name. They are borrowed. */
void small_list_texts(const State *state, const Command *command, KnownTexts *texts);

#endif
