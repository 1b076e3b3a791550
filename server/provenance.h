/* What the rest of the server needs of /provenance. */
#ifndef WEIR_SERVER_PROVENANCE_H
#define WEIR_SERVER_PROVENANCE_H

#include "server/reading.h"

/* PROV-AQ's Link headers, for any response. */
void provenance_add_links(Request *request);

/* Unless the query names its dataset, its default graph becomes the union of all accounts. */
void provenance_merge_accounts(const Store *store, Script *script);

bool apply_account(State *state, const Command *command, Outcome *outcome);

/* Records that the command's agent publishes on the stream. */
void provenance_note_publisher(State *state, const Command *command, const WeirStream *stream);

#endif
