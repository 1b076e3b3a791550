/* The limits under which a database's log was written. An input that one of them refused must be
 * refused again when the log is replayed, and no other input.
 *
 * Limits hold for the whole process, so no other thread may work during a recovery. */
#ifndef WEIR_SERVER_STORED_LIMITS_H
#define WEIR_SERVER_STORED_LIMITS_H

#include "server/sections.h"

extern const Section limits_section;

/* Puts the stored limits in force. */
void limits_recall(const Stored *stored);

/* Lifts the limits on statements, as all that a checkpoint holds was accepted once. */
void limits_lift(void);

/* Whether rows that were made under the stored limits could not be taken back under the present. */
bool limits_need_new_engine(const Stored *stored);

/* Whether the stored limits differ from those in force. */
bool limits_have_changed(const Stored *stored);

#endif
