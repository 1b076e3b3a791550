/* What is said of a stream in RDF, for any route that describes one. */
#ifndef WEIR_SERVER_STREAMS_H
#define WEIR_SERVER_STREAMS_H

#include "server/reading.h"

/* For a reading's `gather`: adds to its facts. */
void stream_state_facts(Reading *reading, const State *state, const WeirStream *stream);

#endif
