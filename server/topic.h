/* What can be subscribed to: the reports of a statement, or the events of a stream.
 *
 * A topic lives on the tick thread and numbers its notes. Each note is written once, while its
 * terms are at hand, however many will read it; the hub has them from there. */
#ifndef WEIR_SERVER_TOPIC_H
#define WEIR_SERVER_TOPIC_H

#include "server/state.h"

typedef struct Note {
  Task task;
  uint64_t topic, position;
  Problem *end; /* owned; not NULL in a topic's last note, which has no text */

  /* The hub's. */
  struct Note *next;
  size_t references;
  uint64_t offset; /* the size of the topic's notes, up to and including this one */

  size_t length;
  char text[]; /* members of a notification, from "mode" on */
} Note;

Note *note_new(uint64_t topic, uint64_t position, const Buffer *text);

struct Topic {
  State *state;
  uint64_t id;
  uint64_t position; /* of its latest note */
  uint64_t attaches; /* subscriptions that it has ever had. With none, no note is written */

  Program *program; /* or NULL, and then `stream` */
  char *name;       /* of the statement or stream */
  WeirStatement *statement;
  WeirStream *stream;

  uint64_t command, burst; /* the bytes of notes that the command with that number has caused */
};

Topic *topic_new(State *state, Program *program, const char *name);
Topic *topic_find(const State *state, uint64_t id);

/* The stream's topic, made if it has none. */
Topic *topic_of_stream(State *state, WeirStream *stream);

/* Tells its subscribers why, unless that is NULL, and frees it. */
void topic_close(Topic *topic, const Problem *why);

/* Frees those that are left, at the end. */
void topics_free(State *state);

/* Adds the next note to `list`: the outbox, or one that is bound for it. */
void topic_report(Topic *topic, const WeirReport *report, TaskList *list);

/* Appends the text of a note that holds the current result. */
void topic_write_current(Topic *topic, Buffer *out);

/* Sends the current result, marked to replace what subscribers hold. */
void topic_restart(Topic *topic);

#endif
