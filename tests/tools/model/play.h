/* A play is a list of steps for an engine, one a line. Times are seconds from the Unix epoch, and
 * ':' is <urn:x:>.
 *
 *   setup [keep] [live] [durable] [lateness=N] [grace=N] [rows=N] [work=N]    starts a play
 *   register SLOT TEXT      in place of the slot's program, if it has one; statements are qSLOT
 *   again SLOT TEXT         replaces the slot's program by its own text, followed by this one
 *   unregister SLOT
 *   result SLOT             the current result of its first statement
 *   update TEXT
 *   event STREAM TIME NAME TRIPLES    with '-' for no time
 *   advance TIME, finish, reset
 *   restart                 of a durable engine, from a checkpoint
 *   clock N                 later steps are on this clock
 *
 * Its transcript has a line for each report, and one that starts with '!' for each notice. */
#ifndef WEIR_TESTS_MODEL_PLAY_H
#define WEIR_TESTS_MODEL_PLAY_H

#include "base/buffer.h"
#include "weir/engine.h"

#define PLAY_NAMESPACE "urn:x:"
#define PLAY_PREFIX "PREFIX : <" PLAY_NAMESPACE "> "

enum { SLOTS = 10, WORD_SIZE = 32 };

typedef struct {
  enum {
    CUE_SETUP,
    CUE_REGISTER,
    CUE_AGAIN,
    CUE_UNREGISTER,
    CUE_RESULT,
    CUE_UPDATE,
    CUE_EVENT,
    CUE_ADVANCE,
    CUE_FINISH,
    CUE_RESET,
    CUE_RESTART,
    CUE_CLOCK,
    CUE_UNKNOWN
  } kind;
  unsigned slot; /* or the number of a clock */
  WeirTime time;
  char stream[WORD_SIZE], name[WORD_SIZE]; /* whole IRIs */
  const char *text;                        /* the rest of the line */
} Cue;

Cue cue_read(const char *line);

typedef struct {
  bool retains_events, is_durable;
  WeirClockOptions clock;
  size_t rows, work; /* limits of each program */

  /* For tests of policies; all zero in a play's own setup. */
  const char *agents[SLOTS]; /* that each slot runs as */
  unsigned first_unheard;    /* slots from it on are left out of the transcript */
  void (*prepare)(void *data, WeirEngine *engine); /* each new engine */
  void *data;
} Stage;

/* The defaults, unless the cue is a setup. */
Stage stage_of(const Cue *cue);

/* The slot's statements or the request, with the prefix. It is borrowed from `text`. */
WeirSource source_of(const Cue *cue, Buffer *text);

/* Rows are sorted, unless `keeps_order`. All blank nodes look alike. */
void transcribe_report(Buffer *out, const WeirReport *report, bool keeps_order);

#endif
