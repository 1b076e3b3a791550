/* What is legal, and almost surely a mistake. */
#ifndef WEIR_ENGINE_WARNINGS_H
#define WEIR_ENGINE_WARNINGS_H

#include "engine/state.h"

/* Sends the program's warnings, and those of its scripts, to the engine's notices. */
void program_warn(const WeirProgram *program);

#endif
