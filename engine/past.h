/* Registering statements from a past time. */
#ifndef WEIR_ENGINE_PAST_H
#define WEIR_ENGINE_PAST_H

#include "engine/embed.h"

/* Gives the next archived event, in the order in which they came, with its terms in the engine's
 * dictionary and borrowed until the next call. False at the end. */
typedef bool (*PastSource)(void *data, Event *event, bool *is_from_close);

/* As engine_register_scripts, but the statements first run alone over the events, against the
 * present store, and then go on with the windows that this leaves. What they report meanwhile goes
 * to the options' sink, from statements that are freed before this returns. What they changed in
 * the store is one change to all others, who do not see the events that they emitted.
 *
 * It takes two parsings of the one text. The engine keeps events: see engine_keep_events. */
WeirStatus engine_register_from_past(WeirEngine *engine, Script *scripts[2],
                                     const RegisterOptions *options, WeirProgram *replaced,
                                     PastSource source, void *data, WeirProgram **out,
                                     WeirError *error);

#endif
