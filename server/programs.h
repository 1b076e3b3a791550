/* The statements that run: named sets, and the unnamed queries of subscriptions. */
#ifndef WEIR_SERVER_PROGRAMS_H
#define WEIR_SERVER_PROGRAMS_H

#include "dialects/languages.h"
#include "engine/embed.h"
#include "server/topic.h"

struct Program {
  State *state;
  Link link;
  char *name; /* of the set, or the key of the query */
  bool is_named;
  char *agent; /* that it runs as, or NULL */
  Buffer text;
  Form parameters;
  Sha256 content; /* of all that was given */
  uint64_t setup; /* a hash of the statements that run once */
  WeirTime since;
  Buffer origin; /* with a database: its command, as a record */
  bool is_from_past;
  Form uses;              /* of a text in a small language: see small_text.h */
  Expectations *expected; /* owned; NULL unless it is a set in one */
  struct Part *part;      /* whose statements these are, or NULL */

  WeirProgram *running; /* NULL once it has passed a limit */
  Problem failure;      /* why */
  VEC(Topic *) topics;  /* of the statements that report */

  Table topic_index; /* of their WeirStatements: entry n is for the n-th topic */

  bool is_registering;
  TaskList early; /* what its CONSTRUCTs report while it is */
  Task removal;
};

Program *programs_find(const State *state, const char *name);

/* Whether the program runs as this agent. Every program is open to NULL, which is an owner. */
bool program_is_open_to(const Program *program, const char *agent);

/* These two find only what is open to `agent`. */
Program *programs_find_set(const State *state, const char *name, const char *agent,
                           Problem *problem);

/* `name` is a set's, or else a statement's in any set. `statement`, if not NULL, picks one of the
 * set's. */
Topic *programs_find_topic(const State *state, const char *name, const char *statement,
                           const char *agent, Problem *problem);

size_t program_statement_count(const Program *program);

/* Has it stopped once the command that is being applied is done. Sinks may call it. */
void program_fail(Program *program, const Problem *why);
bool program_check_running(const Program *program, Problem *problem);

/* Registers each command as a program, all in one tick. Only a single one may replace another. */
bool programs_register(State *state, const Command *commands, size_t count, Outcome *outcome);
bool programs_remove(State *state, const Command *command, Outcome *outcome);
bool programs_follow(State *state, const Command *command, Outcome *outcome);
void programs_free(State *state);

/* Whether the command would register what is running already. */
bool programs_have(const State *state, const Command *command);

/* The steps of a registration, which restoring a checkpoint takes too. */
Program *program_of_command(State *state, const Command *command);
bool program_parse(Program *program, const Command *command, Script **script, Problem *problem);
RegisterOptions program_options(Program *program);
void program_open_topics(Program *program, Program *replaced);
void program_list(Program *program);

#endif
