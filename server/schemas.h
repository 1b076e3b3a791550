/* The attributes of streams, for texts in the small languages that do not name them. They are those
 * of each stream's first events since the server started. For the tick thread. */
#ifndef WEIR_SERVER_SCHEMAS_H
#define WEIR_SERVER_SCHEMAS_H

#include "server/programs.h"

/* Before the command's events are applied. Returns whether they are the first of their stream to
 * show an attribute. */
bool schemas_note_events(State *state, const Command *command, const WeirBatch *batch);
void schemas_free(State *state);

typedef struct {
  const State *state;
  Command *command;
} SchemaQuestion;

/* Has the context ask the catalogue and the streams. Their answers become fields of the command.
 * `question` is borrowed until the translation is done. */
void schemas_answer(SchemaQuestion *question, LanguageContext *context);

#endif
