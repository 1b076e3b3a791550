/* How a run is going, and how it went, on standard error. */
#ifndef WEIR_CLI_PROGRESS_H
#define WEIR_CLI_PROGRESS_H

#include "weir/engine.h"

typedef struct {
  WeirTime started, next_due; /* steady times; WEIR_NEVER if there is no terminal */
  uint64_t total_bytes;       /* 0 if unknown */
} Progress;

Progress progress_start(uint64_t total_bytes);

/* Redraws the progress line if that is due. A short run never shows it. */
void progress_update(Progress *progress, const WeirEngine *engine, const WeirClock *clock,
                     uint64_t bytes_read);

/* --stats */
void progress_summarise(const Progress *progress, const WeirEngine *engine,
                        const WeirProgram *program);

#endif
