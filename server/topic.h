/* What can be subscribed to: the reports of a statement, or the events of a stream.
 *
 * A topic lives on the tick thread and numbers its notes. Each note is written once, while its
 * terms are at hand, however many will read it; the hub has them from there. */
#ifndef WEIR_SERVER_TOPIC_H
#define WEIR_SERVER_TOPIC_H

#include "base/limit.h"
#include "server/state.h"

#define SPUID_PREFIX "urn:weir:subscription:"
enum { SPUID_SIZE = sizeof SPUID_PREFIX + 4 * 17 };

typedef struct NoteBlock NoteBlock;

typedef struct Note {
  Task task;
  NoteBlock *block; /* that it lies in, or NULL */
  uint64_t topic, position;
  Problem *end; /* owned; not NULL in a topic's last note, which has no text */
  /* It tells the hub to keep what follows, for those who resume. Its text is the topic's agent. */
  bool is_start;
  _Atomic unsigned owners;

  /* The hub's. */
  struct Note *next;
  size_t references;
  uint64_t offset; /* the size of the topic's notes, up to and including this one */

  size_t length;
  char text[]; /* members of a notification, from "mode" on */
} Note;

Note *note_new(uint64_t topic, uint64_t position, const Buffer *text);

/* For one more owner, on any thread, who reads no more than its topic, position and text. */
Note *note_share(Note *note);
void note_free(Note *note);

/* Empties a list that holds only notes. */
void notes_drop(TaskList *list);

typedef VEC(Note *) Notes;

/* How much of a topic's notes is kept for those who resume, and of all topics' together. */
enum { HISTORY_NOTES_MAX = 10000, HISTORY_BYTES_MAX = 8 << 20, CROWDED_BYTES = 512 << 20 };

/* Only a later note makes an old one go, so they must not fill the memory and keep events out. */
static inline bool notes_are_crowded(uint64_t bytes) {
  return bytes > CROWDED_BYTES || bytes > limit_of(LIMIT_MEMORY) / 4;
}

struct Topic {
  State *state;
  uint64_t id;
  uint64_t position; /* of its latest note */
  uint64_t attaches; /* subscriptions that it has ever had. With none, no note is written */

  Program *program; /* or NULL, and then `stream` */
  char *name;       /* of the statement or stream */
  WeirStatement *statement;
  WeirStream *stream;
  bool is_sent;          /* see sent_streams.h */
  char *agent;           /* of a stream's topic: whose part of the events it has; NULL for all */
  struct Viewer *viewer; /* of that agent */
  Topic *next;           /* of the same stream */

  uint64_t command, burst; /* the bytes of notes that the command with that number has caused */

  NoteBlock *block; /* for its next note, or NULL */
  uint64_t written; /* the bytes of all its notes so far */

  /* Of a named statement or a sent stream, in a database: its latest notes, from `forgotten` on. */
  Notes history;
  size_t forgotten, history_bytes;
};

Topic *topic_new(State *state, Program *program, const char *name);
Topic *topic_find(const State *state, uint64_t id);

void topic_set_id(Topic *topic, uint64_t id);

/* Appends, as a JSON string, a spuid whose sequence 0 is the start of the topic: see hub.c. */
void topic_add_first_spuid(const Topic *topic, Buffer *json);

/* Takes the note, as the next of its history. */
void topic_remember(Topic *topic, Note *note);

/* Forgets the notes that were kept past the limits for outputs, which now have them. */
void topics_forget_spooled(State *state);

/* If it has had a subscriber: offers its history to the hub, and has that keep what follows. */
void topic_announce(Topic *topic);

/* Gives it a new id and no history, so that nobody resumes. */
void topic_renew(Topic *topic);

/* Has notes written for it from its start, and kept, though nobody has subscribed. */
void topic_follow(Topic *topic, TaskList *list);

/* The stream's topic for an agent, which may be NULL; made if there is none. */
Topic *topic_of_stream(State *state, WeirStream *stream, const char *agent);

/* Whose rights its notes are made with; NULL for an owner's. */
const char *topic_agent(const Topic *topic);

/* Tells its subscribers why, unless that is NULL, and frees it. */
void topic_close(Topic *topic, const Problem *why);

/* Frees those that are left, at the end. */
void topics_free(State *state);

/* Adds the next note to `list`: the outbox, or one that is bound for it. */
void topic_report(Topic *topic, const WeirReport *report, TaskList *list);

/* Appends the text of a note that holds the current result. */
void topic_write_current(Topic *topic, Buffer *out);

/* Whether such a text reached the limit, and so may lack rows. */
bool topic_text_is_cut(const Topic *topic, const Buffer *text);

/* As topic_write_current with no row, for a subscriber who is about to be told how the result came
 * to be. */
void topic_write_empty(Topic *topic, Buffer *out);

/* Sends the current result, marked to replace what subscribers hold. */
void topic_restart(Topic *topic);

/* Sends a note that changes no row, for its other members. In RSTREAM mode that is the last report
 * again. */
void topic_report_nothing(Topic *topic);

#endif
