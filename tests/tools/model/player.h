/* Runs the steps of a play on a real engine, and sweeps its dictionary after each. */
#ifndef WEIR_TESTS_MODEL_PLAYER_H
#define WEIR_TESTS_MODEL_PLAYER_H

#include "tests/tools/model/play.h"

typedef struct Player Player;

/* Unless it `is_wordy`, the transcript has no warnings, and no messages in its notices. */
Player *player_new(const Stage *stage, bool is_wordy, Buffer *transcript);
void player_free(Player *player);
void player_step(Player *player, const Cue *cue);

/* Both last until a restart. */
WeirEngine *player_engine(const Player *player);
WeirClock *player_clock(const Player *player);

/* The batch of an `event`, which the caller frees. */
WeirBatch *player_read_event(const Cue *cue);

/* Appends a line with the rows that reach the slot's first statement now, whatever its mode. */
void player_transcribe_rows(const Player *player, unsigned slot, Buffer *out);

#endif
