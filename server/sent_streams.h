/* The streams that outputs send. In a database their topics last, as a named statement's do. */
#ifndef WEIR_SERVER_SENT_STREAMS_H
#define WEIR_SERVER_SENT_STREAMS_H

#include "server/sections.h"

/* Absent from a checkpoint if there are none. Their notes are in the section of topics. */
extern const Section sent_streams_section;

/* Makes them those that the options name. Returns whether that is a change, which is not logged. */
bool sent_streams_adopt(State *state, const ServerOptions *options);

#endif
