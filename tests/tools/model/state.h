/* The model's insides. Nothing is freed before the model is, so a roll-back is a copy of a World.
 */
#ifndef WEIR_TESTS_MODEL_STATE_H
#define WEIR_TESTS_MODEL_STATE_H

#include "sparql/eval.h"
#include "tests/tools/model/model.h"

enum { BLOCKS_MAX = 16, STREAMS = 4, LOG_MAX = 400, ROWS_MAX = 1500 };

/* Rules may run away by counting this subject up. Any other long run is beyond the model. */
#define RUNAWAY PLAY_NAMESPACE "fuse"

/* Solutions, indexed by variable. Never changed. */
typedef struct {
  const Term **rows;
  size_t count;
} Result;

typedef struct {
  Event event;
  WeirTime instant; /* for stepped windows */
} Logged;

typedef struct {
  StreamSource source;
  const StreamSource *asked_as; /* by the evaluator */
  const Op *pattern;            /* NULL for FROM STREAM */
  Op *values;                   /* stands in for a partitioned block */
  size_t birth;                 /* in the log */
  struct {
    WeirTime time;
    size_t seen; /* of the log */
  } closes[STREAMS];
} Block;

typedef struct {
  const Statement *algebra;
  const char *text;
  unsigned slot;
  Block blocks[BLOCKS_MAX];
  size_t block_count;
  bool is_per_event, is_stepped, has_window;
  WeirMode mode;
  Result previous;
  bool is_due, was_holding, has_used_its_round;
  WeirTime open, close, last_time;
} Standing;

typedef struct {
  Standing statements[SLOTS]; /* in order of registration */
  size_t count;
  size_t logged;
  Store *asserted;
  WeirTime expired; /* the time up to which sliding windows have moved */
} World;

typedef VEC(Event) Events;

struct Model {
  Stage stage;
  Buffer *transcript;
  Arena arena;
  Dict *dict;
  VEC(Script *) scripts;
  Term streams[STREAMS];
  Logged log[LOG_MAX];
  World world;
  Store *store; /* what is asserted, and what views derive */
  bool is_beyond;

  WeirTime now, latest;
  bool is_ending;
  Events held;

  /* The transaction. */
  World before;
  size_t transcript_before;
  WeirTime time;
  bool is_from_close, mutes_rules, has_run_away;
  Events queue;

  /* The tick. */
  const Event *present;
  const Event *arriving; /* has pushed the event before it out of [NOW], and is not there yet */
};

#define STANDING_EACH(each, model)                                                                 \
  for (Standing *each = (model)->world.statements;                                                 \
       (each) < (model)->world.statements + (model)->world.count; (each)++)
#define BLOCKS_EACH(each, standing)                                                                \
  for (Block *each = (standing)->blocks; (each) < (standing)->blocks + (standing)->block_count;    \
       (each)++)

/* windows.c */

/* Finds its blocks, and rewrites those that the evaluator does not know. */
void standing_prepare(Model *model, Standing *standing);
Result standing_solve(Model *model, Standing *standing);
bool block_reads(const Block *block, Term stream);
bool block_has_time_steps(const Block *block);
/* Whether the last event of the log is one that makes the block's statement due. */
bool block_is_triggered(Model *model, const Standing *standing, const Block *block);
/* Whether its last close holds an event; and whether one at `time` or later will. */
bool block_holds(const Model *model, const Block *block);
bool block_will_hold(const Model *model, const Block *block, WeirTime time);

/* ticks.c */

/* Rounds, and then the reading of queries. */
void model_settle(Model *model);
void model_event_tick(Model *model, const Event *event);
void model_derive(Model *model);
Store *model_copy_asserted(const Model *model);

#endif
