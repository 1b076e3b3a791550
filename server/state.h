/* The engine and all else that commands change. It belongs to the tick thread.
 *
 * It changes in state_apply alone, and nothing leaves it but through the outbox, in order. */
#ifndef WEIR_SERVER_STATE_H
#define WEIR_SERVER_STATE_H

#include "base/table.h"
#include "server/command.h"
#include "server/holds.h"
#include "server/message_ids.h"
#include "server/work.h"

typedef struct State State;
typedef struct Topic Topic;
typedef struct Program Program;
typedef struct Journal Journal;
typedef struct Archiver Archiver;
typedef struct Parts Parts;

#define LIVE_CLOCK "live"
#define RECORDED_CLOCK "recorded"
enum { FIRST_CLOCKS = 2 }; /* those two */

typedef struct {
  char *name;
  WeirClock *clock;
} NamedClock;

typedef struct {
  Problem problem;
  bool created; /* a graph or a set that was not there */
  Buffer json;  /* members for the answer's object */
} Outcome;

/* What a command met outside the state. It is logged, and given to the command when it is replayed.
 */
typedef struct {
  bool was_refused; /* an update ran out of time, or the archive could not be read */
  Buffer past;      /* archived events */
} Findings;

struct State {
  const ServerOptions *options; /* `settings` */
  ServerOptions settings;       /* while the log is replayed, partly those that were stored */
  WeirEngine *engine;
  Cluster *cluster; /* may be NULL; see workers.h */
  WeirTime wall;    /* of the latest command */
  uint64_t commands;
  VEC(NamedClock) clocks; /* the live one is first */
  size_t fed_streams;     /* that publishers have put on a clock */
  bool has_live_stream;
  MessageIds message_ids;
  struct SeenTerms *seen_terms; /* NULL unless the server announces its shape */
  Buffer policy;                /* the command that gave it, as a record; empty if there is none */

  Link sets, unnamed; /* of Programs, in order of registration */
  size_t unnamed_count;
  VEC(Program *) expecting; /* see expected.h */
  Table schemas;            /* by the hash of a stream's IRI; see schemas.h */
  uint64_t schema_seed;
  Table programs;        /* by the digest of name or key */
  Table topics;          /* by id */
  Table stream_topics;   /* by WeirStream: the first of its topics */
  uint64_t topic_serial; /* starts at random, so that no id of an earlier run comes again */
  uint64_t named_serial; /* the same for named statements, whose ids a database keeps */
  TaskList afterwards;   /* what sinks may not do themselves; run at the end of the command */
  Buffer scratch;

  Parts *parts;           /* NULL until the first is deployed */
  _Atomic bool has_parts; /* for any thread */

  /* While a command is applied. */
  const Command *applying;
  size_t applying_count;
  uint64_t failed;   /* transactions */
  WeirError failure; /* of the first */
  Buffer warnings;   /* JSON strings, separated by commas */

  Findings findings;

  TaskList outbox;           /* for the network thread */
  struct Follower *follower; /* of standing SERVICE blocks; NULL unless it serves */

  /* With a database; see recovery.h. */
  Database *database; /* never changes, so any thread may open a reader beside it */
  Journal *journal;   /* NULL unless it is being written */
  Archiver *archiver;
  Holds holds;
  bool is_replaying, has_unsaved_data;
  VEC(Topic *) sent_streams;
  VEC(Sha256) loaded;       /* of the files of data */
  uint64_t history_bytes;   /* of all topics */
  VEC(void *) stored_texts; /* owned: what settings from a checkpoint point to */
};

State *state_new(const ServerOptions *options);
void state_free(State *state);

/* The two halves of state_new, between which the settings may be changed. */
State *state_new_empty(const ServerOptions *options);
void state_make_engine(State *state);

/* Stamps the command with the wall clock, unless it has been, and applies it. `prepared` is from
 * command_prepare; it is used up. */
void state_apply(State *state, Command *command, Prepared *prepared, Outcome *outcome);

/* The same, with none of the commands that small_sets.h adds. `warnings` are JSON strings,
 * separated by commas, or NULL. */
void state_apply_alone(State *state, Command *command, Prepared *prepared, const char *warnings,
                       Outcome *outcome);

/* Registers the sets of the command line, in one tick. */
bool state_start(State *state, Command *commands, size_t count, Problem *problem);

/* Applies and frees a command that the server gives itself, and that cannot fail. */
void state_apply_own(State *state, Command *command);

/* When COMMAND_TIME_PASSES would next have work to do, or WEIR_NEVER. */
WeirTime state_next_due(const State *state);

/* NULL if there is none. */
const NamedClock *state_find_clock(const State *state, const char *name);
bool clock_is_live(const State *state, const WeirClock *clock);
const char *state_clock_name(const State *state, const WeirClock *clock);
WeirStream *state_find_stream(const State *state, const char *iri);

/* As state_find_stream, but makes it if the limit allows. */
WeirStream *state_stream(State *state, const char *iri, bool is_to_feed, Problem *problem);

/* Appends the members that describe a clock. */
void state_add_clock_json(Buffer *out, const State *state, const NamedClock *clock);

void clocks_start(State *state);

/* As state_find_clock, but makes a recorded one if the limit allows. */
WeirClock *state_clock_named(State *state, const char *name, Problem *problem);
WeirClock *clocks_add(State *state, const char *name, bool is_live);

/* Brings the live clock up to the command's time. */
void clocks_move_live(State *state);

/* Whether a tick with no event is at the wall clock's time. While a recording plays and no stream
 * is live, it is at the recording's, as in weir run. */
bool clocks_follow_wall(const State *state);

/* The parts of state_apply. Each returns false with the outcome's problem set. */
bool apply_events(State *state, const Command *command, Prepared *prepared, Outcome *outcome);
bool apply_feed(State *state, const Command *command, const Prepared *prepared, Outcome *outcome);
bool apply_clock(State *state, const Command *command, Outcome *outcome);
bool apply_update(State *state, const Command *command, Outcome *outcome);
bool apply_graph(State *state, const Command *command, const Prepared *prepared, Outcome *outcome);

#endif
