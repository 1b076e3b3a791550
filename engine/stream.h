/* Streams, and how statements use them. */
#ifndef WEIR_ENGINE_STREAM_H
#define WEIR_ENGINE_STREAM_H

#include "engine/state.h"

enum { STREAMS_MAX = 100000 }; /* once rules name them by a variable */

/* Made on first use. */
WeirStream *stream_of(WeirEngine *engine, Term iri);
void stream_free(WeirStream *stream);
void stream_set_clock(WeirStream *stream, WeirClock *clock);

/* Whether anything looks at all of its events, or at least at their names. */
bool stream_needs_whole_events(const WeirStream *stream);
bool stream_needs_names(const WeirStream *stream);

/* Counts a statement among the readers and emitters of its streams (+1), or no longer (-1). */
void streams_count_uses(WeirEngine *engine, const Statement *statement, int change);

/* Sets the rank of each stream and outlet, from how the rules that are not muted connect them. */
void streams_rank(WeirEngine *engine);

#endif
