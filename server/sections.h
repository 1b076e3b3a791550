/* A checkpoint of a state is a list of named sections. To have a part of the program saved with it,
 * define a Section and add it to the table in sections.c. What the part does for a command is done
 * again when the log is replayed, so it needs nothing in the log.
 *
 * A section that a database lacks is not restored, so one can be added without a new format. A
 * database with a section that the program lacks is refused. */
#ifndef WEIR_SERVER_SECTIONS_H
#define WEIR_SERVER_SECTIONS_H

#include "engine/record.h"
#include "server/state.h"

typedef struct {
  const char *name;
  /* On the tick thread, between commands. What is small it writes at once. For the rest it returns
   * something that will not change, such as a store's snapshot, or else NULL. */
  void *(*take)(State *state, RecordWriter *writer);
  /* Both may be NULL, and are called only with what `take` returned. `write` runs beside the ticks,
   * and goes on where `take` ended. Only one of the two may write terms. */
  void (*write)(void *taken, RecordWriter *writer);
  void (*release)(void *taken, State *state);
  /* Into a new state, in the order of the table. The reader has the engine's dictionary. */
  WeirStatus (*restore)(State *state, RecordReader *reader, WeirError *error);
} Section;

extern const Section settings_section, policy_section, programs_section, topics_section;

typedef struct Capture Capture;

Capture *capture_take(State *state);
void capture_free(Capture *capture, State *state);

/* On any thread. Hands each section to the sink in pieces; false if the sink was. */
bool capture_write(Capture *capture,
                   bool (*sink)(void *data, const char *section, const Buffer *piece), void *data);

WeirStatus sections_restore(State *state, const Stored *stored, WeirError *error);

#endif
